package roots

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

const blockCells = 64

// A Table holds global handles, in blocks with a free list. Mutators use it
// between pauses, and collectors within them.
type Table struct {
	// Attaches gives each handle an [Attachment], and has [Table.Reap] release those whose
	// objects have died. It must be set before any use.
	Attaches bool

	// blocks is read without the lock. It is replaced, or appended to, under it.
	blocks atomic.Pointer[[]*block]
	// sorted is how many cells, from the first, [Table.Compact] has put in the order of their
	// stamps. They are not used again.
	sorted int

	mu     sync.Mutex
	chunks []chunk
	spare  *block // lists those with a free cell
	stamp  mem.Addr
	live   int // cells

	freshening sync.Mutex
	fresh      *block // lists those that say so
}

// An Attachment is what goes with a weak handle until its object dies.
type Attachment struct {
	Value any // of the client's, so of any type
	Size  mem.Bytes
}

type block struct {
	cells    *[blockCells]Cell
	attached *[blockCells]Attachment // or nil
	used     uint64                  // a bit for each cell that is not free
	first    int                     // the index of its first cell
	// fresh says that a cell may refer to a young object. Young collections skip
	// the other blocks, so their cost does not grow with long-lived handles.
	fresh atomic.Bool
	// rank is at most that of any cell, as of the last survey. See ranks.go.
	rank                 Rank
	nextSpare, nextFresh *block
}

// A Global names a handle of a [Table], and holds no pointer. The zero Global is never valid.
type Global struct {
	index int // where it was made; Compact may have moved it since
	stamp mem.Addr
}

// released is set in the stamp of a cell whose handle is gone. That keeps stamps in order.
const released = 1

func (c *Cell) isLive() bool { return c.Stamp != 0 && c.Stamp&released == 0 }

// A Place is where a handle lies until the next pause. It is zero for one that was released.
type Place struct {
	block *block
	index int
}

func (t *Table) all() []*block {
	if blocks := t.blocks.Load(); blocks != nil {
		return *blocks
	}
	return nil
}

// IsEmpty reports whether the table has no memory.
func (t *Table) IsEmpty() bool { return len(t.all()) == 0 }

// Find returns the place of a handle.
func (t *Table) Find(g Global) Place {
	if blocks, i := t.all(), uint(g.index)/blockCells; i < uint(len(blocks)) {
		if p := (Place{blocks[i], g.index}); p.stamp() == g.stamp && g.stamp != 0 {
			return p
		}
	}
	return t.findMoved(g)
}

// IsValid reports whether there is a handle at p. The other methods need one.
func (p Place) IsValid() bool { return p.block != nil }

func (p Place) cell() *Cell     { return &p.block.cells[uint(p.index)%blockCells] }
func (p Place) stamp() mem.Addr { return mem.Shared(&p.cell().Stamp).Load() } // pairs with the store in Add

// Load returns what the handle holds.
func (p Place) Load() mem.Addr { return mem.Shared(&p.cell().Ref).Load() }

// Attachment returns what was given to [Table.Add].
func (p Place) Attachment() *Attachment { return &p.block.attached[uint(p.index)%blockCells] }

// Store changes what a handle holds.
func (t *Table) Store(p Place, ref mem.Addr) {
	mem.Shared(&p.cell().Ref).Store(ref)
	if !p.block.fresh.Load() {
		t.freshening.Lock()
		defer t.freshening.Unlock()
		t.freshen(p.block)
	}
}

func (t *Table) freshen(b *block) {
	if !b.fresh.Swap(true) {
		b.nextFresh, t.fresh = t.fresh, b
	}
}

// Add makes a handle. If the table has to grow, it first passes the cost to charge, which
// may panic.
func (t *Table) Add(ref mem.Addr, attachment Attachment, charge func(mem.Bytes)) Global {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.spare == nil {
		t.grow(charge)
	}
	b := t.spare
	i := bits.TrailingZeros64(^b.used)
	if b.used |= 1 << i; b.used == ^uint64(0) {
		t.spare = b.nextSpare
	}
	t.live++
	t.stamp += 2 * released
	p, g := Place{b, b.first + i}, Global{b.first + i, firstStamp | t.stamp}
	if t.Attaches {
		*p.Attachment() = attachment
	}
	t.Store(p, ref)
	mem.Shared(&p.cell().Stamp).Store(g.stamp)
	return g
}

// Attach replaces the attachment of a handle that no other goroutine has yet.
func (t *Table) Attach(g Global, attachment Attachment) {
	p := t.Find(g)
	*p.Attachment() = attachment
	mem.Shared(&p.cell().Stamp).Store(g.stamp) // publishes it, as in Add
}

// Remove releases a handle, and reports whether it was still valid.
func (t *Table) Remove(g Global) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := t.Find(g)
	if p.IsValid() {
		t.release(p)
	}
	return p.IsValid()
}

func (t *Table) release(p Place) {
	t.live--
	mem.Shared(&p.cell().Stamp).Store(p.stamp() | released)
	mem.Shared(&p.cell().Ref).Store(0)
	if t.Attaches {
		*p.Attachment() = Attachment{}
	}
	if b := p.block; p.index >= t.sorted {
		if b.used == ^uint64(0) {
			b.nextSpare, t.spare = t.spare, b
		}
		b.used &^= 1 << (p.index % blockCells)
	}
}

// Visit passes the handles to v. Unless all is set, it leaves out blocks that
// are known to refer to nothing young. rank tells which those are afterwards;
// if it is nil, none is.
func (t *Table) Visit(v Visitor, all bool, rank Ranker) {
	if all {
		t.freshenAll()
	}
	for link := &t.fresh; *link != nil; {
		b := *link
		fresh := b.used != 0
		if fresh {
			v(words(b.cells[:]))
		}
		if fresh && rank != nil {
			lowest := t.lowest(b, rank)
			if fresh = lowest == Young; !fresh {
				b.rank = min(b.rank, lowest)
			}
		}
		if b.fresh.Store(fresh); fresh {
			link = &b.nextFresh
		} else {
			*link = b.nextFresh
		}
	}
}

func (t *Table) freshenAll() {
	t.fresh = nil
	for _, b := range slices.Backward(t.all()) {
		b.fresh.Store(true)
		b.nextFresh, t.fresh = t.fresh, b
	}
}

// Inspect passes v all the handles, which it must not change. Unlike Visit it leaves no
// trace, so a verified heap skips the same blocks as any other.
func (t *Table) Inspect(v Visitor) {
	for _, b := range t.all() {
		v(words(b.cells[:]))
	}
}

// Reap releases the handles whose objects have died, or all of them, and passes on their
// attachments. Nobody else may be using the table.
func (t *Table) Reap(all bool, reaped func(Attachment)) {
	if all {
		t.freshenAll()
	}
	for b := t.fresh; b != nil; b = b.nextFresh {
		for i := range b.cells {
			if c := &b.cells[i]; (c.Ref == 0 || all) && c.isLive() {
				reaped(b.attached[i])
				t.release(Place{b, b.first + i})
			}
		}
	}
}
