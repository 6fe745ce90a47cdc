package object

import "github.com/tenure-gc/tenure/internal/heap/mem"

// A Strength says how a shape's instances hold their referent.
type Strength uint8

// The strengths. All but Strong make an instance begin with a [Reference].
const (
	Strong Strength = iota
	Soft
	Weak
	Final
	Phantom
	Ephemeron
)

// A Reference is the start of a reference object. Its slots are wide in every heap.
type Reference struct {
	Header   Header
	Referent mem.Addr
	Queue    mem.Addr // a [Queue], or nil
	// Next is nil until the reference is enqueued, and never again. It points at
	// the reference itself at the end of a queue and after leaving it. Once it is
	// set, the referent is an ordinary slot. Until then, a collection that has found the
	// reference keeps a tagged link here, which is no reference and is not to be copied.
	Next mem.Addr
	// Extra is an ephemeron's value, which is a slot, or the [Reference.Stamp]
	// of a soft reference.
	Extra mem.Addr
}

// ReferenceSize is the offset of the fields that follow a [Reference].
const ReferenceSize = 40

// Bits of a reference's first [Window].
const (
	ReferentBit = 1 << (8 / 4)
	ExtraBit    = 1 << (32 / 4)
)

// ReferenceSlots returns the offsets of the wide slots of a [Reference].
func ReferenceSlots(s Strength) []mem.Bytes {
	if s == Ephemeron {
		return []mem.Bytes{8, 16, 24, 32}
	}
	return []mem.Bytes{8, 16, 24}
}

// IsEnqueued reports whether the reference is on its queue, or has been.
func (r *Reference) IsEnqueued() bool {
	next := mem.Shared(&r.Next).Load()
	return next != 0 && !IsTagged(Resolve(mem.AddrOf(&r.Next), next))
}

// Stamp is when a soft reference was last read, in milliseconds.
func (r *Reference) Stamp() *int64 { return mem.At[int64](mem.AddrOf(&r.Extra)) }

// A Queue is an object that holds a list of references, linked through Next.
type Queue struct {
	Header Header
	Head   mem.Addr
}
