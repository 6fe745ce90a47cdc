package roots

import "github.com/tenure-gc/tenure/internal/heap/mem"

// A Stack holds scoped handles. Closing a scope cuts it short.
type Stack struct {
	Cells []Cell
	Stamp mem.Addr // the last one given out
	// Free is how many cells the stack has without being charged for them.
	Free int
}

// FewestCells is the room that a stack starts with, unless more is free.
const FewestCells = 4

// overhead is about what a stack costs beyond its cells. One with free cells is spared it.
const overhead = 112

// Push adds a handle, for which there must be room.
func (s *Stack) Push(ref mem.Addr) (index int, stamp mem.Addr) {
	index, stamp = len(s.Cells), s.NextStamp()
	s.Cells = s.Cells[:index+1]
	s.Cells[index] = Cell{Ref: ref, Stamp: stamp}
	return index, stamp
}

// NextStamp returns a stamp that no cell of the stack has had.
func (s *Stack) NextStamp() mem.Addr {
	s.Stamp++
	return s.Stamp
}

// Holds reports whether a handle has not been released.
func (s *Stack) Holds(index int, stamp mem.Addr) bool {
	return index < len(s.Cells) && s.Cells[index].Stamp == stamp
}

// Cut releases the handles from an index on. If scopes end out of order the stack may be
// shorter already, and must stay so: no collection has updated the cells beyond its end.
func (s *Stack) Cut(index int) {
	if index < len(s.Cells) {
		s.Cells = s.Cells[:index]
	}
}

// Growth returns the bytes to charge for the next Grow.
func (s *Stack) Growth() mem.Bytes { return s.cost(s.grown()) - s.cost(cap(s.Cells)) }

func (s *Stack) grown() int { return max(FewestCells, s.Free, 2*cap(s.Cells)) }

// Grow makes room for more cells.
func (s *Stack) Grow() {
	s.resize(s.grown())
	s.Stamp |= firstStamp
}

// Trim gives up room that is mostly unused, and returns the bytes to refund.
func (s *Stack) Trim() mem.Bytes {
	if cap(s.Cells) <= s.Free || len(s.Cells) > cap(s.Cells)/4 {
		return 0
	}
	before := s.cost(cap(s.Cells))
	s.resize(max(s.Free, 2*len(s.Cells)))
	return before - s.cost(cap(s.Cells))
}

func (s *Stack) resize(cells int) {
	before := s.Cells
	s.Cells = append(make([]Cell, 0, cells), before...)
	mem.Forget(before)
}

func (s *Stack) cost(cells int) mem.Bytes {
	if s.Free == 0 && cells > 0 {
		return mem.Bytes(cells)*CellSize + overhead
	}
	return mem.Bytes(max(0, cells-s.Free)) * CellSize
}

// Visit passes the handles to v.
func (s *Stack) Visit(v Visitor) { v(words(s.Cells)) }
