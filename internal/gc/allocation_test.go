package gc_test

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// paths returns a letter for each allocation so far: in the TLAB, after a refill,
// outside it, or permanent.
func paths(h *heaptest.Heap) (letters string) {
	for _, a := range heaptest.Events[event.Allocation](h) {
		letters += "trop"[a.Path : a.Path+1]
	}
	return letters
}

func traced(t *testing.T, tlab config.TLAB) *heaptest.Heap {
	t.Helper()
	return heaptest.Open(t, tenure.Config{TLAB: tlab, Checks: config.Checks{TraceAllocations: true}})
}

func TestBufferIsKeptWhileItsRestIsWorthHaving(t *testing.T) {
	h := traced(t, config.TLAB{Size: 64 * KB, FixedSize: true})
	h.Run(func(m *tenure.Mutator) {
		AllocateBytes(m, 16) // comes on top of the buffer's size
		// This leaves 64 bytes more than the waste limit of 1/64, which each miss raises by 32.
		AllocateBytes(m, 63*KB-64)
		for range 4 {
			AllocateBytes(m, 2*KB)
		}
		m.AllocatePermanent(1, nil)
		m.CollectYoung()
	})
	Equal(t, "paths", paths(h), "rtoortp")
	first := heaptest.Events[event.Allocation](h)[0]
	Equal(t, "the first allocation", fmt.Sprint(first.Mutator, first.Layout, first.Size), "1[]uint816")
	got := LastStep(t, h).TLABs[0]
	got.Share = 0
	Equal(t, "statistics", got, event.TLAB{
		Mutator: 1, Desired: 64 * KB, NextDesired: 64 * KB, WasteLimit: KB,
		Allocated: 130*KB + 16, Refills: 2, Outside: 2, RefillWaste: KB + 64, PauseWaste: 62 * KB,
	})
}

func TestWithoutBuffersEveryObjectIsOutside(t *testing.T) {
	h := traced(t, config.TLAB{Off: true})
	h.Run(func(m *tenure.Mutator) { Litter(m, 3*KB) })
	Equal(t, "paths", paths(h), "ooo")
	Equal(t, "used", h.Usage().Eden.Used, 3*KB)
}

func TestBuffersFollowEachMutatorsShare(t *testing.T) {
	h := heaptest.Open(t, Fixed(tenure.Config{}, 8*MB))
	h.Run(func(quiet *tenure.Mutator) {
		for range 10 {
			NewVertex(quiet, 0)
			quiet.Blocking(func() { h.Run(func(busy *tenure.Mutator) { Litter(busy, 3*MB) }) })
		}
	})
	sizes := map[bool]tenure.Bytes{}
	for _, step := range h.Steps() {
		for _, tlab := range step.TLABs {
			sizes[tlab.Mutator == 1] = tlab.NextDesired
		}
	}
	// One mutator alone would refill 50 times between collections.
	alone := h.Usage().Eden.Capacity / 50
	Between(t, "the busy mutator's buffer", sizes[false], alone*7/10, alone)
	Between(t, "the quiet mutator's buffer", sizes[true], 2*KB, alone/8)
}

func TestDoKeepsItsBufferForTheNext(t *testing.T) {
	h := traced(t, config.TLAB{})
	for range 100 {
		h.Run(func(m *tenure.Mutator) { NewVertex(m, 0) })
	}
	Equal(t, "refills", slices.Index([]byte(paths(h)[1:]), 'r'), -1)
}

func TestNewObjectsAreZero(t *testing.T) {
	setups := append(heaptest.All(),
		heaptest.Setup{Name: "ZeroWhole", Config: tenure.Config{TLAB: config.TLAB{ZeroWhole: true}}},
		heaptest.Setup{Name: "NoTLAB", Config: tenure.Config{TLAB: config.TLAB{Off: true}}},
		heaptest.Setup{Name: "Pretenured", Config: tenure.Config{Collector: config.CMS, Generations: config.Generations{PretenureSize: 100}}})
	InEach(t, setups, func(t *testing.T, _ *heaptest.Heap, m *tenure.Mutator) {
		for round := range 6 { // so that memory is reused
			for length := 1 + round; length < 300_000; length += 1 + length/3 {
				words := tenure.View(tenure.NewArray[uint64](m, length))
				if slices.Max(words) != 0 {
					t.Fatalf("an array of %d words is not zero", length)
				}
				for i := range words {
					words[i] = 1<<64 - 1
				}
			}
		}
	})
}

// Such an array is cleared in steps, and may be moved between them.
func TestLargeArrayIsClearedBesideCollections(t *testing.T) {
	heaptest.Each(t, heaptest.Only(heaptest.All(), config.Serial, config.CMS, config.G1), func(t *testing.T, cfg tenure.Config) {
		cfg.Checks.YoungEvery = 1 << 30 // poison
		h := heaptest.Open(t, Fixed(cfg, 16*MB))
		done := make(chan error, 1)
		go func() {
			done <- Do(h, func(m *tenure.Mutator) {
				for range 8 {
					a := tenure.NewArray[tenure.ValueField](m, 400_000)
					for i := 0; i < a.Len(); i += 500 {
						Equal(t, "a new element", a.At(i).Get(), tenure.Value{})
						a.At(i).Set(m, tenure.Int(1))
					}
				}
			})
		}()
		h.Run(func(m *tenure.Mutator) {
			for len(done) == 0 {
				m.CollectYoung()
				heaptest.StartCycle(m)
			}
		})
		WantError(t, <-done, nil)
	})
}

func TestReserveSparesAllocationsTheirSafepoint(t *testing.T) {
	setups := append(heaptest.All(),
		heaptest.Setup{Name: "NoTLAB", Config: tenure.Config{TLAB: config.TLAB{Off: true}}},
		heaptest.Setup{Name: "Pretenured", Config: tenure.Config{Generations: config.Generations{PretenureSize: 100}}})
	heaptest.Each(t, setups, func(t *testing.T, cfg tenure.Config) {
		cfg.MaxHeap, cfg.Checks.YoungEvery = 2*MB, 1
		h := heaptest.Open(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			for _, size := range []tenure.Bytes{2 * KB, 40 * KB, tenure.MaxReserve} {
				m.Reserve(size)
				before := len(h.Steps())
				Litter(m, size/2)
				AllocateBytes(m, size/2)
				Equal(t, "collections within the reserve", len(h.Steps()), before)
				NewVertex(m, 0)
				Equal(t, "a collection beyond it", len(h.Steps()) > before, true)
			}
		})
	})
}

func TestReserveFailsAsAnAllocationDoes(t *testing.T) {
	InEach(t, heaptest.All(), func(t *testing.T, _ *heaptest.Heap, m *tenure.Mutator) {
		c := NewChain(m)
		WantOutOfMemory(t, Try(m, func() {
			for {
				m.Reserve(100 * KB)
				WantError(t, Try(m, func() { c.Grow(m, 100*KB) }), nil)
			}
		}), HeapSpace)
		Between(t, "live bytes", c.Size(), heaptest.DefaultSize*85/100, heaptest.DefaultSize)
	})
}

func TestHotPathsAllocateNothingInGo(t *testing.T) {
	if RaceDetector {
		t.Skip("the race detector allocates, and empties pools")
	}
	heaptest.Each(t, heaptest.Only(heaptest.All(), config.Serial, config.CMS, config.G1), func(t *testing.T, cfg tenure.Config) {
		h := Must(tenure.New(FullEdens(Fixed(cfg, 64*MB), 16*MB)))
		defer func() { WantError(t, h.Close(), nil) }()
		nodes := Must(tenure.LayoutOf[Vertex](h))
		Equal(t, "Do", testing.AllocsPerRun(1000, func() {
			_ = h.Do(func(m *tenure.Mutator) error { tenure.Keep(m, nodes.New(m)); return nil })
		}), 0)

		WantError(t, h.Do(func(m *tenure.Mutator) error {
			array, value := tenure.Keep(m, NewVertexArray(m, 8)), tenure.Keep(m, tenure.NewArray[tenure.ValueField](m, 1))
			global, weak := tenure.NewGlobal(m, array.Get()), tenure.Keep(m, tenure.NewReference(m, tenure.Weak, array.Get(), nil))
			for name, f := range map[string]func(){
				"New and refill": func() { Litter(m, 20*KB) },
				"arrays":         func() { NewVertexArray(m, 100) },
				"Reserve":        func() { m.Reserve(KB); Litter(m, KB) },
				"stores":         func() { n := nodes.New(m); n.Next.Set(m, n); n.Other.Store(m, n.Next.Get(m)) },
				"values":         func() { value.Get().At(0).Set(m, tenure.ValueOf(global.Get(m))) },
				"by offset":      func() { n := tenure.RefOf(nodes.New(m)); m.SetRef(n, 8, m.GetRef(n, 16)) },
				"bulk":           func() { a := array.Get(); a.Copy(m, 0, a, 1, 7); a.Swap(m, 0, 1); a.Clear(m, 0, 8) },
				"scopes":         func() { m.Scope(func() { tenure.Keep(m, nodes.New(m)) }) },
				"Try":            func() { _ = m.Try(func() error { return nil }) },
				"safepoints":     func() { m.Poll(); m.Blocking(func() {}) },
				"hash and clone": func() { m.IdentityHash(tenure.RefOf(tenure.Clone(m, array.Get()))) },
				"references":     func() { tenure.NewReference(m, tenure.Weak, weak.Get().Get(m), nil) },
				"globals":        func() { tenure.NewGlobal(m, array.Get()).Release() },
			} {
				Equal(t, name, testing.AllocsPerRun(50, f), 0)
			}
			return nil
		}), nil)
	})
}
