package vm

import (
	"slices"

	"github.com/tenure-gc/tenure"
)

// ThreadCounts are the most threads that were alive at once, and how many have started.
type ThreadCounts struct{ Peak, Started int64 }

// ThreadCounts can first lower the peak to the number of threads that are alive.
func (vm *VM) ThreadCounts(resetPeak bool) ThreadCounts {
	vm.mu.Lock()
	defer vm.mu.Unlock()
	if resetPeak {
		vm.threadCounts.Peak = int64(len(vm.threads))
	}
	return vm.threadCounts
}

// An Inspection is what a thread was doing at one moment. The handles, and the classes
// of the frames, last until the current scope ends.
type Inspection struct {
	Object  tenure.Handle[tenure.Object]
	Blocker tenure.Handle[tenure.Object] // the monitor or the synchronizer that it waits for
	Owner   tenure.Handle[tenure.Object] // the thread that holds Blocker
	// Status is zero, like everything else, for a thread that was not alive.
	Status          int32
	Blocked, Waited int64 // how many times
	Allocated       tenure.Bytes
	Frames          []Frame
}

// WaitsToEnter reports whether the thread was blocked on a monitor.
func (i *Inspection) WaitsToEnter() bool { return i.Status == blocked }

// Inspect stops the world to look at some threads, any of which may be nil.
func (t *Thread) Inspect(threads []*Thread) []Inspection {
	all := make([]Inspection, len(threads))
	// No handle can be made in a pause, and a collection may follow it at once.
	found := make([][3]Ref, len(threads))
	defer t.VM.Heap.AddRoots("Management", func(v tenure.RootVisitor) {
		for i := range found {
			tenure.VisitPointers(v, found[i][:])
		}
	})()
	t.M.Walk(false, func(tenure.ObjectInfo) bool {
		for i, other := range threads {
			if !slices.Contains(t.VM.threads, other) {
				continue
			}
			all[i] = Inspection{
				Status: *at[int32](other.object, t.VM.threadStatus), Blocked: other.timesBlocked, Waited: other.timesWaited,
				Frames: slices.Collect(other.Frames()),
			}
			if other.M != nil { // it has begun to run
				all[i].Allocated = other.M.Allocated()
			}
			found[i][0] = other.object
			found[i][1], found[i][2] = other.awaitedMonitor()
		}
		return false
	})
	for i := range all {
		in := &all[i]
		in.Object, in.Blocker, in.Owner = tenure.Keep(t.M, found[i][0]), tenure.Keep(t.M, found[i][1]), tenure.Keep(t.M, found[i][2])
		if in.Status&parked == parked {
			in.Blocker.Set(t.Get(in.Object.Get(), "parkBlocker"))
			if t.IsInstance(in.Blocker.Get(), "java/util/concurrent/locks/AbstractOwnableSynchronizer") {
				in.Owner.Set(t.Get(in.Blocker.Get(), "exclusiveOwnerThread"))
			}
		}
		//tenure:ignore the handles are the point
		in.Frames = slices.DeleteFunc(in.Frames, func(f Frame) bool { return t.Keep(f.Method.Class).Mirror() == nil })
	}
	return all
}

// awaitedMonitor needs the world to be stopped.
func (t *Thread) awaitedMonitor() (obj, owner Ref) {
	for _, bucket := range t.VM.monitors.byHash {
		for _, m := range bucket {
			if !slices.Contains(m.entering, t) && !slices.Contains(m.waiting, t) {
				continue
			}
			for _, other := range t.VM.threads {
				if other.HoldsLock(m.object) {
					return m.object, other.object
				}
			}
			return m.object, nil
		}
	}
	return nil, nil
}
