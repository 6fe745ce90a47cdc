package tenure

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// MaxArrayLength is the most elements that an array can have. Its size is
// limited too, to a little under 32 GB.
const MaxArrayLength = object.MaxLength

// An Array is an object with a run of elements. E is any type that [LayoutOf]
// takes, so an array of references is an Array[Field[T]]. None of its methods is
// a safepoint.
type Array[E any] struct {
	_        whole
	length   uint32
	elements [0]E
}

// An ArrayLayout allocates arrays of E in one heap.
type ArrayLayout[E any] struct{ core gc.Layout }

// ArrayLayoutOf is [LayoutOf] for arrays.
func ArrayLayoutOf[E any](h *Heap) (*ArrayLayout[E], error) {
	l, err := h.layoutOf(reflect.TypeFor[builtinKey[Array[E]]](), describeArray[E])
	return (*ArrayLayout[E])(unsafe.Pointer(l)), err
}

func describeArray[E any](d *description) error {
	var a *Array[E]
	return d.array(reflect.TypeFor[E](), object.HeaderSize+Bytes(unsafe.Offsetof(a.elements)))
}

// NewArray is [NewObject] for arrays. It may reach a safepoint.
func NewArray[E any](m *Mutator, length int) *Array[E] {
	return (*Array[E])(gc.Array(&m.t, m.layoutFor(reflect.TypeFor[builtinKey[Array[E]]](), describeArray[E]), length))
}

// NewArrayFrom returns an array with a copy of the elements, which may be a view of the
// heap. It may reach a safepoint.
func NewArrayFrom[E Scalar](m *Mutator, elements []E) *Array[E] {
	if m.t.Heap.Contains(mem.AddrOf(unsafe.SliceData(elements))) {
		elements = slices.Clone(elements) // the view would be stale after the allocation
	}
	a := NewArray[E](m, len(elements))
	copy(View(a), elements)
	return a
}

// New returns a zeroed array. It may reach a safepoint, and fails as [Layout.New] does.
func (l *ArrayLayout[E]) New(m *Mutator, length int) *Array[E] {
	return (*Array[E])(gc.InlineArray(&m.t, &l.core, length, gc.BumpArray, gc.ArraySlow))
}

// Size returns the bytes that an array takes, with its header.
func (l *ArrayLayout[E]) Size(length int) Bytes { return l.core.Size(length) }

// ID returns what [Mutator.LayoutID] does for the layout's arrays.
func (l *ArrayLayout[E]) ID() LayoutID { return LayoutID(l.core.Header.ID()) }

// Cast returns ref as an array if it has this layout, and otherwise nil.
func (l *ArrayLayout[E]) Cast(ref Ref) *Array[E] { return (*Array[E])(cast(&l.core, ref)) }

// Len returns the number of elements.
func (a *Array[E]) Len() int { return int(a.length) }

// At returns an element, and panics if i is out of range. The pointer is to the
// inside of an object: it cannot be kept in a handle or stored.
func (a *Array[E]) At(i int) *E {
	if uint(i) >= uint(a.length) {
		panic(rangeError{i, 1, a.length})
	}
	return (*E)(unsafe.Add(unsafe.Pointer(&a.elements), uintptr(i)*unsafe.Sizeof(*new(E))))
}

type rangeError struct {
	index, count int
	length       uint32
}

func (e rangeError) Error() string {
	if e.count == 1 {
		return fmt.Sprintf("tenure: index out of range [%d] with length %d", e.index, e.length)
	}
	return fmt.Sprintf("tenure: %d elements from index %d are out of range with length %d", e.count, e.index, e.length)
}

// A Scalar is a type that holds no reference.
type Scalar interface {
	~bool | ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// View returns the elements of a without copying them. Like a, the slice is good
// until the next safepoint.
func View[E Scalar](a *Array[E]) []E {
	return unsafe.Slice((*E)(unsafe.Pointer(&a.elements)), a.length)
}

// Copy copies count elements to index at, from index from of src, which may be a.
func (a *Array[E]) Copy(m *Mutator, at int, src *Array[E], from, count int) {
	m.CopyElements(RefOf(a), at, RefOf(src), from, count)
}

// Clear zeroes count elements from index at.
func (a *Array[E]) Clear(m *Mutator, at, count int) { m.ClearElements(RefOf(a), at, count) }

// Swap exchanges two elements.
func (a *Array[E]) Swap(m *Mutator, i, j int) {
	obj := objectOf(m, a)
	m.t.Swap(obj, m.elements(obj, i, 1), m.elements(obj, j, 1))
}

// elements returns where some elements of an array lie.
func (m *Mutator) elements(obj mem.Addr, index, count int) mem.Range {
	shape, length := m.arrayShape(obj), *object.Length(obj)
	if index < 0 || count < 0 || index > int(length)-count {
		panic(rangeError{index, count, length})
	}
	size := Bytes(shape.Element)
	return obj.Plus(Bytes(shape.Base) + Bytes(index)*size).Span(Bytes(count) * size)
}

func (m *Mutator) arrayShape(obj mem.Addr) *object.Shape {
	shape := m.t.Core.ShapeOf(obj)
	if shape.Element == 0 {
		panic("tenure: a " + m.layoutOf(obj).Name + " is not an array")
	}
	return shape
}

// Length returns the length of an array of any layout.
func (m *Mutator) Length(array Ref) int {
	obj := objectOf(m, array)
	m.arrayShape(obj)
	return int(*object.Length(obj))
}

// CopyElements is [Array.Copy] for two arrays of any layouts whose elements have
// the same size and slots.
func (m *Mutator) CopyElements(dst Ref, at int, src Ref, from, count int) {
	to, source := objectOf(m, dst), objectOf(m, src)
	target, origin := m.elements(to, at, count), m.elements(source, from, count)
	if c := m.t.Core; !c.ShapeOf(to).HasElementsOf(c.ShapeOf(source)) {
		panic("tenure: cannot copy the elements of a " + m.layoutOf(source).Name + " to a " + m.layoutOf(to).Name)
	}
	m.t.Copy(to, target, origin.Start)
}

// ClearElements is [Array.Clear] for an array of any layout.
func (m *Mutator) ClearElements(array Ref, at, count int) {
	obj := objectOf(m, array)
	m.t.Clear(obj, m.elements(obj, at, count))
}
