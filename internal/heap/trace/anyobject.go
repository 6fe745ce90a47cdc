package trace

import (
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/space"
)

// This file is the copier's general routine, for objects of any size and shape, and its
// buffers. The fast loop for small ones is [copier.copyPlain].

// evacuate returns where obj, which lies in a traced zone, is after this pause.
// It copies obj unless another worker already has.
func (w *copier) evacuate(obj mem.Addr) mem.Addr {
	for {
		h := object.LoadHeader(obj)
		switch {
		case h&object.Forwarded != 0:
			return w.format.Heap.Start + h.Forwardee()
		case h&object.Kept != 0:
			return obj
		}
		size := mem.Bytes(w.format.Size(obj, w.format.Shape(h)))
		if object.LoadHeader(obj) != h {
			continue // the length may have become a deferred link
		}
		w.spent(1 + int(size/64))

		to, old := w.allocate(obj, h, size)
		claim := h&^object.Watched | object.Kept
		if to != 0 {
			claim = h.ForwardedTo(to - w.format.Heap.Start)
		}
		// Claim first and copy second. Other workers need only the address: no
		// one but this worker reads the copy before the gang has finished.
		if !w.shared {
			*object.HeaderOf(obj) = claim
		} else if !object.SwapHeader(obj, h, claim) {
			if to != 0 {
				w.undo(to.Span(size), old)
			}
			continue
		}
		if h&object.Watched != 0 {
			w.wake(obj, w.format.Heap)
		}
		if to == 0 {
			w.keep(obj)
			return obj
		}
		w.copy(to.Span(size), obj, h&^object.Flags, old)
		return to
	}
}

func (w *copier) copy(to mem.Range, obj mem.Addr, h object.Header, old bool) {
	if old {
		w.result.Promoted[h.Age()] += to.Size()
		w.starts.Record(to)
		w.starts.RecordSmall(to.Start)
	} else {
		h = h.Older()
		w.result.Survived[h.Age()] += to.Size()
	}
	// The header is left out because other workers may be reading it.
	mem.Move(to.Start+object.HeaderSize, obj+object.HeaderSize, to.Size()-object.HeaderSize)
	*object.HeaderOf(to.Start) = h

	switch {
	case !w.format.Shape(h).HasSlots():
	case len(w.stack) < stackLimit:
		w.scan(to.Start)
	default:
		*deferredLink(obj), w.deferred = w.deferred, obj
		w.result.Deferred++
	}
}

// unscannedFlags mark a kept object that has yet to be scanned. No ephemeron watches an
// object that has been reached, so the pair is free to mean that.
const unscannedFlags = object.Kept | object.Watched

// keep deals with an object that stays where it is. If neither the stack nor the list has
// room for it, it is flagged, and [Evacuator.finish] looks for it.
func (w *copier) keep(obj mem.Addr) {
	w.kept = true
	w.result.Failed = w.result.Failed || *w.zones.Of(obj) != space.Pinned
	if len(w.stack) < stackLimit {
		w.scan(obj)
		return
	}
	w.result.Deferred++
	if len(w.unscanned) < longestList {
		w.unscanned = append(w.unscanned, obj)
	} else {
		h := object.LoadHeader(obj)
		object.SwapHeader(obj, h, h|unscannedFlags)
		w.e.flagged.Store(true)
	}
}

// scan lists the slots of obj, which has reached its place. The stack must be
// below its limit.
func (w *copier) scan(obj mem.Addr) {
	shape := w.format.Shape(object.LoadHeader(obj))
	if !shape.HasSlots() {
		return
	}
	var skip uint64
	if shape.Strength != object.Strong && w.e.zone(mem.At[object.Reference](obj).Referent).IsTraced() {
		skip = w.discover(obj, shape.Strength, w.e.Soft)
	}
	whole := obj.Span(mem.Bytes(shape.Bytes(obj)))
	first := whole.Clip(obj.Span(wholeObject))
	shape.Slots(obj, first, func(base mem.Addr, window object.Window) {
		window.Wide &^= skip
		w.stack, skip = w.collect(w.stack, base, window), 0
	})
	if first != whole {
		w.e.slices.Put(slice{obj, mem.Range{Start: first.End, End: whole.End}})
	}
}

// allocate finds room for a copy of obj, or returns zero if obj has to stay.
func (w *copier) allocate(obj mem.Addr, h object.Header, size mem.Bytes) (to mem.Addr, old bool) {
	zone := *w.zones.Of(obj)
	if zone == space.Pinned {
		return 0, false
	}
	if zone == space.Young && h.Age() < w.threshold {
		if w.isAway(obj) {
			w.goHome(obj)
		}
		if to = w.take(&w.young, size); to != 0 {
			return to, false
		}
		w.result.Overflowed = true
		if size <= smallObject {
			w.threshold = 0 // so that the fast loop stops asking
		}
	}
	if w.result.Failed && size > w.old.Size() {
		return 0, true // asking again for every object would make a failure slow
	}
	return w.take(&w.old, size), true
}

// take allocates from one of the worker's buffers, refilling it if need be.
func (w *copier) take(buffer *mem.Range, size mem.Bytes) mem.Addr {
	if size > buffer.Size() {
		want := w.e.BufferSize
		if buffer == &w.old && w.e.OldBufferSize != 0 {
			want = w.e.OldBufferSize
		}
		if buffer.Size() > want/16 && w.shared {
			return w.request(buffer, size, size).Start // too much is left to throw away
		}
		w.release(buffer)
		if *buffer = w.request(buffer, size, max(size, want)); buffer.IsEmpty() {
			return 0
		}
	}
	buffer.Start = buffer.Start.Plus(size)
	return buffer.Start - mem.Addr(size)
}

func (w *copier) request(buffer *mem.Range, need, want mem.Bytes) (r mem.Range) {
	switch {
	case buffer == &w.old:
		r = w.e.To.OldBuffer(need, want, w.prepare)
	case w.parked != nil:
		r = w.e.SurvivorBufferOn(w.home, need, want)
	default:
		r = w.e.To.SurvivorBuffer(need, want)
	}
	w.requests++
	w.spent(int(r.Size() / 32))
	return r
}

func (w *copier) release(buffer *mem.Range) {
	w.unused(*buffer, buffer == &w.old)
	*buffer = mem.Range{}
}

// undo gives back the room for a copy that another worker made first.
func (w *copier) undo(r mem.Range, old bool) {
	buffer := &w.young
	if old {
		buffer = &w.old
	}
	if buffer.Start == r.End && !buffer.IsEmpty() {
		buffer.Start = r.Start
	} else {
		w.unused(r, old)
	}
}

func (w *copier) unused(r mem.Range, old bool) {
	if !r.IsEmpty() {
		w.e.To.Unused(r, old)
	}
}
