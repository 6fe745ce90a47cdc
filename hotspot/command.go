package hotspot

import (
	"io"

	"github.com/tenure-gc/tenure/hotspot/internal/dcmd"
)

// A Command describes one of the commands that jcmd can send.
type Command struct {
	Name, About, Impact string
	Parameters          []Parameter
}

// A Parameter is an option of a [Command] if its name starts with a dash, and otherwise an argument.
type Parameter struct {
	Name, About          string
	IsSwitch, IsRequired bool
}

// Commands lists what [VM.RunCommand] takes.
func (vm *VM) Commands() []Command {
	var all []Command
	for _, c := range dcmd.WithHelp(io.Discard, vm.commands(io.Discard)) {
		described := Command{Name: c.Name, About: c.About, Impact: c.Impact}
		for _, p := range c.Params {
			var parameter Parameter
			parameter.Name, parameter.About, parameter.IsSwitch, parameter.IsRequired = p.Describe()
			described.Parameters = append(described.Parameters, parameter)
		}
		all = append(all, described)
	}
	return all
}

// RunCommand runs a command as jcmd would send it, such as "GC.class_histogram -all". It enters
// the heap, so inside Do it belongs under [tenure.Mutator.Blocking].
func (vm *VM) RunCommand(out io.Writer, line string) error { return vm.jcmd(out, line) }
