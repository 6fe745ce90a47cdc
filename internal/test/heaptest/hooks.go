package heaptest

import (
	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/gc"
)

// CoreOf gives tests the hooks and counters of a heap.
func CoreOf(h *tenure.Heap) *gc.Core { return gc.CoreOf(h) }

// StartCycle starts a concurrent cycle, if the collector has them and none is under
// way, and does not wait for it. It is a safepoint.
func StartCycle(m *tenure.Mutator) {
	t := gc.ThreadOf(m)
	if policy := t.Core.Traits.Concurrent; policy != nil {
		//tenure:ignore a pause steps out of the heap to wait
		t.Core.Pause(t, func() bool { return !t.Core.InCycle() }, func(p *gc.Pause) { policy.StartCycle(p, event.Explicit) })
	}
	m.Poll()
}

// CollectConcurrently is Collect as it is with Config.ExplicitConcurrent.
func CollectConcurrently(m *tenure.Mutator) {
	t := gc.ThreadOf(m)
	t.Core.CollectConcurrently(t, event.Explicit) //tenure:ignore it steps out of the heap to wait
	m.Poll()
}
