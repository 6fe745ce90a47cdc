package gc

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/roots"
	"github.com/tenure-gc/tenure/internal/heap/space"
	"github.com/tenure-gc/tenure/internal/heap/work"
)

// lifetime is what starts and ends with the heap.
type lifetime struct {
	*estate
	dropped runtime.Cleanup // settles the estate
	started time.Time
	// Closing is closed when Close is called.
	Closing    chan struct{}
	closing    sync.Once
	inClosers  work.Section // the client's functions for the end of Close
	closed     bool
	background sync.WaitGroup
	closers    []func()
}

// An estate is what has to be dealt with if the program drops a heap without closing it. It
// must not lead to the core, or Go would never find that unreachable.
type estate struct {
	// Cleanups holds weak handles with the client's functions attached.
	Cleanups roots.Table
	// Lent says that the client has slices of the permanent space, which Go cannot trace.
	Lent       atomic.Bool
	afterClose list[func()]
	external   atomic.Int64 // the ledger's, which the ballast reads
	memory     *mem.Reservation
	collected  mem.Range // all of memory but the permanent space
}

func newEstate(m *space.Map) *estate {
	return &estate{
		Cleanups: roots.Table{Attaches: true},
		memory:   m.Reservation, collected: mem.Range{Start: m.Heap.Start, End: m.Permanent.Start},
	}
}

func (e *estate) settle() {
	e.dropBallast()
	if e.Lent.Load() {
		e.memory.Uncommit(e.collected)
	} else {
		e.memory.Free()
	}
	var cleanups batch
	e.Cleanups.Reap(true, func(a roots.Attachment) { cleanups = append(cleanups, a.Value.(func())) })
	for _, f := range e.afterClose.all() {
		cleanups = append(cleanups, *f)
	}
	cleanups.run()
}

// IsClosed reports whether the memory is gone. The caller must hold Stopped.
func (c *Core) IsClosed() bool { return c.closed }

// OnClose registers what a policy has to stop. It is for use before Start.
func (c *Core) OnClose(f func()) { c.closers = append(c.closers, f) }

// AfterClose registers a client's function for the end of Close.
func (c *Core) AfterClose(f func()) (cancel func()) { return c.afterClose.add(f) }

// Background runs f on a goroutine and a thread of its own, unless the heap is
// closing, and then calls done. It may be called only by an attached thread.
func (c *Core) Background(f func(*Thread), done func()) {
	c.background.Go(func() {
		defer done()
		c.Serve(f)
	})
}

// Serve runs the heap's own work on a thread, unless the heap is closing.
func (c *Core) Serve(f func(*Thread)) {
	t, err := c.attach(c.World.AttachOwn())
	if err != nil {
		return
	}
	defer func() {
		p := recover()
		t.end()
		c.World.DetachOwn(&t.Thread)
		// Only a broken heap unwinds such a thread, and its mutators report that.
		if _, ok := p.(*Unwind); p != nil && !ok {
			panic(p)
		}
	}()
	t.rested = time.Now()
	f(t)
}

// Close waits for the mutators, frees the memory, and runs what is left to run. Called by a
// callback that it would have to wait for, it only begins that.
func (c *Core) Close() {
	c.HoldPauses()
	c.Stopped.RUnlock()
	if c.isInQueue() || c.inHooks.IsCaller() || c.inClosers.IsCaller() {
		c.World.Refuse()
		go c.closing.Do(c.close)
	} else {
		c.closing.Do(c.close)
	}
}

func (c *Core) close() {
	c.verifyNow(c.Config.Checks.VerifyAtClose)
	c.dropped.Stop()
	close(c.Closing)
	c.World.Close()
	c.dropBallast()
	for _, f := range c.closers {
		f()
	}
	c.background.Wait()

	c.Stopped.Lock()
	exit := event.Exit{Stamp: now(), Usage: c.Usage()}
	c.closed = true
	c.reapHosts(true)
	c.buffers.giveBack()
	c.reapCleanups(true)
	c.trimTables(false)
	c.Reservation.Free()
	c.Stopped.Unlock()

	c.Emit(exit)
	c.Flush()
	if !c.afterClose.isEmpty() {
		c.inClosers.Run(func() {
			for _, f := range c.afterClose.all() {
				(*f)()
			}
		})
	}
}

func (c *Core) isInQueue() bool { return c.cleanups.queue.IsCaller() || c.events.queue.IsCaller() }

// Flush waits for the events and cleanups that are already due, unless one of them calls it.
func (c *Core) Flush() {
	if !c.isInQueue() {
		c.cleanups.queue.Flush()
		c.events.queue.Flush()
	}
}
