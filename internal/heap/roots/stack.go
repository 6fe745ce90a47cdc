package roots

import "github.com/tenure-gc/tenure/internal/heap/mem"

// A Stack holds one mutator's scoped handles. Closing a scope cuts it short.
type Stack struct {
	Cells []Cell
	Stamp mem.Addr // the last one given out
}

// freeCells is how many handles a mutator has without being charged for them.
const freeCells = 64

// Growth returns the bytes to charge for the next Grow.
func (s *Stack) Growth() mem.Bytes { return mem.Bytes(cap(s.Cells)) * CellSize }

// Grow makes room for more cells.
func (s *Stack) Grow() {
	s.Cells = append(make([]Cell, 0, max(freeCells, 2*cap(s.Cells))), s.Cells...)
	s.Stamp |= firstStamp
}

// Trim gives up room that is mostly unused, and returns the bytes to refund.
func (s *Stack) Trim() mem.Bytes {
	if cap(s.Cells) <= freeCells || len(s.Cells) > cap(s.Cells)/4 {
		return 0
	}
	before := s.charged()
	s.Cells = append(make([]Cell, 0, max(freeCells, 2*len(s.Cells))), s.Cells...)
	return before - s.charged()
}

func (s *Stack) charged() mem.Bytes { return mem.Bytes(max(0, cap(s.Cells)-freeCells)) * CellSize }

// Visit passes the handles to v.
func (s *Stack) Visit(v Visitor) { v(words(s.Cells)) }
