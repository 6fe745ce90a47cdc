package gc

import (
	"sync"

	"github.com/tenure-gc/tenure/internal/mem"
)

// The first touch of a page costs several times what copying into it does. So the
// memory that the next pause is likely to copy into is touched ahead of it, by a
// goroutine that needs no safepoints.
type prefaults struct {
	mu      sync.Mutex
	ranges  []mem.Range
	running bool
}

// leastPrefault is the least that is worth a goroutine. It also keeps a small heap
// from touching memory on a guess.
const leastPrefault = 2 * mem.MB

// Prefault has the system back the ranges with memory soon, in place of any that
// were asked for before. It may be called only by an attached thread.
func (c *Core) Prefault(ranges ...mem.Range) {
	var total mem.Bytes
	for _, r := range ranges {
		total += r.Size()
	}
	p := &c.prefaults
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ranges = nil; total < leastPrefault || c.Config.Memory.PreTouch {
		return
	}
	if p.ranges = ranges; !p.running {
		p.running = true
		c.background.Go(func() {
			for more := true; more; {
				more = p.step(&c.Populator, !c.World.IsClosing())
			}
		})
	}
}

func (p *prefaults) step(populator *mem.Populator, wanted bool) (more bool) {
	p.mu.Lock()
	for len(p.ranges) > 0 && p.ranges[0].IsEmpty() {
		p.ranges = p.ranges[1:]
	}
	if p.running = wanted && len(p.ranges) > 0; !p.running {
		populator.Rest() // before another goroutine can start
		p.mu.Unlock()
		return false
	}
	part := p.ranges[0].Clip(p.ranges[0].Start.Span(mem.HugePage))
	p.ranges[0].Start = part.End
	p.mu.Unlock()
	populator.Populate(part)
	return true
}
