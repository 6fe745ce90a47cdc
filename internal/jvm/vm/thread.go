package vm

import (
	"cmp"
	"errors"
	"math"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/jit"
)

// A Thread is a Java thread. Its methods are for its own goroutine, unless they say
// otherwise.
type Thread struct {
	top bare[frame]
	M   *tenure.Mutator
	VM  *VM

	turns    int32 // of loops, until the next sample
	runBase  regs  // where the registers of the running compiled code would start
	compiled jit.Context

	interpret   func(*Thread)
	stack       []Value
	bottom      bare[frame]
	overflowing bool // a StackOverflowError is being made in the reserve

	object    Ref
	exception Ref // on its way to a handler
	locks     []Ref
	entries   []entry
	blocker   Ref // whose monitor it waits on, or waits to enter
	loading   []loading
	asking    bool // the security manager about a package

	daemon       bool
	virtual      bool  // tools and beans do not see it
	place        int   // in VM.threads, or -1
	number       int64 // how many started before it
	fence        atomic.Uint32
	queued       atomic.Bool // on a monitor
	hasWoken     bool        // another, since it last waited
	wokenByBusy  atomic.Bool // by one that had
	rest         atomic.Uint32
	asleep       atomic.Uint32 // a futex
	wake, permit chan struct{} // permit is LockSupport's

	blocked, waited Delay
	cpu             cpuMeter
}

// The values of Thread.threadStatus.
const (
	terminated = 0x2
	runnable   = 0x5
	blocked    = 0x401
	inWait     = 0x181
	parked     = 0x281
	sleeping   = 0xc1
	forever    = 0x10
	timed      = 0x20
)

// Limits on the size of a stack. The greatest keeps Go's own stack within its limit.
const (
	defaultStack  = 1 << 20
	leastStack    = 128 << 10
	greatestStack = 64 << 20
)

// newThread returns nil if there is no room for a stack.
func (vm *VM) newThread(object Ref, daemon, virtual bool, stackSize tenure.Bytes) *Thread {
	stack := vm.stacks.take(int(min(max(cmp.Or(stackSize, vm.StackSize, defaultStack), leastStack), greatestStack)))
	if stack == nil {
		return nil
	}
	t := &Thread{
		VM: vm, object: object, daemon: daemon, virtual: virtual, stack: stack, interpret: interpret[uint32],
		wake: make(chan struct{}, 1), permit: make(chan struct{}, 1),
	}
	if vm.wide {
		t.interpret = interpret[uint64]
	}
	t.bottom = bare[frame](unsafe.Pointer(&t.stack[len(t.stack)-1]))
	t.top = t.bottom
	t.push(nil, nil, regs(unsafe.Pointer(&t.stack[0])))
	vm.mu.Lock()
	defer vm.mu.Unlock()
	t.number, t.place, vm.threads = vm.threadCounts.Started, len(vm.threads), append(vm.threads, t)
	if virtual {
		vm.virtuals++
	} else {
		vm.threadCounts = ThreadCounts{max(vm.threadCounts.Peak, vm.platformThreads()), vm.threadCounts.Started + 1}
	}
	if !daemon {
		vm.userThreads.Add(1)
	}
	return t
}

// Object returns the java.lang.Thread. Any thread may call it.
func (t *Thread) Object() Ref { return t.object }

// Threads returns the platform threads that are alive, the oldest first.
func (vm *VM) Threads() []*Thread {
	vm.mu.Lock()
	defer vm.mu.Unlock()
	all := slices.DeleteFunc(slices.Clone(vm.threads), func(t *Thread) bool { return t.virtual })
	slices.SortFunc(all, func(a, b *Thread) int { return cmp.Compare(a.number, b.number) })
	return all
}

// ThreadOf returns the thread of a java.lang.Thread if that is alive, and otherwise nil.
func (vm *VM) ThreadOf(obj Ref) *Thread {
	vm.mu.Lock() // a thread clears the field before it leaves the list
	defer vm.mu.Unlock()
	return bare[Thread](tenure.LoadScalar(at[int64](obj, vm.threadRecord))).get()
}

// ThreadWith returns the thread that a mutator belongs to, or nil. It is not a safepoint.
func (vm *VM) ThreadWith(m *tenure.Mutator) *Thread {
	vm.mu.Lock()
	defer vm.mu.Unlock()
	return vm.byMutator[m]
}

// Details returns the object that has the priority, daemon, stackSize and threadStatus of a
// java.lang.Thread. It is not a safepoint.
func (t *Thread) Details(thread Ref) Ref {
	if t.VM.threadDetails == 0 {
		return thread
	}
	return t.Reach(thread, t.VM.threadDetails)
}

func (t *Thread) setStatus(status int32) { *at[int32](t.Details(t.object), t.VM.threadStatus) = status }

// Start runs body on a new thread, which belongs to a java.lang.Thread. A virtual thread is
// started in the same way as any other, since a goroutine is as cheap.
func (t *Thread) Start(obj Ref, body func(*Thread)) {
	if !t.tryStart(obj, body) {
		t.Throw("java/lang/OutOfMemoryError", errNoStack.Error())
	}
}

var errNoStack = errors.New("unable to create native thread: possibly out of memory or process/resource limits reached")

// tryStart is not a safepoint.
func (t *Thread) tryStart(obj Ref, body func(*Thread)) bool {
	details, virtual := t.Details(obj), t.IsInstance(obj, "java/lang/BaseVirtualThread")
	started := t.VM.newThread(obj, *Scalar[bool](t, details, "daemon"), virtual, tenure.Bytes(max(0, *Scalar[int64](t, details, "stackSize"))))
	if started == nil {
		return false
	}
	at[bare[Thread]](obj, t.VM.threadRecord).set(started)
	*at[int32](details, t.VM.threadStatus) = runnable
	go started.run(func() {
		started.finishWith(func() { body(started) })
		started.VM.stacks.put(started.stack)
	})
	return true
}

// StartDaemon starts a thread of the VM's own.
func (vm *VM) StartDaemon(t *Thread, name string, body func(*Thread)) {
	text := t.NewString(name)
	obj := tenure.Keep(t.M, t.Construct("java/lang/Thread", groupAndName, Object(vm.systemGroup.Get(t.M)), Object(text)))
	*Scalar[bool](t, t.Details(obj.Get()), "daemon") = true
	t.addToSystemGroup(obj.Get())
	t.Start(obj.Get(), body)
}

func (t *Thread) addToSystemGroup(thread Ref) {
	if t.VM.Release.GroupsListThreads {
		t.CallVirtual("add", "(Ljava/lang/Thread;)V", Object(t.VM.systemGroup.Get(t.M)), Object(thread))
	}
}

// run gives the thread its goroutine and its mutator.
func (t *Thread) run(f func()) {
	err := t.VM.Heap.Do(func(m *tenure.Mutator) error {
		t.VM.mu.Lock()
		t.M, t.VM.byMutator[m] = m, t
		t.VM.mu.Unlock()
		debug.SetPanicOnFault(true) // see VM.NoteMapping
		t.meterIfWanted()
		defer t.cpu.stop()
		f()
		return nil
	})
	if err != nil {
		t.VM.stop(outcome{1, err})
	}
}

// finishWith runs the body of the thread, and then ends the thread. It reports whether
// the body threw nothing.
func (t *Thread) finishWith(body func()) bool {
	vm := t.VM
	uncaught := t.Catch(body)
	ok := uncaught == nil
	if !ok {
		t.report(uncaught)
	}
	t.Catch(func() { t.Call(t.method(vm.threadClass, "exit", "()V"), Object(t.object)) })
	for len(t.locks) > 0 {
		t.tryUnlock(t.locks[0])
	}
	t.Lock(t.object)
	t.setStatus(terminated)
	tenure.StoreScalar(at[int64](t.object, vm.threadRecord), 0)
	t.Notify(t.object, math.MaxInt)
	t.Unlock(t.object)
	vm.remove(t)
	return ok
}

func (vm *VM) remove(t *Thread) {
	vm.mu.Lock()
	defer vm.mu.Unlock()
	end := len(vm.threads) - 1
	last := vm.threads[end]
	vm.threads[t.place], last.place = last, t.place
	vm.threads, t.place = slices.Delete(vm.threads, end, end+1), -1
	delete(vm.byMutator, t.M)
	vm.virtuals -= int(Bool(t.virtual))
	vm.allocatedByEnded += t.M.Allocated()
	if !t.daemon && vm.userThreads.Add(-1) == 0 {
		signal(vm.idle)
	}
}
