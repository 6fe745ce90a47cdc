package trace_test

import (
	"testing"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// A comb is a list of arrays, linked through the middle of each. In whichever order
// a depth-first copy takes their slots, half the teeth pile up on its stack.
type comb struct {
	head tenure.Handle[ObjectArray]
	leaf tenure.Handle[Vertex] // that every tooth refers to
}

const combRows, combTeeth = 1400, 32

func newComb(m *tenure.Mutator) comb {
	c := comb{tenure.Keep[ObjectArray](m, nil), tenure.Keep(m, NewVertex(m, -1))}
	for row := range int64(combRows) {
		array := tenure.NewArray[tenure.WideField[tenure.Object]](m, combTeeth)
		array.At(combTeeth/2).Set(m, tenure.RefOf(c.head.Get()))
		c.head.Set(array)
		for i := range combTeeth {
			if i != combTeeth/2 {
				tooth := NewVertex(m, row*combTeeth+int64(i))
				tooth.Next.Set(m, c.leaf.Get())
				c.head.Get().At(i).Set(m, tenure.RefOf(tooth))
			}
		}
	}
	return c
}

func (c comb) check(t *testing.T, h *heaptest.Heap, m *tenure.Mutator) {
	t.Helper()
	nodes, arrays := heaptest.Layout[Vertex](h), heaptest.ArrayLayout[tenure.WideField[tenure.Object]](h)
	array := c.head.Get()
	for row := int64(combRows - 1); row >= 0; row-- {
		for i := range combTeeth {
			if tooth := nodes.Cast(array.At(i).Get(m)); i != combTeeth/2 && (tooth.Key != row*combTeeth+int64(i) || tooth.Next.Get(m) != c.leaf.Get()) {
				t.Fatalf("tooth %d of row %d is damaged", i, row)
			}
		}
		array = arrays.Cast(array.At(combTeeth / 2).Get(m))
	}
}

// oneWorker keeps the setups in which no worker can steal from another's stack.
func oneWorker() (setups []heaptest.Setup) {
	for _, s := range heaptest.Only(heaptest.All(), config.Serial, config.Parallel, config.CMS, config.G1) {
		if *s.Config.Workers == 1 && s.Config.Sizing.Adaptive == nil && s.Config.G1.InitiatingPercent == nil && s.Config.Sizing.PauseGoal == 0 {
			setups = append(setups, s)
		}
	}
	return setups
}

func TestFullCopyStackDefersObjects(t *testing.T) {
	heaptest.Each(t, append(oneWorker(), heaptest.All()...), func(t *testing.T, cfg tenure.Config) {
		h := heaptest.OpenUnverified(t, RoomyEden(cfg))
		h.Run(func(m *tenure.Mutator) {
			ExpectNoSurvivors(m)
			c := newComb(m)
			m.CollectYoung()
			if totals := heaptest.CoreOf(h.Heap).Trouble(); totals.Failures != 0 || totals.Deferred == 0 && *cfg.Workers == 1 {
				t.Errorf("got %+v, want deferred objects and no failure", totals)
			}
			c.check(t, h, m)
		})
	})
}

func TestFailedPromotionLosesNothing(t *testing.T) {
	setups := heaptest.Only(heaptest.All(), config.Serial, config.Parallel, config.CMSSerialYoung)
	heaptest.Each(t, append(setups, heaptest.Only(heaptest.All(), config.ParNew, config.CMS, config.G1)...), func(t *testing.T, cfg tenure.Config) {
		h := heaptest.OpenUnverified(t, RoomyEden(cfg))
		h.Run(func(m *tenure.Mutator) {
			chains := Overfill(h, m, func() {})
			marked := tenure.Keep(m, NewVertex(m, 7))
			hash := m.IdentityHash(tenure.RefOf(marked.Get()))
			m.CompareAndSwapLockBits(tenure.RefOf(marked.Get()), 0, 2)
			alive := tenure.Keep(m, tenure.NewReference(m, tenure.Weak, marked.Get(), nil))
			dead := tenure.Keep(m, tenure.NewReference(m, tenure.Weak, NewVertex(m, 8), nil))
			for l := chains[1].Head.Get(); l != nil; l = l.Next.Get(m) { // some of these stay in place
				m.CompareAndSwapLockBits(tenure.RefOf(l), 0, 1)
			}
			fulls := len(h.Steps(event.Full))
			m.CollectYoung()

			for l := chains[1].Head.Get(); l != nil && !t.Failed(); l = l.Next.Get(m) {
				Equal(t, "lock bits of a link", m.LockBits(tenure.RefOf(l)), 1)
			}
			Equal(t, "failed steps", CountSteps(h, FailedWith(event.PromotionFailed)), 1)
			Equal(t, "failures", heaptest.CoreOf(h.Heap).Trouble().Failures, 1)
			if cfg.Collector != config.G1 {
				Equal(t, "full collections to recover", len(h.Steps(event.Full))-fulls, 1)
			}
			Equal(t, "hash", m.IdentityHash(tenure.RefOf(marked.Get())), hash)
			Equal(t, "lock bits", m.LockBits(tenure.RefOf(marked.Get())), 2)
			Equal(t, "live referent", alive.Get().Get(m), marked.Get())
			Equal(t, "dead referent", dead.Get().Get(m), nil)
			chains[0].Check(t, m)
			chains[0].Drop()
			Litter(m, 8*MB)
			chains[1].Check(t, m)
		})
	})
}

func TestFullCopyStackWhilePromotionFails(t *testing.T) {
	heaptest.Each(t, append(oneWorker(), heaptest.Only(heaptest.All(), config.Parallel, config.G1)...), func(t *testing.T, cfg tenure.Config) {
		h := heaptest.OpenUnverified(t, RoomyEden(cfg))
		h.Run(func(m *tenure.Mutator) {
			var c comb
			chains := Overfill(h, m, func() { c = newComb(m) })
			m.CollectYoung()
			if totals := heaptest.CoreOf(h.Heap).Trouble(); totals.Failures != 1 || totals.Deferred == 0 && *cfg.Workers == 1 {
				t.Errorf("got %+v, want deferred objects and one failure", totals)
			}
			c.check(t, h, m)
			chains[0].Check(t, m)
			chains[1].Check(t, m)
		})
	})
}

func TestUnsafePromotionIsNotTried(t *testing.T) {
	heaptest.Each(t, Generational(heaptest.All()), func(t *testing.T, cfg tenure.Config) {
		cfg.CMS.InitiatingPercent, cfg.CMS.OccupancyOnly = new(100), true
		h := heaptest.Open(t, Fixed(cfg, 8*MB))
		h.Run(func(m *tenure.Mutator) { NewChain(m).Grow(m, 6500*KB).Check(t, m) })
		cause := event.AllocationFailure
		if cfg.Collector.IsParallel() {
			cause = event.Ergonomics
		}
		Equal(t, "cause", LastStep(t, h, event.Full).Cause, cause)
		Equal(t, "failures", heaptest.CoreOf(h.Heap).Trouble().Failures, 0)
	})
}

// The list runs against the order in which the marker takes pages, and the array's
// targets are all over the heap.
func TestDeepAndWideShapesAreMarked(t *testing.T) {
	const n = 40_000
	heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
		cfg.ExplicitConcurrent = true
		h := heaptest.OpenUnverified(t, RoomyEden(cfg))
		h.Run(func(m *tenure.Mutator) {
			deep, wide := tenure.Keep[Vertex](m, nil), tenure.Keep(m, NewVertexArray(m, n))
			for i := range int64(n) {
				next := NewVertex(m, i)
				next.Next.Set(m, deep.Get())
				deep.Set(next)
				leaf := NewVertex(m, -i)
				wide.Get().At(int(i*7919%n)).Set(m, leaf)
			}
			m.Walk(true, func(tenure.ObjectInfo) bool { return false })
			m.Collect()
			for i, at := int64(n-1), deep.Get(); i >= 0; i, at = i-1, at.Next.Get(m) {
				if leaf := wide.Get().At(int(i * 7919 % n)).Get(m); at.Key != i || leaf.Key != -i {
					t.Fatalf("node %d has key %d, and its leaf %d", i, at.Key, leaf.Key)
				}
			}
		})
	})
}
