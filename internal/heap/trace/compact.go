package trace

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/tenure-gc/tenure/internal/heap/bitmap"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/roots"
	"github.com/tenure-gc/tenure/internal/heap/space"
	"github.com/tenure-gc/tenure/internal/heap/work"
)

// A Cursor is where a compaction puts objects.
type Cursor struct {
	// Free is what is left of the current destination.
	Free mem.Range
	// Next returns another destination, or this one made longer, with room for the size bytes
	// that lie at from. There must be one, if only the space that the objects are in.
	Next func(from mem.Addr, size mem.Bytes) mem.Range
}

// A Compactor slides marked objects together, keeping their order.
//
// It stores one address for each block of the marks. An object's new address is
// that of its block plus the live words before it there, so headers are left
// alone and the heap is passed over once. See Kermany and Petrank, "The
// Compressor", PLDI 2006.
type Compactor struct {
	// Frugal gives the system the pages that objects leave, as they do. It is for a plan that
	// moves them to pages which are not resident, and for which the limit has no room.
	Frugal bool

	heap  *space.Map
	moves []move

	mu      sync.Mutex
	changed sync.Cond
	next    int
	moving  []int // the moves whose objects have not all left their source
}

// A move is a run of objects that end up side by side. It is small enough to be
// still in cache when its slots are updated.
type move struct{ from, to mem.Range }

const moveSize = 256 * mem.KB

// NewCompactor returns a compactor for one collection. Marking must be complete.
func NewCompactor(heap *space.Map) *Compactor {
	c := &Compactor{heap: heap}
	c.changed.L = &c.mu
	return c
}

// Plan gives the live objects of from, the used part of a space, their new
// addresses. Every space must be planned. An object may go only to memory that
// is free, or in a space planned earlier, or not above itself in its own.
func (c *Compactor) Plan(from mem.Range, cursor *Cursor) {
	// The objects that start in one block go to one destination. Their size is
	// known only at the next start, since the last may run on for many blocks.
	var first mem.Addr
	var size mem.Bytes
	fresh := true
	for a := from.Start; a < from.End; a += bitmap.BlockSize {
		block := c.heap.Marks.Block(a)
		if block.Live == 0 {
			continue
		}
		live := mem.Bytes(bits.OnesCount64(block.Live)) * mem.Word
		if block.Seen == 0 {
			size += live
			continue
		}
		start := a + mem.Addr(bits.TrailingZeros64(block.Seen))<<3
		before := liveBefore(block, start)
		if first != 0 {
			c.place(mem.Range{Start: first, End: start}, size+before, cursor, fresh)
			fresh = false
		}
		first, size = start, live-before
	}
	if first != 0 {
		c.place(mem.Range{Start: first, End: from.End}, size, cursor, fresh)
	}
}

// PlanInPlace plans for the live objects of r to stay where they are.
func (c *Compactor) PlanInPlace(r mem.Range) {
	marks := c.heap.Marks
	for a := marks.NextDead(r.Start, r.End); a < r.End; a = marks.NextDead(a, r.End) {
		hole := mem.Range{Start: a, End: marks.NextLive(a, r.End)}
		object.Fill(hole)
		marks.SetLive(hole, false)
		marks.Block(a).Seen |= bitmap.Bit(a)
	}
	c.Plan(r, &Cursor{Free: r})
}

func liveBefore(block *bitmap.Block, a mem.Addr) mem.Bytes {
	return mem.Bytes(bits.OnesCount64(block.Live&(bitmap.Bit(a)-1))) * mem.Word
}

// place assigns size bytes to the objects that start in the first block of from.
func (c *Compactor) place(from mem.Range, size mem.Bytes, cursor *Cursor, fresh bool) {
	if size > cursor.Free.Size() {
		cursor.Free, fresh = cursor.Next(from.Start, size), true
	}
	to := cursor.Free.Start.Span(size)
	cursor.Free.Start = to.End
	block := c.heap.Marks.Block(from.Start)
	block.Seen = uint64(to.Start) - uint64(liveBefore(block, from.Start))

	if fresh || c.moves[len(c.moves)-1].to.Size() >= moveSize {
		c.moves = append(c.moves, move{from, to})
	} else {
		last := &c.moves[len(c.moves)-1]
		last.from.End, last.to.End = from.End, to.End
	}
}

// forward returns the new address of a live object.
func forward(marks bitmap.Marks, obj mem.Addr) mem.Addr {
	block := marks.Block(obj)
	return mem.Addr(block.Seen) + mem.Addr(bits.OnesCount64(block.Live&(bitmap.Bit(obj)-1)))*8
}

// UpdateRoots gives every root its new address.
func (c *Compactor) UpdateRoots(set *roots.Set) {
	// A client may list a root twice, and a new address must not be forwarded
	// again. So updated roots are odd until all have been seen.
	c.changeRoots(set, func(obj mem.Addr) mem.Addr {
		if obj&1 != 0 {
			return obj
		}
		return forward(c.heap.Marks, obj) | 1
	})
	c.changeRoots(set, func(obj mem.Addr) mem.Addr { return obj &^ 1 })
}

func (c *Compactor) changeRoots(set *roots.Set, change func(mem.Addr) mem.Addr) {
	for _, group := range slices.Concat(set.Strong, set.Weak) {
		group.Visit(func(refs []mem.Addr) {
			for i, obj := range refs {
				if c.heap.Heap.Contains(obj) {
					refs[i] = change(obj)
				}
			}
		})
	}
}

// Run moves the objects, updates their slots and records their starts. It
// returns how many workers took part. The caller clears the marks and the cards.
func (c *Compactor) Run(gang *work.Gang) (workers int) {
	return gang.Run(func(int) {
		for i, ok := c.claim(); ok; i, ok = c.claim() {
			m := c.moves[i]
			gang.Spent(int(m.to.Size() / 32))
			if m.from != m.to {
				c.slide(m)
			}
			c.mu.Lock()
			c.moving = slices.DeleteFunc(c.moving, func(j int) bool { return j == i })
			c.changed.Broadcast()
			c.mu.Unlock()
			c.update(m.to)
		}
	})
}

// claim returns the next move once no earlier one has objects left where this
// one's are going.
func (c *Compactor) claim() (index int, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := c.next
	if i == len(c.moves) {
		return 0, false
	}
	c.next++
	c.moving = append(c.moving, i)
	for slices.ContainsFunc(c.moving, func(j int) bool { return j < i && c.moves[j].from.Overlaps(c.moves[i].to) }) {
		c.changed.Wait()
	}
	return i, true
}

// slide copies the live words of a move. It needs no sizes: only the marks.
func (c *Compactor) slide(m move) {
	marks, to := c.heap.Marks, m.to.Start
	longest, left := m.from.Size(), m.from.Start
	if c.Frugal {
		longest = 4 * moveSize
		defer func() {
			c.heap.Reservation.Discard(m.from.Clip(mem.Range{Start: max(left, m.to.End), End: m.from.End}))
		}()
	}
	for a := m.from.Start; to < m.to.End; {
		if c.Frugal && a.Minus(left) >= longest {
			c.heap.Reservation.Discard(mem.Range{Start: max(left, to), End: a})
			left = mem.RoundDown(a, mem.PageSize)
		}
		base := a &^ (bitmap.BlockSize - 1)
		live := marks.Block(a).Live & -bitmap.Bit(a)
		if live == ^uint64(0) {
			end := marks.NextDead(a, min(m.from.End, a.Plus(longest)))
			mem.Move(to, a, end.Minus(a))
			to, a = to+end-a, end
			continue
		}
		if ahead := base + 16*bitmap.BlockSize; ahead < m.from.End && marks.Block(ahead).Live != 0 {
			mem.Prefetch512(ahead)
		}
		if a = base + bitmap.BlockSize; a > m.from.End {
			live &= bitmap.Bit(m.from.End) - 1
		}
		for ; live != 0; live &= live - 1 {
			*(*uint64)(to.Pointer()) = *(*uint64)((base + mem.Addr(bitmap.Lowest(live))<<3).Pointer())
			to += 8
		}
	}
}

// update forwards the slots of the objects that have arrived in r.
func (c *Compactor) update(r mem.Range) {
	for obj := c.updatePlain(r); obj < r.End; obj = c.updatePlain(r) {
		shape := c.heap.ShapeOf(obj)
		whole := obj.Span(mem.Bytes(c.heap.Size(obj, shape)))
		c.heap.Starts.RecordSmall(obj)
		c.heap.Starts.Record(whole)
		shape.Slots(obj, whole, c.updateWindow)
		r.Start = whole.End
	}
}

// updatePlain is the fast path of update. It returns where it stopped.
func (c *Compactor) updatePlain(r mem.Range) mem.Addr {
	format, marks, starts := &c.heap.Format, c.heap.Marks, c.heap.Starts
	obj := r.Start
	for obj < r.End {
		id := object.HeaderOf(obj).ID()
		shape := format.ShapeOf(obj)
		size, window := format.Size(obj, shape), shape.Window
		if !shape.Plain || size > smallObject {
			break
		}
		// In a run of one shape, the next object's place does not wait for this
		// one's header, so the processor overlaps them.
		for again := true; again; again = obj < r.End && object.HeaderOf(obj).ID() == id && shape.Element == 0 {
			starts.RecordSmall(obj)
			for mask := window.Narrow; mask != 0; mask &= mask - 1 {
				if slot := (*uint32)((obj + mem.Addr(bitmap.Lowest(mask))*4).Pointer()); *slot > format.Floor {
					*slot = format.Encode(forward(marks, format.Decode(*slot)))
				}
			}
			if window.Wide != 0 {
				c.updateWindow(obj, object.Window{Wide: window.Wide})
			}
			obj += size
		}
	}
	return obj
}

func (c *Compactor) updateWindow(base mem.Addr, window object.Window) {
	format, marks := &c.heap.Format, c.heap.Marks
	for mask := window.Narrow; mask != 0; mask &= mask - 1 {
		if slot := (*uint32)((base + mem.Addr(bitmap.Lowest(mask))*4).Pointer()); *slot > format.Floor {
			*slot = format.Encode(forward(marks, format.Decode(*slot)))
		}
	}
	for mask := window.Wide; mask != 0; mask &= mask - 1 {
		if slot := mem.At[mem.Addr](base + mem.Addr(bitmap.Lowest(mask))*4); format.Heap.Contains(*slot) {
			*slot = forward(marks, *slot)
		}
	}
}
