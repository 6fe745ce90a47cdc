package gen

import (
	"time"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

const never = ^mem.Addr(0)

// armTouching waits for some of eden to fill, so that a heap which falls idle takes
// no memory for a pause that never comes.
func (h *Heap) armTouching() {
	free := h.young.eden.Free()
	h.touchAt.Store(free.Start.Plus(free.Size() / 8))
	h.edenTouched = min(h.edenTouched, free.End)
}

// planTouching gets ready what the next young collection is likely to copy into, and
// what is new of eden.
func (h *Heap) planTouching() {
	if at := h.touchAt.Load(); at == never || !h.touchAt.CompareAndSwap(at, never) {
		return
	}
	y, free := &h.young, h.Old.Free()
	expected := mem.Bytes(h.promoted.Padded(1))
	if h.promoted.Samples() == 0 {
		// Programs often start by building what they keep. The guess is limited to
		// the memory that the heap was told never to give back.
		expected = mem.Less(h.least(h.Config.Generations.InitialOld), h.Old.Used())
	}
	expected = min(expected, y.committed.Size())
	old := free.Clip(free.Start.Span(expected)).Clip(mem.Range{Start: h.Old.touched, End: never})
	survivor := y.to.Range()
	if h.promoted.Samples() > 1 || expected < survivor.Size() {
		survivor = mem.Range{} // each has had its turn, or is not likely to fill
	}
	// Mutators fill new memory faster than it is touched, so they get the lower half.
	eden := y.eden.Free().Clip(mem.Range{Start: h.edenTouched, End: never})
	eden.Start, h.edenTouched = eden.Start.Plus(eden.Size()/2), eden.End
	if survivor.Size()+old.Size()+eden.Size() >= leastTouch {
		h.untouched.Store(&[]mem.Range{survivor, old, eden})
		h.TouchAhead(h.nextToTouch)
	}
}

// leastTouch is the least that is worth a goroutine. It also keeps a small heap from
// touching memory on a guess.
const leastTouch = 2 * mem.MB

// nextToTouch is a [gc.TouchPlan]. Only the toucher changes a list once it is stored.
func (h *Heap) nextToTouch(mem.Range, time.Duration) mem.Range {
	ranges := *h.untouched.Load()
	for i, r := range ranges {
		if part := r.Clip(r.Start.Span(mem.TouchStep)); !part.IsEmpty() {
			ranges[i].Start = part.End
			return part
		}
	}
	return mem.Range{}
}
