package gc

import (
	"sync/atomic"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// Critical runs f outside the heap, while the object in one of the thread's
// handles stays where it is.
func (t *Thread) Critical(cell int, f func(obj mem.Addr)) {
	c := t.Core
	if !c.critical.TryRLock() {
		t.Blocking(c.critical.RLock)
	}
	obj := t.Locals.Cells[cell].Ref
	var pins *atomic.Int32
	if c.Traits.Pinner != nil && c.Heap.Contains(obj) { // an image's objects never move
		pins = c.Traits.Pinner.Pins(obj)
		c.pins.Add(1)
		pins.Add(1)
	}
	t.Blocking(func() {
		defer func() {
			if pins != nil {
				pins.Add(-1)
				c.pins.Add(-1)
			}
			c.critical.RUnlock()
		}()
		f(obj)
	})
}
