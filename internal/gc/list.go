package gc

import (
	"slices"
	"sync"
	"sync/atomic"
)

// A list is read without a lock, and copied on each of its rare changes.
type list[T any] struct {
	changing sync.Mutex
	items    atomic.Pointer[[]*T] // nil when there are none
}

func (l *list[T]) isEmpty() bool { return l.items.Load() == nil }

func (l *list[T]) all() []*T {
	if all := l.items.Load(); all != nil {
		return *all
	}
	return nil
}

func (l *list[T]) add(item T) (remove func()) {
	l.change(func(all []*T) []*T { return append(all, &item) })
	return func() {
		l.change(func(all []*T) []*T { return slices.DeleteFunc(all, func(other *T) bool { return other == &item }) })
	}
}

func (l *list[T]) change(edit func([]*T) []*T) {
	l.changing.Lock()
	defer l.changing.Unlock()
	if all := edit(slices.Clone(l.all())); len(all) > 0 {
		l.items.Store(&all)
	} else {
		l.items.Store(nil)
	}
}

// callbacks is a list of functions, which can change while they are being called.
type callbacks[T any] struct{ list[func(T)] }

func (c *callbacks[T]) call(with T) {
	for _, f := range c.all() {
		(*f)(with)
	}
}
