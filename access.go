package tenure

import (
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// Access by offset. Each call checks the offset against the object's own layout,
// so a wrong one panics and cannot corrupt the heap. None is a safepoint.

// locate returns the slots among size bytes at an offset, by their distance from it.
func (m *Mutator) locate(ref Ref, offset Offset, size Bytes) (at mem.Addr, slots object.Window) {
	obj := objectOf(m, ref)
	slots, ok := m.t.Core.ShapeOf(obj).Probe(obj, mem.Addr(offset), mem.Addr(size))
	if !ok {
		m.badOffset(ref, offset, fmt.Sprintf("an aligned field or element of %d bytes within its %d", size, m.SizeOf(ref)))
	}
	return obj + mem.Addr(offset), slots
}

func (m *Mutator) badOffset(ref Ref, offset Offset, wanted string) {
	panic(fmt.Sprintf("tenure: offset %d of a %s is out of range, or is not %s", offset, m.layoutOf(objectOf(m, ref)).Name, wanted))
}

// refSlot is quick for the compressed slots near the start of an instance.
func (m *Mutator) refSlot(obj Ref, offset Offset) object.Slot {
	body := mem.AddrOf(obj)
	if m.t.Heap.Contains(body) && offset%4 == 0 && m.t.Core.ShapeOf(body-object.HeaderSize).Narrow>>(offset/4)&1 != 0 {
		return object.Slot(body - object.HeaderSize + mem.Addr(offset))
	}
	at, slots := m.locate(obj, offset, 4)
	if slots.IsEmpty() {
		m.badOffset(obj, offset, "a reference")
	}
	return slots.Next(at)
}

// GetRef returns the reference at an offset. A [Value] other than a reference reads as nil.
func (m *Mutator) GetRef(obj Ref, offset Offset) Ref {
	slot := m.refSlot(obj, offset)
	if slot.IsWide() {
		return mem.At[ValueField](slot.Addr()).Get().Ref()
	}
	return mem.At[Field[Object]](slot.Addr()).Get(m)
}

// SetRef stores a reference at an offset, as [Slot.Set] does.
func (m *Mutator) SetRef(obj Ref, offset Offset, v Ref) {
	if slot := m.refSlot(obj, offset); slot.IsWide() {
		m.t.Write(slot, addrOf(m, v))
	} else {
		mem.At[Field[Object]](slot.Addr()).Set(m, v)
	}
}

// LoadRef is a volatile GetRef, as [Slot.Load] is.
func (m *Mutator) LoadRef(obj Ref, offset Offset) Ref {
	return Value{bits: m.t.Core.Load(m.refSlot(obj, offset))}.Ref()
}

// StoreRef is a volatile SetRef.
func (m *Mutator) StoreRef(obj Ref, offset Offset, v Ref) {
	m.t.WriteAtomic(m.refSlot(obj, offset), addrOf(m, v))
}

// CompareAndSwapRef stores v at an offset if that still holds old.
func (m *Mutator) CompareAndSwapRef(obj Ref, offset Offset, old, v Ref) bool {
	return m.t.CompareAndSwap(m.refSlot(obj, offset), addrOf(m, old), addrOf(m, v))
}

// FieldAt returns the reference at an offset as a [Field], whose methods inline
// as FieldAt does. It needs a heap with compressed references.
func (m *Mutator) FieldAt(obj Ref, offset Offset) *Field[Object] {
	return (*Field[Object])(unsafe.Add(unsafe.Pointer(obj), checkField(m, mem.Addr(unsafe.Pointer(obj)), offset, checkFieldSlow)))
}

// checkField returns the distance of a field from the body of its object. Its slow
// path is a parameter so that it inlines. Rotating makes an unaligned offset huge.
func checkField(m *Mutator, body mem.Addr, offset Offset, slow func(*Mutator, mem.Addr, Offset)) Offset {
	if body-m.t.Start >= m.t.Span || (*object.Shape)(unsafe.Add(nil,
		m.t.Shapes+*(*mem.Addr)(unsafe.Add(nil, body-object.HeaderSize))>>object.IDShift*object.ShapeGrain,
	)).Narrow>>(offset>>2|offset<<62)&1 == 0 {
		slow(m, body, offset)
	}
	return offset - object.HeaderSize
}

func checkFieldSlow(m *Mutator, body mem.Addr, offset Offset) {
	if !m.t.Heap.Contains(body) {
		panic(gc.ErrForeignSlot)
	}
	if obj := mem.At[Object](body); m.refSlot(obj, offset).IsWide() {
		m.badOffset(obj, offset, "a compressed reference")
	}
}

// ValueAt returns the field or element of [ValueKind] at an offset.
func (m *Mutator) ValueAt(obj Ref, offset Offset) *ValueField {
	at, slots := m.locate(obj, offset, mem.Word)
	if slots.Wide&1 == 0 {
		m.badOffset(obj, offset, "a Value")
	}
	return mem.At[ValueField](at)
}

// ScalarAt returns the scalar field or element at an offset.
func ScalarAt[T Scalar](m *Mutator, obj Ref, offset Offset) *T {
	size := Bytes(unsafe.Sizeof(*new(T)))
	at, slots := m.locate(obj, offset, size)
	if !slots.IsEmpty() {
		m.badOffset(obj, offset, "a scalar")
	}
	return mem.At[T](at)
}

// LoadScalar is a volatile read of a scalar in the heap. Unlike [sync/atomic], it
// and its companions take every size and floats.
func LoadScalar[T Scalar](p *T) T {
	if unsafe.Sizeof(*p) == 8 {
		bits := (*atomic.Uint64)(unsafe.Pointer(p)).Load()
		mem.Acquired()
		return *(*T)(unsafe.Pointer(&bits))
	}
	word, shift := enclosing(p)
	bits := word.Load() >> shift
	mem.Acquired()
	return *(*T)(unsafe.Pointer(&bits))
}

// StoreScalar is a volatile write.
func StoreScalar[T Scalar](p *T, v T) {
	for !CompareAndSwapScalar(p, LoadScalar(p), v) {
		continue
	}
}

// CompareAndSwapScalar stores v if *p still has the bits of old.
func CompareAndSwapScalar[T Scalar](p *T, old, v T) bool {
	mem.Releasing()
	swapped := swapScalar(p, old, v)
	mem.Acquired()
	return swapped
}

func swapScalar[T Scalar](p *T, old, v T) bool {
	var oldBits, bits uint64
	*(*T)(unsafe.Pointer(&oldBits)), *(*T)(unsafe.Pointer(&bits)) = old, v
	if unsafe.Sizeof(*p) == 8 {
		return (*atomic.Uint64)(unsafe.Pointer(p)).CompareAndSwap(oldBits, bits)
	}
	word, shift := enclosing(p)
	mask := uint32(1<<(8*unsafe.Sizeof(*p))-1) << shift
	for {
		all := word.Load()
		if all&mask != uint32(oldBits)<<shift {
			return false
		}
		if word.CompareAndSwap(all, all&^mask|uint32(bits)<<shift) {
			return true
		}
	}
}

// enclosing returns the four bytes that hold *p, and the position of its bits.
func enclosing[T Scalar](p *T) (word *atomic.Uint32, shift uintptr) {
	within := uintptr(unsafe.Pointer(p)) % 4
	return (*atomic.Uint32)(unsafe.Add(unsafe.Pointer(p), -int(within))), 8 * within
}
