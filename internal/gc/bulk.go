package gc

import (
	"slices"

	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// Copy copies into the part dst of obj from src, where the same slots lie. The
// two may overlap.
func (t *Thread) Copy(obj mem.Addr, dst mem.Range, src mem.Addr) {
	t.bulkWrite(obj, dst, func(hasSlots bool) {
		if hasSlots && t.Core.Image.Objects.Contains(src) {
			t.Core.copyFromImage(obj, dst, src)
			return
		}
		// Go copies whole words whole, but promises nothing for halves. A marker
		// that read a torn reference would follow it.
		if !hasSlots || (dst.Start|dst.End|src)%8 == 0 {
			mem.Move(dst.Start, src, dst.Size())
			return
		}
		to, from := mem.Slice[uint32](dst), mem.Slice[uint32](src.Span(dst.Size()))
		if dst.Start < src {
			for i, r := range from { //nolint:staticcheck // copy could tear
				to[i] = r
			}
		} else {
			for i, r := range slices.Backward(from) {
				to[i] = r
			}
		}
	})
}

// WriteValues stores what wide slots are to hold in the part r of obj.
func (t *Thread) WriteValues(obj mem.Addr, r mem.Range, values []mem.Addr) {
	t.bulkWrite(obj, r, func(bool) { copy(mem.Slice[mem.Addr](r), values) })
}

// Clear zeroes the part r of obj.
func (t *Thread) Clear(obj mem.Addr, r mem.Range) {
	t.bulkWrite(obj, r, func(hasSlots bool) {
		if hasSlots { // as in Copy: whole words, and a compressed slot at either end
			if r.Start%8 != 0 {
				*mem.At[uint32](r.Start) = 0
			}
			if r.End%8 != 0 {
				*mem.At[uint32](r.End - 4) = 0
			}
			r = r.Inward(mem.Word)
		}
		r.Zero()
	})
}

// Swap exchanges two elements of the array obj.
func (t *Thread) Swap(obj mem.Addr, a, b mem.Range) {
	t.bulkWrite(obj, a, func(bool) {
		t.bulkWrite(obj, b, func(bool) {
			if t.Core.Image.Objects.Contains(obj) {
				t.Core.settleRelative(obj, a)
				t.Core.settleRelative(obj, b)
			}
			switch all := a.Start | a.End | b.Start; {
			case all%8 == 0:
				swap[uint64](a, b)
			case all%4 == 0:
				swap[uint32](a, b)
			default:
				swap[byte](a, b)
			}
		})
	})
}

func swap[T byte | uint32 | uint64](a, b mem.Range) {
	x, y := mem.Slice[T](a), mem.Slice[T](b)
	for i := range x {
		x[i], y[i] = y[i], x[i]
	}
}

// bulkWrite puts the barriers around a change to the part r of obj.
func (t *Thread) bulkWrite(obj mem.Addr, r mem.Range, write func(hasSlots bool)) {
	if r.IsEmpty() {
		return
	}
	c := t.Core
	barriered := obj-t.Start >= t.Span
	if barriered {
		t.MustBeRunning()
	}
	shape := c.ShapeOf(obj)
	if barriered && c.marking {
		shape.EachSlot(obj, r, func(slot object.Slot) { c.Marker.Shade(c.Target(slot)) })
	}
	write(shape.HasSlots())
	if shape.HasSlots() {
		c.Cards.MarkRange(r)
	}
}
