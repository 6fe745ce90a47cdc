package vm

import (
	"errors"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

// Observe runs f on the caller's goroutine, with a thread that has no object or stack. f
// may inspect threads and read objects, even when the heap is full, but must not run Java
// code or throw. Observe is for a goroutine outside the heap, once the VM has booted.
func (vm *VM) Observe(f func(*Thread)) error {
	return vm.Heap.Do(func(m *tenure.Mutator) error {
		f(&Thread{VM: vm, M: m})
		return nil
	})
}

// Visit runs body on a new daemon thread, and returns what it throws as an error. It is
// for a goroutine outside the heap, once the VM has booted.
func (vm *VM) Visit(name string, body func(*Thread)) error {
	done := make(chan error, 1)
	visit := func(t *Thread) {
		var failure error
		exception := t.Catch(func() {
			t.introduce(vm.systemGroup.Get(t.M), name)
			t.addToSystemGroup(t.object)
			body(t)
		})
		if exception != nil {
			failure = errors.New(t.describeFailure(exception))
		}
		t.M.Blocking(func() { done <- failure })
	}
	err := vm.Observe(func(starter *Thread) {
		if !starter.tryStart(starter.newBare(true), visit) {
			done <- errNoStack //tenure:ignore it has room
		}
	})
	if err != nil {
		return err
	}
	return <-done
}

const groupAndName = "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V"

// newBare returns a java.lang.Thread for a thread that will construct it itself. That copies
// from the current thread, which is then the same.
func (t *Thread) newBare(daemon bool) Ref {
	thread := tenure.Keep(t.M, t.New(t.VM.threadClass))
	if t.VM.threadDetails != 0 {
		details := t.New(t.VM.detailsClass)
		t.M.SetRef(thread.Get(), t.VM.threadDetails, details)
	}
	details := t.Details(thread.Get())
	*Scalar[int32](t, details, "priority"), *Scalar[bool](t, details, "daemon") = 5, daemon
	return thread.Get()
}

// introduce constructs the thread's own object.
func (t *Thread) introduce(group Ref, name string) {
	kept := tenure.Keep(t.M, group)
	text := t.NewString(name)
	t.Call(t.method(t.VM.threadClass, classfile.Constructor, groupAndName), Object(t.object), Object(kept.Get()), Object(text))
	*Scalar[bool](t, t.Details(t.object), "daemon") = t.daemon // the details may be new
	t.setStatus(runnable)
}
