package safepoint

import (
	"runtime"
	"time"
)

const (
	// promptly is how long a pause spins for the threads to stop. One that is on a processor
	// takes a few microseconds, and the heap's own take up to this long for a step.
	promptly = 100 * time.Microsecond
	// briefly is how long after the start of a brief pause its waiters go on spinning. Were it
	// counted for each of them, a long pause would lose its helpers' processors to a queue of spinners.
	briefly = 1500 * time.Microsecond
)

var epoch = time.Now()

func clock() int64 { return int64(time.Since(epoch)) }

// TryStop asks the threads to stop, and reports whether they promptly did. Either way the caller
// must then call [World.Resume]. brief says that the pause is expected to be.
func (w *World[T]) TryStop(brief bool) (asked time.Time, stopped bool) {
	canSpin := runtime.GOMAXPROCS(0) > 1
	w.mu.Lock()
	asked, w.brief = time.Now(), brief
	if w.spinUntil.Store(0); brief && canSpin {
		w.spinUntil.Store(clock() + int64(briefly))
	}
	w.resumed.Store(new(make(chan struct{})))
	w.gate.Or(stopping)
	w.stopped = w.threads
	for _, t := range w.stopped {
		if t.IsRunning() {
			t.Attention.Or(stopBit)
		}
	}
	w.mu.Unlock()
	for _, t := range w.stopped {
		for t.IsRunning() {
			if !canSpin || time.Since(asked) > promptly {
				return asked, false
			}
		}
	}
	return asked, true
}

// spinFor waits until resumed is closed.
func (w *World[T]) spinFor(resumed <-chan struct{}) {
	for clock() < w.spinUntil.Load() {
		select {
		case <-resumed:
			return
		default:
		}
	}
	<-resumed
}
