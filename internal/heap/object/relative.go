package object

import "github.com/tenure-gc/tenure/internal/heap/mem"

// One image is mapped at many addresses, so its wide slots cannot hold addresses. They hold
// relative references instead: the distance from the slot to the object, under a tag that
// no other value has. To a collector that is one more tagged value, which is right, since
// the objects of an image neither move nor die.
//
// Invariant relative.stays: a relative reference is found only where the image had it.
// Whoever reads a wide slot for a client, or copies one, resolves it first.
const (
	RelativeTag = 0xFFFE
	// RelativeZero would refer to the slot itself.
	RelativeZero = RelativeTag<<TagShift + 1<<(TagShift-1)
)

// Relative returns the relative reference from a slot to an object.
func Relative(slot, obj mem.Addr) mem.Addr { return RelativeZero + obj - slot }

// Resolve returns the value that the contents of the wide slot at an address stand for.
func Resolve(slot, contents mem.Addr) mem.Addr {
	if contents>>TagShift == RelativeTag {
		return contents - RelativeZero + slot
	}
	return contents
}

// Read returns the value of a wide slot.
func Read(slot *mem.Addr) mem.Addr { return Resolve(mem.AddrOf(slot), *slot) }
