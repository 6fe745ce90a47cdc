package cache

import "sync"

// A lock is held for a few microseconds at most. To park and be woken takes ten times as long,
// and a [sync.Mutex] does that after about two.
type lock struct{ sync.Mutex }

const lockTries = 10_000

func (l *lock) Lock() {
	for range lockTries {
		if l.TryLock() {
			return
		}
	}
	l.Mutex.Lock()
}
