package tenure

import (
	"fmt"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// An Object is an object of any layout. It is only ever pointed at, so a
// Field[Object] or a Handle[Object] holds anything.
type Object struct{ _ whole }

// A Ref points at an object of any layout. Like every pointer into the heap, it is
// good until the next safepoint.
type Ref = *Object

// RefOf returns a pointer to a whole object as a Ref. [Layout.Cast] goes the other way.
func RefOf[T any](obj *T) Ref { return Ref(unsafe.Pointer(obj)) }

// LayoutID returns the id of the layout of obj, for a switch.
func (m *Mutator) LayoutID(obj Ref) LayoutID { return LayoutID(object.HeaderOf(objectOf(m, obj)).ID()) }

func (m *Mutator) layoutOf(obj mem.Addr) *gc.Layout {
	id := object.HeaderOf(obj).ID()
	met := &m.met[uint32(id)*0x9E3779B1>>28]
	// A layout that was freed has no core, and its id may be another's by now.
	if l := *met; l == nil || l.Header.ID() != id || l.Core == nil {
		*met = m.t.Core.Layouts.WithID(id)
	}
	return *met
}

// SizeOf returns the bytes that obj takes, with its header.
func (m *Mutator) SizeOf(obj Ref) Bytes {
	c, at := m.t.Core, objectOf(m, obj)
	return Bytes(c.Size(at, c.ShapeOf(at)))
}

// IdentityHash returns a 31-bit number that stays with obj when it moves. It is not
// a safepoint.
func (m *Mutator) IdentityHash(obj Ref) uint32 { return gc.Hash(objectOf(m, obj)) }

// LockBits returns the two bits of the header of obj that are the client's to use.
// They start at zero, and stay with the object when it moves.
func (m *Mutator) LockBits(obj Ref) uint8 { return object.LoadHeader(objectOf(m, obj)).Lock() }

// CompareAndSwapLockBits sets the lock bits of obj if they are still old.
func (m *Mutator) CompareAndSwapLockBits(obj Ref, old, bits uint8) bool {
	if bits > object.MaxLock {
		panic(fmt.Sprintf("tenure: %d does not fit in two lock bits", bits))
	}
	for at := objectOf(m, obj); ; {
		h := object.LoadHeader(at)
		if h.Lock() != old {
			return false
		}
		if object.SwapHeader(at, h, h.WithLock(bits)) {
			return true
		}
	}
}

// Clone returns a shallow copy of obj, with a new identity and no lock bits. It may
// reach a safepoint. It panics on an object whose copy would share private state: a
// [Reference], a [Queue], a [Host], or a [Standalone] one with slots, such as a container.
func Clone[T any](m *Mutator, obj *T) *T {
	t, source := &m.t, objectOf(m, obj)
	l := m.layoutOf(source)
	if l.Unique {
		panic("tenure: a " + l.Name + " cannot be cloned, because the copy would share its private state")
	}
	return Scope(m, func() *T {
		kept := Keep(m, obj)
		var clone *T
		if l.Element == 0 {
			clone = (*T)(gc.Instance(t, l, gc.InstanceSlow))
		} else {
			clone = (*T)(gc.Array(t, l, int(*object.Length(source))))
		}
		body := mem.AddrOf(clone).Span(m.SizeOf(RefOf(clone)) - object.HeaderSize)
		t.Copy(objectOf(m, clone), body, mem.AddrOf(kept.Get()))
		return clone
	})
}
