package gc

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// A Pause is one stop of the world.
type Pause struct {
	// Pinned says that some critical section is open, and its object must not move.
	Pinned bool
	// Brief says that the pause was asked for early, so that it could be short.
	Brief bool
	// OverLimit is set by a policy that would rather fail the allocation than go on.
	OverLimit bool
	// CanDoMore is set by a policy whose last-ditch collection may make more room.
	CanDoMore bool

	core     *Core
	report   event.Pause
	mark     time.Time // where the last step ended
	heldOff  bool      // a critical section delayed the pause
	ranFull  bool
	keptSoft bool
	enqueued bool
	trimming bool
}

// Pause queues an operation, and runs it with the world stopped if it is still
// wanted when its turn comes. It reports whether it was. wanted may read only
// what changes in pauses.
func (c *Core) Pause(t *Thread, wanted func() bool, op func(*Pause)) bool {
	return c.pause(t, false, wanted, op)
}

// pause is Pause. If exclusive is set, it waits for critical sections to end even
// where they only pin.
func (c *Core) pause(t *Thread, exclusive bool, wanted func() bool, op func(*Pause)) bool {
	t.MustBeRunning()
	t.Limit, t.buffer.promised = 0, 0
	c.World.Leave(&t.Thread)
	c.pauses.Lock()
	if c.World.Damage() != nil || !wanted() {
		// No pause can begin while the lock is held, so this does not wait.
		err := c.World.Enter(&t.Thread)
		c.pauses.Unlock()
		t.resumed(err)
		return false
	}

	p := &Pause{core: c}
	if exclusive || c.Traits.Pinner == nil {
		if !c.critical.TryLock() {
			// Every allocation waits for this, so it counts as time to stop.
			p.heldOff, p.report.At = true, time.Now()
			c.critical.Lock()
			p.report.ForCritical = max(time.Since(p.report.At), 1)
		}
		defer c.critical.Unlock()
	}
	defer startTraceRegion("", "Stop the world").end()
	waiting := startTraceRegion("", "Reach safepoint")
	p.report.At = cmp.Or(p.report.At, c.World.Stop())
	waiting.end()
	c.Stopped.Lock()
	p.perform(t, op)
	return true
}

// tryPause runs a brief operation if the world can be stopped at once, and reports whether it
// did. A thread that Go has descheduled would hold everybody up for tens of milliseconds.
func (c *Core) tryPause(t *Thread, op func(*Pause)) bool {
	if !c.pauses.TryLock() {
		return false
	}
	t.Limit, t.buffer.promised = 0, 0
	c.World.Leave(&t.Thread)
	asked, stopped := c.World.TryStop(true)
	p := &Pause{core: c, Brief: true}
	p.report.At = asked
	if !stopped || c.World.Damage() != nil || !c.Stopped.TryLock() {
		c.World.Resume(&t.Thread)
		c.pauses.Unlock()
		c.gaveUp(p.report.Stamp)
		t.resumed(c.World.Damage())
		return false
	}
	defer startTraceRegion("", "Stop the world").end()
	p.perform(t, op)
	return true
}

// perform is the rest of a pause, once the world is stopped.
func (p *Pause) perform(t *Thread, op func(*Pause)) {
	c := p.core
	p.mark, p.report.TimeToStop = p.report.At, time.Since(p.report.At)
	p.Pinned = c.pins.Load() > 0
	c.performing.Store(true)
	p.run(t, op)
	c.buffers.giveBack()
	t.resumed(c.World.Damage())
}

// end starts the world again, and reports the pause. That includes the time that the watchers
// and the release have taken, so the totals and the events are held back until it is known.
func (p *Pause) end(t *Thread) {
	c := p.core
	if p.enqueued {
		close(c.Queued)
		c.Queued = make(chan struct{})
	}
	c.stats.mu.Lock()
	p.report.Duration = time.Since(p.report.At)
	p.guard(func() { c.recordPause(&p.report) })
	c.Cause.Store(nil)
	c.performing.Store(false)
	c.events.order.Lock()
	c.Stopped.Unlock()
	c.World.Resume(&t.Thread)

	c.stats.extendPause(&p.report, time.Since(p.report.At))
	c.stats.mu.Unlock()
	if len(p.report.Steps) > 0 && c.events.on() {
		c.emit(p.report)
	}
	c.events.order.Unlock()
	c.pauses.Unlock()
}

// run calls op, and ends the pause. A panic leaves the heap half collected, so it
// breaks the heap for every mutator instead of leaving them stopped for ever.
func (p *Pause) run(t *Thread, op func(*Pause)) {
	defer p.end(t) // even if a root provider ends this goroutine
	p.guard(func() {
		op(p)
		if len(p.report.Steps) == 0 {
			p.Step(event.Operation, event.NoCause, func(*Step) {})
		}
	})
}

func (p *Pause) guard(f func()) {
	defer func() {
		if fault := recover(); fault != nil {
			p.core.World.Break(fmt.Errorf("%w: %v", ErrBroken, fault))
		}
	}()
	f()
}

// RanFull reports whether the pause has had a full collection.
func (p *Pause) RanFull() bool { return p.ranFull }

// A Step is one collection or other operation while it runs.
type Step struct {
	event.Step
	pause *Pause
	// isMarked, if set, must hold for every reachable object when the step ends.
	isMarked func(mem.Addr) bool
}

// Step runs body as a step of the pause. Young and full steps take the mutators'
// buffers first.
func (p *Pause) Step(kind event.Kind, cause event.Cause, body func(*Step)) {
	c := p.core
	if kind == event.Full {
		p.show(&c.beforeFull)
	}
	if p.heldOff && (cause == event.AllocationFailure || cause == event.G1Evacuation) {
		cause = event.GCLocker
	}
	defer startTraceRegion("Pause ", kind.String()).end()
	s := &Step{pause: p, Step: event.Step{Stamp: event.Stamp{At: p.mark}, Kind: kind, Cause: cause, Workers: 1}}
	if kind == event.Remark || kind == event.Cleanup {
		s.ID = c.Cycle.ID
	} else {
		s.ID = c.newID()
	}
	c.buffers.giveBack()
	c.Cause.Store(&s.Cause)
	cpu := c.cpuTime()
	s.Before = c.Usage()

	moves := kind.IsYoung() || kind == event.Full
	var users []*Thread
	if moves {
		users = c.retireBuffers(s.Before.Eden)
	}
	s.verifyIfAsked(false)
	body(s)
	if moves {
		c.collections++
		if s.Failure != event.PromotionFailed { // or else it waits for the full collection
			c.apportion()
		}
		c.ledger.recent.Store(0)
		c.ledger.discarded.Store(false)
		c.ledger.waste.Store(0)
		c.toucher.halted.Store(false)
		s.TLABs, s.Nodes = c.resizeBuffers(users), c.Homes.Report()
	}
	s.verifyIfAsked(true)

	s.After = c.Usage()
	if kind != event.Operation {
		c.Clock = time.Since(c.started).Milliseconds()
		c.freeAfterGC = mem.Less(c.Limit(), s.After.Used+s.After.External)
	}
	s.CPU = cpuSince(cpu, c.cpuTime())
	p.mark = time.Now()
	s.Duration = p.mark.Sub(s.At)
	p.report.Steps = append(p.report.Steps, s.Step)
	logStep(&s.Step)
	if kind == event.Full {
		p.show(&c.afterFull)
	}
}

func (c *Core) newID() int {
	c.nextID++
	return c.nextID - 1
}

func (c *Core) cpuTime() event.CPU {
	if !c.events.on() {
		return event.CPU{}
	}
	return mem.CPUTime()
}

func cpuSince(start, end event.CPU) event.CPU {
	return event.CPU{User: end.User - start.User, System: end.System - start.System}
}

// Elapsed returns how long the step has taken so far.
func (s *Step) Elapsed() time.Duration { return time.Since(s.At) }

// Working is Elapsed, less any wait for the mutators to stop.
func (s *Step) Working() time.Duration {
	return min(s.Elapsed(), time.Since(s.pause.report.At)-s.pause.report.TimeToStop)
}

// Phase runs and times a part of the step.
func (s *Step) Phase(name string, body func()) {
	defer startTraceRegion("", name).end()
	start := now()
	body()
	s.Phases = append(s.Phases, event.Phase{Stamp: start, Name: name, Duration: time.Since(start.At)})
}
