package trace

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/tenure-gc/tenure/internal/heap/card"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/space"
)

const (
	stackSize = 1 << 14
	// wholeObject is the largest object whose slots are all pushed at once.
	wholeObject = 1024
	// stackLimit leaves room for them.
	stackLimit = stackSize - 2*wholeObject/4
	// longestList bounds the lists that could otherwise grow with the heap.
	longestList = 1 << 13
	// batch is how many root slots have their targets prefetched together.
	batch = 12
	// fewBuffers is how many a worker fills from one end only. The middle of its last
	// buffer cannot be given back, which is too much to lose in a small pause.
	fewBuffers = 8
)

// A copier is one worker's part of an evacuation.
//
// Its work is slots whose targets are traced and have yet to be updated. No
// slot is listed twice, so a listed slot never holds a new address already.
type copier struct {
	// Copies of what the fast loop reads.
	format    object.Format
	zones     space.Zones
	cards     card.Table
	starts    card.Starts
	outside   space.Zone // Ignored
	threshold uint
	shared    bool // other workers are running
	ranking   bool // it is scanning a chunk, and so is alone in writing those cards' ranks
	mixed     bool // where an object goes depends on where it is: old ones move too, or NUMA is on

	young, old mem.Range // what is left of its buffers
	requests   int       // for more
	stack      []object.Slot
	// found holds slots from cards and large objects. Their targets are far
	// apart, so they reach the stack through the prefetcher.
	found []object.Slot
	taken int // from the start of found
	// unscouted is how many of them to take before the scout, which reads ahead to
	// warm the cache, next goes out. See scout.go.
	unscouted int
	// deferred lists the objects whose copies have yet to be scanned because
	// the stack was full. They are linked through the bodies they left behind.
	deferred mem.Addr
	// unscanned is the same for kept objects, which have no word to spare.
	unscanned []mem.Addr
	// prepared is a range in which no card is left to scan.
	prepared mem.Range

	result Evacuated
	kept   bool
	findings
	atHome

	e       *Evacuator
	scratch *scratch
	prepare func(mem.Range)
}

// scratch is memory that a worker needs only within a pause. It is pooled so
// that thousands of idle heaps do not hold one each.
type scratch struct {
	stack   [stackSize]object.Slot
	found   []object.Slot
	scouted [scoutObjects]mem.Addr
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

func newCopier(e *Evacuator) *copier {
	w := &copier{
		format: e.heap.Format, zones: e.heap.Zones, cards: e.heap.Cards, starts: e.heap.Starts,
		threshold: e.Threshold, e: e, scratch: scratchPool.Get().(*scratch),
	}
	w.stack, w.found, w.prepare = w.scratch.stack[:0], w.scratch.found[:0], w.scanCardsNear
	w.mixed = slices.ContainsFunc(e.From, func(r mem.Range) bool {
		return !r.IsEmpty() && *w.zones.Of(r.Start) != space.Young
	})
	if e.SurvivorBufferOn != nil {
		w.mixed, w.parked = true, make([]mem.Range, e.heap.Homes.Count())
	}
	return w
}

// retire gives back the worker's buffers, and adds its counts to total.
func (w *copier) retire(total *Evacuated) {
	w.release(&w.young)
	w.release(&w.old)
	for _, r := range w.parked {
		w.unused(r, false)
	}
	for age := range total.Survived {
		total.Survived[age] += w.result.Survived[age]
		total.Promoted[age] += w.result.Promoted[age]
	}
	total.CardBytes += w.result.CardBytes
	total.Deferred += w.result.Deferred
	total.Failed = total.Failed || w.result.Failed
	total.Overflowed = total.Overflowed || w.result.Overflowed
	w.scratch.found = w.found
	scratchPool.Put(w.scratch)
}

// run works until the evacuation has no work left.
func (w *copier) run() {
	e := w.e
	w.shared = e.gang.Spent(0)
	for {
		w.drain()
		if i, ok := e.groups.Next(); ok {
			e.Roots.Strong[i].Run(w.visitRoots)
		} else if s, ok := nextSlice(&e.slices); ok {
			w.format.ShapeOf(s.obj).Slots(s.obj, s.rest, w.find)
			w.spent(int(s.rest.Size() / 32))
		} else if c := e.chunks.next(); c != nil {
			w.scanChunk(c)
		} else if slots, ok := e.surplus.Steal(); ok {
			w.found = append(w.found, slots...)
		} else if !e.gang.Idle(e.hasWork) {
			return
		}
	}
}

func (w *copier) spent(effort int) {
	if !w.shared {
		w.shared = w.e.gang.Spent(effort)
	}
}

func (w *copier) visitRoots(refs []mem.Addr) {
	for i, obj := range refs {
		if zone := w.e.zone(obj); zone.IsTraced() {
			refs[i] = w.evacuate(obj)
			if len(w.stack) > batch {
				w.drainStack()
			}
		} else if zone == space.Unreached {
			*w.zones.Of(obj) = space.Remembered
		}
	}
}

// drain does all the work that this worker holds.
func (w *copier) drain() {
	var targets [3 * batch]mem.Addr
	for {
		w.drainStack()
		switch rest := w.found[w.taken:]; {
		case len(rest) > 0:
			// Copy one batch while the next is on its way from memory. Taking them
			// in order keeps objects that were allocated in a row in a row.
			n := min(batch, len(rest))
			if w.unscouted <= 0 && n == batch {
				w.scout(rest[:min(scoutSlots, len(rest))])
			}
			w.unscouted -= n
			ahead := rest[n:min(2*batch, len(rest))]
			for i, slot := range ahead {
				// What an object refers to was often allocated just before it.
				obj := w.format.Target(slot)
				targets[3*i], targets[3*i+1], targets[3*i+2] = obj+24, obj-40, obj-104
			}
			mem.Prefetch(targets[:3*len(ahead)])
			w.stack, w.taken = append(w.stack, rest[:n]...), w.taken+n
			slices.Reverse(w.stack)
			if n == len(rest) {
				w.found, w.taken = w.found[:0], 0
			}
		case w.deferred != 0:
			obj := w.deferred
			to := w.format.Heap.Start + object.HeaderOf(obj).Forwardee()
			// The word goes back because it may be a length: space.parsable.
			w.deferred, *deferredLink(obj) = *deferredLink(obj), *deferredLink(to)
			w.scan(to)
		case len(w.unscanned) > 0:
			last := len(w.unscanned) - 1
			w.scan(w.unscanned[last])
			w.unscanned = w.unscanned[:last]
		default:
			return
		}
	}
}

func deferredLink(obj mem.Addr) *mem.Addr { return mem.At[mem.Addr](obj + object.HeaderSize) }

func (w *copier) drainStack() {
	for len(w.stack) > 0 {
		if w.shared && w.e.gang.Hungry() {
			w.share()
		}
		w.copyPlain()
		if n := len(w.stack); n > 0 {
			slot := w.stack[n-1]
			w.stack = w.stack[:n-1]
			to := w.evacuate(w.format.Target(slot))
			w.format.Point(slot, to)
			if w.e.zone(to) != space.Ignored {
				w.cards.Mark(slot.Addr()) // card.covers
			}
		}
	}
}

// share leaves half of this worker's slots for others to steal. Of the stack it
// gives away the oldest, which lead to the most objects.
func (w *copier) share() {
	switch found, stacked := (len(w.found)-w.taken)/2, len(w.stack)/2; {
	case w.e.hasWork():
	case found > 0:
		w.e.surplus.Put(slices.Clone(w.found[len(w.found)-found:]))
		w.found = w.found[:len(w.found)-found]
	case stacked > 0:
		w.e.surplus.Put(slices.Clone(w.stack[:stacked]))
		w.stack = slices.Delete(w.stack, 0, stacked)
	default:
		return
	}
	w.e.gang.Wake()
}

// copyPlain empties the stack, or stops with a slot on top that needs
// [copier.evacuate]. It is that routine's fast path: small plain objects
// and room in the buffer.
func (w *copier) copyPlain() {
	stack, n := &w.scratch.stack, uint(len(w.stack))
	var lastSlots uint64 // of the last object copied
	for n-1 < stackLimit {
		slot := stack[n-1]
		obj := w.format.Target(slot)
		h := object.LoadHeader(obj)
		if h&object.Flags != 0 {
			if h&object.Forwarded == 0 {
				break
			}
			to := w.format.Heap.Start + h.Forwardee()
			w.format.Point(slot, to)
			if *w.zones.Of(to) != space.Ignored {
				w.cards.Mark(mem.Addr(slot))
			}
			n--
			continue
		}

		shape := w.format.Shape(h)
		size := w.format.Size(obj, shape)
		if !shape.Plain || size > smallObject {
			break
		}
		buffer := &w.old
		if h.Age() < w.threshold {
			buffer = &w.young
		}
		if w.mixed {
			if zone := *w.zones.Of(obj); zone == space.Old {
				buffer = &w.old
			} else if zone == space.Pinned || buffer == &w.young && w.isAway(obj) {
				break
			}
		}
		to := buffer.Start
		if to+size > buffer.End {
			break
		}
		// Arrays of scalars fill a buffer from its other end, so that the objects which
		// link a structure share cache lines, and cards. One that is all that an object
		// refers to, as a string's bytes are, stays beside it.
		apart := shape.Element != 0 && lastSlots&(lastSlots-1) != 0 && w.requests > fewBuffers
		if apart {
			to = buffer.End - size
		}
		if forwarded := h.ForwardedTo(to - w.format.Heap.Start); !w.shared {
			*object.HeaderOf(obj) = forwarded
		} else if !object.SwapHeader(obj, h, forwarded) {
			continue
		}
		n--
		if lastSlots = shape.Narrow | shape.Wide; apart {
			buffer.End = to
		} else {
			buffer.Start = to + size
		}
		w.format.Point(slot, to)
		if buffer == &w.young {
			h = h.Older()
			w.result.Survived[h.Age()] += mem.Bytes(size)
			w.cards.Mark(mem.Addr(slot))
		} else {
			w.result.Promoted[h.Age()] += mem.Bytes(size)
			w.starts.RecordSmall(to)
		}
		object.CopyBody(to, obj, size)
		*object.HeaderOf(to) = h

		for mask := shape.Narrow; mask != 0; mask &= mask - 1 {
			offset := mem.Addr(bits.TrailingZeros64(mask)) * 4
			if zone := w.zones.OfNarrow(*(*uint32)((obj + offset).Pointer())); zone.IsTraced() {
				stack[n%stackSize] = object.Slot(to + offset)
				n++
			} else if *zone != space.Ignored {
				w.remember(to+offset, zone)
			}
		}
		for mask := shape.Wide; mask != 0; mask &= mask - 1 {
			offset := mem.Addr(bits.TrailingZeros64(mask)) * 4
			if zone := w.zoneOfWide(obj + offset); zone.IsTraced() {
				stack[n%stackSize] = object.WideSlot(to + offset)
				n++
			} else if *zone != space.Ignored {
				w.remember(to+offset, zone)
			}
		}
	}
	w.stack = stack[:n]
}

// zoneOfWide returns the zone of what the wide slot at a holds.
func (w *copier) zoneOfWide(a mem.Addr) *space.Zone {
	if target := *(*mem.Addr)(a.Pointer()); w.format.Heap.Contains(target) {
		return w.zones.Of(target)
	}
	return &w.outside
}

// remember deals with a slot whose target is in a zone that is neither traced nor ignored.
func (w *copier) remember(slot mem.Addr, zone *space.Zone) {
	w.cards.Mark(slot)
	if *zone == space.Unreached {
		*zone = space.Remembered
	}
}

// collect appends to list the slots of a window that have to be updated.
func (w *copier) collect(list []object.Slot, base mem.Addr, window object.Window) []object.Slot {
	if window.IsDense() {
		var all space.Zone
		window.Narrow, all = w.zones.Sieve(mem.At[[64]uint32](base))
		if all&space.Remembered != 0 || all&space.Ranked != 0 && !w.ranking {
			w.cards.Mark(base)
			w.cards.Mark(base + object.WindowSize - 4)
		} else if all&space.Ranked != 0 {
			w.rankDense(base)
		}
	}
	n := len(list)
	list = slices.Grow(list, 64)
	out, count := (*[64]object.Slot)(list[n:n+64]), uint(0)
	for mask := window.Narrow; mask != 0; mask &= mask - 1 {
		slot := base + mem.Addr(bits.TrailingZeros64(mask))*4
		if zone := w.zones.OfNarrow(*(*uint32)(slot.Pointer())); zone.IsTraced() {
			out[count%64] = object.Slot(slot)
			count++
		} else if *zone != space.Ignored {
			w.rememberOrRank(object.Slot(slot), zone)
		}
	}
	for mask := window.Wide; mask != 0; mask &= mask - 1 {
		slot := base + mem.Addr(bits.TrailingZeros64(mask))*4
		if zone := w.zoneOfWide(slot); zone.IsTraced() {
			out[count%64] = object.WideSlot(slot)
			count++
		} else if *zone != space.Ignored {
			w.rememberOrRank(object.WideSlot(slot), zone)
		}
	}
	return list[:n+int(count)]
}

func (w *copier) find(base mem.Addr, window object.Window) {
	w.found = w.collect(w.found, base, window)
}
