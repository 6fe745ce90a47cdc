// Package management holds the natives behind java.lang.management.
// The figures, and the rules for thresholds, are package monitor's.
package management

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/hotspot"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
	"github.com/tenure-gc/tenure/monitor"
)

// Beans is the management state of one VM. Its zero value must be attached to
// the heap before Java code runs.
type Beans struct {
	// mu guards everything that changes. A pause does not take it to update the
	// beans and sensors, which only mutators touch.
	mu       sync.Mutex
	heap     *tenure.Heap
	started  time.Time
	pools    []*pool
	managers []*manager

	flags *hotspot.VM

	notifying atomic.Bool
	// notifications takes work to the notification thread. Each source queues its own,
	// so a flood of collections loses no alarm.
	notifications chan func(*vm.Thread)
}

// Attach starts to follow a heap.
func (b *Beans) Attach(started *hotspot.VM) {
	heap := started.Heap
	b.heap, b.started = heap, heap.Placement().At
	b.flags = started
	b.pools, b.managers = describe(new(monitor.Read(heap)))
	b.addCodeCache()
	b.notifications = make(chan func(*vm.Thread))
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

// Natives returns the natives, which may be called once b is attached.
func (b *Beans) Natives() vm.Natives {
	all := vm.Natives{}
	b.addMemory(all)
	b.addCollectors(all)
	b.addAlarms(all)
	b.addRuntime(all)
	b.addFlags(all)
	addCompiler(all)
	b.addCommands(all)
	addThreads(all)
	addSystem(all)
	return all
}
