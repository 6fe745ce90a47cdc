package tenure_test

import (
	"sync"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heaptest"
)

// A stepper holds a heap's concurrent cycles still, and lets them go on one least
// step at a time.
type stepper struct {
	heap *heaptest.Heap

	mu      sync.Mutex
	changed sync.Cond
	// A cycle that a full collection has ended is still running until its next
	// step, so there can be several.
	running, parked int
	turn            int
	phase           event.ConcurrentPhase
	free            bool
}

func openStepped(t heaptest.T, cfg tenure.Config) (*heaptest.Heap, *stepper) {
	t.Helper()
	s := new(stepper)
	s.changed.L, cfg.Listener = &s.mu, s.count
	s.heap = heaptest.Open(t, cfg)
	tenure.CoreOf(s.heap.Heap).Stepper = s.park
	t.Cleanup(func() { s.update(func() { s.free = true }) })
	return s.heap, s
}

func (s *stepper) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.changed.Broadcast()
}

func (s *stepper) count(e event.Event) {
	switch e := e.(type) {
	case event.Pause:
		for _, step := range e.Steps {
			if step.Kind == event.InitialMark || step.Kind == event.YoungConcurrentStart {
				s.update(func() { s.running++ })
			}
		}
	case event.Concurrent:
		if e.Phase == event.Cycle && e.Done {
			s.update(func() { s.running-- })
		}
	}
}

func (s *stepper) park(phase event.ConcurrentPhase) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parked, s.phase = s.parked+1, phase
	s.changed.Broadcast()
	for turn := s.turn; turn == s.turn && !s.free; {
		s.changed.Wait()
	}
}

// advance lets up to n steps run, and returns the phase of the next one, or
// event.Cycle if no cycle is left. It is a safepoint.
func (s *stepper) advance(m *tenure.Mutator, n int) (next event.ConcurrentPhase) {
	m.Blocking(func() {
		s.heap.Flush()
		s.mu.Lock()
		defer s.mu.Unlock()
		for ; ; n-- {
			if !s.settle() || s.parked == 0 {
				return
			}
			if n == 0 {
				next = s.phase
				return
			}
			s.turn, s.parked = s.turn+1, 0
			s.changed.Broadcast()
		}
	})
	return next
}

// settle waits, with the lock held, until every cycle is parked. It returns false if the
// heap is broken, which ends a cycle with no event.
func (s *stepper) settle() bool {
	for s.parked < s.running {
		if tenure.CoreOf(s.heap.Heap).World.Damage() != nil {
			return false
		}
		alarm := time.AfterFunc(100*time.Millisecond, func() { s.update(func() {}) })
		s.changed.Wait()
		alarm.Stop()
	}
	return true
}

// finish runs the cycle to its end.
func (s *stepper) finish(m *tenure.Mutator) { s.advance(m, -1) }
