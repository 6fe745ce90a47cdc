package tenure_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heaptest"
	"github.com/tenure-gc/tenure/internal/mem"
)

func g1(size tenure.Bytes) tenure.Config {
	return fixed(tenure.Config{Collector: config.G1, Workers: new(2)}, size)
}

func TestHumongousMeansMoreThanHalfARegion(t *testing.T) {
	h := heaptest.Open(t, g1(16*mb))
	h.Run(func(m *tenure.Mutator) {
		for _, c := range []struct {
			size    tenure.Bytes
			regions int
		}{{512 * kb, 0}, {512*kb + 8, 1}, {mb, 1}, {mb + 8, 2}} {
			before := h.Usage().Humongous.Regions
			allocateBytes(m, c.size)
			equal(t, fmt.Sprintf("regions for %d bytes", c.size), h.Usage().Humongous.Regions-before, c.regions)
		}
	})
}

func TestBuffersUseTheTailOfARegion(t *testing.T) {
	cfg := g1(16 * mb)
	cfg.TLAB, cfg.Generations.InitialYoung = config.TLAB{Size: 300 * kb, FixedSize: true}, 4*mb
	h := heaptest.Open(t, cfg)
	h.Run(func(m *tenure.Mutator) { litter(m, 2*mb) })
	equal(t, "eden", h.Usage().Eden.Regions, 2)

	cfg.TLAB.Size = 4 * mb
	h = heaptest.Open(t, cfg)
	h.Run(func(m *tenure.Mutator) { newNode(m, 0) })
	equal(t, "the largest buffer", h.Usage().Eden.Used, 512*kb)
}

func TestYoungPauseFreesDeadHumongousObjects(t *testing.T) {
	h := heaptest.Open(t, g1(16*mb))
	h.Run(func(m *tenure.Mutator) {
		old := tenure.Keep(m, tenure.NewArray[tenure.WideField[tenure.Object]](m, 1))
		m.Collect()
		young := tenure.Keep(m, tenure.NewArray[tenure.WideField[tenure.Object]](m, 1))
		rooted := tenure.Keep(m, allocateBytes(m, mb))
		for _, holder := range []tenure.Handle[objectArray]{old, young} {
			large := newNodeArray(m, 100_000)
			holder.Get().At(0).Set(m, tenure.RefOf(large))
		}
		allocateBytes(m, 2*mb)
		for want, drop := range slices.Backward([]func(){
			func() { rooted.Set(nil) }, func() { young.Get().At(0).Set(m, nil) }, func() { old.Get().At(0).Set(m, nil) }, func() {},
		}) {
			drop()
			m.CollectYoung()
			equal(t, "humongous regions", h.Usage().Humongous.Regions, want)
		}
		for range 100 {
			allocateBytes(m, 3*mb)
		}
	})
	equal(t, "full collections", len(h.Steps(event.Full)), 1)
}

// A young pause may keep such an object or clear the references, but not free it under them.
func TestHumongousObjectThatIsOnlyWeaklyHeld(t *testing.T) {
	h := heaptest.Open(t, g1(16*mb))
	h.Run(func(m *tenure.Mutator) {
		weak := tenure.NewWeakGlobal(m, allocateBytes(m, 600*kb))
		m.CollectYoung()
		equal(t, "the handle is set", weak.Get(m) != nil, h.Usage().Humongous.Regions == 1)
		m.Collect()
		equal(t, "the handle after a full collection", weak.Get(m), nil)
	})
}

// The program has taken the array's element elsewhere, trusting the marker to find it there.
func TestDeadHumongousArrayLastsUntilItIsMarked(t *testing.T) {
	h, stepper := heaptest.OpenStepped(t, g1(16*mb))
	h.Run(func(m *tenure.Mutator) {
		element := tenure.Keep(m, newNode(m, 7))
		m.Collect()
		array := tenure.Keep(m, newNodeArray(m, 100_000))
		array.Get().At(0).Set(m, element.Get())
		element.Set(nil)
		heaptest.StartCycle(m)
		element.Set(array.Get().At(0).Get(m))
		array.Set(nil)
		m.CollectYoung()
		stepper.Finish(m)
		equal(t, "the key", element.Get().Key, 7)
		m.CollectYoung()
		equal(t, "humongous regions", h.Usage().Humongous.Regions, 0)
	})
}

func TestHumongousRequestStartsMarking(t *testing.T) {
	h, stepper := heaptest.OpenStepped(t, g1(16*mb))
	h.Run(func(m *tenure.Mutator) {
		tenure.Keep(m, allocateBytes(m, 7*mb))
		equal(t, "pauses below 45%", len(h.Steps()), 0)
		allocateBytes(m, mb)
		step := lastStep(t, h)
		equal(t, "kind", step.Kind, event.YoungConcurrentStart)
		equal(t, "cause", step.Cause, event.G1Humongous)
		equal(t, "regions at the time", step.After.Humongous.Regions, 7)
		stepper.Finish(m)
	})
}

func TestLastDitchCollectionMovesHumongousObjects(t *testing.T) {
	h := heaptest.Open(t, g1(16*mb))
	h.Run(func(m *tenure.Mutator) {
		var arrays []tenure.Handle[nodeArray]
		for i := range int64(14) {
			arrays = append(arrays, tenure.Keep(m, newNodeArray(m, 100_000)))
			leaf := newNode(m, i)
			arrays[i].Get().At(99_999).Set(m, leaf)
		}
		for i := 0; i < len(arrays); i += 2 {
			arrays[i].Set(nil)
		}
		allocateBytes(m, 7*mb)
		for i := 1; i < len(arrays); i += 2 {
			equal(t, "a leaf", arrays[i].Get().At(99_999).Get(m).Key, int64(i))
		}
	})
	equal(t, "compactions", countSteps(h, causedBy(event.G1Compaction)), 2)
}

func TestPreventiveCollection(t *testing.T) {
	cfg := g1(16 * mb)
	cfg.Generations.InitialYoung, cfg.G1.InitiatingPercent = 6*mb, new(100)
	h := heaptest.Open(t, cfg)
	h.Run(func(m *tenure.Mutator) {
		// Until it has seen a pause, G1 expects all of eden to survive.
		tenure.Keep(m, allocateBytes(m, 10*mb))
		c := newChain(m).grow(m, 3500*kb)
		c.check(t, m)
	})
	first := h.Steps()[0]
	equal(t, "cause", first.Cause, event.G1Preventive)
	equal(t, "failure", first.Failure, event.NoFailure)
	between(t, "eden regions", first.Before.Eden.Regions, 1, 3)
}

func TestMixedPausesCompactSparseRegions(t *testing.T) {
	cfg := g1(16 * mb)
	cfg.G1.FixedInitiating = true // the forecast reads the clock, and may start another cycle
	h := heaptest.Open(t, cfg)
	h.Run(func(m *tenure.Mutator) {
		stays, dies := newChain(m), newChain(m)
		for range 1500 {
			stays.grow(m, kb)
			dies.grow(m, 3*kb)
		}
		m.Collect()
		dies.drop()
		before := len(h.Steps())
		heaptest.CollectConcurrently(m)
		for range 10 {
			m.CollectYoung()
		}
		var kinds []event.Kind
		for _, step := range h.Steps()[before:] {
			kinds = append(kinds, step.Kind)
		}
		want := []event.Kind{event.YoungConcurrentStart, event.Remark, event.Cleanup, event.YoungPrepareMixed, event.YoungMixed, event.Young}
		equal(t, "pauses", fmt.Sprint(slices.Compact(kinds)), fmt.Sprint(want))
		between(t, "old regions", h.Usage().Old.Regions, 2, 3)
		stays.check(t, m)
	})
}

func TestLiveEdenIsPromotedInPlace(t *testing.T) {
	h := heaptest.Open(t, g1(32*mb))
	h.Run(func(m *tenure.Mutator) {
		newChain(m).grow(m, 10*mb).check(t, m)
		between(t, "pauses that promote in place", countSteps(h, heaptest.InPlace), 1, 10)
		litter(m, 40*mb)
		equal(t, "still in place when all is garbage", heaptest.InPlace(lastStep(t, h, event.Young, event.YoungMixed, event.YoungPrepareMixed)), false)
	})
}

// The survivor's reference is older than the list of candidates, and no scan of old
// regions comes across it.
func TestSurvivorPromotedInPlaceIsRemembered(t *testing.T) {
	cfg := g1(32 * mb)
	cfg.G1.InitiatingPercent, cfg.G1.FixedInitiating, cfg.G1.WastePercent = new(100), true, new(0)
	h, stepper := heaptest.OpenStepped(t, cfg)
	h.Run(func(m *tenure.Mutator) {
		sparse := tenure.Keep(m, newNode(m, 1))
		m.Collect()
		heaptest.StartCycle(m)
		holder := tenure.Keep(m, newNodeArray(m, 200)) // so that the slot has a card to itself
		holder.Get().At(100).Set(m, sparse.Get())
		live := newChain(m).grow(m, 600*kb)
		m.CollectYoung()
		stepper.Finish(m)
		for countSteps(h, heaptest.InPlace) == 0 {
			live.grow(m, 100*kb)
		}
		for range 4 {
			m.CollectYoung()
		}
		between(t, "mixed pauses", len(h.Steps(event.YoungMixed)), 1, 4)
		equal(t, "the reference", holder.Get().At(100).Get(m), sparse.Get())
	})
}

func TestPeriodicChecks(t *testing.T) {
	h, stepper := heaptest.OpenStepped(t, g1(8*mb))
	seen := func(outcome event.PeriodicOutcome) func() bool {
		return func() bool {
			return slices.ContainsFunc(heaptest.Events[event.Periodic](h), func(e event.Periodic) bool { return e.Outcome == outcome })
		}
	}
	h.Run(func(m *tenure.Mutator) {
		heaptest.StartCycle(m)
		collectWhenIdle(t, h, time.Millisecond)
		m.Blocking(func() { eventually(t, "a check during a cycle", seen(event.PeriodicMarking)) })
		stepper.Release()
		m.Blocking(func() {
			eventually(t, "a collection", func() bool { return countSteps(h, causedBy(event.G1Periodic)) > 0 })
		})
		collectWhenIdle(t, h, 20*time.Millisecond)
		eventually(t, "a check just after a collection", func() bool { m.CollectYoung(); return seen(event.PeriodicTooSoon)() })
	})
	first := h.Steps()[slices.IndexFunc(h.Steps(), causedBy(event.G1Periodic))]
	equal(t, "kind", first.Kind, event.YoungConcurrentStart)
}

func TestPeriodicCollectionWaitsForAQuietMachine(t *testing.T) {
	if load, _ := mem.LoadAverage(); load < 0.01 {
		t.Skip("the system reports no load, so no threshold is below it")
	}
	for threshold, want := range map[float64]event.PeriodicOutcome{1e-6: event.PeriodicTooBusy, 1e6: event.PeriodicCollects} {
		cfg := g1(8 * mb)
		cfg.G1.PeriodicInterval, cfg.G1.PeriodicMaxLoad = time.Millisecond, threshold
		h := heaptest.Open(t, cfg)
		var checks []event.Periodic
		eventually(t, "two checks", func() bool { checks = heaptest.Events[event.Periodic](h); return len(checks) >= 2 })
		equal(t, "outcome", checks[0].Outcome, want)
		equal(t, "the threshold reported", checks[0].MaxLoad, threshold)
		equal(t, "a load was reported", checks[0].Load > 0, true)
		equal(t, "it collected", countSteps(h, causedBy(event.G1Periodic)) > 0, want == event.PeriodicCollects)
	}
}

func TestLargeArrayAcrossUncommittedRegions(t *testing.T) {
	cfg := tenure.Config{MaxHeap: 128 * mb, InitialHeap: 8 * mb, Collector: config.G1}
	cfg.Sizing.TimeRatio = new(0) // pauses do not grow the heap, as when they are rare
	heaptest.OpenUnverified(t, cfg).Run(func(m *tenure.Mutator) {
		tenure.NewArray[byte](m, 50<<20) // commits the top of the heap, and dies
		m.CollectYoung()
		live := newChain(m).grow(m, 29*mb)
		wantError(t, try(m, func() { tenure.NewArray[byte](m, 90<<20) }), nil)
		live.check(t, m)
	})
}

func collectWhenIdle(t *testing.T, h *heaptest.Heap, interval time.Duration) {
	t.Helper()
	wantError(t, h.Tune(func(cfg *tenure.Config) error { cfg.G1.PeriodicInterval = interval; return nil }), nil)
}
