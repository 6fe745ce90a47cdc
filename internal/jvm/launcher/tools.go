package launcher

import (
	"errors"
	"io"
	"strings"
	"sync/atomic"

	"github.com/tenure-gc/tenure/hotspot"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// tools shows a Java program to jcmd and its kin.
type tools struct {
	started *hotspot.VM
	machine *vm.VM
	booted  atomic.Bool
}

const visitor = "Attach Listener"

func newTools(started *hotspot.VM, machine *vm.VM) *tools {
	x := &tools{started: started, machine: machine}
	started.Program = hotspot.Program{
		Command: machine.Properties["sun.java.command"], Options: machine.Arguments, Language: machine.Describe,
		Threads: x.threads, Properties: x.properties, RunFinalization: x.runFinalization, EndsInOrder: true,
	}
	return x
}

// publish waits for the end of the boot, when the library has begun to turn SIGINT, SIGTERM
// and SIGHUP into an orderly exit.
func (x *tools) publish(t *vm.Thread) {
	t.LoadClass(t.VM.Boot, "java/util/concurrent/locks/AbstractOwnableSynchronizer") // a thread dump cannot
	x.booted.Store(true)
	t.M.Blocking(func() { _ = x.started.Publish() }) // refused only if a Go host has published a heap of its own
}

func (x *tools) threads(out io.Writer, locks bool) error {
	if !x.booted.Load() {
		return errors.New("The VM is still starting")
	}
	var text strings.Builder
	err := x.machine.Observe(func(t *vm.Thread) {
		inspect := t.Inspect
		if locks {
			inspect = t.Survey
		}
		threadDump{t, &text}.print(inspect(t.VM.Threads()), locks)
	})
	if err == nil {
		_, err = io.WriteString(out, text.String())
	}
	return err
}

func (x *tools) properties(out io.Writer) error {
	var text string
	err := x.machine.Visit(visitor, func(t *vm.Thread) {
		text = string(vm.Elements[byte](t.CallStatic("jdk/internal/vm/VMSupport", "serializePropertiesToByteArray", "()[B").Ref()))
	})
	if err == nil {
		_, err = io.WriteString(out, text)
	}
	return err
}

func (x *tools) runFinalization() error {
	return x.machine.Visit(visitor, func(t *vm.Thread) { t.CallStatic("java/lang/System", "runFinalization", "()V") })
}

// obeyCodeDetails puts the explanation of a NullPointerException under its flag.
func obeyCodeDetails(natives vm.Natives, started *hotspot.VM) {
	const name = "java/lang/NullPointerException.getExtendedNPEMessage"
	explain := natives[name]
	natives[name] = func(t *vm.Thread, a vm.Args) vm.Value {
		if started.Tools().NoCodeDetails {
			return vm.Null
		}
		return explain(t, a)
	}
}
