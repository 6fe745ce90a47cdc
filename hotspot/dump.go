package hotspot

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/hotspot/flags"
	"github.com/tenure-gc/tenure/hotspot/hprof"
	"github.com/tenure-gc/tenure/inspect"
	"github.com/tenure-gc/tenure/internal/process"
)

// dump is called outside the heap. A gzipLevel of zero is no compression.
func (vm *VM) dump(out io.Writer, path string, live bool, gzipLevel int) {
	reportDump(out, path, func() (result hprof.Result, err error) {
		err = vm.Do(func(m *tenure.Mutator) (err error) {
			result, err = hprof.Dump(m, path, hprof.Options{Live: live, Gzip: gzipLevel, Language: vm.Program.Language})
			return err
		})
		return result, err
	})
}

// reportDump says how a dump went, in HotSpot's words.
func reportDump(out io.Writer, path string, dump func() (hprof.Result, error)) {
	fmt.Fprintf(out, "Dumping heap to %s ...\n", path)
	result, err := dump()
	if err != nil {
		fmt.Fprintf(out, "Unable to create %s: %s\n", path, process.Reason(err))
		return
	}
	if result.Truncated > 0 {
		fmt.Fprintf(out, "%d arrays were truncated to the 4 GB that the format allows\n", result.Truncated)
	}
	fmt.Fprintf(out, "Heap dump file created [%d bytes in %.3f secs]\n", result.Bytes, result.Elapsed.Seconds())
}

// flagDumps is the state of the dumps that flags ask for.
type flagDumps struct {
	count  atomic.Int64
	hooked atomic.Bool // the flags are to act

	mu                    sync.Mutex
	stopBefore, stopAfter func() // nil while the flag is off
}

func (vm *VM) nextDumpPath(t *flags.Tools) string {
	path, name := withPID(t.DumpPath), withPID("java_pid%p.hprof")
	if t.DumpGzipLevel > 0 {
		name += ".gz"
	}
	if info, err := os.Stat(path); path == "" || err == nil && info.IsDir() {
		path = filepath.Join(path, name)
	}
	if earlier := vm.dumps.count.Add(1) - 1; earlier > 0 {
		path += "." + strconv.FormatInt(earlier, 10)
	}
	return path
}

// followDumpFlags hooks full collections only while that is wanted, since each hook adds a
// step to the pause.
func (vm *VM) followDumpFlags() {
	vm.dumps.mu.Lock()
	defer vm.dumps.mu.Unlock()
	t, hooked := vm.Tools(), vm.dumps.hooked.Load()
	follow := func(wanted bool, stop *func(), start func(*tenure.Heap, func(*inspect.Snapshot)) func()) {
		if wanted && *stop == nil {
			*stop = start(vm.Heap, vm.dumpInPause)
		} else if !wanted && *stop != nil {
			(*stop)()
			*stop = nil
		}
	}
	follow(hooked && t.DumpBeforeFull, &vm.dumps.stopBefore, inspect.BeforeFull)
	follow(hooked && t.DumpAfterFull, &vm.dumps.stopAfter, inspect.AfterFull)
}

func (vm *VM) dumpInPause(s *inspect.Snapshot) {
	t := vm.Tools()
	path, text := vm.nextDumpPath(&t), new(strings.Builder)
	reportDump(text, path, func() (hprof.Result, error) {
		return hprof.DumpSnapshot(s, path, hprof.Options{Gzip: t.DumpGzipLevel, Language: vm.Program.Language})
	})
	awaitBriefly(func() { fmt.Fprint(vm.stdout, text) }) // a blocked stdout must not keep the world stopped
}
