package g1

import (
	"time"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/trace"
)

// cycleIsDue reports whether marking should start, if old is about to gain so
// many regions. The caller holds mu or is in a pause.
func (h *Heap) cycleIsDue(incoming int) bool {
	if h.InCycle() || h.remembered.state != none {
		return false
	}
	return h.regions.bytes(h.regions.tenured()+incoming) >= h.initiatingOccupancy()
}

// initiatingOccupancy returns the size of old at which marking should start.
func (h *Heap) initiatingOccupancy() mem.Bytes {
	t, cfg := &h.regions, &h.Config.G1
	capacity := t.capacity()
	if h.pace.goal != 0 && h.Config.HasPauseGoal() {
		capacity = t.most // the later a cycle comes, the emptier the regions that brief pauses have to copy
	}
	if !h.followsForecast() {
		return t.bytes(capacity**cfg.InitiatingPercent) / 100
	}
	spare := t.bytes(h.reserve() + h.percentOfCapacity(*cfg.WastePercent) + min(h.edenTarget, h.percentOfCapacity(10)))
	// What old gains during the cycle may go into memory that is not committed yet.
	return mem.Less(min(t.bytes(capacity), mem.Less(t.bytes(t.most), h.forecast.Headroom())), spare)
}

func (h *Heap) followsForecast() bool {
	cfg := &h.Config.G1
	return !cfg.FixedInitiating && h.forecast.IsReady() && h.forecast.Cycles() >= cfg.InitialCycles && *cfg.InitiatingPercent != 0
}

// NeedsCycle implements [gc.Concurrent].
func (h *Heap) NeedsCycle(req gc.Request) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := &h.regions
	// The pause has to leave room for the mixed ones that follow the cycle.
	return h.awaitsCleanup && t.available() < h.regionsForCopies(t.young())+t.holding(req.Need)+max(2, t.most/32)
}

// snapshot starts a cycle at the end of a young pause.
func (h *Heap) snapshot(s *gc.Step) {
	t := &h.regions
	h.promoting = nil // so that each region is wholly in the snapshot, or not at all
	var marked []*region
	for r := range t.of(old, humongous) {
		r.snapshot, marked = true, append(marked, r)
	}
	var young []mem.Range
	for r := range t.of(survivor) {
		young = append(young, r.Used())
	}
	// Stores stay fast in the longest run of other regions, so eden goes there.
	first, longest := 0, 0
	for i, run := 0, 0; i < len(t.kinds); i++ {
		if run++; t.kinds[i] >= old {
			run = 0
		} else if run > longest {
			first, longest = i+1-run, run
		}
	}
	h.edenFrom, h.awaitsCleanup = first, true

	start, cause := s.At, s.Cause
	s.StartCycle(gc.CyclePlan{
		Marking:     trace.Marking{Covered: h.Heap, Exempt: func(a mem.Addr) bool { return !t.at(a).snapshot }},
		Young:       young,
		Unbarriered: t.span(first, longest),
		Workers:     h.Config.G1.ConcurrentWorkers,
		RemarkCause: event.NoCause,
		Remarked:    func(*gc.Step) { h.edenFrom = 0 },
		Reclaim: func(y *gc.Cycle) bool {
			return y.Phase(event.Rebuild, h.rebuild(marked), h.rankHandles()) && y.Pause(event.Cleanup, event.NoCause, func(*gc.Step) {
				h.cleanup(marked, cause)
				h.forecast.Cycled(time.Since(start))
			})
		},
		Marked: h.committed,
	})
}

// committed returns the memory that may have marks: even a region outside the
// snapshot can have seen bits.
func (h *Heap) committed() (ranges []mem.Range) {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := &h.regions
	for r := range t.of(retiring, free, eden, survivor, old, humongous, continued) {
		if span, n := t.span(r.index, 1), len(ranges); n > 0 && ranges[n-1].End == span.Start {
			ranges[n-1].End = span.End
		} else {
			ranges = append(ranges, span)
		}
	}
	return ranges
}

// rebuild returns the steps between remark and cleanup: scrub each marked region,
// choose the candidates, and find the references into them.
func (h *Heap) rebuild(marked []*region) func() bool {
	scrubbed, next, done := 0, 0, mem.Bytes(0)
	var from mem.Addr
	return func() bool {
		h.scanning.Lock()
		defer h.scanning.Unlock()
		switch {
		case scrubbed < len(marked):
			if from = h.scrub(marked[scrubbed], from); from == 0 {
				scrubbed++
			}
		case scrubbed == len(marked):
			scrubbed++
			return !h.chooseCandidates(marked)
		default:
			r := &h.regions.all[next]
			part := r.parsable.Clip(r.parsable.Start.Plus(done).Span(scanStep))
			if part.IsEmpty() || r.snapshot && r.live == 0 {
				next, done = next+1, 0
			} else {
				h.remember(r, part, false)
				done += scanStep
			}
		}
		return next == len(h.regions.all)
	}
}

// scrub counts what is live in a region, and covers the rest with fillers: dead
// objects may refer to regions that are about to be freed. It does a step from an address
// on, which is zero at first, and returns where to go on, which is zero at the end.
func (h *Heap) scrub(r *region, from mem.Addr) mem.Addr {
	used := r.parsable
	if !r.snapshot {
		return 0 // it was humongous, and a young pause has freed it
	}
	if from == 0 {
		if r.live = h.Marks.LiveBytes(used); r.live == 0 || r.live == used.Size() {
			return 0
		}
		h.index(r)
		return used.Start
	}
	a := h.Marks.NextDead(from, used.End)
	for ; a < min(used.End, from.Plus(scanStep)); a = h.Marks.NextDead(a, used.End) {
		hole := mem.Range{Start: a, End: h.Marks.NextLive(a, used.End)}
		h.Vacate(hole)
		h.FillOld(hole)
		h.Starts.RecordHole(hole)
		a = hole.End
	}
	if a == used.End {
		return 0
	}
	return a
}

// cleanup frees the regions in which nothing is live.
func (h *Heap) cleanup(marked []*region, cause event.Cause) {
	for _, r := range marked {
		if r.snapshot && r.live == 0 {
			h.release(r)
		}
		r.snapshot = false
	}
	if h.remembered.state == building {
		h.remembered.state = ready
	}
	h.tenuredBefore = min(h.tenuredBefore, h.regions.tenured())
	h.fitCapacity(cause, false)
	h.sizeEden()
	h.awaitsCleanup = false
	h.startRefiner()
	h.settle()
}
