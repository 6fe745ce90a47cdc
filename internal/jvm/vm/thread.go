package vm

import (
	"cmp"
	"math"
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
	place        int   // in VM.threads, or -1
	number       int64 // how many started before it
	fence        atomic.Uint32
	queued       atomic.Bool   // on a monitor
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

// newStack prefers that of a thread that has ended. It needs no clearing, which would
// touch every page.
func (vm *VM) newStack(words int) []Value {
	if used, ok := vm.stacks.Get().(*[]Value); ok && len(*used) == words {
		return *used
	}
	return make([]Value, words)
}

func (vm *VM) newThread(object Ref, daemon bool, stackSize tenure.Bytes) *Thread {
	size := min(max(cmp.Or(stackSize, vm.StackSize, defaultStack), leastStack), greatestStack)
	t := &Thread{
		VM: vm, object: object, daemon: daemon, stack: vm.newStack(int(size / regSize)), interpret: interpret[uint32],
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
	vm.threadCounts = ThreadCounts{max(vm.threadCounts.Peak, int64(len(vm.threads))), vm.threadCounts.Started + 1}
	if !daemon {
		vm.userThreads.Add(1)
	}
	return t
}

// Object returns the java.lang.Thread. Any thread may call it.
func (t *Thread) Object() Ref { return t.object }

// Threads returns the threads that are alive, the oldest first.
func (vm *VM) Threads() []*Thread {
	vm.mu.Lock()
	defer vm.mu.Unlock()
	return slices.SortedFunc(slices.Values(vm.threads), func(a, b *Thread) int { return cmp.Compare(a.number, b.number) })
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

func (t *Thread) setStatus(status int32) { *at[int32](t.object, t.VM.threadStatus) = status }

func (t *Thread) markAlive() {
	at[bare[Thread]](t.object, t.VM.threadRecord).set(t)
	t.setStatus(runnable)
}

// Start runs body on a new thread, which belongs to a java.lang.Thread.
func (t *Thread) Start(obj Ref, body func(*Thread)) {
	started := t.VM.newThread(obj, *Scalar[bool](t, obj, "daemon"), tenure.Bytes(max(0, *Scalar[int64](t, obj, "stackSize"))))
	started.markAlive()
	go started.run(func() {
		started.finishWith(func() { body(started) })
		started.VM.stacks.Put(&started.stack)
	})
}

// StartDaemon starts a thread of the VM's own.
func (vm *VM) StartDaemon(t *Thread, name string, body func(*Thread)) {
	text := t.NewString(name)
	obj := tenure.Keep(t.M, t.Construct("java/lang/Thread", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", Object(vm.systemGroup.Get(t.M)), Object(text)))
	*Scalar[bool](t, obj.Get(), "daemon") = true
	t.Call(t.method(t.Class("java/lang/ThreadGroup"), "add", "(Ljava/lang/Thread;)V"), Object(vm.systemGroup.Get(t.M)), Object(obj.Get()))
	t.Start(obj.Get(), body)
}

// run gives the thread its goroutine and its mutator.
func (t *Thread) run(f func()) {
	err := t.VM.Heap.Do(func(m *tenure.Mutator) error {
		t.VM.mu.Lock()
		t.M, t.VM.byMutator[m] = m, t
		t.VM.mu.Unlock()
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
	vm.allocatedByEnded += t.M.Allocated()
	if !t.daemon && vm.userThreads.Add(-1) == 0 {
		signal(vm.idle)
	}
}
