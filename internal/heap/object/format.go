package object

import (
	"sync/atomic"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// A Format is what it takes to read one heap's objects. It never changes.
type Format struct {
	Heap mem.Range // every object that is collected lies here
	// Objects is Heap, and below it the objects of an image if there is one.
	Objects mem.Range
	// Floor is the greatest compressed reference that is nil or to an object of the image.
	Floor     uint32
	Shapes    mem.Addr // the start of the permanent space
	AlignMask mem.Addr // the alignment of objects, less one
	// A compressed reference r, other than zero, means Base + r<<Shift.
	Base  mem.Addr
	Shift uint8
	// Wide says that the heap has no compressed references.
	Wide bool
}

// Shape returns the shape that a header names.
func (f *Format) Shape(h Header) *Shape {
	return (*Shape)((f.Shapes + mem.Addr(h>>IDShift)*ShapeGrain).Pointer())
}

// ShapeOf returns the shape of obj.
func (f *Format) ShapeOf(obj mem.Addr) *Shape { return f.Shape(*HeaderOf(obj)) }

// Align rounds a size up to the alignment of objects.
func (f *Format) Align(size mem.Addr) mem.Addr { return (size + f.AlignMask) &^ f.AlignMask }

// Size returns the size of obj, whose shape is s. Unlike [Shape.Bytes] it can
// be used on a one-word filler, which has no length.
func (f *Format) Size(obj mem.Addr, s *Shape) mem.Addr {
	if s.Element == 0 {
		return mem.Addr(s.Base)
	}
	return f.Align(s.Bytes(obj))
}

// Walk passes visit each object of r, which must be parsable, until it returns
// false. Fillers are left out.
func (f *Format) Walk(r mem.Range, visit func(obj mem.Range, s *Shape) bool) bool {
	for obj := r.Start; obj < r.End; {
		h := *HeaderOf(obj)
		s := f.Shape(h)
		end := obj + f.Size(obj, s)
		if !h.ID().IsFiller() && !visit(mem.Range{Start: obj, End: end}, s) {
			return false
		}
		obj = end
	}
	return true
}

// A Slot is the address of a reference, with its lowest bit set if it is wide.
type Slot mem.Addr

// WideSlot returns the 64-bit slot at a.
func WideSlot(a mem.Addr) Slot { return Slot(a | 1) }

// SlotAt returns the slot of the heap's own width at a.
func (f *Format) SlotAt(a mem.Addr) Slot {
	if f.Wide {
		return WideSlot(a)
	}
	return Slot(a)
}

// IsWide reports whether s holds 64 bits.
func (s Slot) IsWide() bool { return s&1 != 0 }

// Addr returns where s lies.
func (s Slot) Addr() mem.Addr { return mem.Addr(s &^ 1) }

// Decode returns the object that a compressed reference means. For nil it
// returns Base, which lies outside the heap.
func (f *Format) Decode(r uint32) mem.Addr { return f.Base + mem.Addr(r)<<(f.Shift&63) }

// Encode returns the compressed reference to obj, which is not nil.
func (f *Format) Encode(obj mem.Addr) uint32 { return uint32((obj - f.Base) >> (f.Shift & 63)) }

// Target returns the object that s refers to. For nil, a tagged value or an object
// of an image, it returns an address outside [Format.Heap].
func (f *Format) Target(s Slot) mem.Addr {
	if s.IsWide() {
		return *(*mem.Addr)(mem.Addr(s - 1).Pointer())
	}
	return f.Decode(*(*uint32)(mem.Addr(s).Pointer()))
}

// Point makes s refer to obj, which is not nil, without barriers.
func (f *Format) Point(s Slot, obj mem.Addr) {
	if s.IsWide() {
		*(*mem.Addr)(mem.Addr(s - 1).Pointer()) = obj
	} else {
		*(*uint32)(mem.Addr(s).Pointer()) = f.Encode(obj)
	}
}

func (f *Format) compress(obj mem.Addr) uint32 {
	if obj == 0 {
		return 0
	}
	return f.Encode(obj)
}

// Load reads s atomically. It returns zero for nil.
func (f *Format) Load(s Slot) (v mem.Addr) {
	if s.IsWide() {
		v = Resolve(s.Addr(), mem.At[mem.AtomicAddr](s.Addr()).Load())
	} else if r := mem.At[atomic.Uint32](s.Addr()).Load(); r != 0 {
		v = f.Decode(r)
	}
	mem.Acquired()
	return v
}

// Set writes v, which is zero for nil, without barriers or ordering.
func (f *Format) Set(s Slot, v mem.Addr) {
	if s.IsWide() {
		*mem.At[mem.Addr](s.Addr()) = v
	} else {
		*mem.At[uint32](s.Addr()) = f.compress(v)
	}
}

// CompareAndSwap changes s to v if it still holds old, without barriers.
func (f *Format) CompareAndSwap(s Slot, old, v mem.Addr) bool {
	if s.IsWide() {
		word := mem.At[mem.AtomicAddr](s.Addr())
		// If a relative reference is replaced meanwhile, it is never by another: relative.stays.
		if held := word.Load(); held != old && Resolve(s.Addr(), held) == old && word.CompareAndSwap(held, v) {
			return true
		}
		return word.CompareAndSwap(old, v)
	}
	return mem.At[atomic.Uint32](s.Addr()).CompareAndSwap(f.compress(old), f.compress(v))
}

// TagShift is where the tag of a wide slot begins. No address reaches it.
const TagShift = 48

// IsTagged reports whether the contents of a wide slot are not a reference.
func IsTagged(v mem.Addr) bool { return v>>TagShift != 0 }
