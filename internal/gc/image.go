package gc

import (
	"bytes"

	"github.com/tenure-gc/tenure/internal/heap/card"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/roots"
	"github.com/tenure-gc/tenure/internal/heap/trace"
)

// A mapped image lies below the range that the policy collects, and no policy knows of it. Its
// objects are never marked, moved or freed, so that its pages stay shared. The barrier dirties
// its cards like any others, and the slots on those are a group of roots.
//
// Invariant image.cards: at a safepoint, a slot of the image that refers to a collected object
// lies on a card that is not clean, and that is dirty if the object is young.

// settled is the state of a card that refers to collected objects, of which none is young.
const settled = card.Dirty + 1

// addImageRoots must be called before the first pause of a heap that has an image.
func (c *Core) addImageRoots() {
	c.AddProvider(&Provider{
		Name: "Image",
		Visit: func(v roots.Visitor) {
			v([]mem.Addr{c.Image.Root}) // for the tools
			c.eachImageCard(true, func(r mem.Range) { c.visitImageCard(r, v, nil) })
		},
		Aged: func(v roots.Visitor, all bool, isYoung func(mem.Addr) bool) {
			v([]mem.Addr{c.Image.Root})
			c.eachImageCard(all, func(r mem.Range) { *c.Cards.Entry(r.Start) = c.visitImageCard(r, v, isYoung) })
		},
	})
}

// eachImageCard passes visit the dirty cards, or all that are not clean.
func (c *Core) eachImageCard(all bool, visit func(mem.Range)) {
	objects := c.Image.Objects
	first, entries := mem.RoundDown(objects.Start, card.Size), mem.Slice[byte](c.Cards.Entries(objects))
	each := func(state byte) {
		for i := 0; ; i++ {
			n := bytes.IndexByte(entries[i:], state)
			if n < 0 {
				return
			}
			i += n
			visit(first.Plus(mem.Bytes(i) * card.Size).Span(card.Size).Clip(objects))
		}
	}
	if !all {
		each(card.Dirty)
		return
	}
	// A visit changes the state, so the two cannot be looked for one after the other.
	const step = 4096
	var clean [step]byte
	for at := 0; at < len(entries); at += step {
		part := entries[at:min(at+step, len(entries))]
		if bytes.Equal(part, clean[:len(part)]) {
			continue
		}
		for i := 0; i < len(part); i++ {
			if rest := part[i:]; i%64 == 0 && len(rest) >= 64 && [64]byte(rest) == [64]byte{} {
				i += 63
			} else if part[i] != card.Clean {
				visit(first.Plus(mem.Bytes(at+i) * card.Size).Span(card.Size).Clip(objects))
			}
		}
	}
}

// visitImageCard passes v the collected objects that the slots of a card refer to, and returns
// the state that the card should have. Without isYoung, any of them may be young.
func (c *Core) visitImageCard(r mem.Range, v roots.Visitor, isYoung func(mem.Addr) bool) (state byte) {
	s := &c.imageScratch
	s.slots, s.targets = s.slots[:0], s.targets[:0]
	trace.WindowsFrom(c.Map, c.Image.ParseFrom(r.Start), r, func(base mem.Addr, window object.Window) {
		for !window.IsEmpty() {
			slot := window.Next(base)
			if target := c.Target(slot); c.Heap.Contains(target) {
				s.slots, s.targets = append(s.slots, slot), append(s.targets, target)
			}
		}
	})
	if len(s.slots) == 0 {
		return card.Clean
	}
	v(s.targets)
	state = settled
	for i, target := range s.targets {
		// A compaction leaves roots odd for a while, which a compressed slot cannot be and need not.
		if target != c.Target(s.slots[i]) {
			c.Point(s.slots[i], target)
		}
		if isYoung == nil || isYoung(target) {
			state = card.Dirty
		}
	}
	return state
}

// imageScratch belongs to whoever is visiting the image's roots.
type imageScratch struct {
	slots   []object.Slot
	targets []mem.Addr
}

// settleRelative gives the relative references in the part r of obj their addresses.
func (c *Core) settleRelative(obj mem.Addr, r mem.Range) {
	c.ShapeOf(obj).EachSlot(obj, r, func(slot object.Slot) {
		if p := mem.At[mem.Addr](slot.Addr()); slot.IsWide() {
			*p = object.Read(p)
		}
	})
}

// copyFromImage is the write of [Thread.Copy] for a source that may hold relative references:
// relative.stays. Nobody may see one at the destination, so they are resolved on the way.
func (c *Core) copyFromImage(obj mem.Addr, dst mem.Range, src mem.Addr) {
	var buffer [128]uint64
	const step = mem.Addr(len(buffer) * 8)
	// The parts are aligned, so that no slot lies in two.
	first, last := mem.RoundDown(dst.Start, mem.Bytes(step)), mem.RoundDown(dst.End-1, mem.Bytes(step))
	for i := mem.Addr(0); i <= last-first; i += step {
		base := first + i
		if dst.Start > src { // they may overlap
			base = last - i
		}
		part := base.Span(mem.Bytes(step)).Clip(dst)
		from, halves := src+(part.Start-dst.Start), mem.Recast[uint32](buffer[:])[(part.Start-base)/4:][:part.Size()/4]
		copy(halves, mem.Slice[uint32](from.Span(part.Size())))
		c.ShapeOf(obj).EachSlot(obj, part, func(slot object.Slot) {
			if word := &buffer[(slot.Addr()-base)/8]; slot.IsWide() {
				*word = uint64(object.Resolve(from+(slot.Addr()-part.Start), mem.Addr(*word)))
			}
		})
		for i, half := range halves { // as in Copy
			at := part.Start + mem.Addr(i)*4
			if at%8 == 0 && at+8 <= part.End {
				*mem.At[uint64](at) = buffer[(at-base)/8]
			} else if at%8 == 0 || i == 0 {
				*mem.At[uint32](at) = half
			}
		}
	}
}
