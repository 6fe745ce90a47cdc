package vm

import (
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/tenure-gc/tenure"
)

// A lock is two bits of the object's header, and its owner is the thread that has the
// object in its list of locks, and not as its blocker. A monitor is only a place to
// wait, and exists only while some thread does: this is the parking lot of WebKit and of
// Rust's parking_lot.
const (
	held      = 1
	contended = 2 // threads are queued to enter; changed only under monitorTable.mu
	spins     = 8
)

type monitor struct {
	object            Ref
	entering, waiting []*Thread
}

// A monitorTable finds monitors by identity hash, which unlike an address stays the same.
type monitorTable struct {
	mu     sync.Mutex //tenure:leaf
	byHash map[uint32][]*monitor
}

func (table *monitorTable) visit(v tenure.RootVisitor) {
	for _, all := range table.byHash {
		for _, m := range all {
			tenure.VisitPointer(v, &m.object)
		}
	}
}

func (table *monitorTable) mayHave(hash uint32) bool {
	table.mu.Lock()
	defer table.mu.Unlock()
	return table.byHash[hash] != nil
}

// withMonitor runs f, which must reach no safepoint, on the monitor of an object.
func (t *Thread) withMonitor(obj Ref, f func(*monitor)) {
	table, hash := &t.VM.monitors, t.M.IdentityHash(obj)
	table.mu.Lock()
	defer table.mu.Unlock()
	all := table.byHash[hash]
	i := slices.IndexFunc(all, func(m *monitor) bool { return m.object == obj })
	if i < 0 {
		i, all = len(all), append(all, &monitor{object: obj})
	}
	if f(all[i]); len(all[i].entering)+len(all[i].waiting) == 0 {
		all = slices.Delete(all, i, i+1)
	}
	if len(all) == 0 {
		delete(table.byHash, hash)
	} else {
		table.byHash[hash] = all
	}
}

// HoldsLock is not a safepoint.
func (t *Thread) HoldsLock(obj Ref) bool { return slices.Contains(t.locks, obj) }

// An entry goes with each of a thread's locks.
type entry struct {
	frame  bare[frame] // which took it
	nested bool        // it was already held
}

// Lock enters the monitor of an object.
func (t *Thread) Lock(obj Ref) {
	nested := false
	if !t.M.CompareAndSwapLockBits(obj, 0, held) {
		if nested = t.HoldsLock(obj); !nested {
			t.blocker = obj
			obj = t.contend()
		}
	}
	t.locks, t.entries = append(t.locks, obj), append(t.entries, entry{t.top, nested})
}

// contend takes the lock of t.blocker, and returns that. It cannot fail.
func (t *Thread) contend() Ref {
	for try := 0; ; try++ {
		obj := t.blocker
		bits := t.M.LockBits(obj)
		switch {
		case bits&held == 0:
			if t.M.CompareAndSwapLockBits(obj, bits, bits|held) {
				t.blocker = nil
				return obj
			}
		case try < spins:
			runtime.Gosched()
		default:
			t.withMonitor(obj, func(m *monitor) {
				if t.M.CompareAndSwapLockBits(obj, bits, held|contended) {
					m.entering = append(m.entering, t)
					t.queued.Store(true)
				}
			})
			t.await(blocked, 0, func() bool { return !t.queued.Load() })
		}
	}
}

// Unlock leaves the monitor of an object.
func (t *Thread) Unlock(obj Ref) {
	if !t.tryUnlock(obj) {
		t.throwNotOwner()
	}
}

func (t *Thread) throwNotOwner() {
	t.Throw("java/lang/IllegalMonitorStateException", "current thread is not owner")
}

// tryUnlock is not a safepoint.
func (t *Thread) tryUnlock(obj Ref) bool {
	last := len(t.locks) - 1
	i := last
	for i >= 0 && t.locks[i] != obj {
		i--
	}
	if i < 0 {
		return false
	}
	nested := t.entries[i].nested
	for ; i < last; i++ {
		t.locks[i], t.entries[i] = t.locks[i+1], t.entries[i+1]
	}
	t.locks, t.entries = t.locks[:last], t.entries[:last]
	if !nested {
		t.release(obj)
	}
	return true
}

func (t *Thread) release(obj Ref) {
	if t.M.CompareAndSwapLockBits(obj, held, 0) {
		return
	}
	t.withMonitor(obj, func(m *monitor) {
		next := m.entering[0]
		m.entering = m.entering[1:]
		t.M.CompareAndSwapLockBits(obj, held|contended, uint8(min(len(m.entering), 1))*contended)
		next.dequeue()
	})
}

func (t *Thread) dequeue() {
	t.queued.Store(false)
	t.rouse(t.wake)
}

// Wait is Object.wait. A timeout of zero is none.
func (t *Thread) Wait(obj Ref, timeout time.Duration) {
	if !t.HoldsLock(obj) {
		t.throwNotOwner()
	}
	t.checkInterrupt("") //tenure:ignore it reaches a safepoint only to throw
	t.withMonitor(obj, func(m *monitor) {
		m.waiting = append(m.waiting, t)
		t.queued.Store(true)
	})
	t.blocker = obj
	t.release(obj)
	t.await(inWait, timeout, func() bool { return !t.queued.Load() || t.isInterrupted() })
	notified := true
	t.withMonitor(t.blocker, func(m *monitor) {
		if i := slices.Index(m.waiting, t); i >= 0 {
			m.waiting, notified = slices.Delete(m.waiting, i, i+1), false
			t.queued.Store(false)
		}
	})
	t.contend()
	if !notified { // otherwise the notification would be lost
		t.checkInterrupt("")
	}
}

// Notify wakes up to that many of the threads that wait on an object, and returns the last, or nil.
func (t *Thread) Notify(obj Ref, most int) (woken *Thread) {
	if !t.HoldsLock(obj) {
		t.throwNotOwner()
	}
	if !t.VM.monitors.mayHave(t.M.IdentityHash(obj)) {
		return nil
	}
	t.withMonitor(obj, func(m *monitor) {
		n := min(most, len(m.waiting))
		for _, waiter := range m.waiting[:n] {
			waiter.wokenByBusy.Store(t.hasWoken)
			waiter.dequeue()
			woken = waiter
		}
		m.waiting = m.waiting[n:]
	})
	return woken
}
