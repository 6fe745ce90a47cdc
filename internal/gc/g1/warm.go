package g1

import (
	"bytes"
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/mem"
)

// The first touch of a page costs several times what copying into it does, and a
// pause cannot afford it. So eden leaves enough touched regions for the next pause,
// and a background thread touches more when there are too few.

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
	if h.Config.MaxHeap > config.SmallHeap && h.isCold(warmAhead/2) && h.warming.CompareAndSwap(false, true) {
		h.Background(h.warm, func() { h.warming.Store(false) })
	}
}

func (h *Heap) warm(thread *gc.Thread) {
	t := &h.regions
	defer h.Populator.Rest()
	var took time.Duration
	for i := -1; !h.World.IsClosing(); {
		h.mu.Lock()
		if i >= 0 && t.kinds[i] == fresh {
			t.set(i, free)
			h.growth.Touched(t.size, took)
		}
		cold := h.isCold(warmAhead)
		i = bytes.LastIndexByte(t.kinds, fresh)
		h.mu.Unlock()
		if !cold {
			return
		}
		thread.Blocking(func() { took = h.Populator.Populate(t.span(i, 1)) })
	}
}
