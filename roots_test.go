package tenure_test

import (
	"sync"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heaptest"
)

func TestRootsThatAreVisitedThroughCopies(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	symbols := map[string]*node{}
	defer h.AddRoots("symbols", func(v tenure.RootVisitor) {
		for name, p := range symbols {
			tenure.VisitPointer(v, &p)
			symbols[name] = p
		}
	})()
	h.Run(func(m *tenure.Mutator) {
		symbols["a"] = newNode(m, 42)
		m.CollectYoung()
		m.Collect()
		equal(t, "the key", symbols["a"].Key, 42)
	})
}

// Workers claim the threads' handles in groups.
func TestHandlesOfHundredsOfMutatorsAreRoots(t *testing.T) {
	const mutators = 300
	inEach(t, heaptest.Collectors(), func(t *testing.T, h *heaptest.Heap, m *tenure.Mutator) {
		var ready, done sync.WaitGroup
		collected := make(chan struct{})
		ready.Add(mutators)
		for key := range int64(mutators) {
			done.Go(func() {
				wantError(t, do(h, func(m *tenure.Mutator) {
					kept := tenure.Keep(m, newNode(m, key))
					weak := tenure.NewWeakGlobal(m, kept.Get())
					m.Blocking(func() { ready.Done(); <-collected })
					equal(t, "the object", weak.Get(m), kept.Get())
				}), nil)
			})
		}
		m.Blocking(ready.Wait)
		m.CollectYoung()
		m.Collect()
		close(collected)
		m.Blocking(done.Wait)
	})
}

// Young pauses learn to skip roots that hold only old objects, and mixed ones move those.
func TestMixedPausesUpdateEveryKindOfRoot(t *testing.T) {
	cfg := g1(16 * mb)
	cfg.G1.FixedInitiating, cfg.G1.WastePercent = true, new(0)
	h := heaptest.Open(t, cfg)
	provided := make([]*node, 2)
	h.AddRoots("strong", func(v tenure.RootVisitor) { tenure.VisitPointer(v, &provided[0]) })
	h.AddWeakRoots("weak", func(v tenure.RootVisitor) { tenure.VisitPointer(v, &provided[1]) })
	h.Run(func(m *tenure.Mutator) {
		kept := tenure.Keep(m, newNode(m, 1))
		global, weak := tenure.NewGlobal(m, kept.Get()), tenure.NewWeakGlobal(m, kept.Get())
		provided[0], provided[1] = kept.Get(), kept.Get()
		m.AllocatePermanent(64, tenure.RefOf(kept.Get()))
		m.Collect()
		before := address(kept.Get())
		heaptest.CollectConcurrently(m)
		m.CollectYoung()
		m.CollectYoung()
		equal(t, "the last pause", lastStep(t, h).Kind, event.YoungMixed)
		equal(t, "it moved", address(kept.Get()) != before, true)
		for _, got := range []*node{global.Get(m), weak.Get(m), provided[0], provided[1]} {
			equal(t, "a root", got, kept.Get())
		}
	})
}
