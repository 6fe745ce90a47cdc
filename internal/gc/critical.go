package gc

import "github.com/tenure-gc/tenure/internal/heap/mem"

// Critical runs f outside the heap, while the object in one of the thread's
// handles stays where it is.
func (t *Thread) Critical(cell int, f func(obj mem.Addr)) {
	c := t.Core
	if !c.critical.TryRLock() {
		t.Blocking(c.critical.RLock)
	}
	obj := t.Locals.Cells[cell].Ref
	pinner := c.Traits.Pinner
	if !c.Heap.Contains(obj) {
		pinner = nil // it is in the image, and never moves
	}
	if pinner != nil {
		c.pins.Add(1)
		pinner.Pin(obj, 1)
	}
	t.Blocking(func() {
		defer func() {
			if pinner != nil {
				pinner.Pin(obj, -1)
				c.pins.Add(-1)
			}
			c.critical.RUnlock()
		}()
		f(obj)
	})
}
