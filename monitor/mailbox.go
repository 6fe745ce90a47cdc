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
		go func() {
			for item, ok := b.next(); ok; item, ok = b.next() {
				b.deliver(item)
			}
		}()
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
