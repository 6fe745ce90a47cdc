package hotspot

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/tenure-gc/tenure/hotspot/flags"
	"github.com/tenure-gc/tenure/hotspot/internal/attach"
	"github.com/tenure-gc/tenure/internal/process"
)

// operate carries out a request of a tool.
func (vm *VM) operate(r attach.Request, out io.Writer) error {
	switch a := r.Args; r.Operation {
	case "jcmd":
		return vm.jcmd(out, a[0])
	case "threaddump":
		return vm.printThreads(out, strings.Contains(a[0], "l"))
	case "datadump":
		vm.printState()
		return nil
	case "properties":
		return vm.printProperties(out)
	case "agentProperties": // no agent ever runs
		return nil
	case "inspectheap":
		return vm.inspectHeap(out, a[0], a[1])
	case "dumpheap":
		return vm.dumpHeap(out, a[0], a[1], a[2])
	case "printflag":
		vm.printFlag(out, a[0])
		return nil
	case "setflag":
		err := vm.setFlag(a[0], a[1], flags.Attach)
		if errors.Is(err, flags.ErrNotManageable) {
			return fmt.Errorf("flag '%s' cannot be changed", a[0])
		}
		return err
	}
	// For "getversion", this keeps a newer client to the first version of the protocol.
	return fmt.Errorf("Operation %s not recognized!", r.Operation)
}

func isLive(operation, objects string) (bool, error) {
	if objects != "" && objects != "-live" && objects != "-all" {
		return false, fmt.Errorf("Invalid argument to %s operation: %s", operation, objects)
	}
	return objects != "-all", nil
}

func (vm *VM) inspectHeap(out io.Writer, objects, path string) error {
	live, err := isLive("inspectheap", objects)
	if err != nil {
		return err
	}
	if path == "" {
		return vm.printHistogram(out, live)
	}
	if err := create(path, func(file *os.File) error { return vm.printHistogram(file, live) }); err != nil {
		return fmt.Errorf("Unable to create %s: %s", path, process.Reason(err))
	}
	fmt.Fprintln(out, "Heap inspection file created:", path)
	return nil
}

func (vm *VM) dumpHeap(out io.Writer, path, objects, gzipLevel string) error {
	live, err := isLive("dumpheap", objects)
	if err != nil {
		return err
	}
	return vm.dumpForTool(out, path, live, gzipLevel)
}

func (vm *VM) dumpForTool(out io.Writer, path string, live bool, gzipLevel string) error {
	if path == "" {
		return errors.New("No dump file specified")
	}
	level, err := strconv.Atoi(gzipLevel)
	if gzipLevel != "" && (err != nil || level < 1 || level > 9) {
		return fmt.Errorf("Compression level out of range (1-9): %s", gzipLevel)
	}
	vm.dump(out, path, live, level)
	return nil
}

func (vm *VM) printFlag(out io.Writer, name string) {
	all := vm.Flags()
	if i := slices.IndexFunc(all, func(f flags.Value) bool { return f.Name == name }); i >= 0 {
		fmt.Fprintln(out, all[i])
	} else {
		fmt.Fprintf(out, "no such flag '%s'\n", name)
	}
}

func (vm *VM) printProperties(out io.Writer) error {
	return vm.askProgram(func() error { return vm.Program.Properties(out) })
}

// askProgram runs what may allocate. A failure of that would wait for the commands of
// OnOutOfMemoryError, and the tool may be one of them.
func (vm *VM) askProgram(f func() error) error {
	if vm.exhaustion.acting.Load() {
		return errors.New("The program has run out of memory, and cannot answer")
	}
	return f()
}
