package gen

import (
	"cmp"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/space"
	"github.com/tenure-gc/tenure/internal/heap/trace"
)

// Relieve implements [gc.Policy].
func (h *Heap) Relieve(p *gc.Pause, req gc.Request) {
	// Emptying eden does nothing for an object that is bound for old. Growing
	// old might, but unless it is swept it would grow for garbage.
	if h.isBoundForOld(req) && h.Old.Sweeper == nil {
		h.Full(p, gc.FullRequest{})
	} else {
		h.Young(p, "")
	}
}

// promotedWeight is how much the last collection counts in the forecast of promotion.
const promotedWeight = 0.25

// nextPromotion returns the most that the next young collection is likely to promote.
func (h *Heap) nextPromotion() float64 {
	return h.promoted.Padded(float64(*h.Config.Generations.PromotedPadding))
}

// promotionLooksSafe reports whether room bytes are likely to hold what the next
// young collection promotes.
func (h *Heap) promotionLooksSafe(room mem.Bytes) bool {
	return !h.stuck && float64(room) >= min(h.nextPromotion(), float64(h.young.used()))
}

// Young implements [gc.Policy]. It runs a full collection instead if promotion
// looks unsafe, and as well if promotion fails or old has no room for the next.
func (h *Heap) Young(p *gc.Pause, cause event.Cause) {
	parallel := h.Config.Collector.IsParallel()
	instead := gc.FullRequest{Cause: cause}
	if parallel && cause == "" {
		instead.Cause = event.Ergonomics
	}
	if !h.promotionLooksSafe(h.Old.Room()) {
		h.full(p, instead)
		return
	}
	result := h.scavenge(p, cmp.Or(cause, event.AllocationFailure))
	grew := h.Old.grew
	h.Old.grew = false
	switch {
	case result.Failed:
		h.full(p, gc.FullRequest{Cause: cause})
	case h.youngShare < h.usualYoung(h.room)/2 && h.Old.Used() < h.Old.Reserved.Size()/2:
		h.full(p, instead) // a sweep has freed the room that young gave up
	case h.Old.Sweeper != nil:
		pressed := grew || float64(h.Old.Room()) < min(h.nextPromotion(), float64(h.young.committed.Size()))
		h.Old.Sweeper.AfterYoung(p, result.Promoted.From(0), pressed)
	case *h.Config.Sizing.StartSmall && h.tenant.IsIdle(h.Old.Used()):
		h.full(p, gc.FullRequest{Cause: event.Ergonomics, Trim: true})
	case grew:
		// Old keeps what it grew by only if that is not all garbage.
		h.full(p, instead)
	}
}

func (h *Heap) scavenge(p *gc.Pause, cause event.Cause) (result trace.Evacuated) {
	y := &h.young
	p.Step(event.Young, cause, func(s *gc.Step) {
		if h.Old.Sweeper != nil {
			h.Old.Sweeper.Replenish(mem.Less(y.used(), h.Old.Free().Size()))
		}
		if y.used() == 0 {
			h.Cards.CleanRange(h.Old.Bump.Used()) // there is nothing for them to refer to
		}
		from := []mem.Range{y.eden.Used(), y.from.Used()}
		for _, r := range from {
			h.Zones.Set(r, space.Young)
		}
		h.Zones.Set(y.to.Range(), space.Remembered)
		gens, share := &h.Config.Generations, y.to.Range().Size()/mem.Bytes(8*h.Gang.Size)
		buffer := mem.RoundUp(min(max(share, mem.KB), 64*mem.KB), mem.KB)
		result = s.Evacuate(&trace.Evacuation{
			From: from, Cards: []mem.Range{h.Old.Bump.Used()}, To: (*destination)(h),
			Threshold: uint(h.threshold), BufferSize: cmp.Or(gens.SurvivorBuffer, buffer), OldBufferSize: cmp.Or(gens.PromotionBuffer, buffer),
		}, false)
		h.Zones.Clear(y.committed)

		promoted := result.Promoted.From(0)
		for _, kept := range result.Kept {
			promoted += kept
		}
		h.promoted.Add(float64(promoted), promotedWeight)
		if result.Failed {
			return // all three spaces hold objects, until the full collection
		}
		for _, r := range from {
			h.Vacate(r)
		}
		y.flip()
		h.resizeAfterYoung(s, &result)
		h.armTouching()
	})
	return result
}

// destination is a Heap as a [trace.Destination].
type destination Heap

func (d *destination) SurvivorBuffer(need, want mem.Bytes) mem.Range {
	return d.young.to.Take(need, want)
}

func (d *destination) OldBuffer(need, want mem.Bytes, prepare func(mem.Range)) mem.Range {
	return d.Old.take(need, want, prepare, true)
}

func (d *destination) Unused(r mem.Range, old bool) {
	switch {
	case !old && !d.young.to.Untake(r):
		object.Fill(r)
	case old && !d.Old.Untake(r):
		d.FillOld(r)
	}
}

// Full implements [gc.Policy].
func (h *Heap) Full(p *gc.Pause, req gc.FullRequest) {
	if req.Cause == event.Explicit && *h.Config.Generations.YoungBeforeFull && h.promotionLooksSafe(h.Old.Room()) {
		h.scavenge(p, req.Cause)
	}
	h.full(p, req)
}

func (h *Heap) full(p *gc.Pause, req gc.FullRequest) {
	y, old := &h.young, &h.Old
	// Only collections that allocation forces count toward the overhead limit.
	forced := req.Cause == "" || req.Cause == event.Ergonomics
	p.Step(event.Full, cmp.Or(req.Cause, event.AllocationFailure), func(s *gc.Step) {
		if h.InCycle() {
			s.Failure = event.ConcurrentModeInterrupted
			if forced {
				s.Failure = event.ConcurrentModeFailure
			}
		}
		used := append([]mem.Range{old.Bump.Used()}, y.ranges()...)
		var planned layout
		s.Compact(gc.Compaction{
			Used:      used,
			ClearSoft: req.LastDitch || forced && h.overhead.IsNear(),
			Serial:    h.Config.Collector != config.Parallel,
			Plan:      func(c *trace.Compactor) { planned = h.plan(c, used) },
		})
		oldTop, youngTop := planned.oldTop, planned.youngTop

		h.Cards.CleanRange(used[0])
		h.Vacate(mem.Range{Start: oldTop, End: used[0].End})
		for _, r := range used[1:] {
			h.Vacate(mem.Range{Start: max(r.Start, youngTop, oldTop), End: r.End})
		}
		old.touched = max(old.touched, used[0].End)
		old.Reset(old.Range(), oldTop)
		if old.Sweeper != nil {
			old.Sweeper.Compacted()
		}
		if planned.young != y.reserved {
			h.moveYoung(planned.young)
			youngTop = y.committed.Start
		}
		y.slidTo(youngTop)
		if h.stuck = youngTop != y.committed.Start; h.stuck {
			h.Cards.MarkRange(old.Bump.Used()) // card.covers, without looking
		}
		p.OverLimit = h.resizeAfterFull(s, forced, req)
		h.armTouching()
	})
}

// A layout is where a full collection leaves things.
type layout struct {
	oldTop, youngTop mem.Addr
	young            mem.Range // its new reservation
}

// plan slides the live objects to the bottom of old. If the boundary cannot move, those that
// do not fit there go to the bottom of young.
func (h *Heap) plan(c *trace.Compactor, used []mem.Range) (l layout) {
	old := &h.Old
	var young mem.Bytes
	for _, r := range used[1:] {
		young += h.Marks.LiveBytes(r)
	}
	if h.young.used() > h.young.eden.Range().Size()/2 {
		// Without this, one large promotion would make all later ones look unsafe.
		h.promoted.Add(float64(young), promotedWeight)
	}
	live := young + h.Marks.LiveBytes(used[0])
	var movable bool
	if l.young, movable = h.divide(live); !movable && live > old.Range().Size() {
		_ = old.resize(live) // if that is refused, more stays in young
	}
	c.Frugal = c.Frugal || min(old.Range().End, h.Boundary()).Minus(old.Bottom)+h.young.committed.Size() > h.room

	cursor := trace.Cursor{Free: old.Range()}
	cursor.Next = func(mem.Addr, mem.Bytes) mem.Range {
		l.oldTop = cursor.Free.Start
		return h.young.committed
	}
	for _, r := range used {
		c.Plan(r, &cursor)
	}
	if l.youngTop = cursor.Free.Start; l.oldTop == 0 {
		l.oldTop, l.youngTop = cursor.Free.Start, h.young.committed.Start
	}
	return l
}
