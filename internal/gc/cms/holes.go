package cms

import (
	"math/bits"

	"github.com/tenure-gc/tenure/internal/heap/card"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/space"
)

// smallestHole has room for a filler's header and length, and a link. Less than
// that is left unused until its neighbours die.
const smallestHole = 24

// holes is the free list: a list for each power of two, linked through the holes
// themselves. A hole is a filler, so the space parses, and its inner cards are clean.
type holes struct {
	heap  *space.Map
	heads [64]mem.Addr
	sizes uint64 // a bit for each list that is not empty
	bytes mem.Bytes
}

func link(hole mem.Addr) *mem.Addr { return mem.At[mem.Addr](hole + object.MinSize) }

func (h *holes) rangeOf(hole mem.Addr) mem.Range {
	return hole.Span(mem.Bytes(h.heap.ShapeOf(hole).Bytes(hole)))
}

// add makes a hole of r, whose inner cards are clean.
func (h *holes) add(r mem.Range) {
	for !r.IsEmpty() {
		hole := r.Start.Span(min(r.Size(), object.MaxSize))
		r.Start = hole.End
		object.Fill(hole)
		h.heap.Starts.RecordHole(hole)
		if hole.Size() >= smallestHole {
			c := mem.Class(hole.Size())
			*link(hole.Start), h.heads[c] = h.heads[c], hole.Start
			h.sizes |= 1 << c
			h.bytes += hole.Size()
		}
	}
}

// take removes a hole of at least need bytes from the lists of at least the given
// size, or returns an empty range. With no such bound it takes the largest there
// is, and otherwise the smallest, which saves the largest for large objects.
func (h *holes) take(least, need mem.Bytes) mem.Range {
	own := mem.Class(need)
	fitting := h.sizes &^ (1<<max(own+1, mem.Class(max(least, 1))) - 1)
	switch {
	case fitting != 0 && least == 0:
		return h.remove(bits.Len64(fitting)-1, &h.heads[bits.Len64(fitting)-1])
	case fitting != 0:
		return h.remove(bits.TrailingZeros64(fitting), &h.heads[bits.TrailingZeros64(fitting)])
	case need < least:
		return mem.Range{}
	}
	// Some in need's own list may fit. The larger the request, the more it is
	// worth looking.
	at := &h.heads[own]
	for range 4 + need/card.Size {
		if *at == 0 {
			break
		}
		if h.rangeOf(*at).Size() >= need {
			return h.remove(own, at)
		}
		at = link(*at)
	}
	return mem.Range{}
}

func (h *holes) remove(c int, at *mem.Addr) mem.Range {
	hole := h.rangeOf(*at)
	if *at = *link(hole.Start); h.heads[c] == 0 {
		h.sizes &^= 1 << c
	}
	mem.Prefetch(h.heads[c : c+1])
	h.bytes -= hole.Size()
	return hole
}
