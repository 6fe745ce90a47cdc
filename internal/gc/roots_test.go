package gc_test

import (
	"slices"
	"sync"
	"testing"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

func TestRootsThatAreVisitedThroughCopies(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	symbols := map[string]*Vertex{}
	defer h.AddRoots("symbols", func(v tenure.RootVisitor) {
		for name, p := range symbols {
			tenure.VisitPointer(v, &p)
			symbols[name] = p
		}
	})()
	h.Run(func(m *tenure.Mutator) {
		symbols["a"] = NewVertex(m, 42)
		m.CollectYoung()
		m.Collect()
		Equal(t, "the key", symbols["a"].Key, 42)
	})
}

// Workers claim the threads' handles in groups.
func TestHandlesOfHundredsOfMutatorsAreRoots(t *testing.T) {
	const mutators = 300
	InEach(t, heaptest.Collectors(), func(t *testing.T, h *heaptest.Heap, m *tenure.Mutator) {
		var ready, done sync.WaitGroup
		collected := make(chan struct{})
		release := sync.OnceFunc(func() { close(collected) })
		defer release() // if the heap breaks
		ready.Add(mutators)
		for key := range int64(mutators) {
			done.Go(func() {
				WantError(t, Do(h, func(m *tenure.Mutator) {
					kept := tenure.Keep(m, NewVertex(m, key))
					weak := tenure.NewWeakGlobal(m, kept.Get())
					m.Blocking(func() { ready.Done(); <-collected })
					Equal(t, "the object", weak.Get(m), kept.Get())
				}), nil)
			})
		}
		m.Blocking(ready.Wait)
		m.CollectYoung()
		m.Collect()
		release()
		m.Blocking(done.Wait)
	})
}

// Young pauses learn to skip roots that hold only old objects, and mixed ones move those.
func TestMixedPausesUpdateEveryKindOfRoot(t *testing.T) {
	cfg := FixedG1(16 * MB)
	cfg.G1.FixedInitiating, cfg.G1.WastePercent = true, new(0)
	h, stepper := heaptest.OpenStepped(t, cfg)
	provided := make([]*Vertex, 2)
	h.AddRoots("strong", func(v tenure.RootVisitor) { tenure.VisitPointer(v, &provided[0]) })
	h.AddWeakRoots("weak", func(v tenure.RootVisitor) { tenure.VisitPointer(v, &provided[1]) })
	h.Run(func(m *tenure.Mutator) {
		kept := tenure.Keep(m, NewVertex(m, 1))
		global, weak := tenure.NewGlobal(m, kept.Get()), tenure.NewWeakGlobal(m, kept.Get())
		provided[0], provided[1] = kept.Get(), kept.Get()
		m.AllocatePermanent(64, tenure.RefOf(kept.Get()))
		m.Collect()
		before := Address(kept.Get())
		heaptest.StartCycle(m)
		m.CollectYoung() // before its region is a candidate
		stepper.Finish(m)
		m.CollectYoung()
		m.CollectYoung()
		Equal(t, "the last pause", LastStep(t, h).Kind, event.YoungMixed)
		Equal(t, "it moved", Address(kept.Get()) != before, true)
		for _, got := range []*Vertex{global.Get(m), weak.Get(m), provided[0], provided[1]} {
			Equal(t, "a root", got, kept.Get())
		}
	})
}

// A cycle surveys the tables of handles in steps, and its pauses visit only the blocks that it names.
func TestHandlesChangeAtEveryStepOfACycle(t *testing.T) {
	heaptest.Each(t, SteppedSetups(), func(t *testing.T, cfg tenure.Config) {
		cfg = Fixed(cfg, 32*MB)
		cfg.G1.FixedInitiating, cfg.G1.WastePercent = true, new(0)
		h, stepper := heaptest.OpenStepped(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			const n, scatter = 3000, 67
			strong, weak := make([]tenure.Global[Vertex], n), make([]tenure.WeakGlobal[Vertex], n)
			for i := range n {
				strong[i] = tenure.NewGlobal(m, NewVertex(m, int64(i)))
				weak[i] = tenure.NewWeakGlobal(m, strong[i].Get(m))
				for range 50 { // padding, which dies later
					next := NewVertex(m, 0)
					next.Next.Set(m, strong[i].Get(m).Next.Get(m))
					strong[i].Get(m).Next.Set(m, next)
				}
			}
			m.Collect()
			stepper.Finish(m)
			for i, g := range strong {
				if g.Get(m).Next.Set(m, nil); i%100 == 0 {
					g.Set(m, nil)
				}
			}
			m.CollectYoung() // no block is fresh after this
			heaptest.StartCycle(m)
			held := slices.Clone(strong)
			for i := 1; stepper.Advance(m, 1) != event.Cycle; i = (i + scatter) % n {
				if j := n - 1 - i; i%100 != 0 && j%100 != 0 { // the two exchange handles
					a, b := held[i].Get(m), held[j].Get(m)
					held[i], held[j] = held[j], held[i]
					held[i].Set(m, a)
					held[j].Set(m, b)
				}
				weak[1].Release() // its block has a dead one too
				weak[1] = tenure.NewWeakGlobal(m, held[1].Get(m))
				m.CollectYoung()
			}
			for range 10 {
				m.CollectYoung()
			}
			Equal(t, "there were mixed pauses", len(h.Steps(event.YoungMixed)) > 1, cfg.Collector == config.G1)
			for i, g := range held {
				Equal(t, "the weak handle", weak[i].Get(m), g.Get(m))
				if i%100 != 0 {
					Equal(t, "the key", g.Get(m).Key, int64(i))
				}
			}
		})
	})
}

func TestRemovingAProviderLeavesTheOthers(t *testing.T) {
	h := heaptest.OpenUnverified(t, tenure.Config{Collector: config.Serial})
	var visited [5]bool
	var remove [len(visited)]func()
	for i := range remove {
		remove[i] = h.AddRoots("provider", func(tenure.RootVisitor) { visited[i] = true })
	}
	for _, i := range []int{1, 1, 4, 2, 4} {
		remove[i]()
	}
	h.Run(func(m *tenure.Mutator) { m.CollectYoung() })
	Equal(t, "those visited", visited, [...]bool{0: true, 3: true, 4: false})
}

func TestYoungCollectionsThatSkipOldRootsMissNoYoungOne(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg tenure.Config) {
		heaptest.Open(t, cfg).Run(func(m *tenure.Mutator) {
			const rounds, each = 40, 10
			var globals []tenure.Global[Vertex]
			var owners []tenure.WeakGlobal[Vertex]
			for round := range int64(rounds) {
				for range each {
					globals = append(globals, tenure.NewGlobal(m, NewVertex(m, int64(len(globals)))))
				}
				globals[round].Set(m, NewVertex(m, round))
				owners = append(owners, tenure.NewWeakGlobal(m, NewVertex(m, round)))
				l := Must(m.DefineLayout(tenure.Spec{Name: "Owned", Owner: tenure.RefOf(owners[round].Get(m))}))
				tenure.NewGlobal(m, l.New(m))
				m.CollectYoung()
				Litter(m, 16*KB)
			}
			m.Collect()
			for i, g := range globals {
				Equal(t, "a global's key", g.Get(m).Key, int64(i))
			}
			for i, owner := range owners {
				Equal(t, "an owner's key", owner.Get(m).Key, int64(i))
			}
		})
	})
}
