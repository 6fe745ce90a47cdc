package tenure_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heaptest"
)

// allocateBytes makes an array that takes exactly the given size.
func allocateBytes(m *tenure.Mutator, size tenure.Bytes) *tenure.Array[byte] {
	return tenure.NewArray[byte](m, int(size)-12)
}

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
	h := traced(t, config.TLAB{Size: 64 * kb, FixedSize: true})
	h.Run(func(m *tenure.Mutator) {
		allocateBytes(m, 16) // comes on top of the buffer's size
		// This leaves 64 bytes more than the waste limit of 1/64, which each miss raises by 32.
		allocateBytes(m, 63*kb-64)
		for range 4 {
			allocateBytes(m, 2*kb)
		}
		m.AllocatePermanent(1, nil)
		m.CollectYoung()
	})
	equal(t, "paths", paths(h), "rtoortp")
	first := heaptest.Events[event.Allocation](h)[0]
	equal(t, "the first allocation", fmt.Sprint(first.Mutator, first.Layout, first.Size), "1[]uint816")
	got := lastStep(t, h).TLABs[0]
	got.Share = 0
	equal(t, "statistics", got, event.TLAB{
		Mutator: 1, Desired: 64 * kb, NextDesired: 64 * kb, WasteLimit: kb,
		Allocated: 130*kb + 16, Refills: 2, Outside: 2, RefillWaste: kb + 64, PauseWaste: 62 * kb,
	})
}

func TestWithoutBuffersEveryObjectIsOutside(t *testing.T) {
	h := traced(t, config.TLAB{Off: true})
	h.Run(func(m *tenure.Mutator) { litter(m, 3*kb) })
	equal(t, "paths", paths(h), "ooo")
	equal(t, "used", h.Usage().Eden.Used, 3*kb)
}

func TestBuffersFollowEachMutatorsShare(t *testing.T) {
	h := heaptest.Open(t, fixed(tenure.Config{}, 8*mb))
	h.Run(func(quiet *tenure.Mutator) {
		for range 10 {
			newNode(quiet, 0)
			quiet.Blocking(func() { h.Run(func(busy *tenure.Mutator) { litter(busy, 3*mb) }) })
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
	between(t, "the busy mutator's buffer", sizes[false], alone*7/10, alone)
	between(t, "the quiet mutator's buffer", sizes[true], 2*kb, alone/8)
}

func TestDoKeepsItsBufferForTheNext(t *testing.T) {
	h := traced(t, config.TLAB{})
	for range 100 {
		h.Run(func(m *tenure.Mutator) { newNode(m, 0) })
	}
	equal(t, "refills", slices.Index([]byte(paths(h)[1:]), 'r'), -1)
}

func TestNewObjectsAreZero(t *testing.T) {
	setups := append(heaptest.All(),
		heaptest.Setup{Name: "ZeroWhole", Config: tenure.Config{TLAB: config.TLAB{ZeroWhole: true}}},
		heaptest.Setup{Name: "NoTLAB", Config: tenure.Config{TLAB: config.TLAB{Off: true}}},
		heaptest.Setup{Name: "Pretenured", Config: tenure.Config{Collector: config.CMS, Generations: config.Generations{PretenureSize: 100}}})
	inEach(t, setups, func(t *testing.T, _ *heaptest.Heap, m *tenure.Mutator) {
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
		h := heaptest.Open(t, fixed(cfg, 16*mb))
		done := make(chan error, 1)
		go func() {
			done <- do(h, func(m *tenure.Mutator) {
				for range 8 {
					a := tenure.NewArray[tenure.ValueField](m, 400_000)
					for i := 0; i < a.Len(); i += 500 {
						equal(t, "a new element", a.At(i).Get(), tenure.Value{})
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
		wantError(t, <-done, nil)
	})
}

func TestReserveSparesAllocationsTheirSafepoint(t *testing.T) {
	setups := append(heaptest.All(),
		heaptest.Setup{Name: "NoTLAB", Config: tenure.Config{TLAB: config.TLAB{Off: true}}},
		heaptest.Setup{Name: "Pretenured", Config: tenure.Config{Generations: config.Generations{PretenureSize: 100}}})
	heaptest.Each(t, setups, func(t *testing.T, cfg tenure.Config) {
		cfg.MaxHeap, cfg.Checks.YoungEvery = 2*mb, 1
		h := heaptest.Open(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			for _, size := range []tenure.Bytes{2 * kb, 40 * kb, tenure.MaxReserve} {
				m.Reserve(size)
				before := len(h.Steps())
				litter(m, size/2)
				allocateBytes(m, size/2)
				equal(t, "collections within the reserve", len(h.Steps()), before)
				newNode(m, 0)
				equal(t, "a collection beyond it", len(h.Steps()) > before, true)
			}
		})
	})
}

func TestReserveFailsAsAnAllocationDoes(t *testing.T) {
	inEach(t, heaptest.All(), func(t *testing.T, _ *heaptest.Heap, m *tenure.Mutator) {
		c := newChain(m)
		wantOutOfMemory(t, try(m, func() {
			for {
				m.Reserve(100 * kb)
				wantError(t, try(m, func() { c.grow(m, 100*kb) }), nil)
			}
		}), heapSpace)
		between(t, "live bytes", c.size(), heaptest.DefaultSize*85/100, heaptest.DefaultSize)
	})
}

func TestHotPathsAllocateNothingInGo(t *testing.T) {
	if raceDetector {
		t.Skip("the race detector allocates, and empties pools")
	}
	heaptest.Each(t, heaptest.Only(heaptest.All(), config.Serial, config.CMS, config.G1), func(t *testing.T, cfg tenure.Config) {
		h := must(tenure.New(fixed(cfg, 64*mb)))
		defer func() { wantError(t, h.Close(), nil) }()
		nodes := must(tenure.LayoutOf[node](h))
		equal(t, "Do", testing.AllocsPerRun(1000, func() {
			_ = h.Do(func(m *tenure.Mutator) error { tenure.Keep(m, nodes.New(m)); return nil })
		}), 0)

		wantError(t, h.Do(func(m *tenure.Mutator) error {
			array, value := tenure.Keep(m, newNodeArray(m, 8)), tenure.Keep(m, tenure.NewArray[tenure.ValueField](m, 1))
			global, weak := tenure.NewGlobal(m, array.Get()), tenure.Keep(m, tenure.NewReference(m, tenure.Weak, array.Get(), nil))
			for name, f := range map[string]func(){
				"New and refill": func() { litter(m, 20*kb) },
				"arrays":         func() { newNodeArray(m, 100) },
				"Reserve":        func() { m.Reserve(kb); litter(m, kb) },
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
				equal(t, name, testing.AllocsPerRun(50, f), 0)
			}
			return nil
		}), nil)
	})
}
