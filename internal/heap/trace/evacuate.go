package trace

import (
	"sync/atomic"

	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/roots"
	"github.com/tenure-gc/tenure/internal/heap/space"
	"github.com/tenure-gc/tenure/internal/heap/work"
)

// A Destination gives an evacuation the memory to copy into. Several workers
// call it at once. A buffer has from need to want bytes, or is empty if there is
// no room.
type Destination interface {
	// SurvivorBuffer returns memory in a Remembered zone.
	SurvivorBuffer(need, want mem.Bytes) mem.Range
	// OldBuffer returns memory in an Ignored zone. Before it writes to memory
	// that card scanning could be parsing, or returns such memory, it must pass
	// that to prepare.
	OldBuffer(need, want mem.Bytes, prepare func(mem.Range)) mem.Range
	// Unused takes back the end of a buffer, and keeps its space parsable.
	Unused(r mem.Range, old bool)
}

// An Evacuation describes one copying collection. The caller sets the zones.
type Evacuation struct {
	// From is the used part of each traced space. They must be parsable.
	From []mem.Range
	// Cards is the used part of each space whose dirty cards are roots, in
	// address order.
	Cards []mem.Range
	Roots *roots.Set
	To    Destination
	// SurvivorBufferOn, if set, takes the place of To.SurvivorBuffer, and is told the home of
	// the objects that the buffer is for.
	SurvivorBufferOn func(node int, need, want mem.Bytes) mem.Range
	// Ranks has the rank of each region of 1<<RegionShift bytes that is in a Ranked zone, and zero
	// for the others. A card's entry in the heap's Ranks is the lowest that it refers to.
	Ranks       []byte
	RegionShift uint8
	// Threshold is the age at which young objects are promoted.
	Threshold  uint
	BufferSize mem.Bytes
	// OldBufferSize, if set, takes the place of BufferSize for old buffers.
	OldBufferSize mem.Bytes
	Soft          SoftPolicy
	// Overwriting, if set, is told of each reference that the reference
	// processor is about to overwrite, as a mutator's barrier would be.
	Overwriting func(obj mem.Addr)
}

// Evacuated is the outcome of an [Evacuation].
type Evacuated struct {
	References
	// Survived and Promoted are the bytes copied to each place.
	Survived, Promoted ByAge
	// Kept is the bytes left in place in each range of From. Where it is not
	// zero, the range is still in use: its other objects have become fillers,
	// and its starts are recorded.
	Kept []mem.Bytes
	// Failed says that some were left for want of room, not for being pinned.
	Failed bool
	// Overflowed says that some young objects were promoted for want of room.
	Overflowed bool
	// Deferred counts the objects that were set aside because a stack was full.
	Deferred int
	// CardBytes is how much of the heap was scanned for being on dirty cards.
	CardBytes mem.Bytes
	Workers   int
}

// Persistence returns the share of the last collection's survivors that were still
// alive, given their size, or a negative number if there were none.
func (e *Evacuated) Persistence(before mem.Bytes) float64 {
	if before == 0 {
		return -1
	}
	return float64(e.Survived.From(2)+e.Promoted.From(1)) / float64(before)
}

// ByAge is bytes by the age in the copies' headers. Only survivors get older.
type ByAge [object.MaxAge + 1]mem.Bytes

// From returns the bytes of the given age or more.
func (b *ByAge) From(age int) (total mem.Bytes) {
	for _, bytes := range b[age:] {
		total += bytes
	}
	return total
}

// An Evacuator copies reachable objects depth first, which keeps a structure
// together and reads one that was built in order as a stream.
type Evacuator struct {
	heap *space.Map
	gang *work.Gang

	// The rest belongs to the evacuation under way.
	*Evacuation
	workers []*copier
	groups  work.Claims
	chunks  chunks
	slices  work.Pool[slice]
	surplus work.Pool[[]object.Slot]
	// flagged says that some kept objects are unscanned, and on no list: see [copier.keep].
	flagged atomic.Bool
}

// NewEvacuator returns the evacuator of a heap.
func NewEvacuator(heap *space.Map, gang *work.Gang) *Evacuator {
	return &Evacuator{heap: heap, gang: gang}
}

// Run carries out an evacuation. The world must be stopped.
func (e *Evacuator) Run(plan *Evacuation) Evacuated {
	e.Evacuation = plan
	e.workers = make([]*copier, e.gang.Size)
	e.groups.Reset(len(plan.Roots.Strong))
	e.chunks.reset(e.heap.Cards, plan.Cards)

	var result Evacuated
	result.Workers = e.gang.Run(func(id int) {
		e.workers[id] = newCopier(e)
		e.workers[id].run()
	})
	result.References = processReferences(e, &e.heap.Format, plan.Roots.Weak)

	kept := false
	for _, w := range e.workers[:result.Workers] {
		kept = kept || w.kept
		w.retire(&result)
	}
	result.Kept = make([]mem.Bytes, len(plan.From))
	if kept {
		for i, r := range plan.From {
			if result.Failed || *e.heap.Zones.Of(r.Start) == space.Pinned {
				result.Kept[i] = e.restore(r)
			}
		}
	}
	e.Evacuation, e.workers = nil, nil
	return result
}

func (e *Evacuator) hasWork() bool { return !e.surplus.IsEmpty() || !e.slices.IsEmpty() }

// IsYoung reports whether, during an evacuation, a root that holds a must be
// visited by the next one too.
func (e *Evacuator) IsYoung(a mem.Addr) bool { return e.zone(a) != space.Ignored }

// Rank is IsYoung for roots that keep ranks, as cards do.
func (e *Evacuator) Rank(a mem.Addr) roots.Rank {
	switch e.zone(a) {
	case space.Ignored:
		return roots.Never
	case space.Ranked:
		return roots.Rank(e.Ranks[a.Minus(e.heap.Heap.Start)>>e.RegionShift])
	}
	return roots.Young
}

func (e *Evacuator) zone(a mem.Addr) space.Zone {
	if !e.heap.Heap.Contains(a) {
		return space.Ignored
	}
	return *e.heap.Zones.Of(a)
}

// restore makes r an ordinary space again if objects were kept in it, and
// returns their size.
func (e *Evacuator) restore(r mem.Range) (kept mem.Bytes) {
	end := r.Start // of the last kept object
	e.heap.Walk(r, func(obj mem.Range, _ *object.Shape) bool {
		if h := object.HeaderOf(obj.Start); *h&object.Kept != 0 {
			*h &^= object.Flags
			e.heap.FillOld(mem.Range{Start: end, End: obj.Start})
			e.heap.Starts.Record(obj)
			kept, end = kept+obj.Size(), obj.End
		}
		return true
	})
	e.heap.FillOld(mem.Range{Start: end, End: r.End})
	return kept
}

// The methods below make the evacuator a tracer. They run on one goroutine.

func (e *Evacuator) survivor(obj mem.Addr) mem.Addr {
	zone := e.zone(obj)
	if zone == space.Unreached {
		// Whether a large object is reachable is not known until the end, so
		// even a weak reference keeps it for now.
		*e.heap.Zones.Of(obj) = space.Remembered
	}
	if !zone.IsTraced() {
		return obj
	}
	switch h := *object.HeaderOf(obj); {
	case h&object.Forwarded != 0:
		return e.heap.Heap.Start + h.Forwardee()
	case h&object.Kept != 0:
		return obj
	}
	return 0
}

func (e *Evacuator) retain(slot *mem.Addr) {
	w := e.workers[0]
	w.found = w.collect(w.found, mem.AddrOf(slot), object.Window{Wide: 1})
	if len(w.found) >= longestList {
		w.drain()
	}
}

func (e *Evacuator) write(slot *mem.Addr, obj mem.Addr) {
	if e.Overwriting != nil {
		e.Overwriting(*slot)
	}
	*slot = obj
	if e.zone(obj) != space.Ignored || e.heap.Image.Objects.Contains(mem.AddrOf(slot)) { // card.covers, image.cards
		e.heap.Cards.Mark(mem.AddrOf(slot))
	}
}

func (e *Evacuator) finish(found *findings) {
	first := e.workers[0]
	for first.run(); e.flagged.Swap(false); first.run() {
		for _, r := range e.From {
			e.heap.Walk(r, func(obj mem.Range, _ *object.Shape) bool {
				if h := object.HeaderOf(obj.Start); *h&object.Flags == unscannedFlags {
					*h &^= object.Watched
					first.scan(obj.Start)
					first.drain() // which leaves r parsable again
				}
				return true
			})
		}
	}
	for _, w := range e.workers {
		if w != nil {
			found.takeFrom(&w.findings)
		}
	}
}
