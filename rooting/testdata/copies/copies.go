package copies

import (
	"slices"
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/rooting/testdata/lib"
)

type branch struct {
	children [4]tenure.Field[branch]
	keys     [4]int64
	at       lib.Point
}

type generic[W tenure.Width] struct{ next tenure.Slot[generic[W], W] }

func assign[W tenure.Width](a, b *lib.Node, nodes *tenure.Array[lib.Node], g *generic[W]) lib.Node {
	a.Next = b.Next                 // want copy: assignment to the Field a.Next
	a.Value = tenure.ValueField{}   // want copy: assignment to the Field a.Value
	*nodes.At(0) = lib.Node{Key: 1} // want copy: *nodes.At(0), which holds a Field,
	a.Next, b.Next = b.Next, a.Next // want copy: a.Next
	g.next = g.next                 // want copy: g.next
	saved := *a                     // want copy: the assignment copies *a
	var field = b.Next              // want copy: the declaration copies the Field b.Next
	println(&saved, &field)
	take(a.Next)               // want copy: the call of take copies
	_ = lib.Node{Next: a.Next} // want copy: the literal copies
	return *a                  // want copy: return copies
}

func take(tenure.Field[lib.Node]) {}

func bulk(a, b *branch) {
	copy(a.children[:], b.children[:]) // want copy: copy moves the references in a.children[:]
	clear(a.children[1:])              // want copy: clear moves
	slices.Reverse(a.children[:])      // want copy: slices.Reverse moves
	for _, child := range a.children { // want copy: range copies the Field child
		child.IsNil()
	}
}

func (b branch) size() int { return len(b.keys) } // want copy: give it a pointer receiver

func legal(m *tenure.Mutator, a, b *branch, h tenure.Handle[branch]) uintptr {
	a.keys, a.at = b.keys, b.at
	copy(a.keys[:], b.keys[1:])
	for i := range a.children {
		slot := &a.children[i]
		slot.Set(m, b.children[i].Get(m))
	}
	same := h
	_ = new(tenure.Field[branch])
	return unsafe.Sizeof(*same.Get()) + uintptr(len(a.children))
}
