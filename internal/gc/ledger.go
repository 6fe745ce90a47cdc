package gc

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// The ledger divides a heap's limit between objects and external memory, which is all that
// the heap holds in Go's: buffers, hosts, handles and waiting cleanups. A mapped image counts too.
//
// Invariant ledger.bytes: the bytes of objects and of external memory add up to no more than
// the limit, and an overdraft that lasts until the next safepoint.
//
// Invariant ledger.pages: the same is true of the memory that the policy has committed, in
// place of the objects, with some slack. The policy is given its room in each pause, and
// external memory has the rest as its quota. So taking more than that needs a pause.
type ledger struct {
	external *atomic.Int64
	recent   atomic.Int64 // charged since the last collection
	// discarded says that an overdraft has gone past the quota, and the policy has given back its
	// free pages in return. waste is what it could not. Both last until the next collection.
	discarded   atomic.Bool
	overdrawing sync.Mutex
	waste       atomic.Uint64

	// These change only in a pause.
	limit, quota      mem.Bytes
	live, liveOutside mem.Bytes // what the last full collection or cycle left
	waiting           wanted    // for which the pause is making room
}

type wanted struct {
	objects  Request
	external mem.Bytes
}

// slack spares a heap with a few handles from giving up any of its capacity. With the side
// tables and the overdraft, it comes to less than 8% of the limit and 2 MB.
func (l *ledger) slack() mem.Bytes     { return l.limit/64 + 256*mem.KB }
func (l *ledger) overdraft() mem.Bytes { return l.limit/64 + min(l.limit/4, mem.MB) }

func (l *ledger) outside() mem.Bytes { return mem.Bytes(l.external.Load()) }

// Limit returns the heap's limit. The caller must be a running thread, or hold Stopped.
func (c *Core) Limit() mem.Bytes { return c.ledger.limit }

// Waiting returns the request for objects that the pause is making room for, if any.
func (c *Core) Waiting() Request {
	return c.ledger.waiting.objects
}

// RoomAfterFull tells the ledger how much a full collection has found alive, and returns
// the most that the policy may then have committed.
func (c *Core) RoomAfterFull(live mem.Bytes) mem.Bytes {
	c.ledger.noteLive(live)
	return c.room(live)
}

func (l *ledger) noteLive(objects mem.Bytes) { l.live, l.liveOutside = objects, l.outside() }

// softLimit returns zero if there is none.
func (c *Core) softLimit() mem.Bytes {
	if soft := c.Tuned.Load().Sizing.SoftMaxHeap; soft < c.ledger.limit {
		return soft
	}
	return 0
}

func (c *Core) room(used mem.Bytes) mem.Bytes {
	l, need := &c.ledger, c.Waiting().Need
	outside := l.outside() + l.waiting.external
	room := mem.Less(l.limit+l.slack(), outside)
	if growing := outside - c.Image.Objects.Size(); growing > l.slack()/2 {
		// External memory is likely to go on growing, and gets up to half of what is free.
		room -= min(mem.Less(room, used+need)/2, max(2*mem.Bytes(max(0, l.recent.Load())), growing/4))
	}
	if soft := c.softLimit(); soft != 0 {
		room = min(room, max(mem.Less(soft, outside), (l.live+need)*3/2, mem.MB))
	}
	return min(room, l.limit)
}

// apportion divides the limit anew, in a pause.
func (c *Core) apportion() {
	l := &c.ledger
	l.quota = mem.Less(l.limit+l.slack(), c.Policy.Fit(c.room(c.Policy.Used())))
	if soft := c.softLimit(); soft != 0 {
		l.quota = min(l.quota, max(mem.Less(soft, c.Policy.Used()), (l.liveOutside+l.waiting.external)*3/2+l.slack()))
	}
}

// tryCharge adds to the external memory if both invariants allow it.
func (c *Core) tryCharge(size mem.Bytes) bool {
	for l := &c.ledger; ; {
		before := l.outside()
		if after := before + size; after > l.quota || c.Policy.Used()+after > l.limit {
			return false
		}
		if l.external.CompareAndSwap(int64(before), int64(before+size)) {
			l.recent.Add(int64(size))
			return true
		}
	}
}

// Charge counts external memory against the limit, collecting if need be, or unwinds. The
// thread is taken to have allocated size bytes, which cost the heap cost.
func (t *Thread) Charge(size, cost mem.Bytes) {
	c := t.Core
	if cost > c.Limit() {
		t.refuse(HeapSpace)
	}
	t.request(size)
	// A small holder would otherwise keep a large buffer until eden fills.
	if eden, _ := c.Policy.Limits(); c.ledger.recent.Load() > int64(max(eden, mem.MB)) {
		c.CollectYoung(t, "")
	}
	if !c.tryCharge(cost) {
		t.satisfy(c.demandExternal(cost))
	}
	t.buffer.before += size
	t.Limit = 0 // the budget has less left
}

func (c *Core) demandExternal(size mem.Bytes) demand {
	return demand{Request: Request{Need: size, Want: size}, kind: forExternal, try: func(*Pause) bool { return c.tryCharge(size) }}
}

// Refund undoes a charge.
func (c *Core) Refund(size mem.Bytes) { c.ledger.external.Add(-int64(size)) }

// overdraw is Charge where there is no safepoint. What does not fit is a debt, which the
// thread's next safepoint settles. It unwinds if that would be too large, or if the last
// collection could not settle the last.
func (t *Thread) overdraw(size mem.Bytes) {
	c, l := t.Core, &t.Core.ledger
	if size == 0 || c.tryCharge(size) {
		return
	}
	l.overdrawing.Lock() // while a policy discards its free memory, that seems to be in use
	defer l.overdrawing.Unlock()
	after := mem.Bytes(l.external.Add(int64(size)))
	if after > l.quota+l.overdraft() && !l.discarded.Swap(true) {
		c.toucher.halted.Store(true)
		l.waste.Store(uint64(c.Policy.DiscardFree()))
	}
	if t.insolventAt == c.collections+1 || c.Policy.Used()+mem.Bytes(l.waste.Load())+after > l.limit+l.overdraft() {
		c.Refund(size)
		t.insolventAt, t.Unreported = 0, HeapSpace
		t.Attention.Or(debtBit)
		c.exhausted(t, HeapSpace)
		t.unwind(HeapSpace)
	}
	t.Attention.Or(debtBit)
}

// Settle pays a debt that an earlier call has left with the thread. It is a safepoint.
func (t *Thread) Settle() {
	if t.Attention.Load()&debtBit != 0 {
		t.Poll()
	}
}

// settle does not fail, since Poll does not. The next request will.
func (t *Thread) settle() {
	c := t.Core
	t.Attention.And(^uint32(debtBit))
	if c.Perm.IsShort() {
		c.CollectFull(t, c.permanentCauses()[0])
	}
	if !c.tryCharge(0) && t.seek(c.demandExternal(0)) != nil {
		t.insolventAt = c.collections + 1
	}
}

// SetLimit changes the limit, collecting if that is what it takes.
func (c *Core) SetLimit(t *Thread, limit mem.Bytes) (err error) {
	if limit < 2*mem.MB || limit > c.Config.Ceiling {
		return fmt.Errorf("tenure: a limit of %d bytes is not from 2 MB to the heap's Ceiling of %d", limit, c.Config.Ceiling)
	}
	c.pause(t, true, func() bool { return true }, func(p *Pause) {
		l := &c.ledger
		before := l.limit
		l.limit, c.refusal = c.Config.RoundLimit(limit), refusal{}
		fits := func() bool { return l.limit >= before || l.quota > 0 && c.tryCharge(0) }
		c.apportion()
		if !fits() {
			c.Policy.Full(p, FullRequest{Cause: event.Explicit})
		}
		if !fits() && (p.keptSoft || p.CanDoMore) {
			c.Policy.Full(p, FullRequest{Cause: event.Explicit, LastDitch: true})
		}
		if !fits() {
			err = fmt.Errorf("%w: %d bytes are in use, which a limit of %d cannot hold", errLimitTooLow, c.Policy.Used()+l.outside(), limit)
			l.limit = before
			c.apportion()
		}
	})
	return errors.Join(err, c.World.Damage())
}

var errLimitTooLow = fmt.Errorf("tenure: %w", ErrOutOfMemory)

// Trim collects, and gives the system all memory that holds nothing.
func (c *Core) Trim(t *Thread) {
	t.Blocking(c.toucher.stop)
	c.pause(t, true, func() bool { return true }, func(p *Pause) {
		p.trimming = true
		c.Policy.Full(p, FullRequest{Cause: event.Explicit, Trim: true})
		if !c.Config.IsMinHeapFixed() || c.Policy.Used() >= c.Config.MinHeap {
			c.Policy.DiscardFree()
		}
		c.DiscardMarks()
		c.toucher.halted.Store(true)
	})
}
