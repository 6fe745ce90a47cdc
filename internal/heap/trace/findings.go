package trace

import (
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// A chain is a list of reference objects, linked through their own Next fields. A list
// beside the heap would take a sixth of the heap's size if that were all references.
type chain struct {
	head, tail mem.Addr
	length     int
}

// linkTag puts a link outside every heap, so that tracing passes over it.
const linkTag = 1 << object.TagShift

func (c *chain) isEmpty() bool { return c.head == 0 }

func (c *chain) push(r *object.Reference) {
	mem.Shared(&r.Next).Store(linkTag | c.head) // pairs with a mutator's IsEnqueued
	c.pushed(r)
}

func (c *chain) pushed(r *object.Reference) {
	if c.head = mem.AddrOf(r); c.length == 0 {
		c.tail = c.head
	}
	c.length++
}

func (c *chain) pop() *object.Reference {
	r := mem.At[object.Reference](c.head)
	c.head, r.Next = r.Next&^linkTag, 0
	c.length--
	return r
}

// takeFrom empties other into c.
func (c *chain) takeFrom(other *chain) {
	if other.isEmpty() {
		return
	}
	mem.At[object.Reference](other.tail).Next = linkTag | c.head
	if c.isEmpty() {
		c.tail = other.tail
	}
	c.head, c.length, *other = other.head, c.length+other.length, chain{}
}

// findings is what a worker sets aside for the reference processor.
type findings struct {
	// references are those whose referents were not traced, by strength.
	references [object.Ephemeron + 1]chain
	// woken are the watched objects that were reached, by their old addresses. If there
	// were too many to list, wokenMore is set.
	woken     []mem.Addr
	wokenMore bool
	keptSoft  bool // a soft reference was treated as strong
}

func (f *findings) takeFrom(other *findings) {
	for strength := range f.references {
		f.references[strength].takeFrom(&other.references[strength])
	}
	f.woken = append(f.woken, other.woken...)
	f.wokenMore, f.keptSoft = f.wokenMore || other.wokenMore, f.keptSoft || other.keptSoft
	*other = findings{}
}

// wake notes a watched object. The list holds enough that looking at every ephemeron
// instead can be needed only a few dozen times.
func (f *findings) wake(obj mem.Addr, heap mem.Range) {
	if mem.Bytes(len(f.woken)) < heap.Size()/(8*mem.KB) {
		f.woken = append(f.woken, obj)
	} else {
		f.wokenMore = true
	}
}

// discover sets ref aside if its referent, which is part of the collection, is
// not to be traced yet. It returns the bits to take out of ref's first window.
func (f *findings) discover(ref mem.Addr, strength object.Strength, soft SoftPolicy) (skip uint64) {
	r, list := mem.At[object.Reference](ref), &f.references[strength]
	switch {
	case r.IsEnqueued():
		return 0
	case strength == object.Soft && *r.Stamp() >= soft.KeepSince:
		f.keptSoft = true
		return 0
	case mem.Shared(&r.Next).CompareAndSwap(0, linkTag|list.head): // two markers can scan one object
		list.pushed(r)
	}
	return object.ReferentBit | object.ExtraBit
}
