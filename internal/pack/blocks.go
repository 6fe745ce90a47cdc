package pack

import (
	"math/bits"
	"slices"
	"unsafe"
)

// A block is what a pointer, slice or map leads to. One with no link is a string's bytes.
type block struct {
	link  *link
	at    unsafe.Pointer
	count int
}

func (b block) size() uintptr { return b.link.element.size * uintptr(b.count) }

// A blockSet numbers blocks in the order of their adding. It is several times as fast as a
// map, which matters because most pointers in a value are not shared at all.
type blockSet struct {
	blocks []block
	table  []int32 // numbers, plus one; a power of two long, and empty while blocks is short
}

const fewBlocks = 8

// add returns the number of a block, and whether it had one before.
func (s *blockSet) add(b block) (number int, known bool) {
	if len(s.blocks) < fewBlocks {
		if number = slices.Index(s.blocks, b); number >= 0 {
			return number, true
		}
	} else {
		if 2*len(s.blocks) >= len(s.table) {
			s.grow()
		}
		entry := s.entry(b)
		if *entry != 0 {
			return int(*entry - 1), true
		}
		*entry = int32(len(s.blocks) + 1)
	}
	s.blocks = append(s.blocks, b)
	return len(s.blocks) - 1, false
}

func (s *blockSet) entry(b block) *int32 {
	mask := uint64(len(s.table) - 1)
	for i := (uint64(uintptr(b.at)) + uint64(b.count)<<32) * 0x9E3779B97F4A7C15 >> bits.LeadingZeros64(mask); ; i++ {
		if entry := &s.table[i&mask]; *entry == 0 || s.blocks[*entry-1] == b {
			return entry
		}
	}
}

func (s *blockSet) grow() {
	s.table = append(s.table[:0], make([]int32, max(16*fewBlocks, 4*len(s.table)))...)
	for number, b := range s.blocks {
		*s.entry(b) = int32(number + 1)
	}
}

func (s *blockSet) clear() {
	if len(s.blocks) > 0 {
		clear(s.blocks)
		s.blocks, s.table = s.blocks[:0], s.table[:0]
	}
}
