package heaptest

import (
	"reflect"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/gc"
)

// The hooks reach into private fields, so that the public API needs no door for tests.

// CoreOf gives tests the hooks and counters of a heap.
func CoreOf(h *tenure.Heap) *gc.Core {
	return (*gc.Core)(reflect.ValueOf(h).Elem().FieldByName("core").UnsafePointer())
}

func threadOf(m *tenure.Mutator) *gc.Thread {
	return (*gc.Thread)(reflect.ValueOf(m).Elem().FieldByName("t").Addr().UnsafePointer())
}

// StartCycle starts a concurrent cycle, if the collector has them and none is under
// way, and does not wait for it. It is a safepoint.
func StartCycle(m *tenure.Mutator) {
	t := threadOf(m)
	if policy, ok := t.Core.Policy.(gc.Concurrent); ok {
		//tenure:ignore a pause steps out of the heap to wait
		t.Core.Pause(t, func() bool { return !t.Core.InCycle() }, func(p *gc.Pause) { policy.StartCycle(p, event.Explicit) })
	}
	m.Poll()
}

// CollectConcurrently is Collect as it is with Config.ExplicitConcurrent.
func CollectConcurrently(m *tenure.Mutator) {
	t := threadOf(m)
	t.Core.CollectConcurrently(t, event.Explicit) //tenure:ignore it steps out of the heap to wait
	m.Poll()
}
