package tenure

import (
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/gc"
)

// CoreOf gives tests the hooks and counters of a heap.
func CoreOf(h *Heap) *gc.Core { return h.core }

// StartCycle starts a concurrent cycle, if the collector has them and none is under
// way, and does not wait for it. It is a safepoint.
func StartCycle(m *Mutator) {
	c := m.t.Core
	if policy, ok := c.Policy.(gc.Concurrent); ok {
		c.Pause(&m.t, func() bool { return !c.InCycle() }, func(p *gc.Pause) { policy.StartCycle(p, event.Explicit) })
	}
}

// CollectConcurrently is Collect as it is with Config.ExplicitConcurrent.
func CollectConcurrently(m *Mutator) { m.t.Core.CollectConcurrently(&m.t, event.Explicit) }
