package heaptest

import (
	"sync"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
)

// A Stepper holds a heap's concurrent cycles still, and lets them go on one least
// step at a time.
type Stepper struct {
	heap *Heap

	mu      sync.Mutex
	changed sync.Cond
	// A cycle that a full collection has ended is still running until its next
	// step, so there can be several.
	running, parked int
	turn            int
	phase           event.ConcurrentPhase
	free            bool
}

// OpenStepped is [Open] for a heap whose cycles wait for the stepper.
func OpenStepped(t T, cfg tenure.Config) (*Heap, *Stepper) {
	t.Helper()
	return Stepped(t, cfg, func(cfg tenure.Config) *Heap { return Open(t, cfg) })
}

// Stepped is [OpenStepped] for any way of opening a heap.
func Stepped(t T, cfg tenure.Config, open func(tenure.Config) *Heap) (*Heap, *Stepper) {
	t.Helper()
	s := new(Stepper)
	s.changed.L, cfg.Listener = &s.mu, s.count
	s.heap = open(cfg)
	CoreOf(s.heap.Heap).Stepper = s.park
	t.Cleanup(s.Release)
	return s.heap, s
}

// Release lets cycles run freely from now on.
func (s *Stepper) Release() { s.update(func() { s.free = true }) }

func (s *Stepper) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.changed.Broadcast()
}

func (s *Stepper) count(e event.Event) {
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

func (s *Stepper) park(phase event.ConcurrentPhase) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parked, s.phase = s.parked+1, phase
	s.changed.Broadcast()
	for turn := s.turn; turn == s.turn && !s.free; {
		s.changed.Wait()
	}
}

// Advance lets up to n steps run, and returns the phase of the next one, or
// event.Cycle if no cycle is left. It is a safepoint.
func (s *Stepper) Advance(m *tenure.Mutator, n int) (next event.ConcurrentPhase) {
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
func (s *Stepper) settle() bool {
	for s.parked < s.running {
		if CoreOf(s.heap.Heap).World.Damage() != nil {
			return false
		}
		alarm := time.AfterFunc(100*time.Millisecond, func() { s.update(func() {}) })
		s.changed.Wait()
		alarm.Stop()
	}
	return true
}

// Finish runs the cycle to its end.
func (s *Stepper) Finish(m *tenure.Mutator) { s.Advance(m, -1) }
