package tenure

import (
	"unsafe"

	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/roots"
)

// AddRoots makes the references that a client holds in Go memory, such as an
// interpreter's stack, roots of the heap, until remove is called.
//
// Collections call visit, perhaps more than once and on any goroutine, while the
// world is stopped. It must pass each reference to the visitor, which updates it in
// place, and must not block or call into the heap. Two providers may run at once,
// so they must not share a reference. It must return: a panic or a
// [runtime.Goexit] breaks the heap.
//
// The references may be read and changed only inside [Heap.Do]. The name appears
// in the logs, where groups of one name share a line: scoped handles are under
// "Threads". AddRoots may be called inside Do or outside, and is not a safepoint.
func (h *Heap) AddRoots(name string, visit func(RootVisitor)) (remove func()) {
	return h.addRoots(name, false, visit)
}

// AddWeakRoots is [Heap.AddRoots] for references that do not keep their objects
// alive. The visitor sets a dead one to nil. Before using one, pass it to
// [Mutator.KeepAlive].
func (h *Heap) AddWeakRoots(name string, visit func(RootVisitor)) (remove func()) {
	return h.addRoots(name, true, visit)
}

func (h *Heap) addRoots(name string, weak bool, visit func(RootVisitor)) func() {
	return h.core.AddProvider(&gc.Provider{Name: name, Weak: weak, Visit: func(v roots.Visitor) { visit(RootVisitor{v}) }})
}

// KeepAlive tells a concurrent collection that obj, which was read from a weak root
// provider, is in use again. It is not a safepoint.
func (m *Mutator) KeepAlive(obj Ref) { m.t.KeepAlive(addrOf(m, obj)) }

// A RootVisitor takes a provider's references. It is valid only in that call.
type RootVisitor struct{ visit roots.Visitor }

// Values visits values of any kind.
func (v RootVisitor) Values(values []Value) { v.visit(mem.Recast[mem.Addr](values)) }

// VisitPointers visits pointers to whole objects, or nil.
func VisitPointers[T any](v RootVisitor, pointers []*T) {
	words := mem.Recast[mem.Addr](pointers)
	shift := func(by mem.Addr) {
		for i, word := range words {
			if word != 0 {
				words[i] = word + by
			}
		}
	}
	header := mem.Addr(object.HeaderSize)
	shift(-header)
	v.visit(words)
	shift(header)
}

// VisitPointer is [VisitPointers] for one.
func VisitPointer[T any](v RootVisitor, pointer **T) { VisitPointers(v, unsafe.Slice(pointer, 1)) }
