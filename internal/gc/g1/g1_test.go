package g1_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

func TestHumongousMeansMoreThanHalfARegion(t *testing.T) {
	h := heaptest.Open(t, FixedG1(16*MB))
	h.Run(func(m *tenure.Mutator) {
		for _, c := range []struct {
			size    tenure.Bytes
			regions int
		}{{512 * KB, 0}, {512*KB + 8, 1}, {MB, 1}, {MB + 8, 2}} {
			before := h.Usage().Humongous.Regions
			AllocateBytes(m, c.size)
			Equal(t, fmt.Sprintf("regions for %d bytes", c.size), h.Usage().Humongous.Regions-before, c.regions)
		}
	})
}

func TestBuffersUseTheTailOfARegion(t *testing.T) {
	cfg := FixedG1(16 * MB)
	cfg.TLAB, cfg.Generations.InitialYoung = config.TLAB{Size: 300 * KB, FixedSize: true}, 4*MB
	h := heaptest.Open(t, cfg)
	h.Run(func(m *tenure.Mutator) { Litter(m, 2*MB) })
	Equal(t, "eden", h.Usage().Eden.Regions, 2)

	cfg.TLAB.Size = 4 * MB
	h = heaptest.Open(t, cfg)
	h.Run(func(m *tenure.Mutator) { NewVertex(m, 0) })
	Equal(t, "the largest buffer", h.Usage().Eden.Used, 512*KB)
}

func TestYoungPauseFreesDeadHumongousObjects(t *testing.T) {
	h := heaptest.Open(t, FixedG1(16*MB))
	h.Run(func(m *tenure.Mutator) {
		old := tenure.Keep(m, tenure.NewArray[tenure.WideField[tenure.Object]](m, 1))
		m.Collect()
		young := tenure.Keep(m, tenure.NewArray[tenure.WideField[tenure.Object]](m, 1))
		rooted := tenure.Keep(m, AllocateBytes(m, MB))
		for _, holder := range []tenure.Handle[ObjectArray]{old, young} {
			large := NewVertexArray(m, 100_000)
			holder.Get().At(0).Set(m, tenure.RefOf(large))
		}
		AllocateBytes(m, 2*MB)
		for want, drop := range slices.Backward([]func(){
			func() { rooted.Set(nil) }, func() { young.Get().At(0).Set(m, nil) }, func() { old.Get().At(0).Set(m, nil) }, func() {},
		}) {
			drop()
			m.CollectYoung()
			Equal(t, "humongous regions", h.Usage().Humongous.Regions, want)
		}
		for range 100 {
			AllocateBytes(m, 3*MB)
		}
	})
	Equal(t, "full collections", len(h.Steps(event.Full)), 1)
}

// A young pause may keep such an object or clear the references, but not free it under them.
func TestHumongousObjectThatIsOnlyWeaklyHeld(t *testing.T) {
	h := heaptest.Open(t, FixedG1(16*MB))
	h.Run(func(m *tenure.Mutator) {
		weak := tenure.NewWeakGlobal(m, AllocateBytes(m, 600*KB))
		m.CollectYoung()
		Equal(t, "the handle is set", weak.Get(m) != nil, h.Usage().Humongous.Regions == 1)
		m.Collect()
		Equal(t, "the handle after a full collection", weak.Get(m), nil)
	})
}

// The program has taken the array's element elsewhere, trusting the marker to find it there.
func TestDeadHumongousArrayLastsUntilItIsMarked(t *testing.T) {
	h, stepper := heaptest.OpenStepped(t, FixedG1(16*MB))
	h.Run(func(m *tenure.Mutator) {
		element := tenure.Keep(m, NewVertex(m, 7))
		m.Collect()
		array := tenure.Keep(m, NewVertexArray(m, 100_000))
		array.Get().At(0).Set(m, element.Get())
		element.Set(nil)
		heaptest.StartCycle(m)
		element.Set(array.Get().At(0).Get(m))
		array.Set(nil)
		m.CollectYoung()
		stepper.Finish(m)
		Equal(t, "the key", element.Get().Key, 7)
		m.CollectYoung()
		Equal(t, "humongous regions", h.Usage().Humongous.Regions, 0)
	})
}

func TestHumongousRequestStartsMarking(t *testing.T) {
	h, stepper := heaptest.OpenStepped(t, FixedG1(16*MB))
	h.Run(func(m *tenure.Mutator) {
		tenure.Keep(m, AllocateBytes(m, 7*MB))
		Equal(t, "pauses below 45%", len(h.Steps()), 0)
		AllocateBytes(m, MB)
		step := LastStep(t, h)
		Equal(t, "kind", step.Kind, event.YoungConcurrentStart)
		Equal(t, "cause", step.Cause, event.G1Humongous)
		Equal(t, "regions at the time", step.After.Humongous.Regions, 7)
		stepper.Finish(m)
	})
}

func TestLastDitchCollectionMovesHumongousObjects(t *testing.T) {
	h := heaptest.Open(t, FixedG1(16*MB))
	h.Run(func(m *tenure.Mutator) {
		var arrays []tenure.Handle[VertexArray]
		for i := range int64(14) {
			arrays = append(arrays, tenure.Keep(m, NewVertexArray(m, 100_000)))
			leaf := NewVertex(m, i)
			arrays[i].Get().At(99_999).Set(m, leaf)
		}
		for i := 0; i < len(arrays); i += 2 {
			arrays[i].Set(nil)
		}
		AllocateBytes(m, 7*MB)
		for i := 1; i < len(arrays); i += 2 {
			Equal(t, "a leaf", arrays[i].Get().At(99_999).Get(m).Key, int64(i))
		}
	})
	Equal(t, "compactions", CountSteps(h, CausedBy(event.G1Compaction)), 2)
}

func TestPreventiveCollection(t *testing.T) {
	cfg := FixedG1(16 * MB)
	cfg.Generations.InitialYoung, cfg.G1.InitiatingPercent = 6*MB, new(100)
	h := heaptest.Open(t, cfg)
	h.Run(func(m *tenure.Mutator) {
		// Until it has seen a pause, G1 expects all of eden to survive.
		tenure.Keep(m, AllocateBytes(m, 10*MB))
		c := NewChain(m).Grow(m, 3500*KB)
		c.Check(t, m)
	})
	first := h.Steps()[0]
	Equal(t, "cause", first.Cause, event.G1Preventive)
	Equal(t, "failure", first.Failure, event.NoFailure)
	Between(t, "eden regions", first.Before.Eden.Regions, 1, 3)
}

func TestMixedPausesCompactSparseRegions(t *testing.T) {
	cfg := FixedG1(16 * MB)
	cfg.G1.FixedInitiating = true // the forecast reads the clock, and may start another cycle
	h := heaptest.Open(t, cfg)
	h.Run(func(m *tenure.Mutator) {
		stays, dies := NewChain(m), NewChain(m)
		for range 1500 {
			stays.Grow(m, KB)
			dies.Grow(m, 3*KB)
		}
		m.Collect()
		dies.Drop()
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
		Equal(t, "pauses", fmt.Sprint(slices.Compact(kinds)), fmt.Sprint(want))
		Between(t, "old regions", h.Usage().Old.Regions, 2, 3)
		stays.Check(t, m)
	})
}

func TestLiveEdenIsPromotedInPlace(t *testing.T) {
	h := heaptest.Open(t, FixedG1(32*MB))
	h.Run(func(m *tenure.Mutator) {
		NewChain(m).Grow(m, 10*MB).Check(t, m)
		Between(t, "pauses that promote in place", CountSteps(h, heaptest.InPlace), 1, 10)
		Litter(m, 40*MB)
		Equal(t, "still in place when all is garbage", heaptest.InPlace(LastStep(t, h, event.Young, event.YoungMixed, event.YoungPrepareMixed)), false)
	})
}

// The survivor's reference is older than the list of candidates, and no scan of old
// regions comes across it.
func TestSurvivorPromotedInPlaceIsRemembered(t *testing.T) {
	cfg := FixedG1(32 * MB)
	cfg.G1.InitiatingPercent, cfg.G1.FixedInitiating, cfg.G1.WastePercent = new(100), true, new(0)
	h, stepper := heaptest.OpenStepped(t, cfg)
	h.Run(func(m *tenure.Mutator) {
		sparse := tenure.Keep(m, NewVertex(m, 1))
		m.Collect()
		heaptest.StartCycle(m)
		holder := tenure.Keep(m, NewVertexArray(m, 200)) // so that the slot has a card to itself
		holder.Get().At(100).Set(m, sparse.Get())
		live := NewChain(m).Grow(m, 600*KB)
		m.CollectYoung()
		stepper.Finish(m)
		for CountSteps(h, heaptest.InPlace) == 0 {
			live.Grow(m, 100*KB)
		}
		for range 4 {
			m.CollectYoung()
		}
		Between(t, "mixed pauses", len(h.Steps(event.YoungMixed)), 1, 4)
		Equal(t, "the reference", holder.Get().At(100).Get(m), sparse.Get())
	})
}

func TestPeriodicChecks(t *testing.T) {
	h, stepper := heaptest.OpenStepped(t, FixedG1(8*MB))
	seen := func(outcome event.PeriodicOutcome) func() bool {
		return func() bool {
			return slices.ContainsFunc(heaptest.Events[event.Periodic](h), func(e event.Periodic) bool { return e.Outcome == outcome })
		}
	}
	h.Run(func(m *tenure.Mutator) {
		heaptest.StartCycle(m)
		CollectWhenIdle(t, h, time.Millisecond)
		m.Blocking(func() { Eventually(t, "a check during a cycle", seen(event.PeriodicMarking)) })
		stepper.Release()
		m.Blocking(func() {
			Eventually(t, "a collection", func() bool { return CountSteps(h, CausedBy(event.G1Periodic)) > 0 })
		})
		CollectWhenIdle(t, h, 20*time.Millisecond)
		Eventually(t, "a check just after a collection", func() bool { m.CollectYoung(); return seen(event.PeriodicTooSoon)() })
	})
	first := h.Steps()[slices.IndexFunc(h.Steps(), CausedBy(event.G1Periodic))]
	Equal(t, "kind", first.Kind, event.YoungConcurrentStart)
}

func TestPeriodicCollectionWaitsForAQuietMachine(t *testing.T) {
	if load, _ := mem.LoadAverage(); load < 0.01 {
		t.Skip("the system reports no load, so no threshold is below it")
	}
	for threshold, want := range map[float64]event.PeriodicOutcome{1e-6: event.PeriodicTooBusy, 1e6: event.PeriodicCollects} {
		cfg := FixedG1(8 * MB)
		cfg.G1.PeriodicInterval, cfg.G1.PeriodicMaxLoad = time.Millisecond, threshold
		h := heaptest.Open(t, cfg)
		var checks []event.Periodic
		Eventually(t, "two checks", func() bool { checks = heaptest.Events[event.Periodic](h); return len(checks) >= 2 })
		Equal(t, "outcome", checks[0].Outcome, want)
		Equal(t, "the threshold reported", checks[0].MaxLoad, threshold)
		Equal(t, "a load was reported", checks[0].Load > 0, true)
		Equal(t, "it collected", CountSteps(h, CausedBy(event.G1Periodic)) > 0, want == event.PeriodicCollects)
	}
}

func TestLargeArrayAcrossUncommittedRegions(t *testing.T) {
	cfg := tenure.Config{MaxHeap: 128 * MB, InitialHeap: 8 * MB, Collector: config.G1}
	cfg.Sizing.TimeRatio = new(0) // pauses do not grow the heap, as when they are rare
	heaptest.OpenUnverified(t, cfg).Run(func(m *tenure.Mutator) {
		tenure.NewArray[byte](m, 50<<20) // commits the top of the heap, and dies
		m.CollectYoung()
		live := NewChain(m).Grow(m, 29*MB)
		WantError(t, Try(m, func() { tenure.NewArray[byte](m, 90<<20) }), nil)
		live.Check(t, m)
	})
}

func TestEdenGrowsWhenTheRootsAloneBreakTheGoal(t *testing.T) {
	cfg := FixedG1(256 * MB)
	cfg.Sizing.PauseGoal = 10 * time.Millisecond
	h := heaptest.OpenUnverified(t, cfg)
	h.AddRoots("slow", func(tenure.RootVisitor) { time.Sleep(30 * time.Millisecond) }) //tenure:ignore it stands for many roots
	h.Run(func(m *tenure.Mutator) { Litter(m, 300*MB) })
	Between(t, "pauses", h.Totals().Young.Count, 1, 60)
}

// A cycle clears the marks of touched regions only.
func TestDiscardedRegionsKeepNoMarks(t *testing.T) {
	h := heaptest.OpenUnverified(t, FixedG1(16*MB))
	core := heaptest.CoreOf(h.Heap)
	h.Run(func(m *tenure.Mutator) {
		used := mem.RoundDown(mem.AddrOf(NewVertex(m, 0)), MB).Span(MB)
		m.CollectYoung()
		core.Marks.SetLive(used, false)
		core.Policy.DiscardFree()
		Equal(t, "marked bytes", core.Marks.LiveBytes(used), 0)
	})
}
