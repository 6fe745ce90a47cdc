package g1

import (
	"cmp"
	"slices"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/trace"
)

// Full implements [gc.Policy]. The last-ditch collection moves humongous objects
// too, so that all free memory is in one run.
func (h *Heap) Full(p *gc.Pause, req gc.FullRequest) {
	t := &h.regions
	p.Step(event.Full, cmp.Or(req.Cause, event.G1Compaction), func(s *gc.Step) {
		h.dropCandidates()
		c := compaction{regions: t, filled: make([]mem.Bytes, len(t.all)), open: make([]bool, len(t.all)), large: map[int]bool{}}
		if c.moveHumongous = req.LastDitch; c.moveHumongous {
			t.grow(len(t.all))
		}
		var used []mem.Range
		for r := range t.of(eden, survivor, old, humongous) {
			used = append(used, r.Used())
		}
		s.Compact(gc.Compaction{Used: used, ClearSoft: req.LastDitch, Plan: c.plan})

		for r := range t.of(eden, survivor, old, humongous) {
			t.release(r)
		}
		h.refill(&c, used)
		// Objects on both sides of uncommitted regions divide the free memory too.
		p.CanDoMore = !req.LastDitch && (t.count[humongous] > 0 || slices.ContainsFunc(t.kinds[:c.next], func(k kind) bool { return k <= retiring }))
		h.edenFrom, h.preventive, h.awaitsCleanup, h.tenuredBefore = 0, false, false, t.tenured()
		h.fitCapacity(req.Cause)
		h.edenTarget = max(h.edenTarget, h.percentOfCapacity(5)/2) // there is room again
		h.sizeEden()
		h.settle()
	})
}

// refill makes the regions what the compaction has left in them.
func (h *Heap) refill(c *compaction, before []mem.Range) {
	t := &h.regions
	for i, size := range c.filled {
		if r := &t.all[i]; c.large[i] {
			t.makeHumongous(i, size).unindexed = false
		} else if size > 0 {
			t.set(i, old)
			r.Reset(r.Range(), r.Bottom.Plus(size))
		}
	}
	for _, was := range before {
		for a := was.Start; a < was.End; a = a.Plus(t.size) {
			if r := t.at(a); t.kind(r) == free || t.kind(r) == old {
				h.Vacate(r.Free().Clip(was))
			}
		}
	}
	h.promoting = nil
	h.allocating.Store(nil)
	if last := c.current; last != nil && t.available() > 0 {
		h.promoting = last
	} else if last != nil {
		// The only room left is at the end of this region, and mutators can
		// allocate only in eden.
		t.set(last.index, eden)
		last.interest.Store(everyPause)
		h.allocating.Store(last)
		for r := range t.of(old, humongous) {
			h.Cards.MarkRange(r.Used()) // card.covers, without looking
		}
	}
}

// A compaction plans where the objects of each region go: to the lowest regions,
// in address order.
type compaction struct {
	*regions
	moveHumongous bool
	open          []bool       // the regions that can still be destinations
	filled        []mem.Bytes  // what each will hold
	large         map[int]bool // those where a humongous object will start
	current       *region
	next          int
}

func (c *compaction) plan(compactor *trace.Compactor) {
	for r := range c.of(fresh, free) {
		c.open[r.index] = true
	}
	cursor := trace.Cursor{}
	closeCurrent := func() {
		if c.current != nil {
			c.filled[c.current.index] = cursor.Free.Start.Minus(c.current.Bottom)
		}
	}
	cursor.Next = func(mem.Bytes) mem.Range {
		closeCurrent()
		c.current = &c.all[c.claim(1)]
		return c.span(c.current.index, 1)
	}
	for r := range c.of(eden, survivor, old, humongous) {
		used, large := r.Used(), c.kind(r) == humongous
		n := c.holding(r.Range().Size())
		stays := r.pins.Load() > 0 || large && !c.moveHumongous && c.heap.Marks.IsSeen(r.Bottom)
		for i := range n {
			c.open[r.index+i] = !stays
		}
		switch {
		case stays:
			compactor.PlanInPlace(used)
			c.filled[r.index], c.large[r.index] = used.Size(), large
		case !large:
			compactor.Plan(used, &cursor)
		case c.heap.Marks.IsSeen(r.Bottom):
			first := c.claim(n)
			compactor.Plan(used, &trace.Cursor{Free: c.span(first, n)})
			c.filled[first], c.large[first] = used.Size(), true
		}
	}
	closeCurrent()
}

// claim returns the first of the next n open regions in a row. There always are
// such: the ones being planned.
func (c *compaction) claim(n int) int {
	for run := 0; run < n; c.next++ {
		if run++; !c.open[c.next] {
			run = 0
		}
	}
	return c.next - n
}
