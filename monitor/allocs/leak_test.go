package allocs_test

import (
	"runtime"
	"testing"
	"weak"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
	"github.com/tenure-gc/tenure/monitor/allocs"
)

func TestALongDoLetsGoOfAStoppedProfiler(t *testing.T) {
	h := heaptest.OpenUnverified(t, tenure.Config{})
	h.Run(func(m *tenure.Mutator) {
		allocate := func() {
			for range 100 {
				tenure.NewArray[byte](m, 1000)
			}
		}
		profiler := allocs.Start(h.Heap, 0)
		stopped := weak.Make(profiler)
		allocate()
		profiler.Stop()
		allocate()
		if m.Blocking(runtime.GC); stopped.Value() != nil {
			t.Error("the profiler is still reachable")
		}
	})
}
