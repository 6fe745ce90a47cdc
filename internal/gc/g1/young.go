package g1

import (
	"cmp"
	"time"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/sizing"
	"github.com/tenure-gc/tenure/internal/heap/space"
	"github.com/tenure-gc/tenure/internal/heap/trace"
)

// A youngRequest describes a pause of any of the young kinds.
type youngRequest struct {
	cause event.Cause
	// incoming is the regions of a humongous object that is waiting.
	incoming int
	// mayPromote allows promotion in place. Whoever asks for a collection by name
	// expects the dead to be found.
	mayPromote bool
	startCycle bool
}

// Relieve implements [gc.Policy].
func (h *Heap) Relieve(p *gc.Pause, req gc.Request) {
	t := &h.regions
	switch {
	case t.available() == 0 && !h.hasTrackedHumongous():
		h.Full(p, gc.FullRequest{}) // there is nowhere to copy to
	case h.isHumongous(req):
		n := t.holding(req.Need)
		h.young(p, youngRequest{cause: event.G1Humongous, incoming: n, mayPromote: t.available() > 2*n})
	case h.preventive:
		h.young(p, youngRequest{cause: event.G1Preventive})
	default:
		h.young(p, youngRequest{cause: event.G1Evacuation, mayPromote: t.available() > 0})
	}
}

func (h *Heap) hasTrackedHumongous() bool {
	for r := range h.regions.of(humongous) {
		if r.interest.Load() == everyPause && !h.Config.G1.NoEagerReclaim {
			return true
		}
	}
	return false
}

// Young implements [gc.Policy].
func (h *Heap) Young(p *gc.Pause, cause event.Cause) {
	h.young(p, youngRequest{cause: cmp.Or(cause, event.G1Evacuation)})
}

// StartCycle implements [gc.Concurrent].
func (h *Heap) StartCycle(p *gc.Pause, cause event.Cause) {
	h.dropCandidates()
	h.young(p, youngRequest{cause: cause, startCycle: true})
}

func (h *Heap) young(p *gc.Pause, req youngRequest) {
	t, rem := &h.regions, &h.remembered
	kind := event.Young
	switch {
	case rem.state == mixing:
		kind = event.YoungMixed
	case rem.state == ready:
		kind = event.YoungPrepareMixed
	case req.startCycle || h.cycleIsDue(req.incoming):
		kind = event.YoungConcurrentStart
	}
	p.Step(kind, req.cause, func(s *gc.Step) {
		if kind == event.YoungConcurrentStart && !req.startCycle {
			s.Initiation = h.initiation(req.incoming)
		}
		if req.mayPromote && kind != event.YoungMixed && h.promotesInPlace() {
			h.inPlace.Spend(s.Before.Young.Used)
			s.Phase("Promote In Place", func() { h.promoteInPlace(s) })
			s.Promoted = s.Before.Young.Used
		} else {
			h.evacuate(s, h.goalOf(p))
		}
		h.allocating.Store(nil)
		h.preventive, h.newHumongous = false, h.newHumongous/2
		gained, interval := t.bytes(max(0, t.tenured()-h.tenuredBefore)), time.Since(h.lastYoung)
		h.forecast.Promoted(gained, interval)
		h.tenuredBefore = t.tenured()

		switch kind {
		case event.Young:
			// Marking is losing the race. Time within the goal is cheaper than a full collection.
			if h.IsMarking() && req.mayPromote && t.available() < t.most/5 {
				s.AssistMarking(min(h.goalOf(p)/2, 5*time.Millisecond))
			}
		case event.YoungConcurrentStart:
			h.snapshot(s)
		case event.YoungPrepareMixed:
			rem.state = mixing
		case event.YoungMixed:
			if len(rem.candidates) == 0 {
				h.dropCandidates()
				h.fitCapacity(req.cause, false)
			}
		}
		h.paced(s, p.Brief, time.Since(h.lastYoung))
		h.resizeAfterYoung(s)
		s.Outlook = h.outlook(gained, interval)
		h.settle()
	})
}

func (h *Heap) goalOf(p *gc.Pause) time.Duration {
	if p.Brief {
		return h.pace.goal
	}
	return h.model.Goal
}

func (h *Heap) neverTenures() bool { return h.Config.Generations.NeverTenures() }

// promotesInPlace reports whether the next pause may. One that was planned so may have too large
// an eden to trace, and keeps to the plan while there is room.
func (h *Heap) promotesInPlace() bool {
	return h.mayPromoteInPlace(h.edenTarget) || h.pace.inPlace && h.mayPromoteInPlace(h.regions.available())
}

// mayPromoteInPlace allows for giving up on finding humongous objects dead before the next cycle,
// which will not do while the new ones are much of so many regions.
func (h *Heap) mayPromoteInPlace(regions int) bool {
	return h.inPlace.IsNext() && h.newHumongous <= h.regions.bytes(regions)/4
}

// promoteInPlace makes every young region old, without looking inside.
func (h *Heap) promoteInPlace(s *gc.Step) {
	t := &h.regions
	for r := range t.of(eden, survivor) {
		if t.kind(r) == survivor && len(h.remembered.candidates) > 0 {
			// They may have been copied before there were candidates: g1.remembers.
			h.Cards.MarkRange(r.Used())
		}
		t.set(r.index, old)
		r.interest.Store(noInterest)
		r.unindexed = true
	}
	// With nothing young left, only candidates and humongous objects have a use
	// for dirty cards. Rather than have every new card scanned for the sake of
	// the latter, leave them to the next cycle.
	if len(h.remembered.candidates) == 0 {
		s.AgeHandles()
		for r := range t.of(old, humongous) {
			if !h.Cards.IsClean(r.Used()) {
				h.Cards.CleanRange(r.Used())
			}
			r.interest.Store(noInterest)
		}
	}
	h.startRefiner()
}

// evacuate collects the young regions and, in a mixed pause, some candidates.
func (h *Heap) evacuate(s *gc.Step, goal time.Duration) {
	t := &h.regions
	plan := trace.Evacuation{
		To: (*destination)(h), Threshold: uint(h.threshold),
		BufferSize: cmp.Or(h.Config.Generations.SurvivorBuffer, 64*mem.KB), OldBufferSize: cmp.Or(h.Config.Generations.PromotionBuffer, 64*mem.KB),
	}
	if s.Kind == event.YoungConcurrentStart && !h.neverTenures() {
		plan.Threshold = 0 // with no survivors, the snapshot has only the roots to scan
	}
	if h.homes != nil {
		plan.SurvivorBufferOn = (*destination)(h).survivorBufferOn
	}
	// A survivor's card is scanned again in the next pause, which a brief one cannot afford if
	// that is futile. Now and then some survivors show whether it still is.
	if h.pace.count++; goal < longGoal && h.ageing.IsFutile() && h.pace.count%32 != 0 {
		plan.Threshold = 0
	}
	var set []*region
	var oldLive mem.Bytes
	// From then on, the other roots that refer to candidates are visited as those to young objects are.
	isFirstMixed := s.Kind == event.YoungMixed && !h.remembered.begun
	s.Phase("Pre Evacuate Collection Set", func() {
		for r := range t.of(eden, survivor) {
			set = append(set, r)
		}
		if s.Kind == event.YoungMixed {
			for _, r := range h.takeCandidates(s, goal) {
				set, oldLive = append(set, r), oldLive+r.live
			}
		}
		h.setZones(set, &plan)
	})
	s.CollectionSet = event.CollectionSet{Goal: goal, Old: len(set) - t.young(), OldLive: oldLive, Left: len(h.remembered.candidates)}
	h.surviving = nil
	result := s.Evacuate(&plan, isFirstMixed)
	s.Phase("Post Evacuate Collection Set", func() { h.reclaimHumongous(s, func() { h.finishEvacuation(set, &result) }) })

	s.Promoted = mem.Less(s.Promoted, oldLive)
	copied := result.Survived.From(0) + result.Promoted.From(0)
	learned := sizing.Evacuation{
		Pause: s.Working(), Young: s.Before.Young.Used, Survived: mem.Less(copied, oldLive), OldCopied: min(copied, oldLive),
		CardsFound: result.CardBytes, Mixed: s.Kind == event.YoungMixed,
	}
	if result.Failed {
		learned.Survived = learned.Young
	}
	h.model.Learn(learned)
	h.raiseFloor(learned)
	// Much less than a region says little: the program has hardly had time to drop any.
	if learned.Young >= min(t.size/2, max(h.pace.eden/2, 128*mem.KB)) && !learned.Mixed && !result.Failed && !h.neverTenures() {
		h.inPlace.Learn(learned, t.bytes(t.most)/4)
	}
	h.FilterStores(goal <= longGoal && h.pace.goal != 0 && h.model.CardsDominate())
	s.Refinement = h.refiner.decide(&h.Config.G1, &h.model, result.CardBytes)
	survivorRoom := t.bytes(h.survivorTarget)
	if goal < longGoal {
		survivorRoom = min(survivorRoom, h.pace.eden/2) // they are copied again in each pause
	}
	tenuring := sizing.Tenuring(&h.Config.Generations, result.Survived, survivorRoom)
	if !learned.Mixed {
		h.ageing.Learn(&h.Config.Generations, result.Persistence(s.Before.From.Used))
	}
	if h.ageing.IsFutile() {
		tenuring.Threshold = 1
	}
	h.threshold, s.Tenuring = tenuring.Threshold, &tenuring
}

func (h *Heap) setZones(set []*region, plan *trace.Evacuation) {
	t := &h.regions
	if len(h.remembered.candidates) > 0 {
		h.ranks = append(h.ranks[:0], make([]byte, len(t.all))...)
		plan.Ranks, plan.RegionShift = h.ranks, uint8(t.shift)
	}
	for _, r := range h.remembered.candidates {
		h.Zones.Set(r.Range(), space.Ranked)
		for i := range t.holding(r.Range().Size()) {
			h.ranks[r.index+i] = byte(r.interest.Load())
		}
	}
	for _, r := range set {
		zone := space.Young
		if r.pins.Load() > 0 {
			zone = space.Pinned
		} else if t.kind(r) == old {
			zone = space.Old
		}
		h.Zones.Set(r.Range(), zone)
		plan.From = append(plan.From, r.Used())
	}
	for r := range t.of(old, humongous) {
		if h.Zones.Of(r.Bottom).IsTraced() {
			continue
		}
		if t.kind(r) == humongous && r.interest.Load() == everyPause && !h.Config.G1.NoEagerReclaim {
			*h.Zones.Of(r.Bottom) = space.Unreached
		}
		if used := r.Used(); !h.Cards.IsClean(used) {
			h.index(r)
			plan.Cards = append(plan.Cards, used)
		}
	}
	h.survivorsLeft = h.survivorTarget
}

func (h *Heap) finishEvacuation(set []*region, result *trace.Evacuated) {
	t := &h.regions
	for i, r := range set {
		if result.Kept[i] == 0 {
			h.release(r)
			continue
		}
		t.set(r.index, old)
		r.interest.Store(noInterest)
		r.unindexed = false
	}
	// The cards of a popular object stay dirty for as long as it is tracked.
	crowded := h.model.CardsMatter(result.CardBytes)
	for r := range t.of(humongous) {
		// A marker has to see what an object in its snapshot refers to.
		needed := r.snapshot && h.IsMarking() && h.ShapeOf(r.Bottom).HasSlots()
		if *h.Zones.Of(r.Bottom) == space.Unreached && !needed {
			h.release(r)
		} else if crowded && !r.parsable.IsEmpty() {
			r.interest.Store(noInterest)
		}
	}
	h.Zones.Clear(h.Heap)
}

// destination is a Heap as a [trace.Destination].
type destination Heap

func (d *destination) SurvivorBuffer(need, want mem.Bytes) mem.Range {
	return d.buffer(&d.surviving, survivor, nowhere, need, want)
}

func (d *destination) OldBuffer(need, want mem.Bytes, prepare func(mem.Range)) mem.Range {
	r := d.buffer(&d.promoting, old, nowhere, need, want)
	if !r.IsEmpty() {
		prepare(r)
	}
	return r
}

func (d *destination) buffer(current **region, k kind, node int, need, want mem.Bytes) mem.Range {
	d.mu.Lock()
	defer d.mu.Unlock()
	if *current != nil {
		if r := (*current).Take(need, want); !r.IsEmpty() {
			return r
		}
	}
	t := &d.regions
	if k == survivor && d.survivorsLeft == 0 || t.free() == 0 && !t.grow(1) {
		return mem.Range{}
	}
	if *current = t.takeOn(node, 0, k); *current == nil {
		*current = t.takeForCopies(k)
	}
	if k == survivor {
		d.survivorsLeft--
		d.Zones.Set((*current).Range(), space.Remembered)
	}
	return (*current).Take(need, want)
}

func (d *destination) Unused(r mem.Range, old bool) {
	switch {
	case d.regions.at(r.Start).Untake(r):
	case old:
		d.FillOld(r)
	default:
		object.Fill(r)
	}
}
