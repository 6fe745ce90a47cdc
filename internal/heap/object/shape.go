package object

import (
	"math/bits"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// An ID names a shape by its place in the permanent space, in units of
// [ShapeGrain]. The table of shapes therefore never moves as it grows, and a
// concurrent marker reads it without a lock. No shape has id zero.
type ID uint32

// ShapeGrain is the alignment of a shape.
const ShapeGrain = 64

// Prototype returns the header of a new object of shape id.
func (id ID) Prototype() Header { return Header(id) << IDShift }

// A Shape is all that the collectors know of a layout. It lives in the
// permanent space, followed by its windows.
type Shape struct {
	// Window is the first of an instance. For an array it has the slots before the elements.
	Window
	// Base is the size of an instance, or the offset of an array's elements.
	Base uint32
	// Element is the size of an array's element, and zero for an instance.
	Element uint32
	// Plain promises that there are no slots beyond Window, and no referent. The
	// collectors' fast paths take only plain shapes.
	Plain    bool
	Strength Strength
	// Entry says that the instances are each a [WeakEntry]. Base, being aligned, cannot tell.
	Entry bool
	// windows describes one period, and stride is the length of a period: a
	// whole instance, or a whole number of an array's elements. A shape with
	// no slots has no windows.
	windows uint32
	stride  uint32
	// Owner is kept alive by every instance. The shape is freed when it dies.
	Owner mem.Addr
}

// WindowSize is how many bytes a [Window] covers.
const WindowSize = 256

// A Window marks the slots in [WindowSize] bytes, with a bit for each four.
type Window struct {
	Narrow uint64 // 32-bit compressed references
	// Wide marks 64-bit slots. One holds either an object's address or a value
	// that lies outside the heap, so tagged values need no third kind.
	Wide uint64
}

// Next removes one slot from w, which is not empty and covers the bytes at base.
func (w *Window) Next(base mem.Addr) Slot {
	all := w.Narrow | w.Wide
	i := uint(bits.TrailingZeros64(all)) & 63
	slot := Slot(base+mem.Addr(i*4)) | Slot(w.Wide>>i&1)
	w.Narrow &^= 1 << i
	w.Wide &^= 1 << i
	return slot
}

// IsEmpty reports whether w marks no slot.
func (w Window) IsEmpty() bool { return w.Narrow|w.Wide == 0 }

// IsDense reports whether w is compressed slots and nothing else.
func (w Window) IsDense() bool { return w.Narrow == ^uint64(0) }

// HasSlots reports whether objects of this shape can hold references.
func (s *Shape) HasSlots() bool { return s.windows != 0 || !s.IsEmpty() }

// HasWideElements reports whether each element is one wide slot.
func (s *Shape) HasWideElements() bool {
	return s.Element == 8 && s.windows != 0 && s.window(0).Wide != 0
}

// Bytes returns the size of obj before it is aligned.
func (s *Shape) Bytes(obj mem.Addr) mem.Addr {
	// An instance has a word where the length would be, and no elements.
	return mem.Addr(s.Base) + mem.Addr(s.Element)*mem.Addr(*Length(obj))
}

func (s *Shape) window(i uint32) *Window {
	return (*Window)(unsafe.Add(unsafe.Pointer(s), unsafe.Sizeof(*s)+uintptr(i)*unsafe.Sizeof(Window{})))
}

// Everywhere is the range to give [Shape.Slots] for the whole of an object.
var Everywhere = mem.Range{End: 1 << 62}

// Slots passes visit the slots of obj that begin within the given range, a
// window at a time. Referents are among them.
func (s *Shape) Slots(obj mem.Addr, within mem.Range, visit func(base mem.Addr, w Window)) {
	if s.Element != 0 && !s.IsEmpty() {
		s.headSlots(obj, within, visit)
	}
	if s.windows == 0 {
		return
	}
	period, stride := obj, mem.Addr(s.stride)
	if s.Element != 0 {
		period += mem.Addr(s.Base)
	}
	start, end := within.Start, min(within.End, obj+s.Bytes(obj))
	first := uint32(0)
	if start > period {
		period += (start - period) / stride * stride
		first = uint32((start - period) / WindowSize)
	}
	for ; period < end; period, first = period+stride, 0 {
		for i := first; i < s.windows; i++ {
			base := period + mem.Addr(i)*WindowSize
			if base >= end {
				break
			}
			keep := ^uint64(0)
			if base < start {
				keep <<= (start - base + 3) / 4
			}
			if end-base < WindowSize {
				keep &= 1<<((end-base+3)/4) - 1
			}
			if w := s.window(i); (w.Narrow|w.Wide)&keep != 0 {
				visit(base, Window{w.Narrow & keep, w.Wide & keep})
			}
		}
	}
}

func (s *Shape) headSlots(obj mem.Addr, within mem.Range, visit func(base mem.Addr, w Window)) {
	from, to := (max(within.Start, obj)-obj+3)/4, (max(within.End, obj)-obj+3)/4
	if keep := ^uint64(0) << from &^ (^uint64(0) << to); (s.Narrow|s.Wide)&keep != 0 {
		visit(obj, Window{s.Narrow & keep, s.Wide & keep})
	}
}

// WindowOf marks the slots at some offsets below [WindowSize].
func WindowOf(narrow, wide []mem.Bytes) (w Window) {
	for _, at := range narrow {
		w.Narrow |= 1 << (at / 4)
	}
	for _, at := range wide {
		w.Wide |= 1 << (at / 4)
	}
	return w
}

// EachSlot is [Shape.Slots] a slot at a time, for code off the hot paths.
func (s *Shape) EachSlot(obj mem.Addr, within mem.Range, visit func(Slot)) {
	s.Slots(obj, within, func(base mem.Addr, w Window) {
		for !w.IsEmpty() {
			visit(w.Next(base))
		}
	})
}

// A Spec is what a shape is made from.
type Spec struct {
	Base, Element mem.Bytes // as in [Shape]
	// Narrow and Wide are the offsets of the slots: from the header in an
	// instance, and from the start of an element in an array.
	Narrow, Wide []mem.Bytes
	Head         Window // the slots before an array's elements
	Strength     Strength
	Entry        bool
	Owner        mem.Addr
}

func (p *Spec) period() (stride mem.Bytes, windows uint32) {
	stride = p.Base
	if p.Element != 0 {
		stride = max(1, WindowSize/p.Element) * p.Element
	}
	if len(p.Narrow)+len(p.Wide) == 0 {
		return stride, 0
	}
	return stride, uint32((stride + WindowSize - 1) / WindowSize)
}

// Size returns the permanent memory that the shape needs.
func (p *Spec) Size() mem.Bytes {
	_, windows := p.period()
	return mem.Bytes(unsafe.Sizeof(Shape{}) + uintptr(windows)*unsafe.Sizeof(Window{}))
}

// WriteTo makes the shape in the zeroed memory at a.
func (p *Spec) WriteTo(a mem.Addr) *Shape {
	stride, windows := p.period()
	s := mem.At[Shape](a)
	*s = Shape{
		Base: uint32(p.Base), Element: uint32(p.Element), Strength: p.Strength, Entry: p.Entry, Owner: p.Owner,
		windows: windows, stride: uint32(stride),
	}
	step := stride
	if p.Element != 0 {
		step = p.Element
	}
	for at := mem.Bytes(0); at < stride && windows != 0; at += step {
		for _, offset := range p.Narrow {
			s.window(uint32((at + offset) / WindowSize)).Narrow |= 1 << ((at + offset) % WindowSize / 4)
		}
		for _, offset := range p.Wide {
			s.window(uint32((at + offset) / WindowSize)).Wide |= 1 << ((at + offset) % WindowSize / 4)
		}
	}
	if p.Element == 0 && windows != 0 {
		s.Window = *s.window(0)
	}
	s.Plain = p.Strength == Strong && bits.OnesCount64(s.Narrow|s.Wide) == len(p.Narrow)+len(p.Wide)
	if p.Element != 0 {
		s.Window = p.Head
	}
	return s
}

// HasElementsOf reports whether two shapes of array can be copied between.
func (s *Shape) HasElementsOf(other *Shape) bool {
	if s.Element != other.Element || s.windows != other.windows {
		return false
	}
	for i := uint32(0); i < s.windows && s != other; i++ {
		if *s.window(i) != *other.window(i) {
			return false
		}
	}
	return true
}
