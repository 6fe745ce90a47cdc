package tenure

import (
	"encoding/binary"
	"iter"
	"maps"
	"slices"
	"unsafe"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/mem"
	"github.com/tenure-gc/tenure/internal/object"
)

// A Snapshot is a stopped heap, for tools such as a heap dumper. It, and the bytes that
// it gives out, are valid only in the call that it was passed to. Any number
// of goroutines may use it at once.
type Snapshot struct {
	view    *gc.View
	layouts *layouts
}

// Inspect stops the world and passes f the heap. With live set, a full collection comes
// first. Otherwise dead objects are in it too, other than those whose referents may have
// been reclaimed. The cause is for the logs.
//
// f runs inside the pause, and must not call into the heap or wait for a mutator.
// Inspect works when the heap is full. It is a safepoint.
func (m *Mutator) Inspect(live bool, cause event.Cause, f func(*Snapshot)) {
	m.t.Core.Inspect(&m.t, live, cause, m.heap.viewer(f))
}

// InspectBeforeFull passes f the heap ahead of each full collection, until cancel is called.
// The rules of [Mutator.Inspect] apply, and if f panics the heap is broken.
func (h *Heap) InspectBeforeFull(f func(*Snapshot)) (cancel func()) {
	return h.core.InspectAtFull(false, h.viewer(f))
}

// InspectAfterFull is [Heap.InspectBeforeFull] for the end of the collection.
func (h *Heap) InspectAfterFull(f func(*Snapshot)) (cancel func()) {
	return h.core.InspectAtFull(true, h.viewer(f))
}

func (h *Heap) viewer(f func(*Snapshot)) func(*gc.View) {
	return func(v *gc.View) {
		s := &Snapshot{v, &h.layouts}
		defer func() { *s = Snapshot{} }()
		f(s)
	}
}

// An Address names an object in a [Snapshot]. It is a multiple of 8 below 1<<48, and
// zero for nil.
type Address uint64

// AddressOf returns where obj lies until the next safepoint.
func AddressOf(obj Ref) Address { return Address(ValueOf(obj).bits) }

// A RawObject is the bytes of an object in a [Snapshot], from offset zero to the end of
// an instance, or of an array's last element. They must not be changed. Numbers are
// little-endian.
type RawObject []byte

// Address returns where the object lies, or zero for nil.
func (o RawObject) Address() Address { return Address(mem.AddrOf(unsafe.SliceData(o))) }

// Layout returns the id of the object's layout.
func (o RawObject) Layout() LayoutID {
	return LayoutID(object.Header(binary.LittleEndian.Uint64(o)).ID())
}

// Size returns the bytes that the object takes, with its padding.
func (o RawObject) Size() Bytes { return Bytes(cap(o)) }

// Layouts describes every layout, in the order of their ids.
func (s *Snapshot) Layouts() iter.Seq[LayoutInfo] {
	s.layouts.mu.RLock()
	all := maps.Clone(s.layouts.byID)
	s.layouts.mu.RUnlock()
	return func(yield func(LayoutInfo) bool) {
		for _, id := range slices.Sorted(maps.Keys(all)) {
			shape := s.view.Shape(id.Prototype())
			info := LayoutInfo{LayoutID(id), all[id].contents(), object.HeaderSize, Bytes(shape.Base), Strength(shape.Strength), Address(shape.Owner)}
			if shape.Element != 0 {
				info.Offset, info.Size = Offset(shape.Base), 0
			} else if shape.Strength == object.Ephemeron {
				info.Strength = Weak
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
		for part := next(); !part.IsEmpty(); part = next() {
			for at := part.Start; at < part.End; {
				obj := rawObject(&v.Format, at)
				if !object.HeaderOf(at).ID().IsFiller() && !v.IsCondemned(at) && !yield(obj) {
					return
				}
				at = at.Plus(obj.Size())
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
	if obj%8 != 0 || space.IsEmpty() || space.End.Minus(obj) < object.MinSize || s.layouts.withID(object.HeaderOf(obj).ID()) == nil {
		return nil
	}
	if raw := rawObject(&s.view.Format, obj); raw.Size() <= space.End.Minus(obj) {
		return raw
	}
	return nil
}

// Target returns the object that a reference or a [Value] refers to, or zero, given
// exactly its bytes.
func (s *Snapshot) Target(field []byte) Address {
	if len(field) == 4 {
		if r := binary.LittleEndian.Uint32(field); r != 0 {
			return Address(s.view.Decode(r))
		}
	} else if v := binary.LittleEndian.Uint64(field); !object.IsTagged(mem.Addr(v)) {
		return Address(v)
	}
	return 0
}

// Value returns the [Value] with the given bytes.
func (s *Snapshot) Value(field []byte) Value {
	return Value{bits: mem.Addr(binary.LittleEndian.Uint64(field))}
}

// Roots passes visit the object of each handle and each reference of a root provider,
// other than weak ones. Only one goroutine at a time may call it.
func (s *Snapshot) Roots(visit func(Address)) {
	for _, group := range s.view.Roots() {
		group.Visit(func(refs []mem.Addr) {
			for _, obj := range refs {
				if s.view.Heap.Contains(obj) {
					visit(Address(obj))
				}
			}
		})
	}
}
