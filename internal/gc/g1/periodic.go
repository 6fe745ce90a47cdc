package g1

import (
	"sync"
	"time"
	"weak"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// periodic is the timer that collects an idle heap. It has no goroutine between checks.
type periodic struct {
	mu    sync.Mutex
	timer *time.Timer
}

// Retune implements [gc.Policy].
func (h *Heap) Retune(before, after *config.Config) {
	if interval := after.G1.PeriodicInterval; interval != before.G1.PeriodicInterval {
		h.setPeriodicInterval(interval)
	}
}

// setPeriodicInterval makes the heap collect whenever it has gone that long
// without, or turns that off if interval is zero.
func (h *Heap) setPeriodicInterval(interval time.Duration) {
	p := &h.periodic
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer != nil {
		p.timer.Stop()
		p.timer = nil
	}
	if interval <= 0 || h.World.IsClosing() {
		return
	}
	var timer *time.Timer
	heap := weak.Make(h) // the timer must not keep a heap that was dropped
	timer = time.AfterFunc(interval, func() {
		h := heap.Value()
		if h == nil {
			return
		}
		p := &h.periodic
		h.Serve(func(t *gc.Thread) { h.checkIdle(t, interval) })
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.timer == timer {
			timer.Reset(interval)
		}
	})
	p.timer = timer
}

func (h *Heap) checkIdle(t *gc.Thread, interval time.Duration) {
	cfg := &h.Tuned.Load().G1
	check := event.Periodic{Stamp: event.Stamp{At: time.Now()}, Idle: time.Since(h.lastCollection), Interval: interval, MaxLoad: cfg.PeriodicMaxLoad}
	check.Load, _ = mem.LoadAverage() // zero where the system has none
	switch {
	case h.InCycle():
		check.Outcome = event.PeriodicMarking
	case check.Idle < interval:
		check.Outcome = event.PeriodicTooSoon
	case check.MaxLoad > 0 && check.Load > check.MaxLoad:
		check.Outcome = event.PeriodicTooBusy
	}
	h.Emit(check)
	switch {
	case check.Outcome != event.PeriodicCollects:
	case cfg.PeriodicFull:
		h.CollectFull(t, event.G1Periodic)
	default:
		h.CollectConcurrently(t, event.G1Periodic)
		// No allocation will bring on the mixed pauses that free scattered regions.
		for h.isMixing() && !h.World.IsClosing() {
			h.CollectYoung(t, event.G1Periodic)
		}
	}
}

func (h *Heap) isMixing() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.remembered.state >= ready
}
