// Package bitmap holds the side tables of marking: two bits for each word of
// the heap, and a summary of where there is marking left to do.
package bitmap

import (
	"math/bits"
	"sync/atomic"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// The heap is divided into blocks of 64 words, and pages of 64 blocks.
const (
	BlockShift = 9
	BlockSize  = 1 << BlockShift
	pageShift  = BlockShift + 6
	PageSize   = 1 << pageShift

	blockBytes = 16
)

// A Block holds a bit for each of 64 words, twice. An object is grey while it
// is seen but not live. The two share a cache line because marking and
// compacting always want both.
type Block struct {
	// Seen marks the first word of each object that has been reached. The
	// compactor then reuses the field for the block's destination.
	Seen uint64
	// Live marks every word of each object that has been scanned.
	Live uint64
}

// Marks is the table of blocks. It is all zero between collections.
type Marks struct{ bias mem.Addr }

// MarksSize returns the memory that the marks of a heap need.
func MarksSize(heap mem.Bytes) mem.Bytes { return (heap>>BlockShift + 1) * blockBytes }

// NewMarks returns the marks for heap that lie in the zeroed memory at a.
func NewMarks(heap mem.Range, a mem.Addr) Marks {
	return Marks{a - heap.Start>>BlockShift*blockBytes}
}

// Block returns the block that covers a.
func (m Marks) Block(a mem.Addr) *Block {
	return (*Block)((m.bias + a>>BlockShift*blockBytes).Pointer())
}

// Bit returns the bit of its block that stands for a.
func Bit(a mem.Addr) uint64 { return 1 << (a >> 3 & 63) }

// Entries returns where the blocks lie that r touches.
func (m Marks) Entries(r mem.Range) mem.Range {
	r = r.Outward(BlockSize)
	return mem.Range{Start: mem.AddrOf(m.Block(r.Start)), End: mem.AddrOf(m.Block(r.End))}
}

// Clear unmarks the blocks that r touches.
func (m Marks) Clear(r mem.Range) { m.Entries(r).Zero() }

// IsSeen reports whether obj has been reached.
func (m Marks) IsSeen(obj mem.Addr) bool { return atomic.LoadUint64(&m.Block(obj).Seen)&Bit(obj) != 0 }

// Or sets bits in a word, atomically if others may be writing it too.
func Or(word *uint64, set uint64, shared bool) {
	if shared {
		atomic.OrUint64(word, set)
	} else {
		*word |= set
	}
}

// SetLive marks every word of r as live.
func (m Marks) SetLive(r mem.Range, shared bool) {
	m.update(r, func(b *Block, set uint64) {
		if set == ^uint64(0) {
			b.Live = set // no other writer can add to that
		} else {
			Or(&b.Live, set, shared)
		}
	})
}

// SetBlack makes whatever is allocated in r count as reached and scanned. A
// marker may be running.
func (m Marks) SetBlack(r mem.Range) {
	// Live comes first, or the marker would take the words for grey objects.
	m.SetLive(r, true)
	m.update(r, func(b *Block, set uint64) { Or(&b.Seen, set, true) })
}

func (m Marks) update(r mem.Range, apply func(b *Block, set uint64)) {
	for a := r.Start; a < r.End; {
		set, next := -Bit(a), a&^(BlockSize-1)+BlockSize
		if r.End < next {
			set &= Bit(r.End) - 1
		}
		apply(m.Block(a), set)
		a = next
	}
}

// LiveBytes counts the live words of the blocks that r touches.
func (m Marks) LiveBytes(r mem.Range) mem.Bytes {
	words := 0
	if !r.IsEmpty() {
		for _, b := range mem.Slice[Block](m.Entries(r)) {
			words += bits.OnesCount64(b.Live)
		}
	}
	return mem.Bytes(words) * mem.Word
}

// NextLive returns the first live word from a on, or else end.
func (m Marks) NextLive(a, end mem.Addr) mem.Addr { return m.next(a, end, 0) }

// NextDead returns the first word from a on that is not live, or else end.
func (m Marks) NextDead(a, end mem.Addr) mem.Addr { return m.next(a, end, ^uint64(0)) }

func (m Marks) next(a, end mem.Addr, flip uint64) mem.Addr {
	for ; a < end; a = a&^(BlockSize-1) + BlockSize {
		if rest := (m.Block(a).Live ^ flip) >> (a >> 3 & 63); rest != 0 {
			return min(a+mem.Addr(bits.TrailingZeros64(rest))<<3, end)
		}
	}
	return end
}
