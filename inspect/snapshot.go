package inspect

import (
	"encoding/binary"
	"iter"
	"slices"
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// A Snapshot is a stopped heap, for tools such as a heap dumper. It, and the bytes that
// it gives out, are valid only in the call that it was passed to. Any number
// of goroutines may use it at once.
type Snapshot struct {
	Heap *tenure.Heap
	view *gc.View
}

// Stop stops the world and passes f the heap. With live set, a full collection comes
// first. Otherwise dead objects are in it too, other than those whose referents may have
// been reclaimed. The cause is for the logs.
//
// f runs inside the pause, and must not call into the heap or wait for a mutator.
// Stop works when the heap is full. It is a safepoint.
func Stop(m *tenure.Mutator, live bool, cause event.Cause, f func(*Snapshot)) {
	t := gc.ThreadOf(m)
	t.Core.Inspect(t, live, cause, viewer(m.Heap(), f))
}

// BeforeFull passes f the heap ahead of each full collection, until cancel is called.
// The rules of [Stop] apply, and if f panics the heap is broken.
func BeforeFull(h *tenure.Heap, f func(*Snapshot)) (cancel func()) {
	return gc.CoreOf(h).InspectAtFull(false, viewer(h, f))
}

// AfterFull is [BeforeFull] for the end of the collection.
func AfterFull(h *tenure.Heap, f func(*Snapshot)) (cancel func()) {
	return gc.CoreOf(h).InspectAtFull(true, viewer(h, f))
}

func viewer(h *tenure.Heap, f func(*Snapshot)) func(*gc.View) {
	return func(v *gc.View) {
		s := &Snapshot{h, v}
		defer func() { *s = Snapshot{} }()
		f(s)
	}
}

// An Address names an object in a [Snapshot]. It is a multiple of 8 below 1<<48, and
// zero for nil. The ids that a [Model] makes up, for classes and parts, lie above that.
type Address uint64

// AddressOf returns where obj lies until the next safepoint.
func AddressOf(obj tenure.Ref) Address {
	return Address(max(mem.AddrOf(obj), object.HeaderSize) - object.HeaderSize)
}

// A RawObject is the bytes of an object in a [Snapshot], from offset zero to the end of
// an instance, or of an array's last element. They must not be changed. Numbers are
// little-endian.
type RawObject []byte

// Address returns where the object lies, or zero for nil.
func (o RawObject) Address() Address { return Address(mem.AddrOf(unsafe.SliceData(o))) }

// Layout returns the id of the object's layout.
func (o RawObject) Layout() tenure.LayoutID {
	return tenure.LayoutID(object.Header(binary.LittleEndian.Uint64(o)).ID())
}

// Size returns the bytes that the object takes, with its padding.
func (o RawObject) Size() tenure.Bytes { return tenure.Bytes(cap(o)) }

// A LayoutInfo describes the objects of a layout.
type LayoutInfo struct {
	ID   tenure.LayoutID
	Name string
	// Offset is where the value, or an array's first element, lies in an object.
	Offset tenure.Offset
	Size   tenure.Bytes // of an instance, with its header; zero for an array
	// Strength is set for a reference. A [tenure.Ephemeron] is Weak.
	Strength tenure.Strength
	Owner    Address // as in [tenure.Spec], or zero
}

// ReferenceData is where the Data of a [tenure.Reference] lies in its [RawObject].
const ReferenceData = tenure.Offset(object.ReferenceSize)

// Layouts describes every layout, in the order of their ids.
func (s *Snapshot) Layouts() iter.Seq[LayoutInfo] {
	return func(yield func(LayoutInfo) bool) {
		for _, l := range s.view.Layouts.All() {
			shape := s.view.Shape(l.Header)
			info := LayoutInfo{
				tenure.LayoutID(l.Header.ID()), l.Name, object.HeaderSize, tenure.Bytes(shape.Base),
				tenure.Strength(shape.Strength), Address(shape.Owner),
			}
			if shape.Element != 0 {
				info.Offset, info.Size = tenure.Offset(shape.Base), 0
			} else if shape.Strength == object.Ephemeron {
				info.Strength = tenure.Weak
			}
			if !yield(info) {
				return
			}
		}
	}
}

// Objects returns n sequences, for as many goroutines, which between them yield each
// object once. An array that another mutator is still clearing has a layout that
// [Snapshot.Layouts] does not list, and nothing refers to it.
func (s *Snapshot) Objects(n int) []iter.Seq[RawObject] {
	v, next := s.view, s.view.Parts()
	return slices.Repeat([]iter.Seq[RawObject]{func(yield func(RawObject) bool) {
		for obj := range v.Objects(next) {
			if !yield(rawObject(&v.Format, obj.Start)) {
				return
			}
		}
	}}, n)
}

func rawObject(f *object.Format, at mem.Addr) RawObject {
	shape := f.ShapeOf(at)
	size := mem.Addr(shape.Base)
	if shape.Element != 0 {
		size = shape.Bytes(at)
	}
	return unsafe.Slice((*byte)(at.Pointer()), f.Align(size))[:size]
}

// Object returns the object at an address, or nil for zero. An address that the
// snapshot did not give out is harmless, but may yield bytes that are no object.
func (s *Snapshot) Object(at Address) RawObject {
	obj := mem.Addr(at)
	space := s.view.SpaceOf(obj)
	if obj%8 != 0 || space.IsEmpty() || space.End.Minus(obj) < object.MinSize || s.view.Layouts.WithID(object.HeaderOf(obj).ID()) == nil {
		return nil
	}
	if raw := rawObject(&s.view.Format, obj); raw.Size() <= space.End.Minus(obj) {
		return raw
	}
	return nil
}

// Target returns the object that a reference or a [tenure.Value] refers to, or zero, given
// exactly its bytes, as a part of its [RawObject].
func (s *Snapshot) Target(field []byte) Address {
	if len(field) == 4 {
		if r := binary.LittleEndian.Uint32(field); r != 0 {
			return Address(s.view.Decode(r))
		}
	} else if v := wideField(field); !object.IsTagged(v) {
		return Address(v)
	}
	return 0
}

// Value returns the [tenure.Value] with the given bytes.
func (s *Snapshot) Value(field []byte) tenure.Value {
	bits := wideField(field)
	return *(*tenure.Value)(unsafe.Pointer(&bits))
}

func wideField(field []byte) mem.Addr {
	return object.Resolve(mem.AddrOf(&field[0]), mem.Addr(binary.LittleEndian.Uint64(field)))
}

// Roots passes visit the object of each handle and each reference of a root provider,
// other than weak ones. Only one goroutine at a time may call it.
func (s *Snapshot) Roots(visit func(Address)) {
	for _, group := range s.view.Roots() {
		group.Visit(func(refs []mem.Addr) {
			for _, obj := range refs {
				if s.view.Format.Objects.Contains(obj) {
					visit(Address(obj))
				}
			}
		})
	}
}
