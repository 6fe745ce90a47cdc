package safepoint

import (
	"errors"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

type thread = Thread[int]

func newWorld() *World[int] {
	w := &World[int]{New: func() *thread { return new(thread) }, Timeout: time.Hour}
	w.Init()
	return w
}

func attach(t *testing.T, w *World[int]) *thread {
	t.Helper()
	self, err := w.Attach()
	if err != nil {
		t.Fatal(err)
	}
	return self
}

func pause(w *World[int], self *thread, f func()) {
	w.Leave(self)
	w.Stop()
	f()
	w.Resume(self)
}

// The threads count in plain memory that each pause reads, so the race detector
// checks the ordering too.
func TestNoThreadRunsInAPause(t *testing.T) {
	w := newWorld()
	var inside, visits atomic.Int64
	var stop atomic.Bool
	visit := func(self *thread) {
		inside.Add(1)
		self.Owner++
		visits.Add(1)
		runtime.Gosched()
		inside.Add(-1)
	}
	var wg sync.WaitGroup
	for range 5 {
		wg.Go(func() {
			for !stop.Load() {
				self, err := w.Attach()
				if err != nil {
					t.Error(err)
					return
				}
				visit(self)
				if self.Attention.Load() != 0 {
					err = w.Yield(self)
				}
				visit(self)
				w.Leave(self)
				if err = errors.Join(err, w.Enter(self)); err != nil {
					t.Error(err)
				}
				visit(self)
				w.Detach(self)
			}
		})
	}
	self := attach(t, w)
	for pauses := 0; (pauses < 2000 || visits.Load() < 10_000) && !t.Failed(); pauses++ {
		pause(w, self, func() {
			runtime.Gosched()
			counted := 0
			for _, other := range w.Stopped() {
				counted += other.Owner
			}
			if inside.Load() != 0 || int64(counted) != visits.Load() {
				t.Errorf("%d threads are running, and the stopped ones made %d of %d visits", inside.Load(), counted, visits.Load())
			}
		})
	}
	stop.Store(true)
	wg.Wait()
}

func TestPausesInARowStarveNoThread(t *testing.T) {
	const threads, pauses = crowd, 5
	w := newWorld()
	self := attach(t, w)
	var done atomic.Bool
	var wg sync.WaitGroup
	for range threads {
		other := attach(t, w)
		wg.Go(func() {
			for !done.Load() {
				if other.Attention.Load() != 0 {
					other.Owner++
					_ = w.Yield(other)
				}
			}
			w.Detach(other)
		})
	}
	w.Leave(self)
	w.Stop()
	for range pauses {
		w.Resume(self)
		w.Leave(self)
		w.Stop()
		for _, other := range w.Stopped() {
			if other != self && other.Owner == 0 {
				t.Errorf("thread %d did not run between two pauses", other.ID)
			}
			other.Owner = 0
		}
	}
	done.Store(true)
	w.Resume(self)
	wg.Wait()
}

func TestBriefPausesInARowStarveNoneOfACrowd(t *testing.T) {
	const threads, turns = 3 * crowd, 3
	w := newWorld()
	self := attach(t, w)
	var finished atomic.Int32
	for range threads {
		other := attach(t, w)
		go func() {
			for range turns {
				for other.Attention.Load() == 0 {
					runtime.Gosched()
				}
				_ = w.Yield(other)
			}
			w.Detach(other)
			finished.Add(1)
		}()
	}
	for finished.Load() < threads {
		w.Leave(self)
		if _, stopped := w.TryStop(true); stopped && slices.ContainsFunc(w.Stopped(), (*Thread[int]).IsRunning) {
			t.Fatal("a thread runs in a stopped world")
		}
		runtime.Gosched()
		w.Resume(self)
	}
}

func TestSlowThreadsAreNamed(t *testing.T) {
	w := newWorld()
	self, blocked, slow := attach(t, w), attach(t, w), attach(t, w)
	w.Leave(blocked)
	var named []int
	w.Timeout, w.Slow = time.Millisecond, func(ids []int) { named = ids; w.Detach(slow) }
	pause(w, self, func() {})
	if !slices.Equal(named, []int{slow.ID}) {
		t.Errorf("got %v, want %d", named, slow.ID)
	}
}

func TestTrimDropsOnlyThreadsThatLayIdle(t *testing.T) {
	w := newWorld()
	self, blocked, idle := attach(t, w), attach(t, w), attach(t, w)
	w.Leave(blocked)
	w.Detach(idle)
	for _, want := range []int{3, 2, 2} {
		pause(w, self, func() {
			if w.Trim(); len(w.Stopped()) != want {
				t.Errorf("%d threads are left, not %d", len(w.Stopped()), want)
			}
		})
	}
	if attach(t, w) == idle {
		t.Error("a dropped thread, which no pause would wait for, is in use again")
	}
}

func TestHandshakeNeedsEveryRunningThreadToPoll(t *testing.T) {
	w := newWorld()
	self, blocked, other := attach(t, w), attach(t, w), attach(t, w)
	w.Leave(blocked)
	if w.Handshake(self) {
		t.Error("it succeeded though a thread never polled")
	}
	var done atomic.Bool
	go func() {
		for !done.Load() {
			if other.Wanted() {
				_ = w.Yield(other)
			}
			runtime.Gosched()
		}
	}()
	for start := time.Now(); !w.Handshake(self); { // it may give up on a busy machine
		if time.Since(start) > 20*time.Second {
			t.Fatal("it fails though every thread polls")
		}
	}
	done.Store(true)
}

func TestBrokenWorldFailsEveryThread(t *testing.T) {
	w := newWorld()
	running, blocked := attach(t, w), attach(t, w)
	w.Leave(blocked)
	w.Break(io.EOF)
	w.Break(io.ErrNoProgress)
	_, refusal := w.Attach()
	for i, err := range []error{refusal, w.Yield(running), w.Enter(blocked), w.Damage()} {
		if !errors.Is(err, io.EOF) {
			t.Errorf("call %d: got %v, want the first damage", i, err)
		}
	}
}

func TestCloseWaitsEvenForBlockedThreads(t *testing.T) {
	w := newWorld()
	blocked := attach(t, w)
	w.Leave(blocked)
	var refusal error
	w.Timeout, w.Slow = time.Millisecond, func([]int) {
		if _, refusal = w.Attach(); w.Enter(blocked) != nil {
			t.Error("a thread cannot finish its work")
		}
		w.Detach(blocked)
	}
	if w.Close(); !errors.Is(refusal, ErrClosed) {
		t.Errorf("got %v, want %v", refusal, ErrClosed)
	}
}
