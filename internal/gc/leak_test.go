package gc_test

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// hoard takes memory of every kind until there is none left.
func hoard(m *tenure.Mutator, cleanups *atomic.Int64) {
	for range m.Heap().Config().MaxHeap / KB { // far more than fit
		block := tenure.Keep(m, tenure.NewArray[byte](m, int(100*KB)))
		defer tenure.NewGlobal(m, block.Get()).Release()
		defer tenure.NewWeakGlobal(m, block.Get()).Release()
		tenure.AddCleanup(m, block.Get(), func() { cleanups.Add(-1) })
		cleanups.Add(1)
		tenure.Keep(m, tenure.NewReference(m, tenure.Soft, block.Get(), nil))
		tenure.Keep(m, tenure.NewExternal(m, 100))
		m.AllocatePermanent(64, tenure.RefOf(block.Get()))
	}
}

// runOutOfMemory fails so many times, half of them in a Try and half in a Do.
func runOutOfMemory(t *testing.T, h *tenure.Heap, times int) {
	t.Helper()
	const goroutines = 10
	var cleanups atomic.Int64
	var all sync.WaitGroup
	for range goroutines {
		all.Go(func() {
			for range times / goroutines / 2 {
				WantError(t, h.Do(func(m *tenure.Mutator) error {
					WantError(t, Try(m, func() { hoard(m, &cleanups) }), tenure.ErrOutOfMemory)
					hoard(m, &cleanups)
					return nil
				}), tenure.ErrOutOfMemory)
			}
		})
	}
	all.Wait()
	WantError(t, h.Do(func(m *tenure.Mutator) error { m.Collect(); return nil }), nil)
	h.Flush()
	Equal(t, "cleanups that have not run", cleanups.Load(), 0)
}

func goMemory() tenure.Bytes {
	runtime.GC()
	runtime.GC() // pools last for two
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return tenure.Bytes(stats.HeapAlloc)
}

func TestAThousandFailuresLeakNothing(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg tenure.Config) {
		goroutines := runtime.NumGoroutine()
		cfg.Listener = func(event.Event) {} // heaptest's would keep the events
		h := Must(tenure.New(Fixed(cfg, 2*MB)))
		defer func() { WantError(t, h.Close(), nil) }()
		runOutOfMemory(t, h, 40)
		before, goBefore := h.Usage(), goMemory()

		runOutOfMemory(t, h, 1000)
		after := h.Usage()
		Equal(t, "bytes in the heap", after.Used, 0)
		Equal(t, "external bytes", after.External, 0)
		Equal(t, "permanent bytes", after.Permanent.Used, before.Permanent.Used)
		Between(t, "bytes in Go's heap", goMemory(), 0, goBefore+48*KB)
		Eventually(t, "the heap's goroutines to end", func() bool { return runtime.NumGoroutine() <= goroutines })
	})
}
