package gc

import (
	"fmt"
	"runtime"
	"sync"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/mem"
	"github.com/tenure-gc/tenure/internal/object"
	"github.com/tenure-gc/tenure/internal/verify"
)

// describe returns the heap, made parsable.
func (c *Core) describe() verify.Heap {
	for _, t := range c.World.Stopped() {
		t.Owner.makeParsable()
	}
	h := verify.Heap{Map: c.Map, IsShape: c.Perm.HoldsShape}
	c.Policy.Describe(&h)
	return h
}

func (s *Step) verify(when string) {
	c := s.pause.core
	h := c.describe()
	h.Roots, h.IsMarked = c.roots(everyRoot), s.isMarked
	if err := verify.Check(h); err != nil {
		panic(fmt.Errorf("verification %s GC(%d) failed: %w", when, s.ID, err))
	}
}

// Walk stops the world and passes visit each object until it returns false. Some
// may be dead, unless collect is set, which runs a full collection first.
func (c *Core) Walk(t *Thread, collect bool, visit func(obj mem.Range) bool) {
	var fault any
	var returned bool
	walk := func() {
		defer func() { fault = recover() }()
		for _, s := range c.describe().Spaces {
			if !c.Format.Walk(s.Range, func(obj mem.Range, _ *object.Shape) bool { return visit(obj) }) {
				break
			}
		}
		returned = true
	}
	c.Pause(t, func() bool { return true }, func(p *Pause) {
		if collect {
			c.Policy.Full(p, FullRequest{Cause: event.HeapInspection})
		}
		// A walk changes nothing, so the heap is sound however visit ends. On its own
		// goroutine, neither a panic nor Goexit leaves the world stopped.
		p.Step(event.Operation, event.HeapInspection, func(*Step) {
			var walking sync.WaitGroup
			walking.Go(walk)
			walking.Wait()
		})
	})
	if fault != nil {
		panic(fault)
	} else if !returned {
		runtime.Goexit()
	}
}
