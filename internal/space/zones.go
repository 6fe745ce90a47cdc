package space

import "github.com/tenure-gc/tenure/internal/mem"

// A Zone says what an evacuation does about a reference into some part of the heap.
type Zone uint8

// The zones. Ignored is zero, so that a new table touches no memory.
const (
	Ignored Zone = iota
	// Objects in these three are traced.
	Young  // copied to a survivor space, or to old once they are old enough
	Old    // copied to old
	Pinned // left where they are
	// A reference into these two leaves its card dirty.
	Remembered
	Unreached // the start of a large object; becomes Remembered when referred to
)

// IsTraced reports whether objects in z are part of the collection.
func (z Zone) IsTraced() bool { return z-Young <= Pinned-Young }

const (
	zoneShift = 16
	// ZoneSize is the unit to which every space and region is aligned.
	ZoneSize = 1 << zoneShift
)

// Zones holds a zone for each [ZoneSize] bytes. Outside an evacuation, all are
// Ignored.
type Zones struct{ heap, table mem.Addr }

// Of returns the zone of a, which lies in the heap.
func (z Zones) Of(a mem.Addr) *Zone { return (*Zone)((z.table + (a-z.heap)>>zoneShift).Pointer()) }

// A ZoneRun is the zones from some address on.
type ZoneRun mem.Addr

// From returns the zones from a, which starts one.
func (z Zones) From(a mem.Addr) ZoneRun { return ZoneRun(mem.AddrOf(z.Of(a))) }

// At returns the zone at an offset from the start of the run.
func (r ZoneRun) At(offset mem.Addr) Zone {
	return *(*Zone)((mem.Addr(r) + offset>>zoneShift).Pointer())
}

// Set puts every part that r touches in one zone.
func (z Zones) Set(r mem.Range, zone Zone) {
	for a := r.Start; a < r.End; a += ZoneSize {
		*z.Of(a) = zone
	}
}

// Clear makes the whole zones of r Ignored.
func (z Zones) Clear(r mem.Range) { mem.AddrOf(z.Of(r.Start)).Span(r.Size() >> zoneShift).Zero() }
