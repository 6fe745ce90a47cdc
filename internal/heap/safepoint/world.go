// Package safepoint stops and restarts the goroutines that use a heap.
//
// A thread that enters the heap marks itself running and then reads the gate. A
// pause closes the gate and then reads each thread's state. Go's atomics are
// sequentially consistent, so at least one of the two sees the other: either the
// thread backs out and waits, or the pause waits for the thread. Nobody takes a
// lock unless a pause is wanted.
//
// The end of a pause marks the first threads that it held up as running, though Go may not
// schedule them for a while. So the next pause need not wait for a turn: it asks at
// once, and each thread that stops frees a processor for one that has yet to wake.
//
// In a busy process, a goroutine that parks loses its processor for a round of Go's scheduler,
// which is tens of milliseconds. So everybody spins through a pause that is expected to be brief,
// and such a pause gives up if some thread does not stop at once: see brief.go.
package safepoint

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// ErrClosed is the refusal to attach to a world that is closed or closing.
var ErrClosed = errors.New("tenure: the heap is closed")

// A thread's states.
const (
	idle    = iota // free for the next caller
	running        // may be using the heap
	blocked        // in use, but promises not to touch the heap
	dropped        // no longer in the world
)

// Reasons to take the slow path of a poll. Bits from FirstClientBit up are the
// client's.
const (
	stopBit = 1 << iota
	handshakeBit
	FirstClientBit
)

// A Thread is a goroutine's place in a [World]. It carries a T, which is reused
// along with it.
type Thread[T any] struct {
	// Attention is not zero when the thread should call [World.Yield].
	Attention  atomic.Uint32
	state      atomic.Uint32
	ID         int
	Owner      T
	passedOver bool // it woke from one pause into the next, and must run after that
	used       bool // attached since the last Trim
	// graceEnds is when a thread that woke to find the next pause waiting has to stop.
	graceEnds time.Time
}

// StopRequested reports whether a pause is waiting for t.
func (t *Thread[T]) StopRequested() bool { return t.Attention.Load()&stopBit != 0 }

// Wanted reports whether a pause or a handshake is waiting for t.
func (t *Thread[T]) Wanted() bool { return t.Attention.Load()&(stopBit|handshakeBit) != 0 }

// The bits of the gate.
const (
	stopping = 1 << iota
	closing
	broken
)

// A World is the set of threads that use one heap.
type World[T any] struct {
	// New makes a thread, with its Owner set.
	New func() *Thread[T]
	// Slow is told of the threads that have kept a pause, or Close, waiting for
	// Timeout.
	Slow    func(ids []int)
	Timeout time.Duration
	// Arriving, if set, is called by a goroutine that comes to attach during a pause.
	Arriving func()

	gate  atomic.Uint32
	count atomic.Int32 // of threads
	// resumed is closed at the end of the latest pause.
	resumed atomic.Pointer[chan struct{}]
	// spinUntil is when those who wait for the present pause are to park, by [clock].
	spinUntil atomic.Int64
	// recent only suggests a thread: it is claimed through its state. So it does
	// no harm that Go's collector empties the pool.
	recent sync.Pool

	mu      sync.Mutex
	left    sync.Cond // a thread has stopped running
	threads []*Thread[T]
	stopped []*Thread[T] // threads, as it was when the pause began
	held    []*Thread[T] // those that are waiting for the pause to end
	brief   bool         // the present pause is
	grace   atomic.Int64 // for each of those that the last pause held
	cursor  int
	lastID  int
	damage  error
}

// Init must be called first.
func (w *World[T]) Init() { w.left.L = &w.mu }

// Attach returns a running thread for the calling goroutine.
func (w *World[T]) Attach() (*Thread[T], error) {
	if w.gate.Load()&stopping != 0 {
		w.arrive()
	}
	t, _ := w.recent.Get().(*Thread[T])
	if t == nil || !t.state.CompareAndSwap(idle, running) {
		t = w.claim()
	}
	return w.admit(t)
}

// AttachOwn is Attach for the heap's own work, which ends with [World.DetachOwn]. They stay
// clear of the pool, which keeps all that it holds from Go's collector for two cycles.
func (w *World[T]) AttachOwn() (*Thread[T], error) { return w.admit(w.claim()) }

// DetachOwn ends the use of a thread from [World.AttachOwn].
func (w *World[T]) DetachOwn(t *Thread[T]) { w.set(t, idle) }

func (w *World[T]) admit(t *Thread[T]) (*Thread[T], error) {
	if gate := w.gate.Load(); gate != 0 {
		err := ErrClosed
		if gate&closing == 0 {
			err = w.wait(t)
		}
		if err != nil {
			w.DetachOwn(t)
			return nil, err
		}
	}
	t.used = true
	return t, nil
}

func (w *World[T]) claim() *Thread[T] {
	w.mu.Lock()
	defer w.mu.Unlock()
	// A few probes find an idle thread unless nearly all are in use.
	for range min(16, len(w.threads)) {
		w.cursor = (w.cursor + 1) % len(w.threads)
		if t := w.threads[w.cursor]; t.state.CompareAndSwap(idle, running) {
			return t
		}
	}
	t := w.New()
	w.lastID++
	t.ID = w.lastID
	t.state.Store(running)
	w.threads = append(w.threads, t)
	w.count.Store(int32(len(w.threads)))
	return t
}

// Detach ends the caller's use of t.
func (w *World[T]) Detach(t *Thread[T]) {
	w.set(t, idle)
	w.recent.Put(t)
}

// Leave promises that t will not touch the heap until it calls Enter.
func (w *World[T]) Leave(t *Thread[T]) { w.set(t, blocked) }

func (w *World[T]) set(t *Thread[T], state uint32) {
	t.state.Store(state)
	if w.gate.Load() != 0 {
		w.mu.Lock()
		w.left.Broadcast()
		w.mu.Unlock()
	}
}

// Enter makes t run again, once no pause is under way. It fails if the world is
// broken.
func (w *World[T]) Enter(t *Thread[T]) error {
	t.state.Store(running)
	if w.gate.Load()&^closing == 0 {
		return nil
	}
	return w.wait(t)
}

// IsRunning reports whether t may use the heap.
func (t *Thread[T]) IsRunning() bool { return t.state.Load() == running }

// Yield lets a pause or a handshake that is waiting for t go ahead.
func (w *World[T]) Yield(t *Thread[T]) error {
	if !t.graceEnds.IsZero() {
		if time.Until(t.graceEnds) > 0 {
			return w.Damage()
		}
		t.graceEnds = time.Time{}
	}
	t.Attention.And(^uint32(stopBit | handshakeBit))
	if w.gate.Load()&^closing == 0 {
		return nil
	}
	return w.wait(t)
}

// Pauses in quick succession must not starve the threads that they hold up. Each gets to
// run for a moment in between, and many get less, since the next pause waits for all.
const maxGrace, maxGraceInAll = 100 * time.Microsecond, 2 * time.Millisecond

func (w *World[T]) wait(t *Thread[T]) error {
	for resumed := w.hold(t); resumed != nil; resumed = w.hold(t) {
		if w.spinFor(resumed); !t.IsRunning() {
			// The pause was brief, or held a crowd. The next had better not wait for each of
			// those to be scheduled, so the thread comes back as in Enter.
			if t.state.Store(running); w.gate.Load()&stopping != 0 {
				t.passedOver = true
				continue
			}
			break
		}
		if w.gate.Load()&stopping != 0 {
			t.graceEnds = time.Now().Add(time.Duration(w.grace.Load()))
		}
		break
	}
	t.passedOver = false
	return w.Damage()
}

// hold blocks t until the returned channel is closed. That is nil if there is no pause.
func (w *World[T]) hold(t *Thread[T]) <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.gate.Load()&stopping == 0 {
		return nil
	}
	t.state.Store(blocked)
	w.left.Broadcast()
	w.held = append(w.held, t)
	return *w.resumed.Load()
}

// arrive waits for the pause to end before the caller takes a thread. Otherwise each of
// thousands would take one, and then a buffer, and the next pause would wait for them all. One
// that keeps waking to find another pause does take a thread, so that it cannot starve.
func (w *World[T]) arrive() {
	if w.Arriving != nil {
		w.Arriving()
	}
	const patience = 8 // pauses, in a crowd
	for i := 0; i == 0 || i < patience && w.IsCrowded(); i++ {
		// The channel is set before the gate closes, so it is this pause's or a later one's.
		if w.gate.Load()&(stopping|closing) != stopping {
			return
		}
		w.spinFor(*w.resumed.Load())
	}
}

// Stop returns once no thread is running, with the time at which it asked them
// to stop. The caller's own thread must have left. Only one caller at a time
// may be between Stop and Resume.
func (w *World[T]) Stop() (asked time.Time) {
	asked, stopped := w.TryStop(false)
	if !stopped {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.await(w.stopped, (*Thread[T]).IsRunning)
	}
	return asked
}

// await waits, with the lock held, until busy is false for each thread in turn.
func (w *World[T]) await(threads []*Thread[T], busy func(*Thread[T]) bool) {
	var alarm *time.Timer
	for _, t := range threads {
		for busy(t) {
			if alarm == nil {
				alarm = time.AfterFunc(w.Timeout, func() { w.reportSlow(busy) })
				defer alarm.Stop()
			}
			w.left.Wait()
		}
	}
}

func (w *World[T]) reportSlow(busy func(*Thread[T]) bool) {
	var ids []int
	w.mu.Lock()
	for _, t := range w.threads {
		if busy(t) {
			ids = append(ids, t.ID)
		}
	}
	w.mu.Unlock()
	if len(ids) > 0 {
		w.Slow(ids)
	}
}

// Stopped returns the threads of a stopped world. One that attaches during the
// pause holds nothing yet, and may be left out.
func (w *World[T]) Stopped() []*Thread[T] { return w.stopped }

// Trim drops the threads that nobody has attached to since the last call, and
// returns them. The world must be stopped.
func (w *World[T]) Trim() (gone []*Thread[T]) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.threads = slices.DeleteFunc(slices.Clone(w.threads), func(t *Thread[T]) bool {
		unused := !t.used && t.state.CompareAndSwap(idle, dropped)
		if t.used = false; unused {
			gone = append(gone, t)
		}
		return unused
	})
	w.stopped = w.threads
	w.count.Store(int32(len(w.threads)))
	return gone
}

// crowd is more threads than Go can schedule in a moment.
const crowd = 64

// IsCrowded reports whether there are that many.
func (w *World[T]) IsCrowded() bool { return w.count.Load() > crowd }

// Threads returns the threads, in whatever state.
func (w *World[T]) Threads() []*Thread[T] {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.threads
}

// Resume ends a pause. The requester's thread runs again before any other pause
// can begin, so what the pause allocated for it is still there.
func (w *World[T]) Resume(requester *Thread[T]) {
	w.mu.Lock()
	defer w.mu.Unlock()
	requester.state.Store(running)
	w.stopped = nil
	w.gate.And(^uint32(stopping))
	if len(w.held) > 0 {
		for i, t := range w.held {
			if t.passedOver || !w.brief && i < crowd {
				t.state.Store(running)
			}
		}
		w.grace.Store(int64(min(maxGrace, maxGraceInAll/time.Duration(min(len(w.held), crowd)))))
		clear(w.held)
		w.held = w.held[:0]
	}
	close(*w.resumed.Load())
}

// Break makes every thread fail with err from its next safepoint on.
func (w *World[T]) Break(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.damage == nil {
		w.damage = err
	}
	w.gate.Or(broken)
}

// Damage returns what was given to Break.
func (w *World[T]) Damage() error {
	if w.gate.Load()&broken == 0 { // pairs with Break, which writes damage first and only once
		return nil
	}
	return w.damage
}

// IsClosing reports whether Close has been called.
func (w *World[T]) IsClosing() bool { return w.gate.Load()&closing != 0 }

// Refuse makes new attachments fail.
func (w *World[T]) Refuse() { w.gate.Or(closing) }

// Close refuses new attachments, and waits for the present ones to end.
func (w *World[T]) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.Refuse()
	w.await(w.threads, func(t *Thread[T]) bool {
		state := t.state.Load()
		return state == running || state == blocked
	})
}
