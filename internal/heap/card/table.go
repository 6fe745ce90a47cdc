// Package card divides the heap into 512-byte cards, and keeps two tables with
// an entry for each: whether it was written to, and where to start parsing it.
package card

import (
	"bytes"
	"math/bits"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// The size of a card.
const (
	Shift = 9
	Size  = 1 << Shift
)

// A card's states. Clean is zero, so that a new table touches no memory.
const (
	Clean = 0
	Dirty = 1
)

// A Table remembers which parts of the old generation may point at objects
// that a young collection moves, so that it can skip the rest. Stores dirty the
// cards of young objects too, but nothing reads those.
//
// Invariant card.covers: at a safepoint, every old slot that holds a young
// reference lies on a dirty card. A card that is needlessly dirty costs time;
// one that is wrongly clean loses an object.
type Table struct {
	// Bias is the address that the entry for address zero would have.
	Bias  mem.Addr
	guard mem.Addr
}

// TableSize returns the memory that the table of a heap needs. It includes the
// guard card, and room to read the last cards a word at a time.
func TableSize(heap mem.Bytes) mem.Bytes { return heap>>Shift + mem.Word }

// NewTable returns the table for heap that lies in the zeroed memory at a.
func NewTable(heap mem.Range, a mem.Addr) Table {
	return Table{Bias: a - heap.Start>>Shift, guard: a.Plus(heap.Size() >> Shift)}
}

// Entries returns where the entries lie of the cards that r touches.
func (t Table) Entries(r mem.Range) mem.Range {
	return mem.Range{Start: t.Bias + r.Start>>Shift, End: t.Bias + (r.End+Size-1)>>Shift}
}

// Mark dirties the card that holds a.
func (t Table) Mark(a mem.Addr) { *(*byte)((t.Bias + a>>Shift).Pointer()) = Dirty }

// Entry returns the entry of the card that holds a.
func (t Table) Entry(a mem.Addr) *byte { return mem.At[byte](t.Bias + a>>Shift) }

// IsDirty reports whether the card that holds a is dirty.
func (t Table) IsDirty(a mem.Addr) bool { return *t.Entry(a) != Clean }

// MarkRange dirties the cards that r touches.
func (t Table) MarkRange(r mem.Range) {
	if r.IsEmpty() {
		return
	}
	entries := mem.Slice[byte](t.Entries(r))
	for i := range entries {
		entries[i] = Dirty
	}
}

// CleanRange cleans the cards that r touches.
func (t Table) CleanRange(r mem.Range) { t.Entries(r).Zero() }

// GuardIsIntact reports whether the guard card, which follows the last real
// one, is still clean. Only a barrier for a slot beyond the heap could dirty it.
func (t Table) GuardIsIntact() bool { return *mem.At[byte](t.guard) == Clean }

// IsClean reports whether all the cards that r touches are clean.
func (t Table) IsClean(r mem.Range) bool {
	entries := t.Entries(r)
	return r.IsEmpty() || firstDirty(entries) == entries.End
}

// firstDirty is skip for clean cards, with the standard library's vector instructions.
func firstDirty(entries mem.Range) mem.Addr {
	if i := bytes.IndexByte(mem.Slice[byte](entries), Dirty); i >= 0 {
		return entries.Start + mem.Addr(i)
	}
	return entries.End
}

// NextDirty returns the part of r that the first run of dirty cards covers. It
// is empty if there is none.
func (t Table) NextDirty(r mem.Range) mem.Range {
	if r.IsEmpty() {
		return mem.Range{}
	}
	const allDirty = 0x01010101_01010101
	entries := t.Entries(r)
	first := firstDirty(entries)
	last := skip(mem.Range{Start: first, End: entries.End}, allDirty)
	return r.Clip(mem.Range{Start: (first - t.Bias) << Shift, End: (last - t.Bias) << Shift})
}

// skip returns the first entry that differs from the bytes of pattern, reading
// eight at a time, or else the end. Every supported system is little-endian.
func skip(entries mem.Range, pattern uint64) mem.Addr {
	for a := entries.Start; a < entries.End; a += 8 {
		if differs := *(*uint64)(a.Pointer()) ^ pattern; differs != 0 {
			return min(a+mem.Addr(bits.TrailingZeros64(differs)/8), entries.End)
		}
	}
	return entries.End
}
