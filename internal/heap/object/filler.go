package object

import "github.com/tenure-gc/tenure/internal/heap/mem"

// The shapes of fillers, which every permanent space starts with.
const (
	WordFiller ID = 1 + iota
	ArrayFiller
	FirstID // of a client's shapes
)

// IsFiller reports whether id marks unused memory.
func (id ID) IsFiller() bool { return id < FirstID }

// WriteFillerShapes sets up the start of a zeroed permanent space.
func WriteFillerShapes(shapes mem.Addr) {
	(&Spec{Base: HeaderSize}).WriteTo(shapes + mem.Addr(WordFiller)*ShapeGrain)
	(&Spec{Base: MinSize, Element: mem.Word}).WriteTo(shapes + mem.Addr(ArrayFiller)*ShapeGrain)
}

// Fill makes r look like dead objects. It writes only the first [MinSize] bytes,
// unless r is larger than any object.
//
// Invariant space.parsable: when a space is walked, it is objects and fillers
// from its bottom to its top with no gaps. Whoever leaves memory unused below
// a top fills it.
func Fill(r mem.Range) {
	for !r.IsEmpty() {
		size := min(r.Size(), MaxSize)
		if size == HeaderSize {
			*HeaderOf(r.Start) = WordFiller.Prototype()
		} else {
			*HeaderOf(r.Start) = ArrayFiller.Prototype()
			*Length(r.Start) = uint32((size - MinSize) / mem.Word)
		}
		r.Start = r.Start.Plus(size)
	}
}
