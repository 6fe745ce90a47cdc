package hotspot_test

import (
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/hotspot"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
	"github.com/tenure-gc/tenure/internal/test/testkit"
	"github.com/tenure-gc/tenure/monitor"
	"github.com/tenure-gc/tenure/monitor/allocs"
)

func TestCloseAmongToolsAndMonitors(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg config.Config) {
		heap := heaptest.OpenUnverified(t, cfg).Heap
		_, err := hotspot.Publish(heap, "-XX:PerfDataSamplingInterval=10")
		testkit.Must(t, err)
		var all, warm sync.WaitGroup
		closed := make(chan struct{})
		repeat := func(f func()) {
			warm.Add(1)
			all.Go(func() {
				f()
				warm.Done()
				for last := false; !last; f() {
					select {
					case <-closed:
						last = true
					default:
					}
				}
			})
		}
		allocate := func() {
			err := heap.Do(func(m *tenure.Mutator) error {
				for range 1000 {
					tenure.NewArray[int64](m, 100)
				}
				return nil
			})
			if err != nil && !errors.Is(err, tenure.ErrClosed) {
				t.Error(err)
			}
		}
		repeat(allocate)
		repeat(func() {
			profiler := allocs.Start(heap, 4096)
			threshold, err := monitor.OnUsage(heap, event.PermanentPool, 1, func(monitor.Alarm) { monitor.Read(heap) })
			if err != nil {
				t.Error(err)
				return
			}
			allocate()
			threshold.Stop()
			profiler.Stop()
		})
		for _, command := range []string{
			"GC.run", "GC.class_histogram -all", "GC.heap_info", "GC.run_finalization", "PerfCounter.print",
			"VM.set_flag G1PeriodicGCInterval 1\nVM.set_flag G1PeriodicGCInterval 2", "GC.heap_dump " + filepath.Join(t.TempDir(), "dump"),
		} {
			repeat(func() {
				if reply := askIfThere(command); strings.Contains(reply, "InternalError") {
					t.Errorf("%s: %s", command, reply)
				}
			})
		}
		warm.Wait()
		testkit.Must(t, heap.Close())
		close(closed)
		all.Wait()
		if left := files(os.Getpid()); len(left) > 0 {
			t.Errorf("%v are left", left)
		}
	})
}

// askIfThere returns as much of a command's reply as this process gives.
func askIfThere(command string) string {
	conn, err := net.Dial("unix", "/tmp/.java_pid"+strconv.Itoa(os.Getpid()))
	if err != nil {
		return ""
	}
	defer func() { _ = conn.Close() }()
	_, _ = io.WriteString(conn, "1\x00jcmd\x00"+command+"\x00\x00\x00")
	reply, _ := io.ReadAll(conn)
	return string(reply)
}

func TestAPublishedHeapCanBeMadeVerbose(t *testing.T) {
	out, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	testkit.Must(t, err)
	heap, stdout := newHeap(t, 4<<20), os.Stdout
	os.Stdout = out
	vm, err := hotspot.Publish(heap)
	os.Stdout = stdout
	testkit.Must(t, err)
	for _, on := range []bool{false, true, false, true} {
		if vm.SetVerbose(on); vm.Verbose() != on {
			t.Errorf("Verbose is not %v", on)
		}
		testkit.Must(t, heap.Do(func(m *tenure.Mutator) error { m.Collect(); return nil }))
	}
	testkit.Must(t, errors.Join(heap.Close(), out.Close()))
	text, err := os.ReadFile(out.Name())
	testkit.Must(t, err)
	if lines := strings.Split(string(text), "\n"); len(lines) != 3 || !strings.Contains(lines[0], "GC(1) Pause Full") || !strings.Contains(lines[1], "GC(3) Pause Full") {
		t.Errorf("the log is\n%s", text)
	}
}

func TestFlagsGivenToPublishEndWithThePublication(t *testing.T) {
	t.Chdir(t.TempDir())
	heap := newHeap(t, 4<<20)
	vm, err := hotspot.Publish(heap, "-XX:+HeapDumpOnOutOfMemoryError", "-XX:+HeapDumpAfterFullGC")
	testkit.Must(t, err)
	dumps := func() int {
		if err := exhaust(vm); !errors.Is(err, tenure.ErrOutOfMemory) {
			t.Errorf("got %v", err)
		}
		files, _ := filepath.Glob("*")
		return len(files)
	}
	vm.Withdraw()
	if n := dumps(); n != 0 {
		t.Errorf("a withdrawn heap made %d dumps", n)
	}
	testkit.Must(t, vm.SetFlag("HeapDumpAfterFullGC", "false"))
	testkit.Must(t, vm.Publish())
	if n := dumps(); n != 1 {
		t.Errorf("published again, it made %d dumps", n)
	}
}
