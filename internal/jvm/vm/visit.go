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
		if exception := t.Catch(func() { t.introduce(name); body(t) }); exception != nil {
			failure = errors.New(t.describeFailure(exception))
		}
		t.M.Blocking(func() { done <- failure })
	}
	err := vm.Observe(func(starter *Thread) {
		obj := starter.New(vm.threadClass)
		*Scalar[int32](starter, obj, "priority"), *Scalar[bool](starter, obj, "daemon") = 5, true
		starter.Start(obj, visit)
	})
	if err != nil {
		return err
	}
	return <-done
}

// introduce constructs the thread's own object.
func (t *Thread) introduce(name string) {
	text := t.NewString(name)
	t.Call(t.VM.threadClass.DeclaredMethod(classfile.Constructor, "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V"),
		Object(t.object), Object(t.VM.systemGroup.Get(t.M)), Object(text))
	t.CallVirtual("add", "(Ljava/lang/Thread;)V", Object(t.VM.systemGroup.Get(t.M)), Object(t.object))
}
