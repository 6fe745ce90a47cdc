package monitor_test

import (
	"errors"
	"sync"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
	"github.com/tenure-gc/tenure/monitor"
)

type node struct {
	Next tenure.Field[node]
	_    [120]byte
}

// keepList makes a list of about size bytes, which lives until it is released.
func keepList(m *tenure.Mutator, size tenure.Bytes) tenure.Global[node] {
	list := tenure.NewGlobal[node](m, nil)
	for start := m.Allocated(); m.Allocated()-start < size; {
		n := tenure.NewObject[node](m)
		n.Next.Set(m, list.Get(m))
		list.Set(m, n)
	}
	return list
}

func churn(m *tenure.Mutator, size tenure.Bytes) {
	for start := m.Allocated(); m.Allocated()-start < size; {
		tenure.NewObject[node](m)
	}
}

func TestNamesAreHotSpots(t *testing.T) {
	for collector, want := range map[config.Collector][6]string{
		config.Serial:   {"Eden Space", "Survivor Space", "Tenured Gen", "Metaspace", "Copy", "MarkSweepCompact"},
		config.ParNew:   {"Par Eden Space", "Par Survivor Space", "Tenured Gen", "Metaspace", "ParNew", "MarkSweepCompact"},
		config.Parallel: {"PS Eden Space", "PS Survivor Space", "PS Old Gen", "Metaspace", "PS Scavenge", "PS MarkSweep"},
		config.CMS:      {"Par Eden Space", "Par Survivor Space", "CMS Old Gen", "Metaspace", "ParNew", "ConcurrentMarkSweep"},
		config.G1:       {"G1 Eden Space", "G1 Survivor Space", "G1 Old Gen", "Metaspace", "G1 Young Generation", "G1 Old Generation"},
	} {
		s := monitor.Read(heaptest.Open(t, tenure.Config{Collector: collector, Workers: new(2)}).Heap)
		if got := [6]string{s.Pools[0].Name, s.Pools[1].Name, s.Pools[2].Name, s.Pools[3].Name, s.Collectors[0].Name, s.Collectors[1].Name}; got != want {
			t.Errorf("%v: %q, want %q", collector, got, want)
		}
		if s.LastCause != event.NoCause || s.Tenuring.Threshold == 0 || s.Tenuring.MaxThreshold < s.Tenuring.Threshold {
			t.Errorf("%v: a new heap has the cause %q and the tenuring %+v", collector, s.LastCause, s.Tenuring)
		}
	}
}

func TestSnapshotAgreesWithTheEvents(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg config.Config) {
		h := heaptest.OpenUnverified(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			list := keepList(m, 2*config.MB)
			churn(m, 24*config.MB)
			list.Release()
			m.Collect()
		})
		s := monitor.Read(h.Heap)

		var young, full event.Tally
		var peak, promoted tenure.Bytes
		for _, step := range h.Steps() {
			peak, promoted = max(peak, step.Before.Eden.Used), promoted+step.Promoted
			if step.Kind.IsYoung() {
				young.Count, young.Time = young.Count+1, young.Time+step.Duration
			} else if step.Kind == event.Full {
				full.Count, full.Time = full.Count+1, full.Time+step.Duration
			}
		}
		if s.Young.Count != young.Count || s.Young.Time != young.Time || s.Full.Count != full.Count || s.Full.Time != full.Time {
			t.Errorf("%d young in %v and %d full in %v, but the events have %d in %v and %d in %v",
				s.Young.Count, s.Young.Time, s.Full.Count, s.Full.Time, young.Count, young.Time, full.Count, full.Time)
		}
		if s.Collectors[0].Count != young.Count || s.Collectors[1].Count < 1 || s.Collectors[1].Last.Cause != event.Explicit || s.LastCause != event.Explicit {
			t.Errorf("collectors %+v, with the last cause %q", s.Collectors, s.LastCause)
		}
		if pauses := heaptest.Events[event.Pause](h); s.Pauses.Count != len(pauses) || s.Pauses.Within[len(s.Pauses.Within)-1] != len(pauses) {
			t.Errorf("%+v for %d pauses", s.Pauses, len(pauses))
		}
		if got := s.Pools[event.EdenPool].Peak.Used; got != peak || s.Promoted != promoted {
			t.Errorf("eden's peak is %d and %d bytes were promoted, want %d and %d", got, s.Promoted, peak, promoted)
		}
		for _, p := range s.Pools {
			for _, u := range []monitor.Usage{p.Usage, p.Peak, p.Collected} {
				if u.Used > u.Committed || u.Max != 0 && u.Committed > u.Max {
					t.Errorf("%s: %+v is out of order", p.Name, u)
				}
			}
		}
		h.ResetPeak(event.EdenPool)
		if eden := monitor.Read(h.Heap).Pools[event.EdenPool]; eden.Peak != eden.Usage {
			t.Errorf("after a reset, the peak is %+v and the usage %+v", eden.Peak, eden.Usage)
		}
	})
}

func TestPromotedIsWhatReachedOld(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg config.Config) {
		cfg.MaxHeap, cfg.InitialHeap = 32*config.MB, 32*config.MB
		h := heaptest.OpenUnverified(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			keepList(m, 12*config.MB)
			for range 17 {
				m.CollectYoung()
			}
		})
		if got := monitor.Read(h.Heap).Promoted; got < 12*config.MB*98/100 || got > 12*config.MB*105/100 {
			t.Errorf("%d bytes were promoted, want 12 MB", got)
		}
	})
}

func TestAllocatedIsExactAndNeverFalls(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg config.Config) {
		h := heaptest.OpenUnverified(t, cfg)
		var mutators sync.WaitGroup
		var each [8]tenure.Bytes
		for i := range each {
			mutators.Go(func() {
				var last tenure.Bytes
				for range 20 {
					if err := h.Do(func(m *tenure.Mutator) error {
						churn(m, 100*config.KB)
						tenure.NewArray[byte](m, 70_000)
						each[i] += m.Allocated()
						return nil
					}); err != nil {
						t.Error(err)
					}
					now := monitor.Read(h.Heap).Allocated
					if now < last {
						t.Errorf("it fell from %d to %d", last, now)
					}
					last = now
				}
			})
		}
		mutators.Wait()
		for range 3 { // which drops the idle mutators
			h.Run(func(m *tenure.Mutator) { m.Collect() })
		}
		var want tenure.Bytes
		for _, bytes := range each {
			want += bytes
		}
		if got := monitor.Read(h.Heap).Allocated; got != want {
			t.Errorf("%d bytes were allocated, want %d", got, want)
		}
	})
}

func TestCountsOutliveLostEventsAndTheHeap(t *testing.T) {
	stuck := make(chan struct{})
	h := heaptest.OpenUnverified(t, tenure.Config{Collector: config.Serial, Listener: func(event.Event) { <-stuck }})
	const failures, collections = 17_000, 50
	h.Run(func(m *tenure.Mutator) {
		for range failures { // each is an event, and together they fill the queue
			if err := m.Try(func() error { tenure.NewArray[byte](m, 1<<40); return nil }); !errors.Is(err, tenure.ErrOutOfMemory) {
				t.Errorf("Try: %v", err)
			}
		}
		for range collections {
			m.CollectYoung()
		}
	})
	check := func(s monitor.Snapshot) {
		t.Helper()
		if s.Exhausted != failures || s.Collectors[0].Count != collections {
			t.Errorf("%d failures and %d collections", s.Exhausted, s.Collectors[0].Count)
		}
	}
	check(monitor.Read(h.Heap))
	close(stuck)
	if err := h.Close(); err != nil {
		t.Fatal(err)
	}
	if len(heaptest.Events[event.Dropped](h)) == 0 || len(h.Steps()) > 0 {
		t.Error("the events were not lost")
	}
	check(monitor.Read(h.Heap))
}

func TestCyclesCountAsInHotSpot(t *testing.T) {
	for collector, want := range map[config.Collector]int{config.CMS: 1, config.G1: 0} {
		h := heaptest.Open(t, tenure.Config{Collector: collector, ExplicitConcurrent: true})
		h.Run(func(m *tenure.Mutator) { m.Collect() })
		s := monitor.Read(h.Heap)
		if s.Cycles.Count != 1 || s.CyclePauses.Count != 2 || s.Full.Count != 0 || s.Collectors[1].Count != want {
			t.Errorf("%v: %d cycles with %d pauses, %d full collections, and %d of the old collector",
				collector, s.Cycles.Count, s.CyclePauses.Count, s.Full.Count, s.Collectors[1].Count)
		}
		if s.Cycles.Time <= 0 || s.Cycles.Time > s.Uptime {
			t.Errorf("%v: the cycle took %v of %v", collector, s.Cycles.Time, s.Uptime)
		}
	}
}
