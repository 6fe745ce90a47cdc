package g1

import (
	"cmp"
	"slices"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/card"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/trace"
)

// Full implements [gc.Policy]. If the unused ends of regions are what fills the heap, it packs:
// objects, humongous ones too, go side by side in runs, and all free memory is in one row.
func (h *Heap) Full(p *gc.Pause, req gc.FullRequest) {
	t := &h.regions
	p.Step(event.Full, cmp.Or(req.Cause, event.G1Compaction), func(s *gc.Step) {
		h.dropCandidates()
		c := compaction{regions: t, filled: make([]mem.Bytes, len(t.all)), open: make([]bool, len(t.all)), large: map[int]bool{}}
		c.pack = req.LastDitch
		var used []mem.Range
		for r := range t.of(eden, survivor, old, humongous) {
			used = append(used, r.Used())
		}
		s.Compact(gc.Compaction{Used: used, ClearSoft: req.LastDitch, Plan: func(compactor *trace.Compactor) {
			live, waste := h.measure()
			h.setRoom(h.RoomAfterFull(live))
			c.pack = c.pack || req.Cause == "" && waste > mem.Less(t.bytes(t.most), live)/2
			if c.pack && len(used) > 0 {
				before := t.count[uncommitted]
				t.commit(0, t.indexOf(used[len(used)-1].Start)) // if that is refused, objects go around the gaps
				compactor.Frugal = compactor.Frugal || t.count[uncommitted] < before && t.capacity() > t.most
			}
			c.plan(compactor)
		}})

		for r := range t.of(eden, survivor, old, humongous) {
			t.release(r)
		}
		h.refill(&c, used)
		p.CanDoMore = !req.LastDitch && (p.CanDoMore || !c.pack)
		h.edenFrom, h.preventive, h.awaitsCleanup, h.tenuredBefore = 0, false, false, t.tenured()
		t.shed()
		h.fitCapacity(req.Cause, req.Trim)
		h.edenTarget = max(h.edenTarget, h.percentOfCapacity(5)/2) // there is room again
		h.sizeEden()
		h.settle()
	})
}

// measure returns the marked bytes, and about how many a compaction that does not pack would
// leave unused.
func (h *Heap) measure() (live, waste mem.Bytes) {
	for r := range h.regions.of(eden, survivor, old, humongous) {
		bytes := h.Marks.LiveBytes(r.Used())
		if live += bytes; bytes > 0 && bytes >= r.Used().Size()/8*7 && r != h.promoting && r != h.allocating.Load() {
			waste += r.Free().Size()
		}
	}
	return live, waste
}

// refill makes the regions what the compaction has left in them.
func (h *Heap) refill(c *compaction, before []mem.Range) {
	t := &h.regions
	for i, size := range c.filled {
		if c.large[i] {
			t.occupy(i, humongous, size)
		} else if size > 0 {
			t.occupy(i, old, size)
		}
	}
	for _, was := range before {
		for a := was.Start; a < was.End; a = a.Plus(t.size) {
			if r := t.at(a); t.kind(r) == free || t.kind(r) == old {
				h.Vacate(r.Free().Clip(was))
			}
		}
	}
	h.allocating.Store(nil)
	h.promoting = c.current
	h.openLast()
}

// openLast turns the run that a full collection filled last into eden, if its end is the only
// room left. Mutators can allocate nowhere else.
func (h *Heap) openLast() {
	t, last := &h.regions, h.promoting
	if last == nil || t.capacity()-t.free() < t.most && t.available() > 0 {
		return
	}
	t.set(last.index, eden)
	last.interest.Store(everyPause)
	last.parsable, h.promoting = mem.Range{}, nil
	h.allocating.Store(last)
	for r := range t.of(old, humongous) {
		h.Cards.MarkRange(r.Used()) // card.covers, without looking
	}
}

// extendLast puts a large object, for which there are too few whole regions, at the end of that run.
func (h *Heap) extendLast(size mem.Bytes) mem.Range {
	t, last := &h.regions, cmp.Or(h.promoting, h.allocating.Load())
	if last == nil {
		return mem.Range{}
	}
	top, next := last.Used().End, t.indexOf(last.Range().End)
	more := t.holding(mem.Less(size, last.Free().Size()))
	if more > t.available() || next+more > len(t.all) || slices.ContainsFunc(t.kinds[next:next+more], func(k kind) bool { return k > free }) || !t.commit(next, more) {
		return mem.Range{}
	}
	t.occupy(last.index, t.kind(last), last.Used().Size()+size)
	t.shed()
	// The refiner cleans whole cards, and cannot read the new object, which shares one with the old.
	last.parsable = last.parsable.Clip(mem.Range{End: mem.RoundDown(top, card.Size)})
	h.Starts.RecordSmall(top)
	h.Starts.Record(top.Span(size))
	h.used.Add(int64(size))
	h.openLast()
	return top.Span(size)
}

// A compaction plans where the objects of each region go: to the lowest regions,
// in address order.
type compaction struct {
	*regions
	pack    bool
	open    []bool       // the regions that can still be destinations
	filled  []mem.Bytes  // what the run that starts at each will hold
	large   map[int]bool // those where a humongous object will start
	cursor  trace.Cursor
	current *region // the head of the cursor's run
	next    int
}

// negligible is the part of a run, as a divisor, that packing is content to leave unused.
const negligible = 32

func (c *compaction) plan(compactor *trace.Compactor) {
	for r := range c.of(fresh, free) {
		c.open[r.index] = true
	}
	c.cursor.Next = c.nextDestination
	for r := range c.of(eden, survivor, old, humongous) {
		used, large := r.Used(), c.kind(r) == humongous && c.heap.Marks.IsSeen(r.Bottom)
		n := c.holding(r.Range().Size())
		stays := r.pins.Load() > 0 || large && !c.pack
		for i := range n {
			c.open[r.index+i] = !stays
		}
		switch {
		case stays:
			compactor.PlanInPlace(used)
			c.filled[r.index], c.large[r.index] = used.Size(), large
		case large && n >= negligible:
			first := c.claim(n)
			compactor.Plan(used, &trace.Cursor{Free: c.span(first, n)})
			c.filled[first], c.large[first] = used.Size(), true
		default:
			compactor.Plan(used, &c.cursor)
		}
	}
	c.closeCurrent()
}

func (c *compaction) closeCurrent() {
	if c.current != nil {
		c.filled[c.current.index] = c.cursor.Free.Start.Minus(c.current.Bottom)
	}
}

// nextDestination makes the cursor's run longer if its end is worth using, or if a new run would
// begin above the objects, which happens within one that was packed before. Otherwise it starts one.
func (c *compaction) nextDestination(from mem.Addr, size mem.Bytes) mem.Range {
	if rest := c.cursor.Free; c.current != nil && c.indexOf(rest.End) == c.next {
		more := c.holding(size - rest.Size())
		worthwhile := c.pack && rest.Size() > rest.End.Minus(c.current.Bottom)/negligible
		if (worthwhile || rest.End > from) && c.next+more <= len(c.open) && !slices.Contains(c.open[c.next:c.next+more], false) {
			c.next += more
			return mem.Range{Start: rest.Start, End: rest.End.Plus(c.bytes(more))}
		}
	}
	c.closeCurrent()
	n := c.holding(size)
	c.current = &c.all[c.claim(n)]
	return c.span(c.current.index, n)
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
