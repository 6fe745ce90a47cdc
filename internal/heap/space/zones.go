package space

import "github.com/tenure-gc/tenure/internal/heap/mem"

// A Zone says what an evacuation does about a reference into some part of the heap.
type Zone uint8

// The zones. Ignored is zero, so that a new table touches no memory.
const (
	Ignored Zone = 0

	// Objects in these three are traced.
	Young  Zone = traced | Attend      // copied to a survivor space, or to old once old enough
	Old    Zone = traced | Attend | 8  // copied to old
	Pinned Zone = traced | Attend | 16 // left where they are

	// A reference into these two leaves its card dirty.
	Remembered Zone = 4
	Unreached  Zone = Remembered | Attend // a large object's start; a reference makes it Remembered

	// Ranked is Remembered for a region that a later evacuation will take. Card scanning notes its
	// rank instead of leaving the card dirty.
	Ranked Zone = 32

	// Attend is the bit of the zones for which dirtying a card is not enough.
	Attend Zone = 1
	traced Zone = 2
)

// IsTraced reports whether objects in z are part of the collection.
func (z Zone) IsTraced() bool { return z&traced != 0 }

const (
	zoneShift = 16
	// ZoneSize is the unit to which every space and region is aligned.
	ZoneSize = 1 << zoneShift
)

// Zones holds a zone for each [ZoneSize] bytes. Outside an evacuation, all are
// Ignored. The table starts at the base of compressed references, so that any of
// those, even nil, is looked up with one shift and no test.
type Zones struct {
	origin, table mem.Addr
	narrowShift   uint8
}

// Of returns the zone of a, which lies in the heap.
func (z *Zones) Of(a mem.Addr) *Zone { return (*Zone)((z.table + (a-z.origin)>>zoneShift).Pointer()) }

// OfNarrow returns the zone of a compressed reference.
func (z *Zones) OfNarrow(r uint32) *Zone {
	return (*Zone)((z.table + mem.Addr(r)>>(z.narrowShift&63)).Pointer())
}

// Sieve returns a bit for each reference whose zone has [Attend], and all their
// zones combined. In a large array few have, so it has no branch to mispredict.
func (z Zones) Sieve(refs *[64]uint32) (attend uint64, all Zone) {
	for i := len(refs) - 8; i >= 0; i -= 8 {
		r := (*[8]uint32)(refs[i:])
		zones := uint64(*z.OfNarrow(r[0])) | uint64(*z.OfNarrow(r[1]))<<8 | uint64(*z.OfNarrow(r[2]))<<16 | uint64(*z.OfNarrow(r[3]))<<24 |
			uint64(*z.OfNarrow(r[4]))<<32 | uint64(*z.OfNarrow(r[5]))<<40 | uint64(*z.OfNarrow(r[6]))<<48 | uint64(*z.OfNarrow(r[7]))<<56
		// The multiplication gathers the lowest bit of each byte in the top byte.
		attend = attend<<8 | zones&0x01010101_01010101*0x01020408_10204080>>56
		zones |= zones >> 32
		zones |= zones >> 16
		all |= Zone(zones | zones>>8)
	}
	return attend, all
}

// Set puts every part that r touches in one zone.
func (z *Zones) Set(r mem.Range, zone Zone) {
	for a := r.Start; a < r.End; a += ZoneSize {
		*z.Of(a) = zone
	}
}

// Clear makes the whole zones of r Ignored.
func (z *Zones) Clear(r mem.Range) { mem.AddrOf(z.Of(r.Start)).Span(r.Size() >> zoneShift).Zero() }
