// Package lang holds the native methods of java.lang, other than reflection's.
package lang

import (
	"math"
	"runtime"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

const illegalArgument = "java/lang/IllegalArgumentException"

// Natives returns the natives for one VM.
func Natives() vm.Natives {
	n := vm.Natives{}
	for _, add := range []func(vm.Natives){addObject, addSystem, addThread, addTraces, addLoaders, addModules, addReferences} {
		add(n)
	}
	return n
}

func addObject(n vm.Natives) {
	n.Add("java/lang/Object", vm.Natives{
		"getClass": func(t *vm.Thread, a vm.Args) vm.Value { return vm.Object(t.ClassOf(a.Ref(0)).Mirror()) },
		"hashCode": identityHash,
		"clone": func(t *vm.Thread, a vm.Args) vm.Value {
			if c := t.ClassOf(a.Ref(0)); !c.Is(t.VM.Cloneable) {
				t.Throw("java/lang/CloneNotSupportedException", c.String())
			}
			return vm.Object(t.RegisterFinalizer(tenure.Clone(t.M, a.Ref(0))))
		},
		"notify":    vm.Do(func(t *vm.Thread, a vm.Args) { t.Notify(a.Ref(0), 1) }),
		"notifyAll": vm.Do(func(t *vm.Thread, a vm.Args) { t.Notify(a.Ref(0), math.MaxInt) }),
		"wait": vm.Do(func(t *vm.Thread, a vm.Args) {
			timeout := millis(t, a.Long(1))
			t.Wait(a.Ref(0), timeout)
		}),
	})
	same := func(_ *vm.Thread, a vm.Args) vm.Value { return a.Value(0) }
	n.Add("java/lang/Float", vm.Natives{"floatToRawIntBits": same, "intBitsToFloat": same})
	n.Add("java/lang/Double", vm.Natives{"doubleToRawLongBits": same, "longBitsToDouble": same})
	n["java/lang/String.intern"] = func(t *vm.Thread, a vm.Args) vm.Value { return vm.Object(t.Intern(a.Ref(0))) }
	n["java/lang/StringUTF16.isBigEndian"] = vm.Nothing
	n["java/util/concurrent/atomic/AtomicLong.VMSupportsCS8"] = vm.Returns(vm.Bool(true))
}

func identityHash(t *vm.Thread, a vm.Args) vm.Value {
	if a.Ref(0) == nil {
		return vm.Int(0)
	}
	return vm.Value(t.M.IdentityHash(a.Ref(0)))
}

// millis shortens a timeout of centuries to what a Duration holds.
func millis(t *vm.Thread, n int64) time.Duration {
	if n < 0 {
		t.Throw(illegalArgument, "timeout value is negative")
	}
	return time.Duration(min(n, 1<<42)) * time.Millisecond
}

func addThread(n vm.Natives) {
	n.Add("java/lang/Thread", vm.Natives{
		"currentThread": func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Object(t.Object()) },
		"yield":         vm.Do(func(t *vm.Thread, _ vm.Args) { t.M.Blocking(runtime.Gosched) }),
		"sleep":         vm.Do(func(t *vm.Thread, a vm.Args) { t.Sleep(millis(t, a.Long(0))) }),
		"holdsLock":     func(t *vm.Thread, a vm.Args) vm.Value { return vm.Bool(t.HoldsLock(a.NonNull(0))) },
		"start0": vm.Do(func(t *vm.Thread, a vm.Args) {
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
		"setPriority0": vm.Nothing, "setNativeName": vm.Nothing, "clearInterruptEvent": vm.Nothing,
	})
}

func addReferences(n vm.Natives) {
	refersTo := func(t *vm.Thread, a vm.Args) vm.Value { return vm.Bool(t.RefersTo(a.Ref(0), a.Ref(1))) }
	n["java/lang/ref/PhantomReference.refersTo0"] = refersTo
	n.Add("java/lang/ref/Reference", vm.Natives{
		"refersTo0":                       refersTo,
		"clear0":                          vm.Do(func(t *vm.Thread, a vm.Args) { t.ClearReferent(a.Ref(0)) }),
		"getAndClearReferencePendingList": func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Object(t.PendingReferences(true)) },
		"hasReferencePendingList":         func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Bool(t.PendingReferences(false) != nil) },
		"waitForReferencePendingList":     vm.Do(func(t *vm.Thread, _ vm.Args) { t.AwaitPendingReferences() }),
	})
}
