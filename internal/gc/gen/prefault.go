package gen

import "github.com/tenure-gc/tenure/internal/mem"

const never = ^mem.Addr(0)

// armPrefault waits for some of eden to fill, so that a heap which falls idle takes
// no memory for a pause that never comes.
func (h *Heap) armPrefault() {
	free := h.young.eden.Free()
	h.prefaultAt.Store(free.Start.Plus(free.Size() / 8))
	h.edenTouched = min(h.edenTouched, free.End)
}

// prefault gets ready what the next young collection is likely to copy into, and
// what is new of eden.
func (h *Heap) prefault() {
	if at := h.prefaultAt.Load(); at == never || !h.prefaultAt.CompareAndSwap(at, never) {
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
	h.Prefault(survivor, old, eden)
}
