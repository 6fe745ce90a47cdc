package hotspot

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/hotspot/flags"
	"github.com/tenure-gc/tenure/hotspot/internal/dcmd"
	"github.com/tenure-gc/tenure/internal/process"
)

// jcmd runs diagnostic commands.
func (vm *VM) jcmd(out io.Writer, text string) error {
	return dcmd.Run(out, vm.commands(out), text)
}

func (vm *VM) commands(out io.Writer) []dcmd.Command {
	return slices.Concat(vm.heapCommands(out), vm.flagCommands(out), vm.programCommands(out))
}

func (vm *VM) heapCommands(out io.Writer) []dcmd.Command {
	all := dcmd.Switch("-all", "Includes dead objects, and so runs no collection first")
	parallel := dcmd.Option("-parallel", "Is accepted for HotSpot's sake; the heap chooses its own workers")
	return []dcmd.Command{{
		Name: "GC.class_histogram", About: "Counts the objects of each class.", Impact: "High", Params: []dcmd.Param{all, parallel},
		Run: func(a dcmd.Args) error { return vm.printHistogram(out, !a.Is("-all")) },
	}, {
		Name: "GC.heap_dump", About: "Writes the heap to a new file, in the HPROF format.", Impact: "High",
		Params: []dcmd.Param{
			dcmd.Argument("filename", "The file, which must not exist; %p is the process id"), all, parallel,
			dcmd.Option("-gz", "Compresses it, at a level from 1 to 9"),
		},
		Run: func(a dcmd.Args) error { return vm.dumpForTool(out, withPID(a["filename"]), !a.Is("-all"), a["-gz"]) },
	}, {
		Name: "GC.heap_info", About: "Prints the size and use of each space.", Impact: "Low",
		Run: func(dcmd.Args) error { return vm.printSpaces(out) },
	}, {
		Name: "GC.run", About: "Runs a full collection.", Impact: "Medium",
		Run: func(dcmd.Args) error {
			return vm.Do(func(m *tenure.Mutator) error { m.CollectFor(event.DiagnosticCommand); return nil })
		},
	}, {
		Name: "PerfCounter.print", About: "Prints the counters that jstat reads.", Impact: "Low",
		Run: func(dcmd.Args) error {
			if !vm.Tools().NoCounters {
				for _, c := range vm.counters() {
					fmt.Fprintln(out, c)
				}
			}
			return nil
		},
	}}
}

func (vm *VM) flagCommands(out io.Writer) []dcmd.Command {
	return []dcmd.Command{{
		Name: "VM.flags", About: "Prints the flags that were given, chosen or changed.", Impact: "Low",
		Params: []dcmd.Param{dcmd.Switch("-all", "Prints every flag, with its origin")},
		Run: func(a dcmd.Args) error {
			if a.Is("-all") {
				flags.Print(out, vm.Flags())
				return nil
			}
			for _, f := range vm.Flags() {
				if f.Origin != "default" {
					fmt.Fprint(out, f, " ")
				}
			}
			fmt.Fprintln(out)
			return nil
		},
	}, {
		Name: "VM.set_flag", About: "Changes a manageable flag.", Impact: "Low",
		Params: []dcmd.Param{dcmd.Argument("flag name", "The flag"), dcmd.Argument("string value", "Its new value").Optional()},
		Run: func(a dcmd.Args) error {
			if err := vm.SetFlag(a["flag name"], a["string value"]); err != nil {
				fmt.Fprintln(out, err) // HotSpot does not count it as a failure of the command
			}
			return nil
		},
	}}
}

func (vm *VM) programCommands(out io.Writer) []dcmd.Command {
	return []dcmd.Command{{
		Name: "GC.run_finalization", About: "Waits for the finalizers or cleanups that are due.", Impact: "Medium",
		Run: func(dcmd.Args) error { return vm.askProgram(vm.Program.RunFinalization) },
	}, {
		Name: "Thread.print", About: "Prints the stack of every thread.", Impact: "Medium",
		Params: []dcmd.Param{
			dcmd.Switch("-l", "Adds the locks of java.util.concurrent, which takes a walk of the heap"),
			dcmd.Switch("-e", "Is accepted for HotSpot's sake, and adds nothing"),
		},
		Run: func(a dcmd.Args) error { return vm.printThreads(out, a.Is("-l")) },
	}, {
		Name: "VM.command_line", About: "Prints the command line.", Impact: "Low",
		Run: func(dcmd.Args) error {
			fmt.Fprintf(out, "VM Arguments:\njvm_args: %s\njava_command: %s\n", strings.Join(vm.Program.Options, " "), vm.Program.Command)
			return nil
		},
	}, {
		Name: "VM.system_properties", About: "Prints the system properties.", Impact: "Low",
		Run: func(dcmd.Args) error { return vm.printProperties(out) },
	}, {
		Name: "VM.uptime", About: "Prints the time since the heap was made.", Impact: "Low",
		Params: []dcmd.Param{dcmd.Switch("-date", "Puts the present time first")},
		Run: func(a dcmd.Args) error {
			if a.Is("-date") {
				fmt.Fprint(out, time.Now().Format("2006-01-02T15:04:05.000-0700: "))
			}
			fmt.Fprintf(out, "%.3f s\n", time.Since(vm.Placement().At).Seconds())
			return nil
		},
	}, {
		Name: "VM.version", About: "Prints the versions of Tenure and of Go.", Impact: "Low",
		Run: func(dcmd.Args) error {
			fmt.Fprintf(out, "%s version %s\n%s\n", vmName, process.Version(), runtime.Version())
			return nil
		},
	}}
}
