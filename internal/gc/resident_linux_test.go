package gc_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/process"
	. "github.com/tenure-gc/tenure/internal/test/fixture"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

var mixes = flag.Int("mixes", 1, "how many seeds TestAnyMixStaysWithinTheLimit tries for each collector")

func mainCollectors() []heaptest.Setup {
	return heaptest.Only(heaptest.Collectors(), config.Serial, config.Parallel, config.CMS, config.G1)
}

// growth returns a function that says by how much the peak of resident memory has risen.
func growth(t *testing.T) func() tenure.Bytes {
	if RaceDetector || testing.Short() {
		t.Skip("the race detector and emulators have memory of their own")
	}
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		t.Skip("the peak cannot be reset:", err)
	}
	before := Must(process.Resident())
	return func() tenure.Bytes { return max(Must(process.PeakResident()), before) - before }
}

// A hoarder holds every kind of memory that the limit covers, in bundles that die together.
type hoarder struct {
	m       *tenure.Mutator
	random  *rand.Rand
	bundles tenure.Handle[ObjectArray]
	globals []tenure.Global[tenure.Object]
}

var hoards = map[string]func(h *hoarder) tenure.Ref{
	"small objects": func(h *hoarder) tenure.Ref { return tenure.RefOf(tenure.NewObject[Link](h.m)) },
	"large arrays": func(h *hoarder) tenure.Ref {
		return tenure.RefOf(tenure.NewArray[byte](h.m, 1<<18+h.random.IntN(1<<21)))
	},
	"small buffers": func(h *hoarder) tenure.Ref { return h.buffer(200 + h.random.IntN(3000)) },
	"large buffers": func(h *hoarder) tenure.Ref { return h.buffer(h.random.IntN(1 << 20)) },
	"references": func(h *hoarder) tenure.Ref {
		return tenure.RefOf(tenure.NewReference(h.m, tenure.Weak, h.bundles.Get(), nil))
	},
	"hosts": func(h *hoarder) tenure.Ref { return tenure.RefOf(tenure.NewHost(h.m, h, 0)) }, //tenure:ignore the test ends the cycle
	"cleanups": func(h *hoarder) tenure.Ref {
		obj := NewVertex(h.m, 0)
		for range 8 {
			tenure.AddCleanup(h.m, obj, func() {})
		}
		return tenure.RefOf(obj)
	},
	"globals": func(h *hoarder) tenure.Ref {
		for range 16 {
			if g := tenure.NewGlobal[tenure.Object](h.m, nil); len(h.globals) < cap(h.globals) {
				h.globals = append(h.globals, g)
			} else {
				g.Release()
			}
		}
		return tenure.RefOf(tenure.NewObject[Link](h.m))
	},
}

func (h *hoarder) buffer(size int) tenure.Ref {
	external := tenure.NewExternal(h.m, tenure.Bytes(size))
	for b, i := external.Get(h.m), 0; i < size; i += 2048 {
		b[i] = 1
	}
	return tenure.RefOf(external)
}

// fill adds one kind until so much has been allocated, or the heap is full.
func (h *hoarder) fill(kind string, size tenure.Bytes) error {
	m, end := h.m, h.m.Allocated()+size
	return Try(m, func() {
		for m.Allocated() < end {
			m.Scope(func() {
				slot := h.random.IntN(h.bundles.Get().Len())
				bundle := tenure.Keep(m, tenure.NewArray[tenure.WideField[tenure.Object]](m, 1024))
				bundle.Get().At(0).Set(m, h.bundles.Get().At(slot).Get(m))
				h.bundles.Get().At(slot).Set(m, tenure.RefOf(bundle.Get()))
				for i, stop := 1, m.Allocated()+2*MB; i < 1024 && m.Allocated() < stop; i++ {
					obj := hoards[kind](h)
					bundle.Get().At(i).Set(m, obj)
				}
			})
		}
	})
}

func (h *hoarder) drop(percent int) {
	for i := range h.bundles.Get().Len() {
		if h.random.IntN(100) < percent {
			h.bundles.Get().At(i).Set(h.m, nil)
		}
	}
	h.globals = slices.DeleteFunc(h.globals, func(g tenure.Global[tenure.Object]) bool {
		gone := h.random.IntN(100) < percent
		if gone {
			g.Release()
		}
		return gone
	})
}

func TestAnyMixStaysWithinTheLimit(t *testing.T) {
	const limit = 96 * MB
	globals := make([]tenure.Global[tenure.Object], 400_000)
	for i := range globals {
		globals[i] = tenure.Global[tenure.Object]{} // the test's own memory is resident from the start
	}
	heaptest.Each(t, mainCollectors(), func(t *testing.T, cfg tenure.Config) {
		for seed := range uint64(*mixes) {
			peak, random := growth(t), rand.New(rand.NewPCG(seed, uint64(cfg.Collector)))
			if cfg.MaxHeap = limit; random.IntN(2) == 0 {
				cfg.InitialHeap = limit
			}
			heap := Must(tenure.New(cfg))
			var story []string
			WantError(t, heap.Do(func(m *tenure.Mutator) error {
				h := &hoarder{m, random, tenure.Keep(m, tenure.NewArray[tenure.WideField[tenure.Object]](m, 64)), globals[:0]}
				kinds := slices.Sorted(maps.Keys(hoards))
				for _, i := range random.Perm(len(kinds)) {
					err := h.fill(kinds[i], limit/4<<random.IntN(3))
					u := heap.Usage()
					story = append(story, fmt.Sprintf("%s: %d+%d MB, peak %d MB, %v", kinds[i], u.Used/MB, u.External/MB, peak()/MB, err))
					if err != nil && u.Used+u.External < limit*85/100 {
						t.Errorf("out of memory with room to spare")
					}
					h.drop([]int{20, 60, 100}[random.IntN(3)])
				}
				return nil
			}), nil)
			// Of the 12 MB that are allowed beyond this, the process had 5 at the start.
			if peak() > limit*108/100+7*MB || t.Failed() {
				t.Errorf("seed %d: the peak rose by %d MB:\n%s", seed, peak()/MB, strings.Join(story, "\n"))
			}
			WantError(t, heap.Close(), nil)
			clear(globals)
		}
	})
}

func TestHandlesWithoutASafepointTakeTheRoomOfFreePages(t *testing.T) {
	const limit = 96 * MB
	heaptest.Each(t, mainCollectors(), func(t *testing.T, cfg tenure.Config) {
		peak := growth(t)
		h := heaptest.OpenUnverified(t, Fixed(cfg, limit))
		h.Run(func(m *tenure.Mutator) {
			m.Scope(func() { NewChain(m).Grow(m, 80*MB) })
			m.Collect()
			chain, made := NewChain(m).Grow(m, 20*MB), 0
			WantOutOfMemory(t, Try(m, func() {
				for ; ; made++ {
					tenure.NewGlobal[Link](m, nil)
				}
			}), HeapSpace)
			m.Poll()
			chain.Check(t, m)
			Between(t, "handles", made, 4_000_000, 4_800_000)
		})
		Between(t, "the rise of the peak", peak(), 0, limit*108/100+7*MB)
	})
}

func TestATenantCostsWhatItHolds(t *testing.T) {
	var h *heaptest.Heap
	for _, collector := range []config.Collector{config.Parallel, config.CMS, config.Default} {
		h = heaptest.OpenUnverified(t, tenure.Config{MaxHeap: 32 * MB, Collector: collector, Sizing: config.Sizing{StartSmall: new(true)}})
		h.Run(func(m *tenure.Mutator) { Litter(m, 100*MB) })
		Between(t, "resident after garbage", resident(h), 0, 3*MB/2)
	}
	h.Run(func(m *tenure.Mutator) {
		m.Scope(func() { NewChain(m).Grow(m, 20*MB) })
		Litter(m, 400*MB)
	})
	Between(t, "resident after a spike and more garbage", resident(h), 0, 2*MB)
}

func TestCloseGivesBuffersBack(t *testing.T) {
	peak := growth(t)
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	for range 8 {
		h := heaptest.OpenUnverified(t, tenure.Config{MaxHeap: 16 * MB})
		h.Run(func(m *tenure.Mutator) {
			for range 100 {
				tenure.Keep(m, (&hoarder{m: m}).buffer(100_000))
			}
		})
		WantError(t, h.Close(), nil)
	}
	Between(t, "the rise of the peak", peak(), 0, 18*MB)
}

func TestTrim(t *testing.T) {
	heaptest.Each(t, mainCollectors(), func(t *testing.T, cfg tenure.Config) {
		for _, c := range []struct{ live, minHeap tenure.Bytes }{{0, 0}, {3 * MB, 0}, {20 * MB, 0}, {MB, 16 * MB}} {
			cfg.MaxHeap, cfg.MinHeap = 64*MB, c.minHeap
			h := heaptest.OpenUnverified(t, cfg)
			h.Run(func(m *tenure.Mutator) {
				chain := NewChain(m).Grow(m, c.live)
				m.Scope(func() { NewChain(m).Grow(m, 30*MB) })
				m.Blocking(func() { WantError(t, h.Trim(), nil) })
				if c.minHeap == 0 {
					Between(t, "resident", resident(h), c.live, c.live*105/100+128*KB)
				} else {
					Between(t, "capacity", h.Usage().Capacity+h.Usage().To.Capacity, c.minHeap, c.minHeap+2*MB)
				}
				Litter(m, 4*MB)
				chain.Check(t, m)
			})
		}
	})
}

func TestADroppedHeapIsClosed(t *testing.T) {
	var ran atomic.Int32
	var permanent []byte
	open := func(cfg tenure.Config, lend bool) (*tenure.Layout[Vertex], mem.Range) {
		cfg.MaxHeap, cfg.G1.PeriodicInterval = 8*MB, time.Millisecond
		h := Must(tenure.New(cfg))
		h.OnClose(func() { ran.Add(1) })
		WantError(t, h.Do(func(m *tenure.Mutator) error {
			kept := tenure.NewGlobal(m, NewVertex(m, 1))
			tenure.AddCleanup(m, kept.Get(m), func() { ran.Add(1) })
			tenure.NewGlobal(m, tenure.NewHost(m, h, 0)) // a cycle through the heap's own tables
			if lend {
				permanent = m.AllocatePermanent(8, nil)
				permanent[0] = 7
			}
			return nil
		}), nil)
		return Must(tenure.LayoutOf[Vertex](h)), heaptest.CoreOf(h).Reservation.Range
	}
	heaptest.Each(t, mainCollectors(), func(t *testing.T, cfg tenure.Config) {
		ran.Store(0)
		layout, memory := open(cfg, cfg.Collector == config.CMS)
		for range 4 {
			runtime.GC()
		}
		Equal(t, "functions run while a layout is held", ran.Load(), 0)
		runtime.KeepAlive(layout)
		Eventually(t, "the heap to be closed", func() bool { runtime.GC(); return ran.Load() == 2 })
		if cfg.Collector == config.CMS {
			Equal(t, "permanent memory that was lent", permanent[0], 7)
		} else {
			Equal(t, "mappings", len(mappings(memory)), 0)
		}
	})
}
