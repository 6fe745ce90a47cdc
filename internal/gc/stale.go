package gc

import (
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// This file is the core's part in [config.Checks.MoveEvery].

// Confine says that every object lies in r, so that threads refuse pointers to the rest of the
// heap. The world must be stopped.
func (c *Core) Confine(r mem.Range) { c.confined, c.unbarriered = r, r }

// CheckRoots panics if a root refers to a part of the heap outside used. The world must be stopped.
func (c *Core) CheckRoots(used mem.Range) {
	set := c.roots(everyRoot)
	for _, group := range slices.Concat(set.Strong, set.Weak) {
		index, stale := 0, -1
		group.Visit(func(refs []mem.Addr) {
			for _, obj := range refs {
				if stale < 0 && c.Heap.Contains(obj) && !used.Contains(obj) {
					stale = index
				}
				index++
			}
		})
		if stale >= 0 {
			panic(fmt.Sprintf("the root provider %q has a stale pointer at index %d of those that it visits", group.Name, stale))
		}
	}
}

// move is a safepoint's collection, if it is due.
func (t *Thread) move(safepoints int) {
	if n := t.Core.Config.Checks.MoveEvery; n > 0 && safepoints%n == 0 {
		t.overran = 0
		t.Core.CollectFull(t, event.FullGCALot)
	}
}

// MayMove stands for a safepoint that a call reaches only now and then, and so seldom in a test.
func (t *Thread) MayMove() {
	if t.Core.Config.Checks.MoveEvery > 0 {
		t.MustBeRunning()
		t.move(int(t.Core.safepoints.Add(1)))
	}
}

// overrun follows the safepoint of an allocation that was so many bytes more than a Reserve had
// left. That is a mistake only if a pointer is held across it, which moving the objects shows.
func (t *Thread) overrun(by mem.Bytes) {
	if t.Core.Config.Checks.MoveEvery > 1 {
		t.Core.CollectFull(t, event.FullGCALot)
	}
	t.overran = by
}

// CatchingStale runs f, and turns a fault in the heap into a panic that says what it means.
func (t *Thread) CatchingStale(f func()) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		fault := recover()
		if fault == nil {
			return
		}
		if at, ok := fault.(interface{ Addr() uintptr }); ok && t.Core.Heap.Contains(mem.Addr(at.Addr())) {
			fault = fmt.Errorf("tenure: a stale pointer was used: the object at %#x has moved at a safepoint since", at.Addr())
		} else if fault != ErrForeignSlot && fault != errForeignObject { //nolint:errorlint // they are never wrapped
			panic(fault)
		}
		if t.overran > 0 {
			fault = fmt.Errorf("%w; the last safepoint was an allocation that overran a Reserve by %d bytes", fault.(error), t.overran)
		}
		panic(fault)
	}()
	f()
}
