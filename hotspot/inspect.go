package hotspot

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/hotspot/gclog"
	"github.com/tenure-gc/tenure/hotspot/hprof"
	"github.com/tenure-gc/tenure/internal/process"
)

// The reports that tools, SIGQUIT and the flags for running out of memory share. Each is
// made outside the heap.

func (vm *VM) printThreads(out io.Writer, locks bool) error {
	fmt.Fprintf(out, "%s\nFull thread dump %s (%s):\n\n", time.Now().Format(time.DateTime), vmName, process.Version())
	return vm.Program.Threads(out, locks || vm.Tools().PrintLocks)
}

func (vm *VM) printSpaces(out io.Writer) error {
	table, err := gclog.Summary(vm.Config(), vm.Placement(), vm.Usage())
	fmt.Fprint(out, table)
	return err
}

func (vm *VM) printHistogram(out io.Writer, live bool) error {
	var counts hprof.Histogram
	err := vm.Do(func(m *tenure.Mutator) error {
		counts = hprof.Count(m, hprof.Options{Live: live, Language: vm.Program.Language})
		return nil
	})
	if err == nil {
		_, err = io.WriteString(out, counts.String())
	}
	return err
}

// state returns the threads and the spaces, or says why it could not.
func (vm *VM) state(spaces bool) *bytes.Buffer {
	text := new(bytes.Buffer)
	err := vm.printThreads(text, false)
	if spaces {
		text.WriteString("Heap\n")
		err = errors.Join(err, vm.printSpaces(text))
	}
	if err != nil {
		fmt.Fprintln(text, err)
	}
	text.WriteString("\n")
	return text
}

// printState answers SIGQUIT, in one write so that no line of a log falls inside.
func (vm *VM) printState() {
	text := vm.state(!vm.Tools().NoHeapAtQuit)
	if vm.Tools().PrintHistogram {
		if err := vm.printHistogram(text, true); err != nil {
			fmt.Fprintln(text, err)
		}
	}
	fmt.Fprint(vm.stdout, text)
}

// create fills a new file that only its owner can read, and leaves none if that fails.
func create(path string, fill func(*os.File) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = cmp.Or(fill(file), file.Close()); err != nil {
		_ = os.Remove(path) // the first error is the one to report
	}
	return err
}
