package gc

import (
	"slices"
	"sync"
	"sync/atomic"
)

// callbacks is a list of functions that can change while they are being called.
type callbacks[T any] struct {
	changing sync.Mutex
	list     atomic.Pointer[[]*func(T)] // copied on each change
}

func (c *callbacks[T]) all() []*func(T) {
	if all := c.list.Load(); all != nil {
		return *all
	}
	return nil
}

func (c *callbacks[T]) call(with T) {
	for _, f := range c.all() {
		(*f)(with)
	}
}

func (c *callbacks[T]) add(f func(T)) (remove func()) {
	c.changing.Lock()
	defer c.changing.Unlock()
	c.list.Store(new(append(slices.Clone(c.all()), &f)))
	return func() {
		c.changing.Lock()
		defer c.changing.Unlock()
		c.list.Store(new(slices.DeleteFunc(slices.Clone(c.all()), func(other *func(T)) bool { return other == &f })))
	}
}
