package work

import "sync"

// A Serial handles items in order on a goroutine of its own, which exists only
// while there are any. Adding one never blocks.
type Serial[T any] struct {
	handle  func(T)
	mu      sync.Mutex
	handled sync.Cond
	items   []T
	added   uint64
	done    uint64
}

// Init sets the function that handles each item.
func (s *Serial[T]) Init(handle func(T)) { s.handle, s.handled.L = handle, &s.mu }

// Add queues an item.
func (s *Serial[T]) Add(item T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.added == s.done {
		go s.run()
	}
	s.added++
	s.items = append(s.items, item)
}

func (s *Serial[T]) run() {
	var items []T
	var taken int
	// A handler may end the goroutine, as a test's Fatal does. Another takes over.
	defer func() {
		if taken > 0 {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.items = append(items[taken:], s.items...)
			if s.finish(taken); len(s.items) > 0 {
				go s.run()
			}
		}
	}()
	for {
		s.mu.Lock()
		s.finish(taken)
		items, s.items, taken = s.items, nil, 0
		s.mu.Unlock()
		if len(items) == 0 {
			return
		}
		for _, item := range items {
			taken++
			s.handle(item)
		}
	}
}

func (s *Serial[T]) finish(count int) {
	s.done += uint64(count)
	s.handled.Broadcast()
}

// Backlog returns how many items are waiting or being handled.
func (s *Serial[T]) Backlog() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return int(s.added - s.done)
}

// Flush waits until the items added so far have been handled.
func (s *Serial[T]) Flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for target := s.added; s.done < target; {
		s.handled.Wait()
	}
}
