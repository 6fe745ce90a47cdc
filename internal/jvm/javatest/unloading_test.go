//go:build linux

package javatest

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// probeGo acts on -Dprobe=go. It makes Runtime.freeMemory tell what is live in Go's heap.
func probeGo(machine *vm.VM) {
	if machine.Properties["probe"] != "go" {
		return
	}
	machine.Natives["java/lang/Runtime.freeMemory"] = func(t *vm.Thread, _ vm.Args) vm.Value {
		var stats runtime.MemStats
		t.M.Blocking(func() {
			runtime.GC()
			runtime.GC() // the first leaves what is in a sync.Pool, such as the collectors' workers
			runtime.ReadMemStats(&stats)
		})
		return vm.Value(stats.HeapAlloc)
	}
}

func checkUnloading(t *testing.T, classes string) {
	t.Parallel()
	loaders := func(t *testing.T, args ...string) (log string) {
		t.Parallel()
		dir, got := onTenure(t, append([]string{"-Xmx16m", "-XX:MaxMetaspaceSize=12m", "-Dprobe=go", logCollections, "-cp", classes}, args...)...)
		compare(t, got, "ok\n"+succeeded)
		return read(t, filepath.Join(dir, "gc.log"))
	}
	for _, c := range collectors {
		t.Run("churn under "+c.name, func(t *testing.T) {
			// Without -Xbatch, the records of code that the first round asked for may be made in the second.
			loaders(t, c.flag(), "-Xbatch", "-XX:+ExplicitGCInvokesConcurrent", "Loaders", "churn")
		})
		if c.name != "G1" && c.name != "ConcMarkSweep" {
			continue
		}
		t.Run("a cycle of "+c.name, func(t *testing.T) {
			log := loaders(t, c.flag(), "-XX:+ExplicitGCInvokesConcurrent", "-XX:MaxTenuringThreshold=1",
				"-XX:+UnlockDiagnosticVMOptions", "-XX:+VerifyAfterGC", "Loaders", "cycle")
			if strings.Contains(log, "Pause Full") {
				t.Errorf("it took a full collection:\n%s", log)
			}
		})
	}
}
