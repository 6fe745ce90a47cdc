package g1

import (
	"bytes"
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// A warm region is a free one whose pages have been touched. Eden leaves enough of them for
// the next pause to copy into, and the core's toucher warms more when there are too few.

// warmAhead is how much is touched beyond what is known to be needed.
const warmAhead = 16 * mem.MB

// regionsToKeepWarm returns how many the next pause may copy into. The caller holds mu.
func (h *Heap) regionsToKeepWarm() int {
	t := &h.regions
	young := t.bytes(h.edenTarget + t.count[survivor])
	copies := h.model.Survivors(young)
	if h.remembered.state >= ready {
		copies += min(h.model.Old(young), t.bytes(h.percentOfCapacity(10)))
	}
	return t.holding(copies) + 2
}

// isCold reports whether there are regions to touch: those, the rest of eden, and a
// few more. Eden fills several times as fast as memory is touched, so that has to
// begin long before it runs out.
func (h *Heap) isCold(more mem.Bytes) bool {
	t := &h.regions
	wanted := h.regionsToKeepWarm() + max(0, h.edenTarget-t.count[eden]) + t.holding(more)
	// Only in proportion to what has been allocated, so that a heap which falls idle takes
	// little for a pause that never comes.
	return t.count[fresh] > 0 && t.count[free] < min(wanted, 16*(t.count[eden]-1))
}

func (h *Heap) startWarming() {
	if h.Config.MaxHeap > config.SmallHeap && h.isCold(warmAhead/2) {
		h.TouchAhead(h.nextToWarm)
	}
}

// nextToWarm is a [gc.TouchPlan].
func (h *Heap) nextToWarm(last mem.Range, took time.Duration) mem.Range {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := &h.regions
	if !last.IsEmpty() && t.kinds[t.indexOf(last.Start)] == fresh {
		t.set(t.indexOf(last.Start), free)
		h.growth.Touched(t.size, took)
	}
	if !h.isCold(warmAhead) {
		return mem.Range{}
	}
	return t.span(bytes.LastIndexByte(t.kinds, fresh), 1)
}
