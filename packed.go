package tenure

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/pack"
)

// A Packed is a copy of an ordinary Go value, as one object that holds no references.
type Packed[T any] struct {
	_      whole
	length uint32
}

// packedBase is where the bytes start.
const packedBase = object.HeaderSize + 4

// Pack copies v, and all that it leads to, into the heap. It may reach a safepoint, which a view
// of the heap in v survives.
//
// T may be made of numbers, booleans, strings, arrays, slices, maps, pointers, structs,
// [time.Time] and [net/netip.Addr], in exported fields or not. The error names a field of any
// other type, such as an interface, a function or a channel, and is the same for every v.
//
// Pointers, maps and slices that are the same stay so, and cycles too. Slices that only overlap
// are parted, as is a slice from the array that it is of. A copied mutex is unlocked, and a time
// has no monotonic reading.
func Pack[T any](m *Mutator, v T) (*Packed[T], error) {
	codec, err := pack.For[T]()
	if err != nil {
		return nil, fmt.Errorf("tenure: cannot pack a %v: %w", reflect.TypeFor[T](), err)
	}
	l := m.layoutFor(reflect.TypeFor[builtinKey[Packed[T]]](), describePacked[T])
	encoded := codec.Encode(v)
	for i, part := range encoded.Parts() {
		if m.t.Heap.Contains(mem.AddrOf(unsafe.SliceData(part))) { // a view, which the allocation may move
			encoded.Parts()[i] = slices.Clone(part)
		}
	}
	p := (*Packed[T])(gc.Array(&m.t, l, encoded.Len()))
	rest := p.bytes()
	for _, part := range encoded.Parts() {
		rest = rest[copy(rest, part):]
	}
	encoded.Release()
	return p, nil
}

// Unpack returns a new copy of the value, in Go's memory. It is not a safepoint.
func (p *Packed[T]) Unpack() T {
	codec, _ := pack.For[T]() // or there would be no p
	return codec.Decode(p.bytes(), false)
}

// AsPacked returns obj as a Packed[T] if it is one, and otherwise nil.
func AsPacked[T any](m *Mutator, obj Ref) *Packed[T] {
	l, err := m.heap.layoutOf(reflect.TypeFor[builtinKey[Packed[T]]](), describePacked[T])
	if err != nil {
		return nil
	}
	return (*Packed[T])(cast(l, obj))
}

func (p *Packed[T]) bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(p), packedBase-object.HeaderSize)), p.length)
}

func describePacked[T any](d *description) error {
	element := (*Packed[T])(nil).typeInfo(false)
	d.name, d.pkg, d.Base, d.Element = element.Name, element.Package, packedBase, 1
	d.contents = func() *object.Type { return arrayType(element.Name, element, 1) }
	return nil
}

// typeInfo describes a byte, with an empty field for each part of a T. An image compares
// those, and so finds out that a T has changed.
func (*Packed[T]) typeInfo(bool) *object.Type {
	t := reflect.TypeFor[Packed[T]]()
	info := &object.Type{Name: t.String(), Package: t.PkgPath(), Kind: reflect.Uint8, Size: 1}
	if codec, err := pack.For[T](); err == nil {
		for _, part := range codec.Schema() {
			info.Fields = append(info.Fields, field(part.Path, 0, &object.Type{Name: "a packed " + part.Form, Kind: reflect.Struct}))
		}
	}
	return info
}
