package tenure

import (
	"unsafe"

	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// CastValue returns the object that v refers to if that has this layout, and otherwise nil.
// It leaves room for a caller's own small helper to inline.
func (l *Layout[T]) CastValue(v Value) *T { return (*T)(castWith(&l.core, v.bits, castValue)) }

// CastValue is [Layout.CastValue].
func (l *ArrayLayout[E]) CastValue(v Value) *Array[E] {
	return (*Array[E])(castWith(&l.core, v.bits, castValue))
}

// castWith costs its callers' budgets only a call through a parameter. Once it is inlined the
// compiler knows which function that is, and inlines it too.
func castWith(l *gc.Layout, v mem.Addr, cast func(*gc.Layout, mem.Addr) unsafe.Pointer) unsafe.Pointer {
	return cast(l, v)
}

// castValue needs no test of the tag, since no other kind of value lies within the heap.
func castValue(l *gc.Layout, v mem.Addr) unsafe.Pointer {
	if v-l.Start >= l.Span || (*(*object.Header)(unsafe.Add(nil, v))^l.Header)>>object.IDShift != 0 {
		return nil
	}
	return unsafe.Add(nil, v+object.HeaderSize)
}

// GetValues fills values from an array or a tail of [ValueField]s, from an index on. It is not
// a safepoint.
func (m *Mutator) GetValues(array Ref, from int, values []Value) {
	fields := mem.Slice[ValueField](m.valueElements(objectOf(m, array), from, len(values)))
	for i := range values {
		values[i] = fields[i].Get()
	}
}

// SetValues is the reverse of [Mutator.GetValues], with one barrier for all. It is not a safepoint.
func (m *Mutator) SetValues(array Ref, at int, values []Value) {
	obj := objectOf(m, array)
	target := m.valueElements(obj, at, len(values))
	for _, v := range values {
		m.t.Tagged(v.bits)
	}
	m.t.WriteValues(obj, target, mem.Recast[mem.Addr](values))
}

func (m *Mutator) valueElements(obj mem.Addr, index, count int) mem.Range {
	if !m.arrayShape(obj).HasWideElements() {
		panic("tenure: the elements of a " + m.layoutOf(obj).Name + " are not Values")
	}
	return m.elements(obj, index, count)
}
