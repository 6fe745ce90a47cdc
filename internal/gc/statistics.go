package gc

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/sizing"
)

// statistics keeps the heap's totals. Pauses write them themselves, because events can
// be late or lost.
type statistics struct {
	mu sync.Mutex
	event.Totals
	watchers callbacks[*event.Totals]
	// departed is what the threads that are gone allocated. It changes only in a pause.
	departed  mem.Bytes
	exhausted atomic.Int64
	trouble   Trouble
}

// Trouble counts the objects that evacuations set aside for a full stack, and the
// evacuations that ran out of room.
type Trouble struct{ Deferred, Failures int }

// Trouble is for tests, which have to know that they brought it about.
func (c *Core) Trouble() Trouble { return c.stats.trouble }

func (c *Core) openStatistics() {
	l, gens, u := &c.stats, &c.Config.Generations, c.Usage()
	for p := range event.Pools {
		s := u.Pool(p)
		l.ByPool[p] = event.PoolTotals{Initial: s.Capacity, Collected: event.Space{Reserved: s.Reserved}}
	}
	var none [len(l.Tenuring.Ages)]mem.Bytes
	l.Tenuring = sizing.Tenuring(gens, none, u.From.Capacity)
	l.Tenuring.Threshold, l.LastCause = *gens.InitialTenuringThreshold, event.NoCause
	l.observe(u)
}

// Totals returns the totals as they are now. It waits for a pause to end.
func (c *Core) Totals() event.Totals {
	var totals event.Totals
	c.audit(func(l *statistics) { totals = l.Totals })
	return totals
}

// ResetPeak makes the present usage of a pool its peak.
func (c *Core) ResetPeak(p event.Pool) {
	c.audit(func(l *statistics) {
		s := l.Usage.Pool(p)
		l.ByPool[p].PeakUsed, l.ByPool[p].PeakCapacity = s.Used, s.Capacity
	})
}

// Watch calls look now and whenever the totals change, until cancel has returned.
func (c *Core) Watch(look func(*event.Totals)) (cancel func()) {
	var remove func()
	c.audit(func(l *statistics) {
		show(look, &l.Totals)
		remove = l.watchers.add(look)
	})
	return func() {
		c.stats.lock()
		defer c.stats.mu.Unlock()
		remove()
	}
}

// audit brings the totals up to date, and passes it to f.
func (c *Core) audit(f func(*statistics)) {
	c.HoldPauses()
	defer c.Stopped.RUnlock()
	l := &c.stats
	l.lock()
	defer l.mu.Unlock()
	c.countAllocations()
	if l.Usage = c.Usage(); !c.closed {
		l.observe(l.Usage)
	}
	f(l)
}

// lock is for a client's call, which may have come from a watcher.
func (l *statistics) lock() {
	if !l.mu.TryLock() {
		mustNotBeInPause()
		l.mu.Lock()
	}
}

func (c *Core) countAllocations() {
	l := &c.stats
	l.Allocated, l.Exhausted = l.departed, int(l.exhausted.Load())
	for _, t := range c.World.Threads() {
		l.Allocated += t.Owner.loadPublished()
	}
}

// publish lets other goroutines see how much the thread has allocated.
func (t *Thread) publish() { t.published = t.buffer.allocated(t.Top) }

// loadPublished races with publish, on purpose: an atomic store would slow every Do.
// A racing read of one word sees a value that was written, and any of those will do.
//
//go:norace
//go:noinline
func (t *Thread) loadPublished() mem.Bytes { return t.published }

// trimThreads drops the idle threads, in a pause.
func (c *Core) trimThreads() {
	for _, t := range c.World.Trim() {
		c.stats.departed += t.Owner.published
	}
}

func (l *statistics) observe(u event.Usage) {
	l.Usage = u
	for p := range event.Pools {
		s, pool := u.Pool(p), &l.ByPool[p]
		pool.PeakUsed, pool.PeakCapacity = max(pool.PeakUsed, s.Used), max(pool.PeakCapacity, s.Capacity)
	}
	for _, look := range l.watchers.all() {
		show(*look, &l.Totals)
	}
}

// show is a frame by which [mustNotBeInPause] knows a watcher.
func show(look func(*event.Totals), totals *event.Totals) { look(totals) }

// tookObject is told by a running thread of memory that it took for one object, which
// may have made the old generation grow with no pause in sight.
func (c *Core) tookObject(size mem.Bytes) {
	if c.stats.watchers.isEmpty() {
		return
	}
	if _, buffer := c.Policy.Limits(); size > buffer || !c.Traits.Regional {
		c.Grew()
	}
}

// Grew shows the watchers, if any, what has just been allocated. The caller must be a
// running thread, or hold Stopped.
func (c *Core) Grew() {
	if l := &c.stats; !l.watchers.isEmpty() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.Exhausted = int(l.exhausted.Load())
		l.observe(c.Usage())
	}
}

// stalled records a wait that began at start. The thread must be running.
func (t *Thread) stalled(start event.Stamp, awaited event.Awaited) {
	l, took := &t.Core.stats, time.Since(start.At)
	t.Core.Emit(event.Stall{Stamp: start, Mutator: t.ID, Duration: took, For: awaited})
	l.mu.Lock()
	defer l.mu.Unlock()
	l.Stalls = event.Stalls{Count: l.Stalls.Count + 1, Time: l.Stalls.Time + took, Longest: max(l.Stalls.Longest, took)}
}

// gaveUp records an attempt to stop the world that began at start.
func (c *Core) gaveUp(start event.Stamp) {
	l, took := &c.stats, time.Since(start.At)
	c.Emit(event.GivenUp{Stamp: start, Duration: took})
	l.mu.Lock()
	defer l.mu.Unlock()
	l.Pauses.GivenUp++
	l.Pauses.GivenUpTime += took
}

// stoppedFor returns the time of all pauses so far.
func (l *statistics) stoppedFor() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.Pauses.Time
}

// extendPause makes a recorded pause, and its last step, as long as it turned out to be.
func (l *statistics) extendPause(p *event.Pause, to time.Duration) {
	more := to - p.Duration
	p.Duration = to
	all := &l.Pauses
	all.Time, all.Longest = all.Time+more, max(all.Longest, to)
	for i := range all.Within {
		if to <= event.PauseBound(i) {
			all.Within[i]++
		}
	}
	if len(p.Steps) == 0 {
		return
	}
	last := &p.Steps[len(p.Steps)-1]
	more = p.At.Add(to).Sub(last.End())
	last.Duration += more
	for _, t := range [...]*event.Tally{&l.Young, &l.Full, &l.CyclePauses} {
		if t.Last.At.Equal(last.At) && t.Last.Kind == last.Kind {
			t.Time, t.Last.Duration = t.Time+more, last.Duration
		}
	}
}

// recordPause is called at the end of a pause, with the world still stopped and mu held.
func (c *Core) recordPause(p *event.Pause) {
	l := &c.stats
	c.countAllocations()
	all := &l.Pauses
	all.Count++
	all.Time += p.Duration
	all.TimeToStop += p.TimeToStop
	all.Longest = max(all.Longest, p.Duration)
	for i := range p.Steps {
		s := &p.Steps[i]
		l.observe(s.Before)
		l.recordStep(s)
		l.observe(s.After)
	}
}

func (l *statistics) recordStep(s *event.Step) {
	l.Promoted += s.Promoted
	if s.Tenuring != nil {
		l.Tenuring = *s.Tenuring
	}
	switch {
	case s.Kind == event.Operation:
		return
	case s.Kind.IsYoung():
		l.tally(&l.Young, s, event.EdenPool, event.SurvivorPool)
		if s.Kind == event.YoungMixed {
			l.collected(s, event.OldPool)
		}
	case s.Kind == event.Full:
		l.tally(&l.Full, s, event.EdenPool, event.SurvivorPool, event.OldPool, event.PermanentPool)
	default:
		l.tally(&l.CyclePauses, s)
		return
	}
	l.LastCause = s.Cause
}

// recordCycle is called by the running thread of a cycle that has come to its end.
func (c *Core) recordCycle(y *Cycle, start event.Stamp, wall time.Duration) {
	l := &c.stats
	l.mu.Lock()
	defer l.mu.Unlock()
	u := c.Usage()
	l.tally(&l.Cycles, &event.Step{
		Stamp: start, ID: y.ID, Kind: event.Full, Cause: event.NoCause, Duration: wall, Workers: y.plan.Workers, Before: u, After: u,
	}, event.OldPool)
	l.observe(u)
}

func (l *statistics) tally(t *event.Tally, s *event.Step, collected ...event.Pool) {
	t.Count++
	t.Time += s.Duration
	t.Last = *s
	for _, p := range collected {
		l.collected(s, p)
	}
}

func (l *statistics) collected(s *event.Step, p event.Pool) {
	l.ByPool[p].Collections++
	l.ByPool[p].Collected = s.After.Pool(p)
}
