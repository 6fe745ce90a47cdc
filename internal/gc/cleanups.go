package gc

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/roots"
	"github.com/tenure-gc/tenure/internal/heap/work"
)

// cleanups holds the client's functions whose objects have died, until they have run.
type cleanups struct {
	queue   work.Queue[*batch]
	charged atomic.Int64 // for those that are waiting
	// added and done count batches.
	added, done atomic.Int64

	// patience is how much longer allocation may be held back for them. It is spent while any
	// thread waits, and comes back four times as fast. So cleanups that take four times as
	// long as the program that makes them cause an error in the end, and no others do.
	mu      sync.Mutex
	spent   time.Duration
	since   time.Time // when the first waiter came, or the last left
	waiters int
}

const (
	batchSize = 512
	// waitingCost is four times the memory of a function in a batch. The rest is room for the
	// cleanups' own allocations: see [Thread.awaitCleanups].
	waitingCost = 32
	patience    = 2 * time.Second
)

// A batch is some cleanups. Batches are pooled, because garbage would be memory that no
// limit covers.
type batch []func()

var batches = sync.Pool{New: func() any { return new(make(batch, 0, batchSize)) }}

// run calls every function, even if one ends the goroutine.
func (b batch) run() {
	defer func() {
		if len(b) > 0 {
			b[1:].run()
		}
	}()
	for ; len(b) > 0; b = b[1:] {
		b[0]()
	}
}

func (w *cleanups) size() mem.Bytes { return mem.Bytes(w.charged.Load()) }

// reapCleanups queues those whose objects have died, or all. The world must be stopped.
func (c *Core) reapCleanups(all bool) {
	var b *batch
	send := func() {
		cost := int64(max(len(*b)*waitingCost, batchSize*int(mem.Word)))
		c.ledger.external.Add(cost)
		c.cleanups.charged.Add(cost)
		c.cleanups.added.Add(1)
		*b = append(*b, func() { c.Refund(c.cleanups.release(mem.Bytes(cost))) })
		c.cleanups.queue.Add(b)
		b = nil
	}
	c.Cleanups.Reap(all, func(a roots.Attachment) {
		if b == nil {
			b = batches.Get().(*batch)
		}
		if *b = append(*b, a.Value.(func())); len(*b) == batchSize-1 {
			send()
		}
	})
	if b != nil {
		send()
	}
}

// release takes up to cost off what is charged, and returns how much that was.
func (w *cleanups) release(cost mem.Bytes) mem.Bytes {
	for {
		before := w.charged.Load()
		if taken := min(before, int64(cost)); w.charged.CompareAndSwap(before, before-taken) {
			return mem.Bytes(taken)
		}
	}
}

func (c *Core) runCleanups(b *batch) {
	defer func() {
		clear(*b)
		*b = (*b)[:0]
		batches.Put(b)
		c.cleanups.done.Add(1)
	}()
	b.run()
}

// awaitCleanups waits for the cleanups that are due, and reports whether they ran in time. A
// cleanup would wait for itself, so it is given the room that was set aside for it.
func (t *Thread) awaitCleanups() bool {
	c, w := t.Core, &t.Core.cleanups
	target := w.added.Load()
	if w.queue.IsCaller() {
		c.Refund(w.release(mem.Less(w.size(), mem.Bytes(target-w.done.Load())*batchSize*mem.Word)))
		return true
	}
	deadline := w.changeWaiters(1)
	defer w.changeWaiters(-1)
	defer t.stalled(now(), event.AwaitedCleanups)
	t.Blocking(func() {
		for w.done.Load() < target && time.Now().Before(deadline) && t.interrupted() == nil {
			time.Sleep(100 * time.Microsecond)
		}
	})
	t.check(t.interrupted())
	return w.done.Load() >= target
}

// changeWaiters returns when patience will have run out.
func (w *cleanups) changeWaiters(by int) (deadline time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if elapsed := min(time.Since(w.since), patience); w.waiters > 0 {
		w.spent = min(patience, w.spent+elapsed)
	} else {
		w.spent = max(0, w.spent-4*elapsed)
	}
	w.waiters, w.since = w.waiters+by, time.Now()
	return w.since.Add(patience - w.spent)
}
