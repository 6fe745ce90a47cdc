package card

import "github.com/tenure-gc/tenure/internal/heap/mem"

// Starts finds a place from which a card can be parsed.
//
// Invariant card.starts: for each old card that can be dirty, the entry is the
// start of an object or filler that lies before the card, and from which the
// heap parses up to the card. The first card of a space or region is the
// exception, and callers never ask for it. Since any such start will do, a
// small object records itself with one store and no test.
//
// An entry is the low 32 bits of the start's address in words.
type Starts struct{ bias mem.Addr }

const entrySize = 4

// StartsSize returns the memory that the table of a heap needs.
func StartsSize(heap mem.Bytes) mem.Bytes { return (heap>>Shift + 2) * entrySize }

// NewStarts returns the table for heap that lies at a.
func NewStarts(heap mem.Range, a mem.Addr) Starts {
	return Starts{a - heap.Start>>Shift*entrySize}
}

// Entries returns where the entries lie of the cards that start in r.
func (s Starts) Entries(r mem.Range) mem.Range {
	r = r.Inward(Size)
	return mem.Range{Start: s.bias + r.Start>>Shift*entrySize, End: s.bias + r.End>>Shift*entrySize}
}

// RecordSmall notes an object of at most [Size] bytes.
func (s Starts) RecordSmall(obj mem.Addr) {
	*(*uint32)((s.bias + (obj>>Shift+1)*entrySize).Pointer()) = uint32(obj >> 3)
}

// Record notes an object or filler of any size.
func (s Starts) Record(obj mem.Range) {
	for a := mem.RoundDown(obj.Start, Size) + Size; a <= obj.End; a += Size {
		*mem.At[uint32](s.bias + a>>Shift*entrySize) = uint32(obj.Start >> 3)
	}
}

// RecordHole notes a filler whose inner cards stay clean, in constant time. It
// replaces the entries that could name a dead object inside the hole.
func (s Starts) RecordHole(hole mem.Range) {
	s.RecordSmall(hole.Start)
	s.RecordSmall(hole.End)
	if last := mem.RoundDown(hole.End, Size); last > hole.Start {
		*mem.At[uint32](s.bias + last>>Shift*entrySize) = uint32(hole.Start >> 3)
	}
}

// Before returns a start at or before a, in the space that begins at bottom.
func (s Starts) Before(a, bottom mem.Addr) mem.Addr {
	a = mem.RoundDown(a, Size)
	if a <= bottom {
		return bottom
	}
	back := uint32(a>>3) - *mem.At[uint32](s.bias + a>>Shift*entrySize)
	return a - mem.Addr(back)<<3
}
