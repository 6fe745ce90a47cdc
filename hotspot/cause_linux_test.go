package hotspot_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/hotspot"
	"github.com/tenure-gc/tenure/inspect"
	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

func TestCountersShowThePauseUnderWayAndAreSaved(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "counters")
	vm, err := hotspot.Start([]string{"-Xmx8m", "-XX:PerfDataSamplingInterval=10", "-XX:PerfDataSaveFile=" + saved}, options(io.Discard, io.Discard))
	must(t, err)
	must(t, vm.Publish())
	await := func(cause string) {
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
			file, _ := os.ReadFile(files(os.Getpid())[0])
			if _, value, _ := strings.Cut(string(file), "sun.gc.cause\x00"); strings.HasPrefix(strings.TrimLeft(value, "\x00"), cause+"\x00") {
				return
			}
		}
		t.Errorf("the current cause never was %q", cause)
	}
	cancel := inspect.AfterFull(vm.Heap, func(*inspect.Snapshot) { await("Heap Dump Initiated GC") })
	must(t, vm.Do(func(m *tenure.Mutator) error { m.Collect(); return nil }))
	cancel()
	await("No GC")
	must(t, vm.Close())

	out, err := exec.CommandContext(t.Context(), jdktest.Need(t, 17).Tool("jstat"), "-gccause", "file://"+saved).CombinedOutput()
	if err != nil || !strings.Contains(string(out), "System.gc()") {
		t.Errorf("%v\n%s", err, out)
	}
}
