package object

import "github.com/tenure-gc/tenure/internal/heap/mem"

// Probe checks a client's access to size bytes, a power of two up to 8, at an
// offset of obj. It fails unless they are aligned, lie in the client's part of the
// object, and miss the inside of every slot. It returns the slots that start there.
func (s *Shape) Probe(obj, offset, size mem.Addr) (slots Window, ok bool) {
	first, within := mem.Addr(HeaderSize), offset
	if s.Element != 0 {
		first = mem.Addr(s.Base)
		if within -= first; s.stride == WindowSize {
			within %= WindowSize // the usual stride, and no division
		} else {
			within %= mem.Addr(s.stride)
		}
	} else if s.Strength != Strong {
		first = ReferenceSize
	}
	if end := s.Bytes(obj); offset < first || offset >= end || offset+size > end || offset&(size-1) != 0 {
		return slots, false
	}
	if s.windows == 0 {
		return slots, true
	}
	if size == 8 && first%8 != 0 {
		return slots, false // such elements have no 8-byte field, and it could span two windows
	}
	w, bit := s.window(uint32(within/WindowSize)), within%WindowSize/4
	covered := uint64(1) | uint64(size&8>>2)
	slots = Window{Narrow: w.Narrow >> bit & covered, Wide: w.Wide >> bit & covered}
	upperHalf := w.Wide<<1>>bit&1 != 0
	return slots, !upperHalf && (offset%4 == 0 || slots.IsEmpty())
}
