// Package mem maps memory outside Go's heap and gives raw access to it. Below
// the public API, all calls into the operating system are here.
package mem

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/tenure-gc/tenure/event"
)

// Bytes is an amount of memory.
type Bytes = event.Bytes

// Common sizes.
const (
	Word Bytes = 8
	KB   Bytes = 1 << 10
	MB   Bytes = 1 << 20
	GB   Bytes = 1 << 30
)

// RoundUp returns the least multiple of grain, a power of two, that is not below n.
func RoundUp[N Bytes | Addr](n N, grain Bytes) N { return (n + N(grain) - 1) &^ (N(grain) - 1) }

// RoundDown returns the greatest multiple of grain, a power of two, that is not above n.
func RoundDown[N Bytes | Addr](n N, grain Bytes) N { return n &^ (N(grain) - 1) }

// Class returns the exponent of the greatest power of two that is not above size.
func Class(size Bytes) int { return bits.Len64(uint64(size)) - 1 }

// Less returns a - b, or zero if b is the greater.
func Less(a, b Bytes) Bytes { return a - min(a, b) }

// An Addr is an address in mapped memory. Go's collector neither follows nor
// moves what it points at.
type Addr uintptr

// AddrOf returns the address that p holds.
func AddrOf[T any](p *T) Addr { return Addr(unsafe.Pointer(p)) }

// At returns a as a pointer. T must hold no Go pointers.
func At[T any](a Addr) *T { return (*T)(unsafe.Add(nil, a)) }

// Slice returns the memory of r as elements of type T.
func Slice[T any](r Range) []T {
	return unsafe.Slice(At[T](r.Start), uintptr(r.Size())/unsafe.Sizeof(*new(T)))
}

// Pointer returns a as an untyped pointer.
func (a Addr) Pointer() unsafe.Pointer { return unsafe.Add(nil, a) }

// Plus returns the address n bytes above a.
func (a Addr) Plus(n Bytes) Addr { return a + Addr(n) }

// Minus returns the distance from b up to a.
func (a Addr) Minus(b Addr) Bytes { return Bytes(a - b) }

// Span returns the n bytes that start at a.
func (a Addr) Span(n Bytes) Range { return Range{a, a + Addr(n)} }

// An AtomicAddr is an address that goroutines share.
type AtomicAddr struct{ v atomic.Uintptr }

// Load returns the address.
func (a *AtomicAddr) Load() Addr { return Addr(a.v.Load()) }

// Store sets the address.
func (a *AtomicAddr) Store(v Addr) { a.v.Store(uintptr(v)) }

// CompareAndSwap sets the address to v if it is still old.
func (a *AtomicAddr) CompareAndSwap(old, v Addr) bool {
	return a.v.CompareAndSwap(uintptr(old), uintptr(v))
}

// A Range is the addresses from Start up to, but without, End.
type Range struct{ Start, End Addr }

// Size returns the number of bytes in r.
func (r Range) Size() Bytes { return Bytes(r.End - r.Start) }

// IsEmpty reports whether r holds no address.
func (r Range) IsEmpty() bool { return r.Start >= r.End }

// Contains reports whether a lies in r.
func (r Range) Contains(a Addr) bool { return a-r.Start < r.End-r.Start }

// Overlaps reports whether r and s share an address.
func (r Range) Overlaps(s Range) bool { return !r.Clip(s).IsEmpty() }

// Clip returns the part of r that lies in s.
func (r Range) Clip(s Range) Range {
	start := max(r.Start, s.Start)
	return Range{start, max(start, min(r.End, s.End))}
}

// Inward returns the whole grains that lie in r.
func (r Range) Inward(grain Bytes) Range {
	start := RoundUp(r.Start, grain)
	return Range{start, max(start, RoundDown(r.End, grain))}
}

// Outward returns the whole grains that r touches.
func (r Range) Outward(grain Bytes) Range {
	return Range{RoundDown(r.Start, grain), RoundUp(r.End, grain)}
}

// Zero clears r.
func (r Range) Zero() {
	if !r.IsEmpty() {
		clear(Slice[byte](r))
	}
}

// Poison fills r, which is whole words, with a pattern that is neither a valid
// header nor a likely value, so that a stale pointer shows itself.
func (r Range) Poison() {
	for a := r.Start; a < r.End; a += Addr(Word) {
		*At[uint64](a) = 0xBAADBABE_BAADBABE
	}
}

// Move copies n bytes from src to dst. The two may overlap.
func Move(dst, src Addr, n Bytes) {
	copy(unsafe.Slice(At[byte](dst), n), unsafe.Slice(At[byte](src), n))
}

// Shared returns p for atomic access.
func Shared(p *Addr) *AtomicAddr { return (*AtomicAddr)(unsafe.Pointer(p)) }

// Recast returns the memory of s as elements of another type.
func Recast[To, From any](s []From) []To {
	size := uintptr(len(s)) * unsafe.Sizeof(s[0])
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), size/unsafe.Sizeof(*new(To)))
}
