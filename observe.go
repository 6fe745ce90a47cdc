package tenure

import "github.com/tenure-gc/tenure/event"

// Placement says where the heap lies and how its references are encoded.
func (h *Heap) Placement() event.Init { return h.core.Init }

// Usage returns the present use of memory, which is zero once the heap is closed.
// It may be called inside Do or outside, and is not a safepoint.
func (h *Heap) Usage() event.Usage {
	h.core.HoldPauses()
	defer h.core.Stopped.RUnlock()
	return h.core.Usage()
}

// Totals returns what the heap has done since it was made, with its present usage.
// Package monitor presents the same under HotSpot's names. Like [Heap.Usage], it may be
// called inside Do or outside, and after Close.
func (h *Heap) Totals() event.Totals { return h.core.Totals() }

// Collecting returns the cause of the pause under way, or [event.NoCause]. It never waits.
func (h *Heap) Collecting() event.Cause {
	if cause := h.core.Cause.Load(); cause != nil {
		return *cause
	}
	return event.NoCause
}

// ResetPeak makes the present usage of a pool its peak.
func (h *Heap) ResetPeak(pool event.Pool) { h.core.ResetPeak(pool) }

// Watch calls look at once, and then before and after each step of a pause, at the end
// of a concurrent cycle, and when the old or permanent pool has grown, until cancel
// returns. Unlike a listener it misses nothing, because the heap waits for it: look
// must be brief, and must not panic, block, call into the heap, or change or keep its
// argument. One runs at a time. Package monitor has callbacks without these rules.
func (h *Heap) Watch(look func(*event.Totals)) (cancel func()) { return h.core.Watch(look) }

// Subscribe passes listen the events from now on, as [config.Config.Listener] gets
// them, until cancel is called. An event may be under way when that returns.
func (h *Heap) Subscribe(listen func(event.Event)) (cancel func()) { return h.core.Subscribe(listen) }

// Flush waits until the cleanups that are due have run, and the listener has had
// the events so far. Called by one of those, it returns at once.
func (h *Heap) Flush() { h.core.Flush() }

// OnOutOfMemory has hook called whenever a request inside Do fails for want of memory,
// until cancel is called. It runs on the goroutine that failed, before that unwinds, as
// under [Mutator.Blocking]: what filled the heap is still reachable, and hook may call
// [Heap.Do], whose own failures do not call it again. Making a handle is no safepoint, so the hooks for a failure of that wait
// until its Do returns.
func (h *Heap) OnOutOfMemory(hook func(error)) (cancel func()) { return h.core.OnFailure(hook) }
