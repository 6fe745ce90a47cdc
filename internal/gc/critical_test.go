package gc_test

import (
	"bytes"
	"runtime"
	"sync"
	"testing"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// awaitQueued returns once that many goroutines are waiting for their pause.
func awaitQueued(t *testing.T, n int) {
	t.Helper()
	stacks := make([]byte, 1<<20)
	Eventually(t, "the pauses to be asked for", func() bool {
		queued := 0
		for stack := range bytes.SplitSeq(stacks[:runtime.Stack(stacks, true)], []byte("\n\n")) {
			if bytes.Contains(stack, []byte("Mutex.Lock")) && bytes.Contains(stack, []byte("gc.(*Core).pause(")) {
				queued++
			}
		}
		return queued >= n
	})
}

func TestCriticalSectionHoldsCollectionsOff(t *testing.T) {
	const goroutines = 4
	heaptest.Each(t, Generational(heaptest.All()), func(t *testing.T, cfg tenure.Config) {
		h := heaptest.Open(t, Fixed(cfg, 8*MB))
		eden := h.Usage().Eden.Capacity
		var wg sync.WaitGroup
		h.Run(func(m *tenure.Mutator) {
			array := tenure.Keep(m, tenure.NewArray[byte](m, 10))
			AllocateBytes(m, eden-100*KB)
			tenure.Critical(m, array.Get(), func(elements []byte) {
				for range goroutines {
					wg.Go(func() { WantError(t, Do(h, func(m *tenure.Mutator) { AllocateBytes(m, 200*KB) }), nil) })
				}
				awaitQueued(t, goroutines)
				Equal(t, "collections inside", len(h.Steps()), 0)
				elements[9] = 7
			})
			m.Blocking(wg.Wait)
			Equal(t, "what was written", *array.Get().At(9), 7)
		})
		Equal(t, "collections for all the failures", len(h.Steps()), 1)
		Equal(t, "cause", LastStep(t, h).Cause, event.GCLocker)
	})
}

func TestG1CollectsAroundACriticalSection(t *testing.T) {
	for name, c := range map[string]struct {
		length int
		old    bool
	}{"young": {10, false}, "old": {10, true}, "humongous": {1 << 20, false}} {
		t.Run(name, func(t *testing.T) {
			h := heaptest.Open(t, tenure.Config{Collector: config.G1, MaxHeap: 16 * MB, Workers: new(2), Checks: config.Checks{YoungEvery: 1 << 30}})
			h.Run(func(m *tenure.Mutator) {
				below := NewChain(m).Grow(m, 100*KB)
				array, neighbours := tenure.Keep(m, tenure.NewArray[byte](m, c.length)), NewChain(m).Grow(m, 100*KB)
				if c.old {
					m.Collect()
				}
				below.Drop()
				var place *byte
				tenure.Critical(m, array.Get(), func(elements []byte) {
					place, elements[0] = &elements[0], 6
					h.Run(func(m *tenure.Mutator) {
						m.CollectYoung()
						heaptest.CollectConcurrently(m)
						Litter(m, 20*MB) // mixed pauses
						m.Collect()
					})
					elements[0]++
				})
				Equal(t, "where the array is", array.Get().At(0), place)
				Equal(t, "what was written", *place, 7)
				m.Collect()
				neighbours.Check(t, m)
			})
			Equal(t, "failures", CountSteps(h, FailedWith(event.PromotionFailed)), 0)
		})
	}
}

// The array is in the middle of the heap, and nothing fits on either side of it.
func TestPinnedRegionCausesNoFalseOutOfMemory(t *testing.T) {
	h := heaptest.Open(t, Fixed(tenure.Config{Collector: config.G1}, 8*MB))
	var wg sync.WaitGroup
	h.Run(func(m *tenure.Mutator) {
		filler := tenure.Keep(m, AllocateBytes(m, 3*MB))
		array := AllocateBytes(m, MB)
		filler.Set(nil)
		tenure.Critical(m, array, func([]byte) {
			wg.Go(func() { WantError(t, Do(h, func(m *tenure.Mutator) { AllocateBytes(m, 6*MB) }), nil) })
			awaitQueued(t, 1)
		})
		m.Blocking(wg.Wait)
	})
}

func TestCriticalSectionsAmidAllocation(t *testing.T) {
	heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
		h := heaptest.Open(t, cfg)
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				WantError(t, Do(h, func(m *tenure.Mutator) {
					live, array := NewChain(m).Grow(m, MB), tenure.Keep[tenure.Array[int]](m, nil)
					for i := range 100 {
						array.Set(tenure.NewArray[int](m, 100))
						tenure.Critical(m, array.Get(), func(elements []int) { runtime.Gosched(); elements[99] = i })
						Litter(m, 50*KB)
						Equal(t, "what was written", *array.Get().At(99), i)
					}
					live.Check(t, m)
				}), nil)
			})
		}
		wg.Wait()
	})
}
