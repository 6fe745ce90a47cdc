package inspect

import (
	"math/bits"
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/card"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// FastPaths tells a compiler how to allocate, store and poll without calling Go. Nothing
// in it changes while the heap is open. Addresses are those of headers: a [tenure.Ref] is
// HeaderSize more.
//
// To allocate, take Top, and raise it by the size that [Allocation] gives unless that
// would pass Limit. The memory is zero. Write the header, and an array's 32-bit length
// after it. Otherwise call the layout's own method.
//
// To store a reference in a slot that lies outside the Span bytes from Start, first pass
// what the slot held to [tenure.Mutator.KeepAlive]. That may be put off until just before
// the next safepoint. After any store of an object, write Dirty to the byte at
// CardBias + slot>>CardShift.
//
// To poll, call [tenure.Mutator.Poll] if the 32 bits at Attention are not zero.
type FastPaths struct {
	// Top, Limit, Start, Span and Attention are offsets in a [tenure.Mutator]. The first
	// four are words, which change only when their mutator calls the heap.
	Top, Limit, Start, Span, Attention uintptr
	// Size is what Span is while no store has anything to keep alive.
	Size uintptr

	// A slot has SlotSize bytes, and holds zero or (address - Base) >> Shift.
	Base            uintptr
	Shift, SlotSize uint8

	CardBias         uintptr
	CardShift, Dirty uint8

	// A header has the layout id from bit IDShift up, the two lock bits at LockShift, and 31
	// bits of identity hash at HashShift, which are zero until one is assigned.
	HeaderSize, IDShift, LockShift, HashShift uint8

	// Referent is the offset of the word in which a [tenure.Reference] has the address of its
	// referent. Using that, other than to compare it, is like overwriting a slot that holds it. A soft
	// one must then get *Clock at the offset Stamp. In a mapped image the word may have its top bit
	// set instead, as may a [tenure.ValueField] that holds a reference: leave those to the methods.
	Referent, Stamp uintptr
	Clock           *int64

	// Layout has the offsets in a [tenure.DynamicLayout] of the words of its [Allocation], for code
	// that learns the layout only as it runs.
	Layout struct{ Header, Size, Rounded, Element, Mask, SlowLength uintptr }
}

// FastPathsOf describes the heap of m. It is not a safepoint.
func FastPathsOf(m *tenure.Mutator) FastPaths {
	t := (*gc.Thread)(unsafe.Pointer(m))
	p := FastPaths{
		Top: unsafe.Offsetof(t.Top), Limit: unsafe.Offsetof(t.Limit), Start: unsafe.Offsetof(t.Start), Span: unsafe.Offsetof(t.Span),
		Attention: unsafe.Offsetof(t.Thread) + unsafe.Offsetof(t.Thread.Attention), Size: uintptr(t.Heap.Size()),
		Base: uintptr(t.Body) - object.HeaderSize, Shift: t.Shift, SlotSize: 4,
		CardBias: uintptr(t.CardBias), CardShift: card.Shift, Dirty: card.Dirty,
		HeaderSize: object.HeaderSize, IDShift: object.IDShift,
		LockShift: uint8(bits.TrailingZeros64(uint64(object.Header(0).WithLock(1)))),
		HashShift: uint8(bits.TrailingZeros64(uint64(object.Header(0).WithHash(1)))),
		Referent:  unsafe.Offsetof(object.Reference{}.Referent), Stamp: unsafe.Offsetof(object.Reference{}.Extra), Clock: &t.Core.Clock,
	}
	var l gc.Layout
	p.Layout.Header, p.Layout.Size, p.Layout.SlowLength = unsafe.Offsetof(l.Header), unsafe.Offsetof(l.FastSize), unsafe.Offsetof(l.SlowLength)
	p.Layout.Rounded, p.Layout.Element, p.Layout.Mask = unsafe.Offsetof(l.Rounded), unsafe.Offsetof(l.Element), unsafe.Offsetof(l.Mask)
	if t.Core.Wide {
		p.SlotSize = 8
	}
	return p
}

// An Allocation is what [FastPaths] needs to know of a layout.
type Allocation struct {
	Header uint64
	// Size points at the size of an instance, which is more than any buffer holds if
	// instances must take the slow path.
	Size *uintptr
	// An array takes (Rounded + length*Element) & Mask bytes. Element is zero for an instance. Lengths from *SlowLength up must
	// take the slow path.
	Rounded, Element, Mask uintptr
	SlowLength             *uint
}

// AllocationOf describes a layout. If that has an owner, pauses change *Size and *SlowLength,
// so code must read them each time.
func AllocationOf(layout *tenure.DynamicLayout) Allocation {
	l := (*gc.Layout)(unsafe.Pointer(layout))
	return Allocation{
		Header: uint64(l.Header), Size: (*uintptr)(unsafe.Pointer(&l.FastSize)),
		Rounded: uintptr(l.Rounded), Element: uintptr(l.Element), Mask: uintptr(l.Mask), SlowLength: &l.SlowLength,
	}
}
