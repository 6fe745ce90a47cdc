package safepoint

import "time"

// Handshake waits until every other thread has polled or left the heap. What
// they wrote before is then visible to self, and what self wrote is visible to
// them: it stands in for the fence that their barriers leave out. It gives up,
// and returns false, if a pause wants self or some thread is slow to poll.
func (w *World[T]) Handshake(self *Thread[T]) bool {
	threads := w.Threads()
	for _, t := range threads {
		if t != self && t.IsRunning() {
			t.Attention.Or(handshakeBit)
		}
	}
	start := time.Now()
	for _, t := range threads {
		for t != self && t.Attention.Load()&handshakeBit != 0 && t.IsRunning() {
			if self.StopRequested() || time.Since(start) > 10*time.Millisecond {
				return false
			}
			time.Sleep(20 * time.Microsecond)
		}
	}
	return true
}
