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

// A Tailed is one object with a fixed head and a run of elements, such as a closure with its
// captured values, or a string with its hash. H and E are any types that [LayoutOf] takes. A
// head that has slots must end within 256 bytes of the object's start. None of its methods is
// a safepoint, and [Mutator.CopyElements] and the like work on its tail.
type Tailed[H, E any] struct {
	_      whole
	length uint32
	Head   H
	tail   [0]E
}

// A TailedLayout allocates objects with a head H and a tail of E in one heap.
type TailedLayout[H, E any] struct{ core gc.Layout }

// TailedLayoutOf is [LayoutOf] for objects with a tail.
func TailedLayoutOf[H, E any](h *Heap) (*TailedLayout[H, E], error) {
	l, err := h.layoutOf(reflect.TypeFor[builtinKey[Tailed[H, E]]](), describeTailed[H, E])
	return (*TailedLayout[H, E])(unsafe.Pointer(l)), err
}

func describeTailed[H, E any](d *description) error {
	var o *Tailed[H, E]
	t, head := reflect.TypeFor[Tailed[H, E]](), reflect.TypeFor[H]()
	d.name = t.String()
	note(&d.held, head, d.name+".Head")
	if err := d.walkAll(head, object.HeaderSize+Bytes(unsafe.Offsetof(o.Head))); err != nil {
		return err
	}
	base := object.HeaderSize + Bytes(unsafe.Offsetof(o.tail))
	if len(d.Narrow)+len(d.Wide) > 0 && base > object.WindowSize {
		return fmt.Errorf("its head has slots, and ends after %d bytes, above the limit of %d", base, object.WindowSize)
	}
	d.Head, d.headRefs = object.WindowOf(d.Narrow, d.Wide), slices.Concat(d.Narrow, d.wideRefs)
	d.Narrow, d.Wide, d.wideRefs = nil, nil, nil
	err := d.array(reflect.TypeFor[E](), base)
	d.name, d.pkg, d.contents = t.String(), t.PkgPath(), func() *object.Type { return o.typeInfo(d.wideHeap) }
	return err
}

func (o *Tailed[H, E]) typeInfo(wide bool) *object.Type {
	t, element := reflect.TypeFor[Tailed[H, E]](), reflect.TypeFor[E]()
	info := arrayType(t.String(), typeOf(element, wide), Bytes(element.Size()))
	info.Package, info.Fields = t.PkgPath(), []object.Field{field("Head", Bytes(unsafe.Offsetof(o.Head)), typeOf(reflect.TypeFor[H](), wide))}
	return info
}

// New returns a zeroed object. It may reach a safepoint, and fails as [Layout.New] does.
func (l *TailedLayout[H, E]) New(m *Mutator, length int) *Tailed[H, E] {
	return (*Tailed[H, E])(gc.InlineArray(&m.t, &l.core, length, gc.BumpArray, gc.ArraySlow))
}

// Size returns the bytes that an object takes, with its header.
func (l *TailedLayout[H, E]) Size(length int) Bytes { return l.core.Size(length) }

// ID returns what [Mutator.LayoutID] does for the layout's objects.
func (l *TailedLayout[H, E]) ID() LayoutID { return LayoutID(l.core.Header.ID()) }

// CastValue is [Layout.CastValue].
func (l *TailedLayout[H, E]) CastValue(v Value) *Tailed[H, E] {
	return (*Tailed[H, E])(castWith(&l.core, v.bits, castValue))
}

// Len returns the number of elements in the tail.
func (o *Tailed[H, E]) Len() int { return int(o.length) }

// At is [Array.At] for the tail.
func (o *Tailed[H, E]) At(i int) *E {
	if uint(i) >= uint(o.length) {
		panic(rangeError{i, 1, o.length})
	}
	return (*E)(unsafe.Add(unsafe.Pointer(&o.tail), uintptr(i)*unsafe.Sizeof(*new(E))))
}

// ViewTail is [View] for a tail.
func ViewTail[H any, E Scalar](o *Tailed[H, E]) []E {
	return unsafe.Slice((*E)(mem.AddrOf(&o.tail).Pointer()), o.length)
}
