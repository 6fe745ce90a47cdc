package gc

import "time"

// lockSpin is how long [Thread.Acquire] tries: ample for a holder that is on a processor.
const lockSpin = 20 * time.Microsecond

// Acquire takes a client's lock that was held a moment ago, by try or else by wait.
//
// Go's locks do not spin while other goroutines are ready to run, so in a busy process one
// collision would start a queue of parked callers. Each of those has a thread and a buffer, and
// makes every pause dearer. Once there is such a queue, spinning is of little use and is cut short.
func (t *Thread) Acquire(try func() bool, wait func()) {
	t.MustBeRunning()
	parked := &t.Core.lockWaiters
	for start := time.Now(); time.Since(start) < lockSpin/time.Duration(1+parked.Load()); {
		if t.Wanted() { // perhaps by the holder
			t.Yield()
			start = time.Now()
		}
		if try() {
			return
		}
	}
	parked.Add(1)
	defer parked.Add(-1)
	t.Blocking(wait)
}
