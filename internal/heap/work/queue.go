package work

import "sync"

// A Queue handles items in order on a goroutine of its own, which exists only
// while there are any. Adding one never blocks.
type Queue[T any] struct {
	handle  func(T)
	mu      sync.Mutex //tenure:leaf
	handled sync.Cond
	items   []T
	running bool
	runner  Goroutine // that is running, if it has begun
	// Items are counted as done when they have been handled or dropped.
	added, done uint64
}

// Init sets the function that handles each item.
func (q *Queue[T]) Init(handle func(T)) { q.handle, q.handled.L = handle, &q.mu }

// Add queues an item.
func (q *Queue[T]) Add(item T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.added++
	if q.items = append(q.items, item); !q.running {
		q.running = true
		go q.run(0)
	}
}

// KeepNewest drops the waiting items other than the last n.
func (q *Queue[T]) KeepNewest(n int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if n < len(q.items) {
		q.done += uint64(len(q.items) - n)
		q.drop(len(q.items) - n)
	}
}

func (q *Queue[T]) drop(n int) {
	clear(q.items[:n])
	if q.items = q.items[n:]; len(q.items) == 0 {
		q.items = nil
	}
}

func (q *Queue[T]) run(finished uint64) {
	// A handler may end the goroutine, as a test's Fatal does. Another takes over.
	ended, self := true, Self()
	q.mu.Lock()
	q.runner = self
	q.mu.Unlock()
	defer func() {
		if ended {
			go q.run(1)
		}
	}()
	for item, ok := q.next(finished); ok; item, ok = q.next(1) {
		q.handle(item)
	}
	ended = false
}

func (q *Queue[T]) next(finished uint64) (item T, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.done += finished
	q.handled.Broadcast()
	if q.running = len(q.items) > 0; q.running {
		item = q.items[0]
		q.drop(1)
	}
	return item, q.running
}

// IsCaller reports whether the caller is a handler.
func (q *Queue[T]) IsCaller() bool {
	q.mu.Lock()
	running, runner := q.running, q.runner
	q.mu.Unlock()
	return running && runner == Self()
}

// Backlog returns how many items are waiting or being handled.
func (q *Queue[T]) Backlog() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return int(q.added - q.done)
}

// Flush waits until the items added so far have been handled.
func (q *Queue[T]) Flush() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for target := q.added; q.done < target; {
		q.handled.Wait()
	}
}
