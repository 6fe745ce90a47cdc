// Package object defines what an object looks like in memory: its header, its
// shape, and the slots in which it holds references.
//
// An object is named by the address of its header. It is a multiple of the
// heap's alignment, and at least [MinSize] bytes. An array keeps its length in
// the four bytes after the header.
package object

import (
	"sync/atomic"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// Sizes and offsets within an object.
const (
	HeaderSize = 8
	// MinSize leaves room for a link in an object that has been copied away,
	// and keeps a pointer to an object's body inside that object.
	MinSize = 16
	// MaxLength is HotSpot's limit on the elements of an array.
	MaxLength = 1<<31 - 3
	// MaxSize keeps the distance to an object's start within 32 bits of words.
	MaxSize = 32*mem.GB - mem.MB
)

// A Header is the first word of an object.
//
//	63      40 39      9 8   5 4    3 2       1    0
//	layout id  hash      age   lock   watched kept forwarded
//	layout id  where the copy is      0       0    1
//
// Forwarding overlays the hash, age and lock but never the layout id, so a
// space can be walked in the middle of a collection.
type Header uint64

// The flags are clear between pauses, except in dead objects. An evacuation sets the first
// two, and the reference processor sets the third, after either kind of tracing.
const (
	Forwarded Header = 1 << iota // the object has been copied
	Kept                         // it could not be, and stays where it is
	Watched                      // an ephemeron waits for it to be reached

	Flags = Forwarded | Kept | Watched
)

const (
	lockShift = 3
	ageShift  = 5
	hashShift = 9

	// IDShift is the position of the layout id.
	IDShift = 40

	// MaxAge is the greatest age that a header can record.
	MaxAge = 15
	// MaxLock is the greatest value of the lock bits.
	MaxLock = 3
	// MaxHash is the greatest identity hash. Zero means that none is assigned.
	MaxHash = 1<<31 - 1

	forwardeeMask = (1<<IDShift - 1) &^ Flags
)

// HeaderOf returns the header of obj, for use where no other goroutine can be
// writing the bits that matter.
func HeaderOf(obj mem.Addr) *Header { return (*Header)(obj.Pointer()) }

// LoadHeader reads the header of obj atomically.
func LoadHeader(obj mem.Addr) Header { return Header((*atomic.Uint64)(obj.Pointer()).Load()) }

// SwapHeader changes the header of obj to h if it is still old.
func SwapHeader(obj mem.Addr, old, h Header) bool {
	return (*atomic.Uint64)(obj.Pointer()).CompareAndSwap(uint64(old), uint64(h))
}

// Length returns the length word of an array.
func Length(obj mem.Addr) *uint32 { return (*uint32)((obj + HeaderSize).Pointer()) }

// ID returns the id of the object's shape.
func (h Header) ID() ID { return ID(h >> IDShift) }

// Kind returns the id and the flags, which decide how the object is traced.
func (h Header) Kind() Header { return h &^ forwardeeMask }

// Age returns how many young collections the object has survived.
func (h Header) Age() uint { return uint(h>>ageShift) & MaxAge }

// Older returns h after one more young collection.
func (h Header) Older() Header {
	if h.Age() == MaxAge {
		return h
	}
	return h + 1<<ageShift
}

// Hash returns the identity hash, or zero.
func (h Header) Hash() uint32 { return uint32(h>>hashShift) & MaxHash }

// WithHash returns h, which has no hash, with one.
func (h Header) WithHash(hash uint32) Header { return h | Header(hash)<<hashShift }

// Lock returns the bits that are the client's to use.
func (h Header) Lock() uint8 { return uint8(h>>lockShift) & MaxLock }

// WithLock returns h with other lock bits.
func (h Header) WithLock(bits uint8) Header {
	return h&^(MaxLock<<lockShift) | Header(bits)<<lockShift
}

// ForwardedTo returns the header of an object whose copy lies at the given
// offset from the start of the heap.
func (h Header) ForwardedTo(offset mem.Addr) Header {
	return h>>IDShift<<IDShift | Header(offset) | Forwarded
}

// Forwardee returns the offset that was given to ForwardedTo.
func (h Header) Forwardee() mem.Addr { return mem.Addr(h & forwardeeMask) }

// CopyBody copies all but the header of a small object, without a call. A wide load
// that took in a header which has just been forwarded would stall the processor.
func CopyBody(to, obj, size mem.Addr) {
	for i := size - 16; int(i) >= HeaderSize; i -= 16 {
		*(*[16]byte)((to + i).Pointer()) = *(*[16]byte)((obj + i).Pointer())
	}
	*(*uint64)((to + HeaderSize).Pointer()) = *(*uint64)((obj + HeaderSize).Pointer())
}
