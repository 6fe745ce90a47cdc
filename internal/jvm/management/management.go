// Package management holds the natives behind java.lang.management.
//
// The figures come from the heap's events, which arrive on a goroutine of their
// own. A query first waits for those that are due, so a program sees each
// collection that ended before it asked.
package management

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/hotspot/flags"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// Beans is the management state of one VM. Its zero value can listen, and must
// be attached to the heap before Java code runs.
type Beans struct {
	// mu guards everything that changes. A pause does not take it to update the
	// beans and sensors, which only mutators touch.
	mu       sync.Mutex
	heap     *tenure.Heap
	started  time.Time
	pools    []*pool
	managers []*manager

	flags    func() []flags.Value
	periodic atomic.Pointer[int64] // milliseconds, once a program has set them

	notifying atomic.Bool
	// Alarms have a queue of their own, so that a flood of collections loses none.
	alarms, announcements queue
}

// Attach starts to follow a heap, whose events must go to [Beans.Listen].
func (b *Beans) Attach(heap *tenure.Heap, initial func() []flags.Value) {
	cfg, usage := heap.Config(), heap.Usage()
	b.mu.Lock()
	b.heap, b.started = heap, heap.Placement().At
	b.flags = sync.OnceValue(initial)
	b.pools, b.managers = describe(cfg, usage)
	b.alarms, b.announcements = make(queue, maxQueued), make(queue, maxQueued)
	b.mu.Unlock()
	heap.AddRoots("Management", func(v tenure.RootVisitor) {
		for _, p := range b.pools {
			tenure.VisitPointer(v, &p.bean)
			tenure.VisitPointer(v, &p.usageAlarm.sensor)
			tenure.VisitPointer(v, &p.collectionAlarm.sensor)
		}
		for _, m := range b.managers {
			tenure.VisitPointer(v, &m.bean)
		}
	})
}

// Listen takes the heap's events.
func (b *Beans) Listen(e event.Event) {
	switch e := e.(type) {
	case event.Pause:
		for _, step := range e.Steps {
			b.record(step, step.Kind.IsYoung() || step.Kind == event.Full)
		}
	case event.Concurrent:
		if e.Phase == event.Sweep && e.Done && !e.Aborted { // CMS's cycle counts as a collection
			u := b.heap.Usage()
			b.record(event.Step{
				Stamp: event.Stamp{At: e.At.Add(-e.Wall)}, Kind: event.Full, Cause: event.NoCause,
				Duration: e.Wall, Workers: 1, Before: u, After: u,
			}, true)
		}
	}
}

func (b *Beans) record(step event.Step, collects bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.observe(step.Before)
	b.observe(step.After)
	if !collects {
		return
	}
	m := b.managers[oldCollector]
	if step.Kind.IsYoung() {
		m = b.managers[youngCollector]
	}
	m.count++
	m.time += step.Duration
	m.last = collection{m.count, step}
	for _, p := range m.pools {
		if p.kind != oldPool || step.Kind == event.Full || step.Kind == event.YoungMixed {
			p.collected = p.measure(step.After)
			b.check(&p.collectionAlarm, p.collected, true)
		}
	}
	if last := m.last; m.notifies {
		b.announcements.post(func(t *vm.Thread) { b.announce(t, m, last) })
	}
}

// observe updates the peaks and the alarms. The caller holds mu.
func (b *Beans) observe(u event.Usage) {
	for _, p := range b.pools {
		now := p.measure(u)
		p.peak = usage{now.initial, max(p.peak.used, now.used), max(p.peak.committed, now.committed), now.limit}
		b.check(&p.usageAlarm, now, false)
	}
}

// current runs f, which must reach no safepoint, on figures that are up to date.
func current[T any](t *vm.Thread, b *Beans, f func(now event.Usage) T) T {
	t.M.Blocking(b.heap.Flush)
	t.M.Lock(&b.mu)
	now := b.heap.Usage()
	defer b.mu.Unlock()
	b.observe(now)
	return f(now)
}

// Natives returns the natives, which may be called once b is attached.
func (b *Beans) Natives() vm.Natives {
	all := vm.Natives{}
	b.addMemory(all)
	b.addCollectors(all)
	b.addAlarms(all)
	b.addRuntime(all)
	b.addFlags(all)
	addThreads(all)
	addSystem(all)
	return all
}
