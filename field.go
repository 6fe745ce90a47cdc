package tenure

import (
	"reflect"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// A Width is the size of a reference: uint32 if it is compressed, and uint64 if not.
type Width interface{ uint32 | uint64 }

// A Slot is a reference from one object to another of type T, or nil. It works
// only inside the heap, and only through its methods: assigning, copying or
// clearing one, or a value that holds one, bypasses the collector.
//
// None of its methods is a safepoint.
type Slot[T any, W Width] struct {
	_    refersTo[T]
	bits W
}

// A Field is a compressed [Slot]. It needs a heap with compressed references,
// which is any of less than 32 GB unless they are turned off.
type Field[T any] = Slot[T, uint32]

// A WideField is a [Slot] that works in every heap. Where references are
// compressed, it uses half of its eight bytes.
type WideField[T any] = Slot[T, uint64]

// refersTo tells reflection a slot's target. A [0]*T would pad a Field to 8 bytes.
type refersTo[T any] struct{}

func (refersTo[T]) target() reflect.Type { return reflect.TypeFor[T]() }

// Get returns the object, or nil.
func (s *Slot[T, W]) Get(m *Mutator) *T {
	if s.bits == 0 {
		return nil
	}
	return (*T)(unsafe.Add(nil, m.t.Body+mem.Addr(s.bits)<<(m.t.Shift&63)))
}

// IsNil reports whether the slot refers to nothing.
func (s *Slot[T, W]) IsNil() bool { return s.bits == 0 }

// Set stores a whole object of m's heap, or nil. It panics if the slot or the
// object lies anywhere else.
func (s *Slot[T, W]) Set(m *Mutator, v *T) {
	gc.Store[W](&m.t, unsafe.Pointer(s), mem.Addr(unsafe.Pointer(v)), gc.StoreSlow)
}

func (s *Slot[T, W]) slot(m *Mutator) object.Slot { return m.t.Core.SlotAt(mem.AddrOf(s)) }

// Load is an atomic Get. Races between Get and Set never tear a reference, but
// only Load, Store and CompareAndSwap order other memory, as [sync/atomic] does. A new
// object must reach another goroutine through them or under a lock: on arm64, a
// racing Get could otherwise see it before it was cleared.
func (s *Slot[T, W]) Load(m *Mutator) *T { return bodyOf[T](m.t.Core.Load(s.slot(m))) }

// Store is an atomic Set.
func (s *Slot[T, W]) Store(m *Mutator, v *T) { m.t.WriteAtomic(s.slot(m), addrOf(m, v)) }

// CompareAndSwap stores v if the slot still holds old.
func (s *Slot[T, W]) CompareAndSwap(m *Mutator, old, v *T) bool {
	return m.t.CompareAndSwap(s.slot(m), addrOf(m, old), addrOf(m, v))
}

// A program's pointers are to the bodies of objects, and the collectors' are to
// their headers.

func bodyOf[T any](obj mem.Addr) *T {
	if obj == 0 {
		return nil
	}
	return (*T)(unsafe.Add(nil, obj+object.HeaderSize))
}

// addrOf panics unless p is nil or lies in m's heap.
func addrOf[T any](m *Mutator, p *T) mem.Addr { return m.t.Object(mem.Addr(unsafe.Pointer(p))) }

// objectOf is addrOf for a pointer that must not be nil.
func objectOf[T any](m *Mutator, p *T) mem.Addr {
	if !m.t.Heap.Contains(mem.Addr(unsafe.Pointer(p))) {
		panic(gc.ErrForeignSlot)
	}
	return mem.Addr(unsafe.Pointer(p)) - object.HeaderSize
}
