package vm

import (
	"slices"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/inspect"
)

// An Inspection is what a thread was doing at one moment. The handles, and the classes
// of the frames, last until the current scope ends.
type Inspection struct {
	Object  tenure.Handle[tenure.Object]
	Blocker tenure.Handle[tenure.Object] // the monitor or the synchronizer that it waits for
	Owner   tenure.Handle[tenure.Object] // the thread that holds Blocker
	// Status is zero, like everything else, for a thread that was not alive.
	Status          int32
	Blocked, Waited Delay
	Allocated       tenure.Bytes
	Frames          []Frame
	// Monitors are those that it has entered, the latest first. In Object.wait one of
	// them is Blocker, which it does not hold meanwhile.
	Monitors []Entered
	// Synchronizers are the locks of java.util.concurrent that it owns.
	Synchronizers []tenure.Handle[tenure.Object]
	// Glimpsed stands in for them after [Thread.Survey].
	Glimpsed []Glimpse
}

// A Glimpse describes an object that may be dead, and so must not get a handle. The
// address is right until the next safepoint.
type Glimpse struct {
	Address inspect.Address
	Class   string
}

// Entered is a monitor that a thread has entered.
type Entered struct {
	Object tenure.Handle[tenure.Object]
	Frame  int // in Inspection.Frames, or -1 if the VM entered it
}

// WaitsToEnter reports whether the thread was blocked on a monitor.
func (i *Inspection) WaitsToEnter() bool { return i.Status == blocked }

// IsParked reports whether the thread was in LockSupport.park.
func (i *Inspection) IsParked() bool { return i.Status&parked == parked }

// Inspect stops the world to look at some threads, any of which may be nil. It leaves
// out their Synchronizers.
func (t *Thread) Inspect(threads []*Thread) []Inspection { return t.inspect(threads, noSearch) }

// InspectFully finds the Synchronizers too. That takes a full collection: a walk of the
// heap would otherwise meet dead objects, which must not be brought back.
func (t *Thread) InspectFully(threads []*Thread) []Inspection { return t.inspect(threads, liveSearch) }

// Survey is InspectFully without the collection. It fills in Glimpsed instead.
func (t *Thread) Survey(threads []*Thread) []Inspection { return t.inspect(threads, anySearch) }

// A search says which objects are looked through for synchronizers.
type search int

const (
	noSearch search = iota
	liveSearch
	anySearch
)

// A sighting holds the objects of an Inspection as roots. No handle can be made in a
// pause, and a collection may follow it at once.
type sighting struct {
	object, blocker, owner           Ref
	monitors, synchronizers, mirrors []Ref
}

func (s *sighting) visit(v tenure.RootVisitor) {
	for _, one := range []*Ref{&s.object, &s.blocker, &s.owner} {
		tenure.VisitPointer(v, one)
	}
	for _, many := range [][]Ref{s.monitors, s.synchronizers, s.mirrors} {
		tenure.VisitPointers(v, many)
	}
}

func (t *Thread) inspect(threads []*Thread, among search) []Inspection {
	all, seen := make([]Inspection, len(threads)), make([]sighting, len(threads))
	defer t.VM.Heap.AddRoots("Management", func(v tenure.RootVisitor) {
		for i := range seen {
			seen[i].visit(v)
		}
	})()
	class := t.LoadClass(t.VM.Boot, "java/util/concurrent/locks/AbstractOwnableSynchronizer")
	look := func() {
		owners := t.VM.lockOwners()
		for i, other := range threads {
			if other.isAlive() {
				all[i], seen[i] = other.describe()
				all[i].Status = *at[int32](t.Details(other.object), t.VM.threadStatus)
				seen[i].owner = owners[other.blocker]
				if all[i].IsParked() {
					seen[i].blocker, seen[i].owner = t.parkedOn(other, class)
				}
			}
		}
	}
	switch among {
	case noSearch:
		t.inPause(look)
	case liveSearch:
		t.findSynchronizers(class, true, seen, look, func(i int, obj Ref, _ *Class) {
			seen[i].synchronizers = append(seen[i].synchronizers, obj)
		})
	case anySearch:
		t.findSynchronizers(class, false, seen, look, func(i int, obj Ref, c *Class) {
			all[i].Glimpsed = append(all[i].Glimpsed, Glimpse{inspect.AddressOf(obj), c.String()})
		})
	}
	for i := range all {
		t.keepSighting(&all[i], &seen[i]) //tenure:ignore the handles are the point
	}
	return all
}

const ownerField = "exclusiveOwnerThread"

// parkedOn is for a pause, so that no owner is from a later moment.
func (t *Thread) parkedOn(other *Thread, synchronizer *Class) (blocker, owner Ref) {
	blocker = t.Reach(other.object, t.VM.threadClass.layout.Offset("parkBlocker"))
	if blocker != nil && t.ClassOf(blocker).Is(synchronizer) {
		owner = t.Reach(blocker, synchronizer.layout.Offset(ownerField))
	}
	return blocker, owner
}

// findSynchronizers calls look, which fills in seen, in the same pause. It then tells
// found of each synchronizer, with its owner's index.
func (t *Thread) findSynchronizers(class *Class, live bool, seen []sighting, look func(), found func(int, Ref, *Class)) {
	ownerAt := class.layout.Offset(ownerField)
	var byThread map[Ref][]int
	t.M.Walk(live, func(info tenure.ObjectInfo) bool {
		if byThread == nil {
			look()
			byThread = map[Ref][]int{}
			for i := range seen {
				byThread[seen[i].object] = append(byThread[seen[i].object], i)
			}
			delete(byThread, nil)
		}
		if c := t.VM.classWith(info.Layout); c != nil && c.Is(class) {
			for _, i := range byThread[t.Reach(info.Ref, ownerAt)] {
				found(i, info.Ref, c)
			}
		}
		return true
	})
}

// classWith returns nil for a layout of the heap's own, which may have the id of a dead class's.
func (vm *VM) classWith(id tenure.LayoutID) *Class {
	if int(id) < len(vm.layouts) && vm.layouts[id] != nil && vm.layouts[id].Mirror() != nil {
		return vm.layouts[id]
	}
	return nil
}

// lockOwners gives the java.lang.Thread for each locked object, in a pause.
func (vm *VM) lockOwners() map[Ref]Ref {
	owners := map[Ref]Ref{}
	for _, t := range vm.threads {
		for _, obj := range t.locks {
			if obj != t.blocker {
				owners[obj] = t.object
			}
		}
	}
	return owners
}

// describe is for a pause.
func (t *Thread) describe() (Inspection, sighting) {
	in := Inspection{
		Blocked: t.blocked.upToNow(), Waited: t.waited.upToNow(),
		Allocated: t.allocated(), Frames: slices.Collect(t.Frames()),
	}
	s := sighting{object: t.object, blocker: t.blocker}
	for _, f := range in.Frames {
		if c := f.Method.Class; c.own != nil {
			s.mirrors = append(s.mirrors, c.Mirror())
		}
	}
	depths := map[bare[frame]]int{}
	depth := 0
	for _, key := range t.calls() {
		depth++
		depths[key] = depth
	}
	for i, e := range slices.Backward(t.entries) {
		entered := Entered{Frame: depths[e.frame] - 1}
		in.Monitors, s.monitors = append(in.Monitors, entered), append(s.monitors, t.locks[i])
	}
	return in, s
}

func (t *Thread) keepSighting(in *Inspection, s *sighting) {
	in.Object, in.Blocker, in.Owner = tenure.Keep(t.M, s.object), tenure.Keep(t.M, s.blocker), tenure.Keep(t.M, s.owner)
	for i, obj := range s.monitors {
		in.Monitors[i].Object = tenure.Keep(t.M, obj)
	}
	for _, obj := range s.synchronizers {
		in.Synchronizers = append(in.Synchronizers, tenure.Keep(t.M, obj))
	}
	for _, mirror := range s.mirrors {
		tenure.Keep(t.M, mirror) //tenure:ignore it keeps the frames' classes loaded
	}
}

// Deadlocks returns the cycles among some threads, in which each waits for a monitor of
// the next one's, or for a synchronizer if those count. It is not a safepoint.
func Deadlocks(all []Inspection, synchronizers bool) (cycles [][]Inspection) {
	waiting := map[Ref]int{}
	for i := range all {
		if in := &all[i]; in.WaitsToEnter() || synchronizers && in.IsParked() {
			waiting[in.Object.Get()] = i
		}
	}
	for _, start := range all {
		var path []Inspection
		thread := start.Object.Get()
		for i, ok := waiting[thread]; ok; i, ok = waiting[thread] {
			delete(waiting, thread)
			path, thread = append(path, all[i]), all[i].Owner.Get()
		}
		if i := slices.IndexFunc(path, func(in Inspection) bool { return in.Object.Get() == thread }); i >= 0 {
			cycles = append(cycles, path[i:])
		}
	}
	return cycles
}

// AwaitLeaving returns once each other thread has been seen with no call in progress for
// which inside is true.
func (t *Thread) AwaitLeaving(inside func(*Method) bool) {
	isOutside := func(other *Thread) bool {
		if other != t && other.isAlive() {
			for f := range other.Frames() {
				if inside(f.Method) {
					return false
				}
			}
		}
		return true
	}
	var awaited []*Thread
	t.inPause(func() { awaited = slices.DeleteFunc(slices.Clone(t.VM.threads), isOutside) })
	for len(awaited) > 0 {
		t.M.Blocking(func() { time.Sleep(100 * time.Microsecond) })
		t.inPause(func() { awaited = slices.DeleteFunc(awaited, isOutside) })
	}
}

// Walked returns the method of a StackFrameInfo. It is not a safepoint.
func (t *Thread) Walked(info Ref) *Method {
	return t.recorded(t.Get(info, t.VM.Release.Walker.Member)).get()
}

// SetWalked gives a ResolvedMethodName its method. It is not a safepoint.
func (t *Thread) SetWalked(name Ref, m *Method) {
	t.recorded(name).set(m)
	t.Set(name, "vmholder", m.Class.Mirror())
}

func (t *Thread) recorded(name Ref) *bare[Method] {
	return at[bare[Method]](name, t.offsetOf(name, recordField.Name))
}
