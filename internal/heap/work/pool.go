package work

import (
	"sync"
	"sync/atomic"
)

// A Pool holds the tasks that any worker may steal.
type Pool[T any] struct {
	count atomic.Int32
	mu    sync.Mutex
	tasks []T
}

// IsEmpty reports whether there is nothing to steal.
func (p *Pool[T]) IsEmpty() bool { return p.count.Load() == 0 }

// Put adds a task.
func (p *Pool[T]) Put(task T) {
	p.mu.Lock()
	p.tasks = append(p.tasks, task)
	p.count.Add(1)
	p.mu.Unlock()
}

// Steal removes the newest task.
func (p *Pool[T]) Steal() (task T, ok bool) {
	if p.IsEmpty() {
		return task, false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.tasks) - 1
	if last < 0 {
		return task, false
	}
	task, p.tasks[last] = p.tasks[last], task
	p.tasks = p.tasks[:last]
	p.count.Add(-1)
	return task, true
}

// A Claims hands out each of a run of indexes once.
type Claims struct{ next, count atomic.Int64 }

// Reset offers the indexes below count.
func (c *Claims) Reset(count int) {
	c.next.Store(0)
	c.count.Store(int64(count))
}

// Next claims an index.
func (c *Claims) Next() (index int, ok bool) {
	count := c.count.Load()
	if c.next.Load() >= count {
		return 0, false
	}
	i := c.next.Add(1) - 1
	return int(i), i < count
}
