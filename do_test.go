package tenure_test

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

func overflow(m *tenure.Mutator) { tenure.NewArray[byte](m, 1<<30) }

// stillWorks needs every mutator that has left the heap to have done so cleanly.
func stillWorks(t *testing.T, h *heaptest.Heap) {
	t.Helper()
	h.Run(func(m *tenure.Mutator) {
		c := NewChain(m).Grow(m, h.Config().MaxHeap*3/4)
		m.Collect()
		c.Check(t, m)
	})
}

func TestDoReturnsWhatHappened(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	WantError(t, h.Do(func(*tenure.Mutator) error { return io.EOF }), io.EOF)
	WantOutOfMemory(t, Do(h, func(m *tenure.Mutator) { overflow(m); t.Error("a failed allocation returned") }), HeapSpace)

	// A recover does not hide the failure, and leaves the mutator usable.
	WantOutOfMemory(t, Do(h, func(m *tenure.Mutator) {
		c := NewChain(m).Grow(m, MB)
		if err, _ := PanicOf(func() { overflow(m) }).(error); !errors.Is(err, tenure.ErrOutOfMemory) {
			t.Errorf("recovered %v", err)
		}
		WantError(t, Try(m, func() { Litter(m, 8*MB) }), nil)
		c.Check(t, m)
	}), HeapSpace)

	// An error that already tells of the failure is kept.
	WantOutOfMemory(t, h.Do(func(m *tenure.Mutator) error {
		err, _ := PanicOf(func() { overflow(m) }).(error)
		return fmt.Errorf("line 3: %w", err)
	}), "line 3: "+HeapSpace)
	stillWorks(t, h)
}

type stringer func()

func (s stringer) String() string { s(); return "" }

func TestTry(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	h.Run(func(m *tenure.Mutator) {
		WantError(t, m.Try(func() error { return io.EOF }), io.EOF)
		outer := tenure.Keep(m, NewVertex(m, 1))
		var inner tenure.Handle[Vertex]
		WantError(t, Try(m, func() {
			WantOutOfMemory(t, Try(m, func() {
				m.Scope(func() {
					inner = tenure.Keep(m, NewVertex(m, 2))
					outer.Get().Key = 3
					overflow(m)
				})
			}), HeapSpace)
		}), nil)
		Equal(t, "a store before the failure", outer.Get().Key, 3)
		WantPanic(t, "a handle of the scope that unwound", "after its scope ended", func() { inner.Get() })
		WantOutOfMemory(t, Try(m, func() { _ = fmt.Sprint(stringer(func() { overflow(m) })) }), HeapSpace)
		Equal(t, "another panic", PanicOf(func() { _ = Try(m, func() { panic("mine") }) }), any("mine"))
	})
}

func TestPanicAndGoexitLeaveTheHeapCleanly(t *testing.T) {
	exits := map[string]func(){"panic": func() { panic("mine") }, "Goexit": runtime.Goexit}
	places := map[string]func(m *tenure.Mutator, exit func()){
		"in Do":       func(_ *tenure.Mutator, exit func()) { exit() },
		"in Try":      func(m *tenure.Mutator, exit func()) { _ = Try(m, exit) },
		"in Blocking": func(m *tenure.Mutator, exit func()) { m.Blocking(exit) },
		"in Critical": func(m *tenure.Mutator, exit func()) {
			tenure.Critical(m, tenure.NewArray[byte](m, 1), func([]byte) { exit() })
		},
		"in Walk": func(m *tenure.Mutator, exit func()) {
			m.Walk(false, func(tenure.ObjectInfo) bool { exit(); return false })
		},
		"while unwinding": func(m *tenure.Mutator, exit func()) { defer exit(); overflow(m) },
	}
	for how, exit := range exits {
		for where, place := range places {
			t.Run(how+" "+where, func(t *testing.T) {
				h := Must(tenure.New(tenure.Config{MaxHeap: 4 * MB}))
				var ended atomic.Bool
				go func() {
					defer ended.Store(true)
					var wg sync.WaitGroup
					wg.Go(func() {
						Equal(t, "the panic", PanicOf(func() {
							_ = h.Do(func(m *tenure.Mutator) error { NewChain(m).Grow(m, 3*MB); place(m, exit); return nil })
						}), any("mine"))
					})
					wg.Wait()
					WantError(t, h.Do(func(m *tenure.Mutator) error { NewChain(m).Grow(m, 3*MB).Check(t, m); return nil }), nil)
					WantError(t, h.Close(), nil)
				}()
				Eventually(t, "the heap to be used and closed", ended.Load) // a failure is a deadlock
			})
		}
	}
}

func TestFailureUnwindsOnlyToItsOwnHeap(t *testing.T) {
	outer, inner := heaptest.Open(t, tenure.Config{}), heaptest.Open(t, tenure.Config{})
	outer.Run(func(m *tenure.Mutator) {
		m.Blocking(func() {
			WantOutOfMemory(t, Do(inner, overflow), HeapSpace)
			WantOutOfMemory(t, Do(outer, overflow), HeapSpace)
			stillWorks(t, outer)
		})
	})
}

func TestScopeReleasesItsHandles(t *testing.T) {
	heaptest.Open(t, tenure.Config{}).Run(func(m *tenure.Mutator) {
		var inside tenure.Handle[Vertex]
		var weak tenure.WeakGlobal[Vertex]
		result := tenure.Keep(m, tenure.Scope(m, func() *Vertex {
			inside = tenure.Keep(m, NewVertex(m, 1))
			weak = tenure.NewWeakGlobal(m, inside.Get())
			m.Collect()
			Equal(t, "held by the handle", weak.Get(m), inside.Get())
			return NewVertex(m, 2)
		}))
		m.Collect()
		Equal(t, "after the scope", weak.Get(m), nil)
		Equal(t, "the result", result.Get().Key, 2)
		WantPanic(t, "a handle whose place has been reused", "after its scope ended", func() { inside.Get() })
	})
}

func TestCloseWaitsForRunningCalls(t *testing.T) {
	heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
		cfg.ExplicitConcurrent = true
		h := heaptest.Open(t, cfg)
		closed := make(chan error, 1)
		h.Run(func(m *tenure.Mutator) {
			c := NewChain(m).Grow(m, MB)
			go func() { closed <- h.Close() }()
			m.Blocking(func() {
				Eventually(t, "Do to be refused", func() bool { return errors.Is(Do(h, func(*tenure.Mutator) {}), tenure.ErrClosed) })
			})
			c.Grow(m, 4*MB)
			Litter(m, 8*MB)
			m.Collect()
			c.Check(t, m)
			Equal(t, "Close has returned", len(closed) > 0, false)
		})
		WantError(t, <-closed, nil)
		Equal(t, "usage", h.Usage(), event.Usage{})
		Equal(t, "exit events", len(heaptest.Events[event.Exit](h)), 1)
		_, err := tenure.LayoutOf[Link](h.Heap)
		WantError(t, err, tenure.ErrClosed)
	})
}

func TestCloseInTheMiddleOfACycle(t *testing.T) {
	heaptest.Each(t, Concurrent(heaptest.All()), func(t *testing.T, cfg tenure.Config) {
		for range 10 {
			h := heaptest.OpenUnverified(t, cfg)
			h.Run(func(m *tenure.Mutator) {
				tenure.NewGlobal(m, NewChain(m).Grow(m, 2*MB).Head.Get())
				heaptest.StartCycle(m)
			})
			WantError(t, h.Close(), nil)
			open := 0
			for _, e := range heaptest.Events[event.Concurrent](h) {
				open += map[bool]int{false: 1, true: -1}[e.Done]
			}
			Equal(t, "phases that began and did not end", open, 0)
		}
	})
}

func TestLockLetsCollectionsGoOn(t *testing.T) {
	heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
		h := heaptest.Open(t, cfg)
		var mu sync.RWMutex
		var shared tenure.Global[Vertex]
		h.Run(func(m *tenure.Mutator) { shared = tenure.NewGlobal(m, NewVertex(m, 0)) })
		increment := func(m *tenure.Mutator) {
			m.Lock(&mu)
			defer mu.Unlock()
			key := shared.Get(m).Key
			m.CollectYoung()
			shared.Set(m, NewVertex(m, key+1))
		}
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				for range 20 {
					WantError(t, Do(h, increment), nil)
					WantError(t, Do(h, func(m *tenure.Mutator) {
						m.RLock(&mu)
						defer mu.RUnlock()
						key := shared.Get(m).Key
						m.CollectYoung()
						Equal(t, "the key under a read lock", shared.Get(m).Key, key)
					}), nil)
				}
			})
		}
		wg.Wait()
		h.Run(func(m *tenure.Mutator) { Equal(t, "increments", shared.Get(m).Key, 80) })
	})
}

func TestLockServesACrowd(t *testing.T) {
	h := heaptest.OpenUnverified(t, tenure.Config{Collector: config.G1})
	for _, held := range []time.Duration{0, 200 * time.Millisecond} { // which outlasts every nap
		var mu sync.Mutex
		var arrived, done sync.WaitGroup
		count := 0
		mu.Lock()
		for range 500 {
			arrived.Add(1)
			done.Go(func() {
				h.Run(func(m *tenure.Mutator) {
					arrived.Done()
					m.Lock(&mu)
					defer mu.Unlock()
					before := count
					Litter(m, 16*KB)
					count = before + 1
				})
			})
		}
		arrived.Wait()
		h.Run(func(m *tenure.Mutator) { m.Collect() })
		time.Sleep(held)
		Equal(t, "those who had the lock while it was held", count, 0)
		mu.Unlock()
		done.Wait()
		Equal(t, "those who had it", count, 500)
	}
}

// A hookedLock is never free at once.
type hookedLock struct {
	sync.Mutex
	waiting func()
}

func (l *hookedLock) TryLock() bool { return false }
func (l *hookedLock) Lock()         { l.waiting(); l.Mutex.Lock() }

func TestLockIsReleasedIfTheHeapBreaksDuringTheWait(t *testing.T) {
	h := Must(tenure.New(tenure.Config{MaxHeap: 4 * MB}))
	h.AddRoots("faulty", func(tenure.RootVisitor) { panic("fault") })
	l := &hookedLock{waiting: func() { collect(h) }}
	WantError(t, h.Do(func(m *tenure.Mutator) error {
		m.Lock(l)
		defer l.Unlock()
		return nil
	}), tenure.ErrBroken)
	Equal(t, "the lock is free", l.Mutex.TryLock(), true)
	WantError(t, h.Close(), tenure.ErrBroken)
}

func waitWithoutBlocking(reported <-chan event.SlowSafepoint) event.SlowSafepoint { return <-reported }

func TestSlowMutatorIsReportedWithItsStack(t *testing.T) {
	reported := make(chan event.SlowSafepoint, 10)
	h := heaptest.Open(t, tenure.Config{SafepointTimeout: 10 * time.Millisecond, Listener: func(e event.Event) {
		if slow, ok := e.(event.SlowSafepoint); ok {
			reported <- slow
		}
	}})
	var wg sync.WaitGroup
	var report event.SlowSafepoint
	h.Run(func(*tenure.Mutator) {
		wg.Go(func() { WantError(t, Do(h, (*tenure.Mutator).Collect), nil) })
		report = waitWithoutBlocking(reported)
	})
	wg.Wait()
	Equal(t, "mutators", fmt.Sprint(report.Mutators), "[1]")
	if !strings.Contains(report.Stacks, "waitWithoutBlocking") || strings.Contains(report.Stacks, "(*Mutator).Collect") {
		t.Errorf("the report should have the slow mutator's stack and no other:\n%s", report.Stacks)
	}
	if pause := heaptest.Events[event.Pause](h)[0]; pause.TimeToStop < report.Waited {
		t.Errorf("the pause took %v to stop, yet waited %v", pause.TimeToStop, report.Waited)
	}
}
