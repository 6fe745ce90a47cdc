// Package moving is the policy of a heap with [config.Checks.MoveEvery], which exists to make
// stale pointers fault.
//
// The objects lie in one space, which travels round a reservation many times its size. Each
// collection is a full one that copies them to just beyond where they were, and takes away
// all access to the pages that they have left.
package moving

import (
	"cmp"
	"fmt"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/space"
	"github.com/tenure-gc/tenure/internal/heap/trace"
	"github.com/tenure-gc/tenure/internal/heap/verify"
)

// A Heap is a [gc.Policy] under which every collection moves every object.
type Heap struct {
	*gc.Core
	objects   space.Bump
	committed mem.Range // as large as the limit can become
}

// largestBuffer keeps the space from travelling faster than it must.
const largestBuffer = 16 * mem.KB

// New commits the space at the start of the reservation.
func New(c *gc.Core) (*Heap, error) {
	h := &Heap{Core: c, committed: c.Heap.Start.Span(c.Config.Ceiling)}
	if err := h.Commit(h.committed); err != nil {
		return nil, fmt.Errorf("could not commit the heap: %w", err)
	}
	h.objects.Reset(h.committed.Start.Span(c.Config.MaxHeap), h.committed.Start)
	h.Confine(h.committed)
	return h, nil
}

// Full implements [gc.Policy].
func (h *Heap) Full(p *gc.Pause, req gc.FullRequest) {
	used, before := h.objects.Used(), h.committed
	h.CheckRoots(used)
	left := mem.Range{Start: before.Start, End: mem.RoundUp(used.End+1, mem.PageSize)}
	if h.committed = left.End.Span(before.Size()); h.committed.End > h.Heap.End {
		h.committed, left = h.Heap.Start.Span(before.Size()), before
	}
	if err := h.Commit(h.committed); err != nil {
		panic(err)
	}
	p.Step(event.Full, cmp.Or(req.Cause, event.AllocationFailure), func(s *gc.Step) {
		cursor := trace.Cursor{Free: h.committed}
		s.Compact(gc.Compaction{
			Used: []mem.Range{used}, ClearSoft: req.LastDitch, Serial: true,
			Plan: func(c *trace.Compactor) { c.Plan(used, &cursor) },
		})
		h.Uncommit(left)
		h.objects.Reset(h.committed, cursor.Free.Start)
		h.Fit(h.RoomAfterFull(h.Used()))
		h.Confine(h.committed)
	})
}

// Young implements [gc.Policy].
func (h *Heap) Young(p *gc.Pause, cause event.Cause) { h.Full(p, gc.FullRequest{Cause: cause}) }

// Relieve implements [gc.Policy].
func (h *Heap) Relieve(p *gc.Pause, _ gc.Request) { h.Full(p, gc.FullRequest{}) }

// Allocate implements [gc.Policy].
func (h *Heap) Allocate(req gc.Request) mem.Range {
	return h.objects.Take(req.Need, max(req.Need, min(req.Want, largestBuffer)))
}

// Expand implements [gc.Policy].
func (h *Heap) Expand(_ *gc.Pause, req gc.Request) mem.Range { return h.Allocate(req) }

// Fit implements [gc.Policy].
func (h *Heap) Fit(room mem.Bytes) mem.Bytes {
	room = max(h.Used(), mem.RoundDown(min(room, h.committed.Size()), mem.PageSize))
	h.objects.SetEnd(h.objects.Bottom.Plus(room))
	return room
}

// DiscardFree implements [gc.Policy]. No page beyond the objects has been touched.
func (h *Heap) DiscardFree() mem.Bytes { return 0 }

// Limits implements [gc.Policy].
func (h *Heap) Limits() (eden, buffer mem.Bytes) {
	return h.objects.Range().Size(), h.objects.Range().Size()
}

// Used implements [gc.Policy].
func (h *Heap) Used() mem.Bytes { return h.objects.Used().Size() }

// Usage implements [gc.Policy].
func (h *Heap) Usage() event.Usage {
	all := h.objects.Usage()
	all.Reserved = all.Capacity
	return event.Usage{Old: all, Used: all.Used, Capacity: all.Capacity}
}

// Describe implements [gc.Policy].
func (h *Heap) Describe(v *verify.Heap) {
	v.Spaces = append(v.Spaces, verify.Space{Range: h.objects.Used()})
}

// Traits implements [gc.Policy].
func (h *Heap) Traits() gc.Traits { return gc.Traits{} }

// Retune implements [gc.Policy].
func (h *Heap) Retune(_, _ *config.Config) {}
