package lang

import (
	"runtime"
	"time"
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

func addThread(n vm.Natives) {
	nextID := new(int64)
	n.Add("java/lang/Thread", vm.Natives{
		"currentThread": func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Object(t.Object()) },
		"yield":         vm.Do(func(t *vm.Thread, _ vm.Args) { t.M.Blocking(runtime.Gosched) }),
		"sleep":         vm.Do(func(t *vm.Thread, a vm.Args) { t.Sleep(millis(t, a.Long(0))) }),
		"sleep0":        vm.Do(func(t *vm.Thread, a vm.Args) { t.Sleep(time.Duration(min(a.Long(0), 1<<62))) }),
		"holdsLock":     func(t *vm.Thread, a vm.Args) vm.Value { return vm.Bool(t.HoldsLock(a.NonNull(0))) },
		"isAlive":       func(t *vm.Thread, a vm.Args) vm.Value { return vm.Bool(t.VM.ThreadOf(a.Ref(0)) != nil) },
		"start0": vm.Do(func(t *vm.Thread, a vm.Args) {
			if t.IsInstance(a.Ref(0), "java/lang/BaseVirtualThread") && t.Get(a.Ref(0), "container") == nil {
				addToRoot(t, a)
			}
			t.Start(a.Ref(0), func(t *vm.Thread) { t.CallVirtual("run", "()V", vm.Object(t.Object())) })
		}),
		"interrupt0": vm.Do(func(t *vm.Thread, a vm.Args) {
			if other := t.VM.ThreadOf(a.Ref(0)); other != nil {
				other.Interrupt()
			}
		}),
		"getThreads": func(t *vm.Thread, _ vm.Args) vm.Value {
			var objects []tenure.Handle[tenure.Object]
			for _, other := range t.VM.Threads() {
				objects = append(objects, tenure.Keep(t.M, other.Object()))
			}
			return vm.Object(t.ArrayOf(t.Class("java/lang/Thread"), len(objects), func(i int) vm.Ref { return objects[i].Get() }))
		},
		"getNextThreadIdOffset": func(t *vm.Thread, _ vm.Args) vm.Value { // it is asked once
			*nextID = t.VM.Release.FirstThreadID
			return vm.Value(uintptr(unsafe.Pointer(nextID)))
		},
		"scopedValueCache":    func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Object(t.Get(t.Object(), "vmScopedValues")) },
		"setScopedValueCache": vm.Do(func(t *vm.Thread, a vm.Args) { t.Set(t.Object(), "vmScopedValues", a.Ref(0)) }),
		// The bindings are looked for on the stack only if the VM has cleared them.
		"ensureMaterializedForStackWalk": vm.Nothing, "findScopedValueBindings": vm.Nothing,
		"setPriority0": vm.Nothing, "setNativeName": vm.Nothing, "clearInterruptEvent": vm.Nothing,
	})
	// Without continuations, the library asks the VM for a thread for each virtual one.
	n["jdk/internal/vm/ContinuationSupport.isSupported0"] = vm.Nothing
	n["jdk/internal/vm/ThreadSnapshot.create"] = snapshot
	// A stack walk on a virtual thread starts the thread that would unblock continuations.
	n["java/lang/VirtualThread.takeVirtualThreadListToUnblock"] = func(t *vm.Thread, _ vm.Args) vm.Value {
		t.Sleep(1 << 62)
		return vm.Null
	}
}

// addToRoot has a virtual thread that no executor owns appear in dumps, which the library does
// only for those with continuations.
func addToRoot(t *vm.Thread, a vm.Args) {
	root := t.CallStatic("jdk/internal/vm/ThreadContainers", "root", "()Ljdk/internal/vm/ThreadContainer;")
	t.Set(a.Ref(0), "container", root.Ref())
	t.CallVirtual("onStart", "(Ljava/lang/Thread;)V", root, a.Value(0))
}

// snapshot describes a thread for HotSpotDiagnosticMXBean.dumpThreads.
func snapshot(t *vm.Thread, a vm.Args) vm.Value {
	const class = "jdk/internal/vm/ThreadSnapshot"
	const parkedOn, waitsToLock, waitsOn = 0, 1, 2
	in := t.Inspect([]*vm.Thread{t.VM.ThreadOf(a.NonNull(0))})[0]
	if in.Object.Get() == nil {
		return vm.Null
	}
	trace := tenure.Keep(t.M, StackTrace(t, in.Frames))
	t.CallStatic(traceElement, "of", "([L"+traceElement+";)[L"+traceElement+";", vm.Object(trace.Get()))
	lockClass, entered := t.Class(class+"$ThreadLock"), in.Monitors
	locks := tenure.Keep(t.M, t.ArrayOf(lockClass, len(entered), func(i int) vm.Ref {
		lock := t.New(lockClass)
		t.Set(lock, "obj", entered[i].Object.Get())
		for _, f := range in.Frames[:max(entered[i].Frame, 0)] {
			*vm.Scalar[int32](t, lock, "depth") += vm.Bool(!f.IsHidden()).Int()
		}
		return lock
	}))
	result, relation := t.New(t.Class(class)), int32(waitsOn)
	if in.IsParked() {
		relation = parkedOn
	} else if in.WaitsToEnter() {
		relation = waitsToLock
	}
	*vm.Scalar[int32](t, result, "threadStatus"), *vm.Scalar[int32](t, result, "blockerTypeOrdinal") = in.Status, relation
	t.Set(result, "name", t.Get(a.Ref(0), "name"))
	t.Set(result, "stackTrace", trace.Get())
	t.Set(result, "locks", locks.Get())
	t.Set(result, "blockerObject", in.Blocker.Get())
	return vm.Object(result)
}
