// Package java is the java command for a Go program that wants to watch a Java program,
// as a JVMTI agent would. The watching itself is done with package
// [github.com/tenure-gc/tenure/agent].
package java

import (
	"fmt"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/inspect"
	"github.com/tenure-gc/tenure/internal/jvm/launcher"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// Main runs a command line of "tenure java", and returns its exit status. It calls attach
// before the first Java object is made, unless the command line is refused.
//
// The heap is still open when Main returns, and its events so far have been delivered.
// The caller must then end the process, since the program's daemon threads are running.
func Main(args []string, attach func(*VM)) (status int) {
	return launcher.Main(args, func(machine *vm.VM) { attach(&VM{machine.Heap, machine}) })
}

// A VM is a Java virtual machine, as an agent sees it.
//
// The Name in the [tenure.ObjectInfo] of a Java object is that of its class, as
// Class.getName gives it. A few objects are the VM's own, such as "statics of Main".
type VM struct {
	Heap *tenure.Heap

	machine *vm.VM
}

// Language makes a heap dump or a histogram show the program's classes and threads.
func (v *VM) Language() inspect.Language { return v.machine.Describe }

// A Frame is a call of a Java method.
type Frame struct {
	Class, Method string
	File          string // empty if it is unknown
	Line          int    // -1 if it is unknown, and -2 in a native method
}

func (f Frame) String() string { return fmt.Sprintf("%s.%s(%s:%d)", f.Class, f.Method, f.File, f.Line) }

// Stack returns the calls of the Java thread that m belongs to, the innermost first, as
// a stack trace would show them. It is for the agent's ObjectAllocated, and is not a
// safepoint. A mutator of the agent's own has no calls.
func (v *VM) Stack(m *tenure.Mutator) (calls []Frame) {
	t := v.machine.ThreadWith(m)
	if t == nil {
		return nil
	}
	for f := range t.Frames() {
		if class := f.Method.Class; !f.IsHidden() {
			calls = append(calls, Frame{class.String(), f.Method.Name, class.File.SourceFile(), f.Line()})
		}
	}
	return calls
}
