package gc

import "github.com/tenure-gc/tenure/event"

// CollectYoung runs a young collection, unless another thread gets one in first.
// An empty cause stands for a failed allocation.
func (c *Core) CollectYoung(t *Thread, cause event.Cause) {
	seen := c.collections
	c.Pause(t, func() bool { return c.collections == seen }, func(p *Pause) {
		if c.ledger.discarded.Load() {
			c.Policy.Full(p, FullRequest{Cause: cause}) // as in [Core.makeRoom]
		} else {
			c.Policy.Young(p, cause)
		}
	})
}

// CollectFull runs a full collection, unless another thread gets one in first.
func (c *Core) CollectFull(t *Thread, cause event.Cause) {
	seen := c.fulls
	c.Pause(t, func() bool { return c.fulls == seen }, func(p *Pause) { c.Policy.Full(p, FullRequest{Cause: cause}) })
}

// CollectConcurrently returns once a concurrent cycle, or a full collection,
// has begun and ended since the call. Without a concurrent collector it is
// CollectFull.
func (c *Core) CollectConcurrently(t *Thread, cause event.Cause) {
	policy := c.Traits.Concurrent
	if policy == nil {
		c.CollectFull(t, cause)
		return
	}
	early, fulls := c.Cycle, c.fulls
	for c.fulls == fulls && !c.World.IsClosing() {
		cycle := c.Cycle
		if cycle == nil || cycle.isOver() {
			c.Pause(t, func() bool { return !c.InCycle() && c.Cycle == cycle }, func(p *Pause) { policy.StartCycle(p, cause) })
			if c.Cycle == cycle {
				continue
			}
			cycle = c.Cycle
		}
		t.Blocking(func() { <-cycle.done })
		if cycle != early {
			return
		}
	}
}
