package tenure_test

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heaptest"
)

// hoard takes memory of every kind until there is none left.
func hoard(m *tenure.Mutator, cleanups *atomic.Int64) {
	for range m.Heap().Config().MaxHeap / kb { // far more than fit
		block := tenure.Keep(m, tenure.NewArray[byte](m, int(100*kb)))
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
				wantError(t, h.Do(func(m *tenure.Mutator) error {
					wantError(t, try(m, func() { hoard(m, &cleanups) }), tenure.ErrOutOfMemory)
					hoard(m, &cleanups)
					return nil
				}), tenure.ErrOutOfMemory)
			}
		})
	}
	all.Wait()
	wantError(t, h.Do(func(m *tenure.Mutator) error { m.Collect(); return nil }), nil)
	h.Flush()
	equal(t, "cleanups that have not run", cleanups.Load(), 0)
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
		h := must(tenure.New(fixed(cfg, 2*mb)))
		defer func() { wantError(t, h.Close(), nil) }()
		runOutOfMemory(t, h, 40)
		before, goBefore := h.Usage(), goMemory()

		runOutOfMemory(t, h, 1000)
		after, core := h.Usage(), heaptest.CoreOf(h)
		equal(t, "bytes in the heap", after.Used, 0)
		equal(t, "external bytes", after.External, 0)
		equal(t, "permanent bytes", after.Permanent.Used, before.Permanent.Used)
		equal(t, "bytes of global handles", core.Globals.Live()+core.Weaks.Live(), 0)
		between(t, "bytes in Go's heap", goMemory(), 0, goBefore+48*kb)
		eventually(t, "the heap's goroutines to end", func() bool { return runtime.NumGoroutine() <= goroutines })
	})
}
