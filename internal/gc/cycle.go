package gc

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/roots"
	"github.com/tenure-gc/tenure/internal/heap/trace"
	"github.com/tenure-gc/tenure/internal/heap/work"
)

// A Cycle is one concurrent collection of the old generation. Its goroutine is a
// thread like any other: it works in short steps, and pauses happen between them.
type Cycle struct {
	ID     int
	core   *Core
	plan   CyclePlan
	thread *Thread
	gang   work.Gang
	// aborted is set by a full collection, which takes over the cycle's state.
	aborted bool
	ended   atomic.Bool // its state has been cleaned up
	done    chan struct{}

	stalling  sync.Once
	stallEnds time.Time
}

// A CyclePlan is a policy's part in a cycle.
type CyclePlan struct {
	trace.Marking
	// Young holds the objects outside Covered. What they refer to is live.
	Young []mem.Range
	// Unbarriered holds nothing that is to be marked, for the whole cycle.
	Unbarriered mem.Range
	Workers     int
	// Remarked is called in the pause that ends marking.
	Remarked func(*Step)
	// RemarkCause and SerialRemark describe that pause.
	RemarkCause  event.Cause
	SerialRemark bool
	// Reclaim runs after it, and reports whether it got to the end.
	Reclaim func(*Cycle) bool
	// Unswept returns where, after remark, an object without a mark is dead and may hold
	// stale references. Nil means wherever the marker counts it as dead.
	Unswept func() mem.Range
	// Marked returns the memory whose marks have to be cleared.
	Marked func() []mem.Range
}

// StartCycle takes the snapshot that a concurrent cycle marks, and starts it.
func (s *Step) StartCycle(plan CyclePlan) {
	c := s.pause.core
	y := &Cycle{ID: s.ID, core: c, plan: plan, gang: work.Gang{Size: plan.Workers, Eager: c.Gang.Eager}, done: make(chan struct{})}
	if s.Kind != event.InitialMark {
		y.ID = c.newID()
	}
	s.Phase("Mark Roots", func() {
		plan.Soft = c.softPolicy(false)
		c.Marker.Begin(plan.Marking)
		c.Marker.ShadeRoots(c.roots(cycleRoots).Strong, &c.Gang)
		for _, r := range plan.Young {
			c.Marker.ShadeFrom(r)
			if c.Perm.HasOwners() {
				c.Marker.ShadeOwners(r)
			}
		}
	})
	c.Cycle = y
	c.setMarking(true, plan.Unbarriered)
	c.Background(y.run, func() { close(y.done) })
}

// AssistMarking has the workers of a pause mark for the cycle until the step has
// taken the given time.
func (s *Step) AssistMarking(until time.Duration) {
	c := s.pause.core
	s.Phase("Assist Marking", func() { c.Marker.Step(&c.Gang, func() bool { return s.Elapsed() >= until }) })
}

// InCycle reports whether a cycle is under way.
func (c *Core) InCycle() bool { return c.Cycle != nil && !c.Cycle.isOver() }

// IsMarking reports whether a cycle is under way, and has not finished marking.
func (c *Core) IsMarking() bool { return c.marking }

func (y *Cycle) isOver() bool { return y.aborted || y.ended.Load() }

func (c *Core) abortCycle() {
	if !c.InCycle() {
		return
	}
	c.Cycle.aborted = true
	c.setMarking(false, c.Objects)
	c.Marker.Abandon()
	for _, r := range c.Cycle.plan.Marked() {
		c.Marks.Clear(r)
	}
}

func (y *Cycle) run(t *Thread) {
	y.thread = t
	y.report(event.Cycle, func() bool {
		if !y.mark() || !y.remark() || !y.plan.Reclaim(y) {
			return false
		}
		// No dead object is left now that needs its shape.
		y.core.Perm.Sweep()
		y.core.ledger.noteLive(y.core.Policy.Used())
		if !y.reset() {
			return false
		}
		y.ended.Store(true)
		return true
	})
}

func (y *Cycle) report(phase event.ConcurrentPhase, body func() bool) bool {
	c := y.core
	defer startTraceRegion("Concurrent ", phase.String()).end()
	start, cpu, stopped := now(), c.cpuTime(), c.stats.stoppedFor()
	c.Emit(event.Concurrent{Stamp: start, ID: y.ID, Phase: phase})
	done := body()
	wall := time.Since(start.At)
	if done && phase == event.Cycle {
		c.recordCycle(y, start, wall)
	}
	c.Emit(event.Concurrent{
		Stamp: now(), ID: y.ID, Phase: phase, Done: true, Aborted: !done,
		Wall: wall, Active: max(0, wall-(c.stats.stoppedFor()-stopped)), CPU: cpuSince(cpu, c.cpuTime()),
	})
	return done
}

func (y *Cycle) mustEnd() bool { return y.aborted || y.core.World.IsClosing() }

// Phase calls each step in turn, which must be brief, until it returns true. It returns false
// if the cycle was cut short first.
func (y *Cycle) Phase(phase event.ConcurrentPhase, steps ...func() (done bool)) bool {
	return !y.mustEnd() && y.report(phase, func() bool {
		for len(steps) > 0 {
			if stepper := y.core.Stepper; stepper != nil {
				y.thread.Blocking(func() { stepper(phase) })
			}
			y.thread.Rest()
			if y.mustEnd() {
				return false
			}
			if steps[0]() {
				steps = steps[1:]
			}
		}
		return true
	})
}

// interrupted tells a long step to return.
func (y *Cycle) interrupted() bool {
	return y.thread.Wanted() || y.thread.isTired() || y.core.World.IsClosing() || y.core.Stepper != nil
}

// doubtful is the rank of a weak handle whose object has not been reached so far.
const doubtful roots.Rank = 1

// mark takes the global handles while the mutators run, since there may be millions. Reading one
// shades its object, so it does not matter whether the survey gets there in time. It then finds the
// weak ones that remark has to look at: what is live now stays so, as is whatever can be stored.
func (y *Cycle) mark() bool {
	c, marker := y.core, y.core.Marker
	step := func() bool { return marker.Step(&y.gang, y.interrupted) }
	shade := roots.Survey(func(obj mem.Addr) roots.Rank {
		marker.Shade(obj)
		return roots.Never
	}, &c.Globals)
	sift := roots.Survey(func(obj mem.Addr) roots.Rank {
		if marker.IsLive(obj) {
			return roots.Never
		}
		return doubtful
	}, c.weakTables()...)
	preclean := func() bool { return marker.Preclean(y.interrupted) }
	return y.Phase(event.Mark, shade, step, sift) && (c.Config.NoPrecleaning || y.Phase(event.Preclean, preclean, step))
}

// Pause runs a step of the cycle with the world stopped. It returns false if the
// cycle was cut short first.
func (y *Cycle) Pause(kind event.Kind, cause event.Cause, body func(*Step)) bool {
	c, op := y.core, func(p *Pause) { p.Step(kind, cause, body) }
	const attempts = 50
	for i := 0; i < attempts && c.Traits.Pacer != nil && c.Traits.Pacer.IsBrief() && !y.mustEnd(); i++ {
		if c.tryPause(y.thread, op) {
			return true
		}
		y.thread.Blocking(func() { time.Sleep(time.Millisecond) })
	}
	return c.Pause(y.thread, func() bool { return !y.mustEnd() }, op)
}

func (y *Cycle) remark() bool {
	c := y.core
	return y.Pause(event.Remark, y.plan.RemarkCause, func(s *Step) {
		gang := &c.Gang
		if y.plan.SerialRemark {
			gang = &work.Gang{Size: 1}
		}
		set := c.roots(cycleRoots)
		set.Strong = nil
		var refs trace.References
		s.Phase("Finalize Marking", func() { s.Workers = c.Marker.Drain(gang) })
		s.Phase("Reference Processing", func() { refs = c.Marker.Finish(c.forReferences(gang), set.Weak) })
		s.traced(set, refs)
		c.Perm.FollowOwners()
		c.setMarking(false, c.Objects)
		s.isMarked = c.Marker.IsLive
		y.plan.Remarked(s)
	})
}

// reset clears the marks.
func (y *Cycle) reset() bool {
	const stepSize = 16 * mem.MB
	rest := y.plan.Marked()
	return y.Phase(event.Reset, func() bool {
		if len(rest) > 0 {
			part := rest[0].Clip(rest[0].Start.Span(stepSize))
			y.core.Marks.Clear(part)
			if rest[0].Start = part.End; rest[0].IsEmpty() {
				rest = rest[1:]
			}
		}
		return len(rest) == 0
	})
}

// longestStall is how long allocation waits for a cycle, in all. A cycle that needs much
// longer than that would lose to a full collection, which has every worker.
const longestStall = 30 * time.Millisecond

// awaitCycle gives the cycle the thread's processor, if that may spare the heap a full
// collection, and reports whether it did.
func (t *Thread) awaitCycle(req Request) bool {
	c, y, start := t.Core, t.Core.Cycle, now()
	if !c.InCycle() || c.Stepper != nil || !c.Traits.Concurrent.NeedsCycle(req) {
		return false
	}
	y.stalling.Do(func() { y.stallEnds = start.At.Add(longestStall) })
	if !start.At.Before(y.stallEnds) {
		return false
	}
	t.Blocking(func() {
		select {
		case <-y.done:
		case <-time.After(time.Until(y.stallEnds)):
		}
	})
	t.stalled(start, event.AwaitedCycle)
	return true
}
