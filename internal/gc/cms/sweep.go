package cms

import (
	"github.com/tenure-gc/tenure/internal/heap/card"
	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// sweepStep is how much of the heap is swept at a time.
const sweepStep = 256 * mem.KB

// beginSweep forgets the holes, which the sweep finds again along with their
// newly dead neighbours. From here on memory comes only from above the top or
// from what has been swept, so new objects need no marks.
func (h *Heap) beginSweep() {
	h.unswept, h.unlisted = h.Old.Bump.Used(), h.holes.bytes
	h.holes = holes{heap: h.Map}
}

// sweep makes holes of the dead memory in the next step, and reports whether the
// sweep is over. It reads only the marks. The caller holds mu.
func (h *Heap) sweep() (done bool) {
	end := min(h.unswept.Start.Plus(sweepStep), h.unswept.End)
	a := h.unswept.Start
	for a < end {
		if a = h.Marks.NextDead(a, end); a == end {
			break
		}
		hole := mem.Range{Start: a, End: h.Marks.NextLive(a, h.unswept.End)}
		a = hole.End
		h.unlisted = mem.Less(h.unlisted, hole.Size())
		h.Vacate(hole)
		if inner := hole.Inward(card.Size); !inner.IsEmpty() {
			h.Cards.CleanRange(inner)
		}
		if !h.Old.Untake(hole) {
			h.holes.add(hole)
		}
	}
	if h.unswept.Start = a; h.unswept.IsEmpty() {
		h.unlisted = 0
	}
	return h.unswept.IsEmpty()
}

// Replenish implements [gen.Sweeper]. Sweeping cannot wait until an evacuation
// asks for a hole: by then it may have listed the slots of dead objects.
func (h *Heap) Replenish(size mem.Bytes) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for h.holes.bytes < size && !h.sweep() {
		continue
	}
}

// TakeHole implements [gen.Sweeper].
func (h *Heap) TakeHole(least, need, want mem.Bytes, prepare func(mem.Range)) mem.Range {
	h.mu.Lock()
	defer h.mu.Unlock()
	hole := h.holes.take(least, need)
	if hole.IsEmpty() {
		return hole
	}
	prepare(hole)
	taken := hole.Clip(hole.Start.Span(want))
	h.holes.add(mem.Range{Start: taken.End, End: hole.End})
	return taken
}

// HoleBytes implements [gen.Sweeper].
func (h *Heap) HoleBytes() mem.Bytes {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.holes.bytes + h.unlisted
}

// Compacted implements [gen.Sweeper].
func (h *Heap) Compacted() { h.holes, h.unswept, h.unlisted = holes{heap: h.Map}, mem.Range{}, 0 }

// DiscardHoles implements [gen.Sweeper].
func (h *Heap) DiscardHoles() mem.Bytes {
	h.mu.Lock()
	defer h.mu.Unlock()
	left := h.holes.bytes + h.unlisted
	for _, first := range h.holes.heads[mem.Class(mem.PageSize):] {
		for at := first; at != 0; at = *link(at) {
			pages := mem.Range{Start: at + smallestHole, End: h.holes.rangeOf(at).End}.Inward(mem.PageSize)
			h.Reservation.Discard(pages)
			left -= pages.Size()
		}
	}
	return left
}
