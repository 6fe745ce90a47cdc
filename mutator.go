package tenure

import (
	"cmp"
	"errors"
	"sync"

	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// A Mutator is one goroutine's access to a heap. It is valid until its [Heap.Do]
// returns, and only on that goroutine, or in the coroutines that it resumes: see [Pull].
type Mutator struct {
	t      gc.Thread // first, so that one pointer serves for both
	heap   *Heap
	recent [16]recentLayout // by a hash of the type
	met    [16]*gc.Layout   // by a hash of the id
}

// Heap returns the heap that m works on.
func (m *Mutator) Heap() *Heap { return m.heap }

// run is a Do. The report of a slow safepoint looks for its name in stacks.
func (m *Mutator) run(f func(*Mutator) error) (err error) {
	t := &m.t
	defer func() {
		failure := cmp.Or(t.Aborted, t.Failure)
		if t.Unreported != nil {
			defer t.Core.ReportFailure(t.Unreported)
			t.Unreported = nil
		}
		t.Core.Detach(t)
		// Other panics are left alone if possible, to keep their stack.
		if failure != nil {
			err = m.caught(recover(), failure, err)
		}
	}()
	t.Settle()
	if t.Core.Config.Checks.MoveEvery > 0 {
		t.CatchingStale(func() { err = f(m) })
		return err
	}
	return f(m)
}

// caught returns the error of a call that has failed, given what it returned and
// what it was panicking with.
func (m *Mutator) caught(fault any, failure, returned error) error {
	if unwind, ok := fault.(*gc.Unwind); fault != nil && (!ok || unwind.Thread != &m.t) {
		panic(fault)
	}
	if errors.Is(returned, failure) {
		return returned
	}
	return failure
}

// Try runs f in a scope of its own, and returns its error, or the error of an
// allocation that failed inside it. It does not catch an interrupt.
func (m *Mutator) Try(f func() error) (err error) {
	t := &m.t
	handles, scope, outer := t.Locals, len(t.Locals.Cells), t.Failure
	t.Failure = nil
	defer func() {
		if handles.Thread == nil {
			return // a coroutine was stopped after its Do, and t may be another's by now
		}
		failure := t.Failure
		handles.Cut(scope)
		t.Failure = outer
		if failure != nil && t.Aborted == nil {
			t.TrimHandles()
			err = m.caught(recover(), failure, err)
		}
	}()
	err = f()
	if handles.Thread != nil && t.Aborted != nil {
		t.Poll() // f has recovered from an interrupt
	}
	return err
}

// Scope runs f, and then releases the handles that f made.
func (m *Mutator) Scope(f func()) {
	handles := m.t.Locals
	scope := len(handles.Cells)
	f()
	handles.Cut(scope)
}

// Scope is [Mutator.Scope] for a function with a result, which may be a pointer
// into the heap.
func Scope[R any](m *Mutator, f func() R) R {
	handles := m.t.Locals
	scope := len(handles.Cells)
	result := f()
	handles.Cut(scope)
	return result
}

// Poll is a safepoint. It costs one load unless a pause or an interrupt is waiting.
func (m *Mutator) Poll() {
	if m.t.Attention.Load() != 0 {
		m.t.Poll()
	}
}

// PollDue reports whether [Mutator.Poll] has anything to do. It is not a safepoint,
// and is for an interpreter that has state to save before it polls.
func (m *Mutator) PollDue() bool { return m.t.Attention.Load() != 0 }

// Blocking runs f outside the heap, so that collections go on while it waits. f
// must not use m, its handles or any pointer into the heap. Blocking is a safepoint.
func (m *Mutator) Blocking(f func()) {
	m.t.Blocking(f)
	m.Poll()
}

// A TryLocker is a lock such as [sync.Mutex].
type TryLocker interface {
	sync.Locker
	TryLock() bool
}

// Lock takes a lock. It spins for a moment, and leaves the heap if it has to wait
// longer. Behind 32 other waiters it may let newcomers pass, for up to 128 ms.
// Calling the lock's own method inside Do would deadlock at the next collection.
// Lock may reach a safepoint, but is never interrupted. Unlock in a deferred call,
// since an allocation may unwind.
func (m *Mutator) Lock(l TryLocker) {
	m.t.MayMove()
	if !l.TryLock() {
		m.t.Acquire(l, l.TryLock)
	}
}

// RLock is [Mutator.Lock] for reading. It may reach a safepoint.
func (m *Mutator) RLock(l *sync.RWMutex) {
	m.t.MayMove()
	if !l.TryRLock() {
		m.t.Acquire(l.RLocker(), l.TryRLock)
	}
}

// MaxReserve is the most that [Mutator.Reserve] takes. A reservation must also fit in
// eden, which is smaller than this only if the young generation is set below 384 KB.
const MaxReserve = gc.MaxReserve

// Reserve may reach a safepoint, and fail like an allocation. Once it returns,
// objects of that many bytes in all can be allocated without either, until some
// other safepoint. [Layout.Size] and [ArrayLayout.Size] give the sizes.
func (m *Mutator) Reserve(bytes Bytes) { gc.Reserve(&m.t, mem.Addr(bytes), gc.ReserveSlow) }

// Allocated returns the bytes that this Do has allocated, whether in the heap, the
// permanent space or external memory.
func (m *Mutator) Allocated() Bytes { return m.t.Allocated() }

// SetBudget interrupts this Do with [ErrBudget] as soon as it would allocate more
// than that many bytes from now on.
func (m *Mutator) SetBudget(bytes Bytes) { m.t.SetBudget(bytes) }

// ErrInterrupted is the interrupt that stands in for a nil one.
var ErrInterrupted = errors.New("tenure: interrupted")

// Interrupter returns a function with which any goroutine can end this Do at its
// next safepoint, with the given error. No Try or recover can stop that: every
// later safepoint unwinds again. The function does nothing once Do has returned.
func (m *Mutator) Interrupter() func(error) {
	interrupt := m.t.Interrupter()
	return func(err error) { interrupt(cmp.Or(err, ErrInterrupted)) }
}

// FailAllocation makes this Do's nth allocation from now fail as if the heap were
// full, to test what a failure leaves behind. Zero cancels that. A Reserve counts
// as one, and the allocations that it covers as none.
func (m *Mutator) FailAllocation(n int) { m.t.FailAfter(n) }
