package roots

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

const blockCells = 64

// BlockSize is the memory that a [Table] takes at a time.
const BlockSize = blockCells * CellSize

// A Table holds global handles, in blocks with a free list. Mutators use it
// between pauses, and collectors within them.
type Table struct {
	mu     sync.Mutex
	blocks []*block
	spare  []*block // those with a free cell
	stamp  mem.Addr
	live   atomic.Int64 // cells

	freshening sync.Mutex
	fresh      []*block // those that say so
}

// Live returns the bytes of the cells in use.
func (t *Table) Live() mem.Bytes { return mem.Bytes(t.live.Load()) * CellSize }

type block struct {
	table *Table
	cells [blockCells]Cell
	used  uint64 // a bit for each cell
	// fresh says that a cell may refer to a young object. Young collections skip
	// the other blocks, so their cost does not grow with long-lived handles.
	fresh atomic.Bool
	// onDeath holds what to do when a weak handle is cleared. It is made on first use.
	onDeath *[blockCells]func()
}

// A Global names a cell of a [Table]. The zero Global is never valid.
type Global struct {
	block *block
	stamp mem.Addr // its low bits are the cell's index
}

func (g Global) index() mem.Addr { return g.stamp % blockCells }

// IsValid reports whether g has not been released.
func (g Global) IsValid() bool {
	return g.block != nil && mem.Shared(&g.block.cells[g.index()].Stamp).Load() == g.stamp
}

// Load returns what a valid handle holds.
func (g Global) Load() mem.Addr { return mem.Shared(&g.block.cells[g.index()].Ref).Load() }

// Store changes what a valid handle holds.
func (g Global) Store(ref mem.Addr) {
	mem.Shared(&g.block.cells[g.index()].Ref).Store(ref)
	if !g.block.fresh.Load() {
		g.block.freshen()
	}
}

func (b *block) freshen() {
	t := b.table
	t.freshening.Lock()
	defer t.freshening.Unlock()
	if !b.fresh.Swap(true) {
		t.fresh = append(t.fresh, b)
	}
}

// Add makes a handle, and returns the bytes by which the table grew. In a weak
// table, a non-nil onDeath is returned by [Table.Reap] once ref has died.
func (t *Table) Add(ref mem.Addr, onDeath func()) (g Global, grew mem.Bytes) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.spare) == 0 {
		b := &block{table: t}
		t.blocks, t.spare, grew = append(t.blocks, b), append(t.spare, b), BlockSize
	}
	b := t.spare[len(t.spare)-1]
	i := bits.TrailingZeros64(^b.used)
	if b.used |= 1 << i; b.used == ^uint64(0) {
		t.spare = t.spare[:len(t.spare)-1]
	}
	t.live.Add(1)
	t.stamp += blockCells
	g = Global{b, firstStamp | t.stamp | mem.Addr(i)}
	mem.Shared(&b.cells[i].Stamp).Store(g.stamp)
	g.Store(ref)
	if onDeath != nil {
		if b.onDeath == nil {
			b.onDeath = new([blockCells]func())
		}
		b.onDeath[i] = onDeath
	}
	return g, grew
}

// Remove releases a handle, and reports whether it was still valid.
func (t *Table) Remove(g Global) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	valid := g.IsValid()
	if valid {
		t.release(g.block, g.index())
	}
	return valid
}

func (t *Table) release(b *block, i mem.Addr) {
	if b.used == ^uint64(0) {
		t.spare = append(t.spare, b)
	}
	t.live.Add(-1)
	b.used &^= 1 << i
	mem.Shared(&b.cells[i].Stamp).Store(0)
	mem.Shared(&b.cells[i].Ref).Store(0)
	if b.onDeath != nil {
		b.onDeath[i] = nil
	}
}

// Visit passes the handles to v. Unless all is set, it leaves out blocks that
// are known to refer to nothing young. isYoung tells which those are afterwards;
// if it is nil, none is.
func (t *Table) Visit(v Visitor, all bool, isYoung func(mem.Addr) bool) {
	if all {
		t.fresh = append(t.fresh[:0], t.blocks...)
	}
	t.fresh = slices.DeleteFunc(t.fresh, func(b *block) bool {
		fresh := b.used != 0
		if fresh {
			v(words(b.cells[:]))
			fresh = isYoung == nil || slices.ContainsFunc(b.cells[:], func(c Cell) bool {
				return isYoung(c.Ref) || b.onDeath != nil && c.Ref == 0 && c.Stamp != 0 // for Reap
			})
		}
		b.fresh.Store(fresh)
		return !fresh
	})
}

// Inspect passes v all the handles, which it must not change. Unlike Visit it leaves no
// trace, so a verified heap skips the same blocks as any other.
func (t *Table) Inspect(v Visitor) {
	for _, b := range t.blocks {
		v(words(b.cells[:]))
	}
}

// Reap releases the cleared handles that have an action, and returns the actions.
func (t *Table) Reap() (actions []func()) {
	for _, b := range t.fresh {
		if b.onDeath == nil {
			continue
		}
		for i, action := range b.onDeath {
			if action != nil && b.cells[i].Ref == 0 {
				actions = append(actions, action)
				t.release(b, mem.Addr(i))
			}
		}
	}
	return actions
}

// Trim drops the empty blocks, and returns the bytes to refund.
func (t *Table) Trim() mem.Bytes {
	isEmpty := func(b *block) bool { return b.used == 0 }
	before := len(t.blocks)
	t.blocks, t.spare = slices.DeleteFunc(t.blocks, isEmpty), slices.DeleteFunc(t.spare, isEmpty)
	t.fresh = slices.DeleteFunc(t.fresh, isEmpty)
	return mem.Bytes(before-len(t.blocks)) * BlockSize
}
