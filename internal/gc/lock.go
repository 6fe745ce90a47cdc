package gc

import "time"

const (
	// lockSpin is ample time for a holder that is on a processor to let go.
	lockSpin = 20 * time.Microsecond
	// lockCrowd is how many may queue for locks before the next take naps, which double in length.
	lockCrowd         = 32
	firstNap, lastNap = 250 * time.Microsecond, 64 * time.Millisecond
)

// Acquire takes a client's lock that was held a moment ago, by try or else by wait.
//
// A queue for one of Go's locks is slow, since the lock is handed to goroutines that have yet to be
// scheduled, and under load it feeds itself. Each in it also has a thread and a buffer, and makes
// pauses dearer. So Acquire spins, which Go's locks do not while other goroutines are ready to run,
// and it lets a long queue drain before it joins.
func (t *Thread) Acquire(try func() bool, wait func()) {
	t.MustBeRunning()
	waiters := &t.Core.lockWaiters
	for start := time.Now(); time.Since(start) < lockSpin/time.Duration(1+waiters.Load()); {
		if t.Wanted() { // perhaps by the holder
			t.Yield()
			start = time.Now()
		}
		if try() {
			return
		}
	}
	isCrowded := waiters.Add(1) > lockCrowd
	defer waiters.Add(-1)
	t.Blocking(func() {
		for nap := firstNap; isCrowded && nap <= lastNap; nap *= 2 {
			time.Sleep(nap)
			for range 64 {
				if try() {
					return
				}
			}
		}
		wait()
	})
}
