package gc_test

import (
	"fmt"
	"maps"
	"sync"
	"testing"
	"time"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

func TestPausesAreReportedWhole(t *testing.T) {
	heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
		h := heaptest.Open(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			for range 3 {
				m.Scope(func() { NewChain(m).Grow(m, 5*MB) })
				heaptest.CollectConcurrently(m)
			}
			m.Walk(true, func(tenure.ObjectInfo) bool { return true })
		})
		var end time.Time
		last := -1
		for _, pause := range heaptest.Events[event.Pause](h) {
			Equal(t, "a pause overlaps the last", pause.At.Before(end), false)
			Equal(t, "the wait is within the pause", pause.TimeToStop <= pause.Duration, true)
			end = pause.At
			for _, s := range pause.Steps {
				Equal(t, "a gap before a step", s.At.Sub(end), 0)
				end = end.Add(s.Duration)
				if s.Kind != event.Remark && s.Kind != event.Cleanup {
					Between(t, "id", s.ID, last+1, last+2) // a cycle of G1's takes one too
					last = s.ID
				}
				Between(t, "workers", s.Workers, 1, *h.Config().Workers)
				checkUsage(t, s.Before, h.Config().MaxHeap)
				checkUsage(t, s.After, h.Config().MaxHeap)
			}
			Equal(t, "the steps' durations", end.Sub(pause.At), pause.Duration)
		}
		Between(t, "collections", last, 6, 200)
	})
}

func checkUsage(t *testing.T, u event.Usage, limit tenure.Bytes) {
	t.Helper()
	Equal(t, "used", u.Used, u.Eden.Used+u.From.Used+u.To.Used+u.Old.Used+u.Humongous.Used)
	Between(t, "capacity", u.Capacity+u.To.Capacity, u.Used, limit)
	for _, s := range []event.Space{u.Eden, u.From, u.To, u.Young, u.Old, u.Humongous, u.Permanent} {
		Between(t, "a space's capacity", s.Capacity, s.Used, s.Reserved)
	}
}

func TestExplicitCollections(t *testing.T) {
	heaptest.Each(t, Ageing(heaptest.All()), func(t *testing.T, cfg tenure.Config) {
		kinds := func(cfg tenure.Config, collect func(*tenure.Mutator), cause event.Cause) (kinds []event.Kind) {
			h := heaptest.Open(t, cfg)
			h.Run(collect)
			for i, s := range h.Steps() {
				if kinds = append(kinds, s.Kind); i == 0 {
					Equal(t, "cause", s.Cause, cause)
				}
			}
			return kinds
		}
		expect := func(what string, got []event.Kind, want ...event.Kind) {
			Equal(t, what, fmt.Sprint(got), fmt.Sprint(want))
		}
		full := []event.Kind{event.Full}
		if cfg.Collector.IsParallel() {
			full = []event.Kind{event.Young, event.Full}
		}
		cycle := full
		if cfg.Collector.IsCMS() {
			cycle = []event.Kind{event.Young, event.InitialMark, event.Remark}
		} else if cfg.Collector == config.G1 {
			cycle = []event.Kind{event.YoungConcurrentStart, event.Remark, event.Cleanup}
		}
		expect("Collect", kinds(cfg, (*tenure.Mutator).Collect, event.Explicit), full...)
		expect("CollectYoung", kinds(cfg, (*tenure.Mutator).CollectYoung, event.ExplicitYoung), event.Young)
		cfg.ExplicitConcurrent = true
		expect("concurrently", kinds(cfg, (*tenure.Mutator).Collect, event.Explicit), cycle...)
		cfg.IgnoreExplicit = true
		expect("ignored", kinds(cfg, (*tenure.Mutator).Collect, ""))
	})
}

func TestQueuedRequestsAreServedByOneCollection(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	var wg sync.WaitGroup
	h.Run(func(m *tenure.Mutator) {
		tenure.Critical(m, tenure.NewArray[byte](m, 1), func([]byte) {
			for range 5 {
				wg.Go(func() { WantError(t, Do(h, (*tenure.Mutator).Collect), nil) })
			}
			awaitQueued(t, 5)
		})
	})
	wg.Wait()
	Equal(t, "collections", len(h.Steps()), 1)
}

func TestConcurrentPhasesNest(t *testing.T) {
	heaptest.Each(t, Concurrent(heaptest.All()), func(t *testing.T, cfg tenure.Config) {
		h := heaptest.Open(t, cfg)
		h.Run(heaptest.CollectConcurrently)
		got, reclaim := "", event.Sweep
		if cfg.Collector == config.G1 {
			reclaim = event.Rebuild
		}
		for _, e := range heaptest.Events[event.Concurrent](h) {
			got += map[bool]string{false: fmt.Sprint("(", e.Phase), true: ")"}[e.Done]
			Equal(t, "id", e.ID, LastStep(t, h, event.Remark).ID)
			Equal(t, "active for longer than it took", e.Active > e.Wall, false)
		}
		Equal(t, "phases", got, fmt.Sprintf("(%v(%v)(%v)(%v)(%v))", event.Cycle, event.Mark, event.Preclean, reclaim, event.Reset))
	})
}

func TestStuckListenerHoldsNothingUp(t *testing.T) {
	const pauses = 17_000
	release := make(chan struct{})
	h := heaptest.OpenUnverified(t, tenure.Config{MaxHeap: 2 * MB, Listener: func(event.Event) { <-release }})
	h.Run(func(m *tenure.Mutator) {
		for range pauses {
			m.Walk(false, func(tenure.ObjectInfo) bool { return false })
		}
	})
	close(release)
	WantError(t, h.Close(), nil)
	dropped := heaptest.Events[event.Dropped](h)
	Equal(t, "notices", len(dropped), 1)
	Equal(t, "pauses reported or dropped", len(h.Steps())+dropped[0].Count, pauses)
}

func TestWalkFindsEveryObject(t *testing.T) {
	InEach(t, heaptest.All(), func(t *testing.T, _ *heaptest.Heap, m *tenure.Mutator) {
		NewChain(m).Grow(m, 3*KB)
		m.Collect()
		tenure.Keep(m, AllocateBytes(m, 600*KB))
		NewVertex(m, 0)
		histogram := func(live bool) map[string]tenure.Bytes {
			sizes := map[string]tenure.Bytes{}
			m.Walk(live, func(info tenure.ObjectInfo) bool { sizes[info.Name] += info.Size; return true })
			return sizes
		}
		want := map[string]tenure.Bytes{"fixture.Link": 3 * KB, "[]uint8": 600 * KB, "fixture.Vertex": 32}
		if got := histogram(false); !maps.Equal(got, want) {
			t.Errorf("all objects: got %v, want %v", got, want)
		}
		Equal(t, "an object made after a walk", NewVertex(m, 0).Next.IsNil(), true)
		delete(want, "fixture.Vertex")
		if got := histogram(true); !maps.Equal(got, want) {
			t.Errorf("live objects: got %v, want %v", got, want)
		}
	})
}
