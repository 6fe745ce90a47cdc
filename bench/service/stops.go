package main

import (
	"sync/atomic"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/report"
)

// watchStops follows a Tenure heap's pauses from now on. The function returns their columns.
func watchStops(s store) func() []float64 {
	managed, ok := s.(interface{ managedHeap() *tenure.Heap })
	if !ok {
		return func() []float64 { return nil }
	}
	heap, start := managed.managedHeap(), time.Now()
	var lengths histogram
	var stops []report.Stop
	before := heap.Totals().Pauses
	heap.Subscribe(func(e event.Event) {
		if p, ok := e.(event.Pause); ok {
			lengths.add(p.Duration)
			stops = append(stops, report.Stop{At: p.At.Sub(start), Length: p.Duration})
		}
	})
	var timed atomic.Int64
	if *clock {
		go func() { // an empty call takes 30 ns, unless the world is stopped
			for last, seen := time.Now(), before; ; {
				_ = heap.Do(func(*tenure.Mutator) error { return nil })
				now := time.Now()
				if took := now.Sub(last); took > 20*time.Microsecond {
					// Go's scheduler causes gaps too. Those in which no pause ended are left out.
					latest := heap.Totals().Pauses
					if latest.Count+latest.GivenUp != seen.Count+seen.GivenUp {
						timed.Add(int64(took))
					}
					seen, now = latest, time.Now()
				}
				last = now
			}
		}()
	}
	return func() []float64 {
		heap.Flush()
		after := heap.Totals().Pauses
		return []float64{
			float64(len(stops)), lengths.millis(0.99), lengths.millis(1), report.WorstShare(stops, 10*time.Millisecond),
			float64(after.GivenUp - before.GivenUp), float64(after.Time+after.GivenUpTime-before.Time-before.GivenUpTime) / 1e6,
			float64(timed.Load()) / 1e6,
		}
	}
}
