// Package cms adds concurrent marking and sweeping of the old generation to the
// generational policy.
//
// A cycle starts at the end of a young collection, when the only young objects
// are the survivors, and takes a snapshot there. Marking then needs no second
// look at roots or cards, which keeps the remark pause short. What is promoted
// meanwhile is marked as it is allocated.
package cms

import (
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/gc/gen"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/sizing"
	"github.com/tenure-gc/tenure/internal/heap/trace"
)

// A Heap is a generational heap whose old generation is swept.
type Heap struct {
	*gen.Heap

	mu       sync.Mutex
	holes    holes
	unswept  mem.Range
	unlisted mem.Bytes // of holes that the sweep has yet to find again

	forecast sizing.Forecast

	lastYoung time.Time

	// waiting is the timer of a cycle that is due, but has had no young
	// collection to start from.
	waiting atomic.Pointer[time.Timer]
}

// New commits the initial generations.
func New(c *gc.Core) (*Heap, error) {
	generations, err := gen.New(c)
	if err != nil {
		return nil, err
	}
	h := &Heap{Heap: generations, holes: holes{heap: c.Map}, lastYoung: time.Now()}
	h.Old.Sweeper = h
	c.OnClose(h.stopWaiting)
	return h, nil
}

// Traits implements [gc.Policy].
func (h *Heap) Traits() gc.Traits {
	traits := h.Heap.Traits()
	traits.Concurrent = h
	return traits
}

func (h *Heap) isOccupied(percent int) bool {
	return h.Old.Used()*100 >= h.Old.Range().Size()*mem.Bytes(percent)
}

// AfterYoung implements [gen.Sweeper].
func (h *Heap) AfterYoung(p *gc.Pause, promoted mem.Bytes, pressed bool) {
	h.forecast.Promoted(promoted, time.Since(h.lastYoung))
	h.lastYoung = time.Now()
	if !h.InCycle() && h.isDue(pressed) {
		h.initialMark(p)
	}
}

func (h *Heap) isDue(pressed bool) bool {
	cfg := &h.Config.CMS
	switch {
	case h.isOccupied(*cfg.InitiatingPercent):
		return true
	case cfg.OccupancyOnly:
		return false
	}
	h.mu.Lock()
	forecast := h.forecast
	h.mu.Unlock()
	if !forecast.IsReady() {
		return pressed || h.isOccupied(*cfg.BootstrapPercent)
	}
	return pressed || h.Old.Room() < forecast.Headroom()
}

// Allocated implements [gen.Sweeper].
func (h *Heap) Allocated(r mem.Range, inPause bool) {
	if h.IsMarking() {
		h.Marks.SetBlack(r)
	}
	// Objects that start out old can fill it with no young collection in sight.
	if !inPause && h.waiting.Load() == nil && !h.InCycle() && h.isDue(false) {
		heap := weak.Make(h) // the timer must not keep a heap that was dropped
		timer := time.AfterFunc(time.Hour, func() {
			if h := heap.Value(); h != nil {
				h.Serve(h.startUnasked)
			}
		})
		if h.waiting.CompareAndSwap(nil, timer) {
			timer.Reset(*h.Tuned.Load().CMS.Wait)
		} else {
			timer.Stop()
		}
	}
}

func (h *Heap) stopWaiting() {
	if timer := h.waiting.Swap(nil); timer != nil {
		timer.Stop()
	}
}

func (h *Heap) startUnasked(t *gc.Thread) {
	h.stopWaiting()
	h.Pause(t, func() bool { return !h.InCycle() && h.isDue(false) }, func(p *gc.Pause) { h.StartCycle(p, event.CMSInitialMark) })
}

// StartCycle implements [gc.Concurrent].
func (h *Heap) StartCycle(p *gc.Pause, cause event.Cause) {
	h.Young(p, cause)
	if !p.RanFull() && !h.InCycle() {
		h.initialMark(p)
	}
}

// NeedsCycle implements [gc.Concurrent]. As in HotSpot, a cycle that falls behind is a
// concurrent mode failure.
func (h *Heap) NeedsCycle(gc.Request) bool { return false }

func (h *Heap) initialMark(p *gc.Pause) {
	h.stopWaiting()
	p.Step(event.InitialMark, event.CMSInitialMark, func(s *gc.Step) {
		s.StartCycle(gc.CyclePlan{
			Marking:      trace.Marking{Covered: mem.Range{Start: h.Old.Bottom, End: h.Boundary()}},
			Young:        h.YoungRanges(),
			Unbarriered:  mem.Range{Start: h.Boundary(), End: h.Map.Heap.End},
			Workers:      (h.Gang.Size + 3) / 4,
			RemarkCause:  event.CMSFinalRemark,
			SerialRemark: h.Config.CMS.SerialRemark,
			Remarked:     func(*gc.Step) { h.beginSweep() },
			Reclaim: func(y *gc.Cycle) bool {
				done := y.Phase(event.Sweep, func() bool {
					h.mu.Lock()
					defer h.mu.Unlock()
					return h.sweep()
				})
				if done {
					h.mu.Lock()
					h.forecast.Cycled(time.Since(s.At))
					h.mu.Unlock()
					h.Old.Fit()
				}
				return done
			},
			Unswept: func() mem.Range { return h.unswept },
			Marked:  func() []mem.Range { return []mem.Range{h.Old.Range()} },
		})
	})
}
