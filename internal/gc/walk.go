package gc

import (
	"cmp"
	"iter"
	"runtime"
	"slices"
	"sync"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/roots"
	"github.com/tenure-gc/tenure/internal/heap/verify"
)

// describe returns the heap, made parsable.
func (c *Core) describe() verify.Heap {
	for _, t := range c.World.Stopped() {
		t.Owner.makeParsable()
	}
	h := verify.Heap{Map: c.Map, IsShape: c.Perm.HoldsShape}
	c.Policy.Describe(&h)
	h.Spaces = append(h.Spaces, verify.Space{Range: c.Image.Objects, Old: true, Unindexed: true})
	return h
}

// A View is a stopped heap, for reading.
type View struct {
	*Core
	// Spaces are the parsable ranges that hold objects, in address order.
	Spaces []mem.Range

	unswept mem.Range
}

// IsCondemned reports whether a cycle has found obj dead, and has yet to reclaim it.
//
// Invariant view.closed: the other objects, dead or alive, refer only to each other.
// heaptest.CheckSnapshot checks it.
func (v *View) IsCondemned(obj mem.Addr) bool {
	return v.unswept.Contains(obj) && !v.Marker.IsLive(obj)
}

// Roots returns the groups that keep objects alive in a full collection.
func (v *View) Roots() []roots.Group { return v.roots(markingRoots).Strong }

// Inspect stops the world and calls f, which must change nothing. Some objects may be
// dead, unless collect is set, which runs a full collection first.
func (c *Core) Inspect(t *Thread, collect bool, cause event.Cause, f func(*View)) {
	var fault any
	var returned bool
	inspect := func() {
		defer func() { fault = recover() }()
		c.view().showTo(f)
		returned = true
	}
	c.Pause(t, func() bool { return true }, func(p *Pause) {
		if collect {
			c.Policy.Full(p, FullRequest{Cause: cause})
		}
		// The heap is sound however f ends. On its own goroutine, neither a panic nor
		// Goexit leaves the world stopped.
		p.Step(event.Operation, cause, func(*Step) {
			var inspecting sync.WaitGroup
			inspecting.Go(inspect)
			inspecting.Wait()
		})
	})
	if fault != nil {
		panic(fault)
	} else if !returned {
		runtime.Goexit()
	}
}

// showTo is a frame by which [mustNotBeInPause] knows an inspection.
func (v *View) showTo(f func(*View)) { f(v) }

// InspectAtFull has f called before each full collection, or after, in its pause.
func (c *Core) InspectAtFull(after bool, f func(*View)) (cancel func()) {
	if after {
		return c.afterFull.add(f)
	}
	return c.beforeFull.add(f)
}

// show is a step of its own, so that the policies do not take its time for the collection's.
func (p *Pause) show(to *callbacks[*View]) {
	if !to.isEmpty() {
		p.Step(event.Operation, event.HeapDump, func(*Step) { to.call(p.core.view()) })
	}
}

func (c *Core) view() *View {
	v := &View{Core: c}
	if c.InCycle() && !c.IsMarking() {
		if v.unswept = c.Heap; c.Cycle.plan.Unswept != nil {
			v.unswept = c.Cycle.plan.Unswept()
		}
	}
	for _, s := range c.describe().Spaces {
		if !s.IsEmpty() {
			v.Spaces = append(v.Spaces, s.Range)
		}
	}
	slices.SortFunc(v.Spaces, func(a, b mem.Range) int { return cmp.Compare(a.Start, b.Start) })
	return v
}

// SpaceOf returns the space that holds a, or an empty range.
func (v *View) SpaceOf(a mem.Addr) mem.Range {
	i, _ := slices.BinarySearchFunc(v.Spaces, a, func(r mem.Range, a mem.Addr) int { return cmp.Compare(r.End-1, a) })
	if i == len(v.Spaces) || !v.Spaces[i].Contains(a) {
		return mem.Range{}
	}
	return v.Spaces[i]
}

const (
	// partSize is small enough that a part is still in cache after its end has been found.
	partSize = 128 * mem.KB
	// While there are plentyOfSpaces left, as with regions, they are handed out whole.
	plentyOfSpaces = 16
)

// Parts returns a function that hands out the spaces a part at a time, to any number of
// goroutines, and then empty ranges. Each part is whole objects.
func (v *View) Parts() (next func() mem.Range) {
	var mu sync.Mutex
	var rest mem.Range
	spaces := v.Spaces
	return func() mem.Range {
		mu.Lock()
		defer mu.Unlock()
		if rest.IsEmpty() && len(spaces) > 0 {
			rest, spaces = spaces[0], spaces[1:]
		}
		part := rest
		if rest.Size() > partSize && len(spaces) < plentyOfSpaces {
			part.End = part.Start
			for limit := part.Start.Plus(partSize); part.End < limit; {
				part.End += v.Size(part.End, v.ShapeOf(part.End))
			}
		}
		rest.Start = part.End
		return part
	}
}

// Objects yields those of the parts that next hands out, other than fillers and the condemned.
func (v *View) Objects(next func() mem.Range) iter.Seq[mem.Range] {
	return func(yield func(mem.Range) bool) {
		for part := next(); !part.IsEmpty(); part = next() {
			for at := part.Start; at < part.End; {
				obj := mem.Range{Start: at, End: at + v.Size(at, v.ShapeOf(at))}
				if !object.HeaderOf(at).ID().IsFiller() && !v.IsCondemned(at) && !yield(obj) {
					return
				}
				at = obj.End
			}
		}
	}
}
