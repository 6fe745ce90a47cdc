package vm

import "sync"

// A Latch is a lock whose holder neither blocks nor reaches a safepoint. So a thread may
// wait for one inside the heap, and none is ever held during a pause.
type Latch struct{ mu sync.Mutex }

// Lock is not a safepoint.
//
//tenure:ignore the holder lets go without waiting for a collection
func (l *Latch) Lock() { l.mu.Lock() }

func (l *Latch) Unlock() { l.mu.Unlock() }
