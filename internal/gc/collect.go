package gc

import (
	"math"
	"slices"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/roots"
	"github.com/tenure-gc/tenure/internal/heap/trace"
	"github.com/tenure-gc/tenure/internal/heap/work"
)

// softPolicy keeps a soft reference for longer the more of the heap is free.
func (c *Core) softPolicy(clearAll bool) trace.SoftPolicy {
	if clearAll {
		return trace.SoftPolicy{KeepSince: math.MaxInt64}
	}
	lifetime := float64(c.freeAfterGC/mem.MB) * float64(c.Config.SoftLifetimePerMB.Milliseconds())
	return trace.SoftPolicy{KeepSince: c.Clock - int64(min(lifetime, 1<<62))}
}

// Evacuate carries out a plan, to which it adds the roots. allRoots is for a plan with zones
// of old objects that the last one ignored.
func (s *Step) Evacuate(plan *trace.Evacuation, allRoots bool) (result trace.Evacuated) {
	c := s.pause.core
	scope := youngRoots
	if allRoots {
		scope = mixedRoots
	}
	plan.Roots, plan.Soft = c.roots(scope), c.softPolicy(false)
	if c.marking {
		plan.Overwriting = c.Marker.Shade
	}
	s.Phase("Evacuate Collection Set", func() { result = c.evacuator.Run(plan) })
	s.Workers, s.Promoted = result.Workers, result.Promoted.From(0)
	c.stats.trouble.Deferred += result.Deferred
	if result.Failed {
		s.Failure = event.PromotionFailed
		c.stats.trouble.Failures++
	}
	s.traced(plan.Roots, result.References)
	c.Perm.FollowOwners()
	return result
}

func (c *Core) forReferences(gang *work.Gang) *work.Gang {
	if c.Config.SerialReferences {
		return &work.Gang{Size: 1}
	}
	return gang
}

// traced deals with what reference processing found.
func (s *Step) traced(set *roots.Set, refs trace.References) {
	p := s.pause
	s.References, s.ReferenceWork = refs.Counts, refs.Work
	p.enqueued = p.enqueued || refs.Enqueued
	if err := p.core.World.Damage(); err != nil {
		panic(err)
	}
	p.core.reapHosts(false)
	p.core.reapCleanups(false)
	lines, at := map[string]int{}, s.Phases[len(s.Phases)-1].Stamp
	for _, group := range slices.Concat(set.Strong, set.Weak) {
		if i, ok := lines[group.Name]; ok {
			s.Phases[i].Duration += group.Spent
		} else {
			lines[group.Name] = len(s.Phases)
			s.Phases = append(s.Phases, event.Phase{Stamp: at, Name: group.Name, Duration: group.Spent, Detail: true})
		}
	}
}

// A Compaction is a policy's part in a full collection.
type Compaction struct {
	// Used is all the memory that holds objects.
	Used []mem.Range
	// Plan plans every range of Used, once marking is over.
	Plan      func(*trace.Compactor)
	ClearSoft bool
	// Serial uses one worker.
	Serial bool
}

// Compact marks and compacts the whole heap, ending any concurrent cycle. The
// caller then resets its spaces and their cards.
func (s *Step) Compact(job Compaction) {
	p, c := s.pause, s.pause.core
	gang := &c.Gang
	if job.Serial {
		gang = &work.Gang{Size: 1}
	}
	c.abortCycle()

	set := c.roots(markingRoots)
	var refs trace.References
	s.Phase("Phase 1: Mark live objects", func() {
		c.Marker.Begin(trace.Marking{Covered: c.Heap, Soft: c.softPolicy(job.ClearSoft)})
		c.Marker.ShadeRoots(set.Strong, gang)
		s.Workers = c.Marker.Drain(gang)
		refs = c.Marker.Finish(c.forReferences(gang), set.Weak)
	})
	s.traced(set, refs)

	// The plan depends on what is left outside the heap.
	c.buffers.giveBack()
	p.CanDoMore = c.trimTables(job.ClearSoft || p.trimming)
	for _, t := range c.World.Stopped() {
		t.Owner.TrimHandles()
	}

	compactor := trace.NewCompactor(c.Map)
	compactor.Frugal = c.ledger.discarded.Load()
	s.Phase("Phase 2: Compute new object addresses", func() { job.Plan(compactor) })
	s.Phase("Phase 3: Adjust roots", func() { compactor.UpdateRoots(set) })
	s.Phase("Phase 4: Move objects and adjust pointers", func() {
		s.Workers = max(s.Workers, compactor.Run(gang))
		for _, r := range job.Used {
			c.Marks.Clear(r)
		}
	})

	c.Perm.FollowOwners()
	c.Perm.Sweep()
	c.fulls++
	p.ranFull, p.keptSoft = true, refs.KeptSoft
}
