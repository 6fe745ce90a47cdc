package gc

import (
	"reflect"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// lockSpin is ample time for a holder that is on a processor to let go.
	lockSpin = 20 * time.Microsecond
	// lockCrowd is how many may wait for a lock before the next take naps, which double in length.
	lockCrowd         = 32
	firstNap, lastNap = 250 * time.Microsecond, 64 * time.Millisecond
)

// A lockQueue counts those who wait for some locks, and those of them who are not napping.
type lockQueue struct{ waiting, queued atomic.Int32 }

var lockQueues [1021]lockQueue

func queueOf(l sync.Locker) *lockQueue {
	var address uintptr
	if v := reflect.ValueOf(l); v.Kind() == reflect.Pointer {
		address = v.Pointer()
	}
	return &lockQueues[address%uintptr(len(lockQueues))]
}

// Acquire takes a client's lock that was held a moment ago, by try or else by its own method.
//
// A queue for one of Go's locks is slow, since the lock is handed to goroutines that have yet to be
// scheduled, and under load it feeds itself. Each in it also has a thread and a buffer, and makes
// pauses dearer. So Acquire spins, which Go's locks do not while other goroutines are ready to run,
// and it lets a long queue drain before it joins.
func (t *Thread) Acquire(l sync.Locker, try func() bool) {
	t.MustBeRunning()
	q := queueOf(l)
	for start := time.Now(); time.Since(start) < lockSpin/time.Duration(1+q.waiting.Load()); {
		if t.Wanted() { // perhaps by the holder
			t.Yield()
			start = time.Now()
		}
		if try() {
			return
		}
	}
	unwinding := false
	defer func() {
		if unwinding { // the heap broke meanwhile, and the caller has yet to defer this
			l.Unlock()
		}
	}()
	t.Blocking(func() {
		q.wait(l, try)
		unwinding = true
	})
	unwinding = false
}

func (q *lockQueue) wait(l sync.Locker, try func() bool) {
	isCrowded := q.waiting.Add(1) > lockCrowd
	defer q.waiting.Add(-1)
	for nap := firstNap; isCrowded && nap <= lastNap && q.queued.Load() > 0; nap *= 2 {
		time.Sleep(nap)
		for range 64 {
			if try() {
				return
			}
		}
	}
	q.queued.Add(1)
	defer q.queued.Add(-1)
	l.Lock()
}
