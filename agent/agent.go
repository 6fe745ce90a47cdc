// Package agent lets a tool watch a heap, as a JVMTI agent watches a Java VM: it is
// told of allocations, deaths, collections and exhaustion, and can tag objects, walk
// the heap and force a collection.
package agent

import (
	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
)

// Callbacks are what an agent is told. Any may be nil.
//
// All but ObjectAllocated run after the fact, in order, on the goroutine of the heap's
// events. They may call [tenure.Heap.Do], but not Flush or Close.
type Callbacks struct {
	// ObjectAllocated is called for one object in about every SampleInterval bytes, or
	// for each if that is zero, under the rules of [tenure.Heap.SampleAllocations]. It
	// may tag the object.
	ObjectAllocated func(m *tenure.Mutator, obj tenure.ObjectInfo)
	SampleInterval  tenure.Bytes
	// ObjectFreed is called with the tag of each tagged object that has died.
	ObjectFreed func(Tag)
	// CollectionStarted and CollectionFinished go around each collection that stopped
	// the world. The step says when it happened.
	CollectionStarted, CollectionFinished func(event.Step)
	// ResourceExhausted is called when a request has failed for want of memory.
	ResourceExhausted func(error)
}

// rootGroup is the name under which the logs time an agent's tags and references.
const rootGroup = "Tool interface"

// An Agent is one tool's attachment to a heap. Each has tags of its own. Any number
// of goroutines may use it at once.
type Agent struct {
	callbacks Callbacks
	tags      tags
	detach    []func()
}

// Attach starts watching a heap. It may be called inside Do or outside.
func Attach(heap *tenure.Heap, callbacks Callbacks) *Agent {
	a := &Agent{callbacks: callbacks, tags: tags{byHash: map[uint32][]int{}}}
	a.detach = []func(){
		heap.AddWeakRoots(rootGroup, a.tags.visit),
		heap.AddRoots(rootGroup, a.tags.visitHeld),
		heap.Subscribe(a.listen),
	}
	if callbacks.ObjectAllocated != nil {
		a.detach = append(a.detach, heap.SampleAllocations(callbacks.SampleInterval, callbacks.ObjectAllocated))
	}
	return a
}

// Detach stops watching, and drops the tags. The agent must not be used afterwards.
func (a *Agent) Detach() {
	for _, undo := range a.detach {
		undo()
	}
	a.detach = nil
	a.tags.clear()
}

func (a *Agent) listen(e event.Event) {
	switch e := e.(type) {
	case event.Exhausted:
		call(a.callbacks.ResourceExhausted, e.Err)
	case event.Pause:
		for _, step := range e.Steps {
			if step.Kind != event.Operation {
				call(a.callbacks.CollectionStarted, step)
				call(a.callbacks.CollectionFinished, step)
			}
		}
		for _, tag := range a.tags.takeFreed() {
			call(a.callbacks.ObjectFreed, tag)
		}
	}
}

func call[T any](callback func(T), with T) {
	if callback != nil {
		callback(with)
	}
}

// ForceCollection runs a full collection, even where explicit ones are turned off. It
// is a safepoint.
func (a *Agent) ForceCollection(m *tenure.Mutator) { m.CollectFor(event.Agent) }

// Iterate is [tenure.Mutator.Walk] with tags: visit gets each object's, which is zero
// if it has none. It is a safepoint.
func (a *Agent) Iterate(m *tenure.Mutator, live bool, visit func(obj tenure.ObjectInfo, tag Tag) bool) {
	var byAddress map[uintptr]Tag
	m.Walk(live, func(obj tenure.ObjectInfo) bool {
		if byAddress == nil { // not sooner: objects move until the walk begins
			byAddress = a.tags.byAddress()
		}
		return visit(obj, byAddress[address(obj.Ref)])
	})
}
