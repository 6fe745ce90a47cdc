package trace

import (
	"math/bits"
	"sync/atomic"

	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// Copying depth first waits for memory at each link of a structure that grew over
// time, such as a list. Copying breadth first would overlap the waits, but scatter
// the copies. So a scout goes ahead breadth first and only reads, and the copier
// then finds the objects in the cache.
const (
	// scoutSlots is how many slots a scout starts from, and scoutObjects how many
	// objects it reads at most, which the second-level cache must hold.
	scoutSlots, scoutObjects = 256, 4096
	// nearby is the distance within which the processor finds an object by itself.
	nearby = 256
	// scoutRest is how many slots go unscouted after a trip that found little.
	scoutRest = 32 * scoutSlots
)

// scout brings into the cache what the slots lead to by distant references.
func (w *copier) scout(slots []object.Slot) {
	queue, n := &w.scratch.scouted, len(slots)
	for i, slot := range slots {
		queue[i] = w.format.Target(slot)
	}
	for read, fetched := 0, 0; read < n; {
		ahead := min(n, read+2*batch)
		mem.Prefetch(queue[fetched:ahead])
		fetched = ahead
		for end := min(n, read+batch); read < end; read++ {
			obj, before := queue[read], n
			h := object.LoadHeader(obj)
			if h&object.Flags != 0 {
				continue
			}
			for mask := w.format.Shape(h).Narrow; mask != 0 && n < scoutObjects; mask &= mask - 1 {
				ref := mem.At[atomic.Uint32](obj + mem.Addr(bits.TrailingZeros64(mask))*4).Load()
				if target := w.format.Decode(ref); target-obj+nearby > 2*nearby && w.zones.OfNarrow(ref).IsTraced() {
					queue[n] = target
					n++
				}
			}
			// Another worker writes a deferred link only after the header.
			if object.LoadHeader(obj) != h {
				n = before
			}
		}
	}
	if w.unscouted = len(slots); n < len(slots)*3/2 {
		w.unscouted += scoutRest
	}
}
