package gen

import (
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/space"
)

// The generations share the room that the ledger gives them, in the configuration's proportion.
// When old needs more, a full collection moves the boundary, unless the user has fixed it.

const grain = space.ZoneSize

// placeFor returns where a young generation that can grow to the given size goes.
func (h *Heap) placeFor(young mem.Bytes) mem.Range { return (h.Heap.End - mem.Addr(young)).Span(young) }

// usualYoung returns young's part of some room.
func (h *Heap) usualYoung(room mem.Bytes) mem.Bytes {
	cfg := &h.Config
	if room == cfg.MaxHeap || room > cfg.MaxHeap && cfg.IsYoungFixed() {
		return cfg.Generations.MaxYoung
	}
	return mem.RoundDown(mem.Bytes(float64(room)*float64(cfg.Generations.MaxYoung)/float64(cfg.MaxHeap)), grain)
}

// Fit implements [gc.Policy]. It moves neither generation.
func (h *Heap) Fit(room mem.Bytes) mem.Bytes {
	y, old := &h.young, &h.Old
	if room = mem.RoundDown(room, grain); room == h.room && y.reserved.Size()+old.Reserved.Size() <= room {
		return room
	}
	h.room = room
	inOld := mem.RoundUp(old.Bump.Used().Size(), grain)
	young := min(h.usualYoung(room), h.youngShare, mem.Less(room, inOld), h.Heap.End.Minus(y.reserved.Start))
	if y.committed.Size() > young {
		_ = y.resize(h.split(young)) // if that is refused, the next collection tries again
	}
	y.reserved = y.reserved.Start.Span(max(young, y.committed.Size()))
	h.limitOld(inOld)
	return max(room, y.reserved.Size()+old.Reserved.Size())
}

// limitOld gives old the room that young leaves, and at least so much.
func (h *Heap) limitOld(least mem.Bytes) {
	old := &h.Old
	old.Reserved = old.Bottom.Span(max(least, min(mem.Less(h.room, h.young.reserved.Size()), h.Boundary().Minus(old.Bottom))))
	if beyond := (mem.Range{Start: old.Reserved.End, End: old.Range().End}); !beyond.IsEmpty() {
		if h.InCycle() {
			h.Marks.Clear(beyond) // the cycle's reset will not reach them
		}
		_ = old.resize(old.Reserved.Size()) // commits nothing, so cannot fail
	}
}

// divide makes old large enough for what a full collection has found alive, and for the object
// that is waiting. It returns where young is to go, and false if the boundary has to stay.
func (h *Heap) divide(live mem.Bytes) (young mem.Range, ok bool) {
	y, old, waiting := &h.young, &h.Old, h.Waiting()
	h.room, h.youngShare = mem.RoundDown(h.RoomAfterFull(live), grain), h.Config.Ceiling
	size := h.usualYoung(h.room)
	if h.Config.IsYoungFixed() && h.room >= h.Config.MaxHeap && y.reserved == h.placeFor(size) {
		h.limitOld(old.Range().Size())
		return y.reserved, false
	}

	inOld := mem.RoundUp(live, grain)
	if waiting.Object && live+waiting.Need <= h.room {
		inOld = mem.RoundUp(live+waiting.Need, grain)
	}
	// Young gives way once old would have less than an eighth of what is free.
	if free := mem.Less(h.room, inOld); size > free-free/8 {
		size = mem.RoundDown(free/3*2, grain)
		if !waiting.Object {
			size = max(size, min(free, mem.RoundUp(waiting.Need, grain)))
		}
		h.youngShare = size
	}

	young = y.reserved.Start.Span(size)
	before := old.Reserved
	old.Reserved = old.Bottom.Span(max(inOld, h.room-size))
	if old.Reserved.End > young.Start || young.End > h.Heap.End {
		young = h.placeFor(size)
	}
	if live > old.Range().Size() && old.resize(live) != nil {
		old.Reserved = before
		return y.reserved, false
	}
	return young, true
}

// moveYoung puts the young generation, which is empty, in another place.
func (h *Heap) moveYoung(to mem.Range) {
	y := &h.young
	before, kept := y.committed, to.Start.Span(0)
	if before.Contains(to.Start) {
		kept = before.Clip(to)
	}
	h.Cards.CleanRange(before)
	if to.Start != before.Start {
		h.edenTouched = 0
	}
	y.reserved, y.committed = to, kept
	h.limitOld(h.Old.Reserved.Size())
	before = before.Clip(mem.Range{Start: h.Old.Range().End, End: h.Heap.End})
	h.Uncommit(before.Clip(mem.Range{End: kept.Start}))
	h.Uncommit(before.Clip(mem.Range{Start: kept.End, End: h.Heap.End}))
}

// split divides a young generation of any size. One that has had to become very small is all eden.
func (h *Heap) split(young mem.Bytes) (eden, survivor mem.Bytes) {
	if young < 3*h.Config.Collector.Grain() || young == h.youngShare && young < mem.MB {
		return young, 0
	}
	return h.Config.Generations.Split(young, h.Config.Collector)
}

// DiscardFree implements [gc.Policy]. It takes each free part, so that no mutator can meanwhile.
func (h *Heap) DiscardFree() (waste mem.Bytes) {
	y := &h.young
	if r := y.eden.Take(mem.Word, h.Heap.Size()); !r.IsEmpty() {
		h.Discard(r)
		if !y.eden.Untake(r) {
			object.Fill(r)
		}
	}
	if r := h.Old.Take(mem.Word, h.Heap.Size()); !r.IsEmpty() {
		h.Discard(r)
		if !h.Old.Untake(r) {
			h.FillOld(r) // a sweep has made old grow, and a mutator has used that
		}
	}
	for _, r := range []mem.Range{{Start: y.eden.Range().End, End: y.from.Bottom}, {Start: y.from.Used().End, End: y.committed.End}} {
		h.Discard(r.Clip(y.committed))
	}
	if h.Old.Sweeper != nil {
		return h.Old.Sweeper.DiscardHoles()
	}
	return 0
}
