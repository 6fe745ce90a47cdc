// Package verify checks a stopped heap against its invariants. It shares no
// tracing code with the collectors, so that it does not share their mistakes.
package verify

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tenure-gc/tenure/internal/heap/card"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/roots"
	"github.com/tenure-gc/tenure/internal/heap/space"
)

// A Space is a parsable range of the heap.
type Space struct {
	mem.Range
	Old bool
	// Unindexed excuses an old space from card.starts.
	Unindexed bool
}

// A Heap is what there is to check.
type Heap struct {
	*space.Map
	Spaces  []Space
	Roots   *roots.Set
	IsShape func(object.ID) bool
	// Remembers, if set, reports whether the collector would find an old slot
	// with a clean card that refers to another old object, should it need to.
	Remembers func(slot, target mem.Addr) bool
	// IsMarked, if set, must hold for every reachable object.
	IsMarked func(obj mem.Addr) bool
	// RootsOnly follows no reference beyond the roots.
	RootsOnly bool
}

type parsed struct {
	Space
	starts, reached bitset
}

type bitset []uint64

func (b bitset) has(offset mem.Addr) bool { return b[offset/8/64]>>(offset/8%64)&1 != 0 }
func (b bitset) add(offset mem.Addr)      { b[offset/8/64] |= 1 << (offset / 8 % 64) }

type checker struct {
	Heap
	spaces []parsed
	shapes map[object.ID]bool
	grey   []mem.Addr
	err    error
}

// Check returns the first broken invariant that it finds.
func Check(h Heap) error {
	c := checker{Heap: h, shapes: map[object.ID]bool{}}
	if !h.Cards.GuardIsIntact() {
		c.fail("card.guard: the guard card is dirty")
	}
	for _, s := range h.Spaces {
		if !s.IsEmpty() {
			c.parse(s)
		}
	}
	slices.SortFunc(c.spaces, func(a, b parsed) int { return cmp.Compare(a.Start, b.Start) })
	for _, group := range slices.Concat(h.Roots.Strong, h.Roots.Weak) {
		group.Visit(func(refs []mem.Addr) {
			for _, obj := range refs {
				if c.err == nil && h.Objects.Contains(obj) && c.reach(obj) == nil {
					c.fail("a root in %q holds %#x, which is not an object", group.Name, obj)
				}
			}
		})
	}
	for len(c.grey) > 0 && c.err == nil && !h.RootsOnly {
		obj := c.grey[len(c.grey)-1]
		c.grey = c.grey[:len(c.grey)-1]
		c.scan(obj)
	}
	return c.err
}

func (c *checker) fail(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
}

func (c *checker) parse(s Space) {
	words := s.Size()/8/64 + 1
	p := parsed{Space: s, starts: make(bitset, words), reached: make(bitset, words)}
	for obj := s.Start; obj < s.End && c.err == nil; {
		h := *object.HeaderOf(obj)
		if !c.shapes[h.ID()] {
			c.shapes[h.ID()] = c.IsShape(h.ID()) && c.Shape(h).Base != 0
		}
		if !c.shapes[h.ID()] || h&object.Flags != 0 && !c.isDeadKey(h) {
			c.fail("space.parsable: %#x has the header %#x", obj, uint64(h))
			return
		}
		end := obj + c.Size(obj, c.Shape(h))
		if end > s.End {
			c.fail("space.parsable: the object at %#x runs past the top at %#x", obj, s.End)
			return
		}
		p.starts.add(obj - s.Start)
		if s.Old && !s.Unindexed && !h.ID().IsFiller() {
			c.checkStarts(&p, mem.Range{Start: obj, End: end})
		}
		obj = end
	}
	c.spaces = append(c.spaces, p)
}

// isDeadKey allows for the flag that an ephemeron's dead key keeps until it is swept.
func (c *checker) isDeadKey(h object.Header) bool { return h&object.Flags == object.Watched }

func (c *checker) checkStarts(p *parsed, obj mem.Range) {
	if !c.ShapeOf(obj.Start).HasSlots() {
		return
	}
	for a := mem.RoundDown(obj.Start, card.Size); a < obj.End; a += card.Size {
		if start := c.Starts.Before(a, p.Start); start < p.Start || start > a || !p.starts.has(start-p.Start) {
			c.fail("card.starts: the card at %#x would be parsed from %#x", a, start)
			return
		}
	}
}

func (c *checker) spaceOf(a mem.Addr) *parsed {
	i, _ := slices.BinarySearchFunc(c.spaces, a, func(p parsed, a mem.Addr) int { return cmp.Compare(p.End-1, a) })
	if i == len(c.spaces) || !c.spaces[i].Contains(a) {
		return nil
	}
	return &c.spaces[i]
}

// reach returns the space of obj, or nil if obj is not an object.
func (c *checker) reach(obj mem.Addr) *parsed {
	p := c.spaceOf(obj)
	if p == nil || obj%8 != 0 || !p.starts.has(obj-p.Start) || object.HeaderOf(obj).ID().IsFiller() {
		return nil
	}
	if !p.reached.has(obj - p.Start) {
		p.reached.add(obj - p.Start)
		c.grey = append(c.grey, obj)
	}
	return p
}

func (c *checker) scan(obj mem.Addr) {
	shape, old := c.ShapeOf(obj), c.spaceOf(obj).Old
	switch {
	case *object.HeaderOf(obj)&object.Flags != 0:
		c.fail("the reachable object at %#x has a collector's flag set", obj)
	case c.IsMarked != nil && !c.IsMarked(obj):
		c.fail("marking missed the reachable object at %#x", obj)
	case shape.Owner != 0 && c.reach(shape.Owner) == nil:
		c.fail("the layout of %#x has the owner %#x, which is not an object", obj, shape.Owner)
	}
	shape.EachSlot(obj, object.Everywhere, func(slot object.Slot) {
		target := c.Load(slot)
		if target == 0 || slot.IsWide() && object.IsTagged(target) {
			return
		}
		switch to := c.reach(target); {
		case to == nil:
			c.fail("the slot at %#x+%d holds %#x, which is not an object", obj, slot.Addr()-obj, target)
		case !c.Heap.Heap.Contains(target): // it is in the image
		case !c.Heap.Heap.Contains(obj):
			if state := *c.Cards.Entry(slot.Addr()); state == card.Clean || state != card.Dirty && !to.Old {
				c.fail("image.cards: the slot at %#x+%d holds %#x, and its card has state %d", obj, slot.Addr()-obj, target, state)
			}
		case !old || c.Cards.IsDirty(slot.Addr()):
		case !to.Old:
			c.fail("card.covers: the slot at %#x+%d holds the young object %#x, and its card is clean", obj, slot.Addr()-obj, target)
		case c.Remembers != nil && !c.Remembers(slot.Addr(), target):
			c.fail("the slot at %#x+%d holds %#x, and is in no remembered set", obj, slot.Addr()-obj, target)
		}
	})
}
