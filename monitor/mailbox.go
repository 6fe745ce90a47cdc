package monitor

import "sync"

// maxWaiting bounds the memory that a stuck callback can cost.
const maxWaiting = 1024

// A mailbox takes items from inside a pause to a callback outside it. Its goroutine
// exists only while there are any.
type mailbox[T any] struct {
	deliver func(T)

	mu      sync.Mutex //tenure:leaf
	waiting []T
	running bool
}

// post never waits. It would rather lose the oldest item than the latest news.
func (b *mailbox[T]) post(item T) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.waiting) == maxWaiting {
		b.waiting = b.waiting[1:]
	}
	b.waiting = append(b.waiting, item)
	if !b.running {
		b.running = true
		go b.run()
	}
}

// run gives each item a goroutine in turn, because a callback may end its own, as a
// test's Fatal does.
func (b *mailbox[T]) run() {
	if item, ok := b.next(); ok {
		defer func() { go b.run() }()
		b.deliver(item)
	}
}

func (b *mailbox[T]) next() (item T, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.running = len(b.waiting) > 0; b.running {
		item, b.waiting = b.waiting[0], b.waiting[1:]
	}
	return item, b.running
}

func (b *mailbox[T]) clear() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting = nil
}
