package trace

import (
	"sort"
	"sync"

	"github.com/tenure-gc/tenure/internal/heap/card"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/space"
	"github.com/tenure-gc/tenure/internal/heap/work"
)

const chunkSize = 256 * mem.KB

// A chunk is a part of the old generation that has dirty cards. One worker
// scans it, listing slots without copying anything.
//
// Invariant chunk.first: a chunk is scanned before anything is promoted into or
// just below it. Otherwise the scan could parse a half-copied object, or clean a
// card that the promotion had dirtied.
type chunk struct {
	mem.Range
	bottom  mem.Addr // of its space
	scanned sync.Once
}

type chunks struct {
	all    []chunk // in address order
	claims work.Claims
}

func (c *chunks) reset(cards card.Table, spaces []mem.Range) {
	c.all = c.all[:0]
	for _, s := range spaces {
		for rest := s; ; {
			part := rest.Clip(rest.Start.Span(chunkSize))
			if part.IsEmpty() {
				break
			}
			if !cards.IsClean(part) {
				c.all = append(c.all, chunk{Range: part, bottom: s.Start})
			}
			rest.Start = part.End
		}
	}
	c.claims.Reset(len(c.all))
}

func (c *chunks) next() *chunk {
	if i, ok := c.claims.Next(); ok {
		return &c.all[i]
	}
	return nil
}

// scanChunk lists the slots on the dirty cards of c, and cleans the cards. If
// another worker is doing so, it waits.
func (w *copier) scanChunk(c *chunk) {
	before := w.result.CardBytes
	c.scanned.Do(func() {
		w.ranking = true
		// Dirty cards are far apart, so a batch is fetched from memory together.
		var runs [batch]mem.Range
		for rest := c.Range; !rest.IsEmpty(); {
			n := 0
			for ; n < len(runs); n++ {
				if runs[n] = w.cards.NextDirty(rest); runs[n].IsEmpty() {
					rest.Start = rest.End
					break
				}
				mem.Prefetch512(runs[n].Start)
				mem.Prefetch([]mem.Addr{runs[n].Start - 64, w.starts.Entries(runs[n].Outward(card.Size)).Start})
				rest.Start = runs[n].End
			}
			for _, run := range runs[:n] {
				w.cards.CleanRange(run)
				w.result.CardBytes += run.Size()
				Windows(w.e.heap, run, c.bottom, w.find)
			}
		}
		w.ranking = false
	})
	w.spent(int(w.result.CardBytes-before) / 64)
}

func (w *copier) rememberOrRank(slot object.Slot, zone *space.Zone) {
	if *zone == space.Ranked && w.ranking {
		w.lowerRank(slot.Addr(), w.e.Ranks[w.format.Target(slot).Minus(w.format.Heap.Start)>>w.e.RegionShift]-1)
	} else {
		w.remember(slot.Addr(), zone)
	}
}

// rankDense notes the lowest rank that a dense window refers to.
func (w *copier) rankDense(base mem.Addr) {
	ranks, shift := w.e.Ranks, (w.e.RegionShift-w.format.Shift)&31
	first, lowest := w.format.Encode(w.format.Heap.Start), uint32(255)
	for _, ref := range mem.At[[64]uint32](base) {
		if i := uint((ref - first) >> shift); i < uint(len(ranks)) {
			lowest = min(lowest, uint32(ranks[i]-1))
		}
	}
	w.lowerRank(base, byte(lowest))
	w.lowerRank(base+object.WindowSize-4, byte(lowest))
}

// lowerRank takes a rank less one, so that zero, which is none, wraps around and loses.
func (w *copier) lowerRank(slot mem.Addr, rank byte) {
	entry := w.e.heap.Ranks.Entry(slot)
	*entry = min(*entry-1, rank) + 1
}

// scanCardsNear upholds chunk.first for r.
func (w *copier) scanCardsNear(r mem.Range) {
	// A card is parsed from an object that starts in the card before it.
	r = mem.Range{Start: r.Start, End: r.End + card.Size}.Outward(card.Size)
	if r.Clip(w.prepared) == r {
		return
	}
	all := w.e.chunks.all
	w.prepared = r
	for i := sort.Search(len(all), func(i int) bool { return all[i].End > r.Start }); i < len(all) && all[i].Start < r.End; i++ {
		w.scanChunk(&all[i])
		w.prepared = mem.Range{Start: min(w.prepared.Start, all[i].Start), End: max(w.prepared.End, all[i].End)}
	}
}

// Windows passes visit the slots that lie in r, a run of cards in the old space
// that begins at bottom.
func Windows(heap *space.Map, r mem.Range, bottom mem.Addr, visit func(base mem.Addr, w object.Window)) {
	WindowsFrom(heap, heap.Starts.Before(r.Start, bottom), r, visit)
}

// WindowsFrom is Windows, given an object from which r can be parsed.
func WindowsFrom(heap *space.Map, obj mem.Addr, r mem.Range, visit func(base mem.Addr, w object.Window)) {
	// The slots of small neighbours are merged into one window, to save calls.
	var base mem.Addr
	var merged object.Window
	for obj < r.End {
		shape := heap.ShapeOf(obj)
		end := obj + heap.Size(obj, shape)
		switch {
		case shape.Element == 4 && shape.HasSlots() && obj+mem.Addr(shape.Base) <= r.Start && r.End <= obj+shape.Bytes(obj) && r.Size()%card.Size == 0:
			// Within an array of references any window will do, and these are all dense.
			for a := r.Start; a < r.End; a += object.WindowSize {
				visit(a, object.Window{Narrow: ^uint64(0)})
			}
		case !shape.Plain || obj < r.Start || end > r.End:
			if end > r.Start {
				shape.Slots(obj, r, visit)
			}
		case end-base <= object.WindowSize:
			merged.Narrow |= shape.Narrow << ((obj - base) / 4 & 63)
			merged.Wide |= shape.Wide << ((obj - base) / 4 & 63)
		default:
			if !merged.IsEmpty() {
				visit(base, merged)
			}
			base, merged = obj, shape.Window
		}
		obj = end
	}
	if !merged.IsEmpty() {
		visit(base, merged)
	}
}
