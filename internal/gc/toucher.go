package gc

import (
	"sync/atomic"
	"time"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// A toucher has the system back memory before it is needed. The first touch of a page
// costs several times what copying into it does, and a pause cannot afford that.
type toucher struct {
	running atomic.Bool
	halted  atomic.Bool // free memory has been given back, and is to stay so until the next collection
	pages   mem.Populator
}

// A TouchPlan hands out the memory to touch, a few huge pages at most at a time, and then an
// empty range. It is told what it gave last, which is empty at first, and how long that took.
type TouchPlan func(last mem.Range, took time.Duration) mem.Range

// TouchAhead follows a plan on a thread of its own, unless one is being followed already.
// The plan runs between pauses. TouchAhead may be called only by an attached thread.
func (c *Core) TouchAhead(plan TouchPlan) {
	h := &c.toucher
	if c.Config.Memory.PreTouch || !h.running.CompareAndSwap(false, true) {
		return
	}
	c.Background(func(t *Thread) {
		defer h.pages.Rest()
		var took time.Duration
		for r := plan(mem.Range{}, 0); !r.IsEmpty() && !c.World.IsClosing() && !h.halted.Load(); r = plan(r, took) {
			t.Blocking(func() {
				took = h.pages.Populate(r)
				if !c.Huge.IsEmpty() {
					c.Starts.Entries(r).Touch() // a huge page of the table would be a long wait for a pause
				}
			})
		}
	}, func() { h.running.Store(false) })
}

// stop halts the toucher, and waits for the pages that it is at.
func (h *toucher) stop() {
	for h.halted.Store(true); h.running.Load(); h.halted.Store(true) {
		time.Sleep(100 * time.Microsecond)
	}
}
