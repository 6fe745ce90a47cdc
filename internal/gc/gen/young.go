package gen

import (
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/space"
)

// young is the young generation. Eden starts at its bottom, and all three spaces
// lie in one committed range, so that a full collection can slide whatever old
// cannot take to the bottom, whichever space it came from.
type young struct {
	heap                *space.Map
	reserved, committed mem.Range
	eden                space.Bump
	from, to            *space.Bump // between collections, to is empty
	survivors           [2]space.Bump
	shares              shares
}

func (y *young) init(heap *space.Map, reserved mem.Range) {
	y.heap, y.reserved, y.committed = heap, reserved, reserved.Start.Span(0)
	y.from, y.to = &y.survivors[0], &y.survivors[1]
	y.slidTo(reserved.Start)
}

func (y *young) used() mem.Bytes {
	return y.edenUsed() + y.from.Used().Size() + y.to.Used().Size()
}

func (y *young) ranges() []mem.Range {
	low, high := y.from, y.to
	if low.Bottom > high.Bottom {
		low, high = high, low
	}
	return []mem.Range{y.eden.Used(), low.Used(), high.Used()}
}

// slidTo records that every young object now lies in eden, below top. The
// caller then resizes the spaces.
func (y *young) slidTo(top mem.Addr) {
	y.eden.Reset(y.committed, top)
	y.shares.reset()
	y.from.Reset(y.committed.End.Span(0), y.committed.End)
	y.to.Reset(y.committed.End.Span(0), y.committed.End)
}

// resize gives the spaces the sizes asked for, or the nearest that leave their
// objects where they are. On failure nothing changes.
func (y *young) resize(eden, survivor mem.Bytes) error {
	bottom := y.reserved.Start
	// Objects that old could not take may need more than eden's share.
	eden = max(eden, mem.RoundUp(y.eden.Used().Size(), space.ZoneSize))
	survivor = min(survivor, mem.RoundDown((y.reserved.Size()-eden)/2, space.ZoneSize))
	edenEnd := bottom.Plus(eden)
	from, to := edenEnd.Span(survivor), edenEnd.Plus(survivor).Span(survivor)
	fromTop := from.Start

	if held := y.from.Used(); !held.IsEmpty() {
		fromTop = held.End
		held = held.Start.Span(mem.RoundUp(held.Size(), space.ZoneSize))
		switch {
		case !from.Overlaps(held):
			to = from
		case to.Overlaps(held): // it straddles both places
			to = held.End.Span(survivor).Clip(y.reserved)
			if below := held.Start - mem.Addr(survivor); to.Size() < survivor && below >= y.eden.Used().End && below > bottom {
				to = below.Span(survivor)
			}
		}
		from = held.Start.Span(max(held.Size(), survivor)).Clip(y.reserved)
		if to.IsEmpty() {
			to = from.End.Span(0) // its place could be among the survivors
		} else if to.Start > from.Start {
			from.End = min(from.End, to.Start)
		}
		edenEnd = min(edenEnd, from.Start, to.Start)
	}

	committed := mem.Range{Start: bottom, End: max(from.End, to.End)}
	if committed.End > y.committed.End {
		if err := y.heap.Commit(mem.Range{Start: y.committed.End, End: committed.End}); err != nil {
			return err
		}
	}
	y.heap.Uncommit(mem.Range{Start: committed.End, End: y.committed.End})
	y.committed = committed
	y.eden.SetEnd(edenEnd)
	y.from.Reset(from, fromTop)
	y.to.Reset(to, to.Start)
	return nil
}

// flip makes the survivors' space the one to copy from, and empties the others.
func (y *young) flip() {
	y.eden.Reset(y.eden.Range(), y.eden.Bottom)
	y.shares.reset()
	y.from.Reset(y.from.Range(), y.from.Bottom)
	y.from, y.to = y.to, y.from
}
