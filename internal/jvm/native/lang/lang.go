// Package lang holds the native methods of java.lang, other than reflection's.
package lang

import (
	"math"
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
		"notify":    notify(1),
		"notifyAll": notify(math.MaxInt),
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

func notify(most int) vm.Native {
	return vm.Do(func(t *vm.Thread, a vm.Args) {
		if woken := t.Notify(a.Ref(0), most); woken != nil {
			t.Woke(woken)
		}
	})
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

func addReferences(n vm.Natives) {
	refersTo := func(t *vm.Thread, a vm.Args) vm.Value { return vm.Bool(t.RefersTo(a.Ref(0), a.Ref(1))) }
	n["java/lang/ref/PhantomReference.refersTo0"] = refersTo
	n.Add("java/lang/ref/Finalizer", vm.Natives{
		"isFinalizationEnabled": func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Bool(!t.VM.NoFinalization) },
		"reportComplete":        vm.Nothing,
	})
	n.Add("java/lang/ref/Reference", vm.Natives{
		"refersTo0":                       refersTo,
		"clear0":                          vm.Do(func(t *vm.Thread, a vm.Args) { t.ClearReferent(a.Ref(0)) }),
		"getAndClearReferencePendingList": func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Object(t.PendingReferences(true)) },
		"hasReferencePendingList":         func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Bool(t.PendingReferences(false) != nil) },
		"waitForReferencePendingList":     vm.Do(func(t *vm.Thread, _ vm.Args) { t.AwaitPendingReferences() }),
	})
}
