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

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heaptest"
)

func overflow(m *tenure.Mutator) { tenure.NewArray[byte](m, 1<<30) }

// stillWorks needs every mutator that has left the heap to have done so cleanly.
func stillWorks(t *testing.T, h *heaptest.Heap) {
	t.Helper()
	h.Run(func(m *tenure.Mutator) {
		c := newChain(m).grow(m, h.Config().MaxHeap*3/4)
		m.Collect()
		c.check(t, m)
	})
}

func TestDoReturnsWhatHappened(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	wantError(t, h.Do(func(*tenure.Mutator) error { return io.EOF }), io.EOF)
	wantOutOfMemory(t, do(h, func(m *tenure.Mutator) { overflow(m); t.Error("a failed allocation returned") }), heapSpace)

	// A recover does not hide the failure, and leaves the mutator usable.
	wantOutOfMemory(t, do(h, func(m *tenure.Mutator) {
		c := newChain(m).grow(m, mb)
		if err, _ := panicOf(func() { overflow(m) }).(error); !errors.Is(err, tenure.ErrOutOfMemory) {
			t.Errorf("recovered %v", err)
		}
		wantError(t, try(m, func() { litter(m, 8*mb) }), nil)
		c.check(t, m)
	}), heapSpace)

	// An error that already tells of the failure is kept.
	wantOutOfMemory(t, h.Do(func(m *tenure.Mutator) error {
		err, _ := panicOf(func() { overflow(m) }).(error)
		return fmt.Errorf("line 3: %w", err)
	}), "line 3: "+heapSpace)
	stillWorks(t, h)
}

type stringer func()

func (s stringer) String() string { s(); return "" }

func TestTry(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	h.Run(func(m *tenure.Mutator) {
		wantError(t, m.Try(func() error { return io.EOF }), io.EOF)
		outer := tenure.Keep(m, newNode(m, 1))
		var inner tenure.Handle[node]
		wantError(t, try(m, func() {
			wantOutOfMemory(t, try(m, func() {
				m.Scope(func() {
					inner = tenure.Keep(m, newNode(m, 2))
					outer.Get().Key = 3
					overflow(m)
				})
			}), heapSpace)
		}), nil)
		equal(t, "a store before the failure", outer.Get().Key, 3)
		wantPanic(t, "a handle of the scope that unwound", "after its scope ended", func() { inner.Get() })
		wantOutOfMemory(t, try(m, func() { _ = fmt.Sprint(stringer(func() { overflow(m) })) }), heapSpace)
		equal(t, "another panic", panicOf(func() { _ = try(m, func() { panic("mine") }) }), any("mine"))
	})
}

func TestPanicAndGoexitLeaveTheHeapCleanly(t *testing.T) {
	exits := map[string]func(){"panic": func() { panic("mine") }, "Goexit": runtime.Goexit}
	places := map[string]func(m *tenure.Mutator, exit func()){
		"in Do":       func(_ *tenure.Mutator, exit func()) { exit() },
		"in Try":      func(m *tenure.Mutator, exit func()) { _ = try(m, exit) },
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
				h := must(tenure.New(tenure.Config{MaxHeap: 4 * mb}))
				var ended atomic.Bool
				go func() {
					defer ended.Store(true)
					var wg sync.WaitGroup
					wg.Go(func() {
						equal(t, "the panic", panicOf(func() {
							_ = h.Do(func(m *tenure.Mutator) error { newChain(m).grow(m, 3*mb); place(m, exit); return nil })
						}), any("mine"))
					})
					wg.Wait()
					wantError(t, h.Do(func(m *tenure.Mutator) error { newChain(m).grow(m, 3*mb).check(t, m); return nil }), nil)
					wantError(t, h.Close(), nil)
				}()
				eventually(t, "the heap to be used and closed", ended.Load) // a failure is a deadlock
			})
		}
	}
}

func TestFailureUnwindsOnlyToItsOwnHeap(t *testing.T) {
	outer, inner := heaptest.Open(t, tenure.Config{}), heaptest.Open(t, tenure.Config{})
	outer.Run(func(m *tenure.Mutator) {
		m.Blocking(func() {
			wantOutOfMemory(t, do(inner, overflow), heapSpace)
			wantOutOfMemory(t, do(outer, overflow), heapSpace)
			stillWorks(t, outer)
		})
	})
}

func TestScopeReleasesItsHandles(t *testing.T) {
	heaptest.Open(t, tenure.Config{}).Run(func(m *tenure.Mutator) {
		var inside tenure.Handle[node]
		var weak tenure.WeakGlobal[node]
		result := tenure.Keep(m, tenure.Scope(m, func() *node {
			inside = tenure.Keep(m, newNode(m, 1))
			weak = tenure.NewWeakGlobal(m, inside.Get())
			m.Collect()
			equal(t, "held by the handle", weak.Get(m), inside.Get())
			return newNode(m, 2)
		}))
		m.Collect()
		equal(t, "after the scope", weak.Get(m), nil)
		equal(t, "the result", result.Get().Key, 2)
		wantPanic(t, "a handle whose place has been reused", "after its scope ended", func() { inside.Get() })
	})
}

func TestCloseWaitsForRunningCalls(t *testing.T) {
	heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
		cfg.ExplicitConcurrent = true
		h := heaptest.Open(t, cfg)
		closed := make(chan error, 1)
		h.Run(func(m *tenure.Mutator) {
			c := newChain(m).grow(m, mb)
			go func() { closed <- h.Close() }()
			m.Blocking(func() {
				eventually(t, "Do to be refused", func() bool { return errors.Is(do(h, func(*tenure.Mutator) {}), tenure.ErrClosed) })
			})
			c.grow(m, 4*mb)
			litter(m, 8*mb)
			m.Collect()
			c.check(t, m)
			equal(t, "Close has returned", len(closed) > 0, false)
		})
		wantError(t, <-closed, nil)
		equal(t, "usage", h.Usage(), event.Usage{})
		equal(t, "exit events", len(heaptest.Events[event.Exit](h)), 1)
		_, err := tenure.LayoutOf[link](h.Heap)
		wantError(t, err, tenure.ErrClosed)
	})
}

func TestCloseInTheMiddleOfACycle(t *testing.T) {
	heaptest.Each(t, concurrent(heaptest.All()), func(t *testing.T, cfg tenure.Config) {
		for range 10 {
			h := heaptest.OpenUnverified(t, cfg)
			h.Run(func(m *tenure.Mutator) {
				tenure.NewGlobal(m, newChain(m).grow(m, 2*mb).head.Get())
				heaptest.StartCycle(m)
			})
			wantError(t, h.Close(), nil)
			open := 0
			for _, e := range heaptest.Events[event.Concurrent](h) {
				open += map[bool]int{false: 1, true: -1}[e.Done]
			}
			equal(t, "phases that began and did not end", open, 0)
		}
	})
}

func TestLockLetsCollectionsGoOn(t *testing.T) {
	heaptest.Each(t, heaptest.All(), func(t *testing.T, cfg tenure.Config) {
		h := heaptest.Open(t, cfg)
		var mu sync.RWMutex
		var shared tenure.Global[node]
		h.Run(func(m *tenure.Mutator) { shared = tenure.NewGlobal(m, newNode(m, 0)) })
		increment := func(m *tenure.Mutator) {
			m.Lock(&mu)
			defer mu.Unlock()
			key := shared.Get(m).Key
			m.CollectYoung()
			shared.Set(m, newNode(m, key+1))
		}
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				for range 20 {
					wantError(t, do(h, increment), nil)
					wantError(t, do(h, func(m *tenure.Mutator) {
						m.RLock(&mu)
						defer mu.RUnlock()
						key := shared.Get(m).Key
						m.CollectYoung()
						equal(t, "the key under a read lock", shared.Get(m).Key, key)
					}), nil)
				}
			})
		}
		wg.Wait()
		h.Run(func(m *tenure.Mutator) { equal(t, "increments", shared.Get(m).Key, 80) })
	})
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
		wg.Go(func() { wantError(t, do(h, (*tenure.Mutator).Collect), nil) })
		report = waitWithoutBlocking(reported)
	})
	wg.Wait()
	equal(t, "mutators", fmt.Sprint(report.Mutators), "[1]")
	if !strings.Contains(report.Stacks, "waitWithoutBlocking") || strings.Contains(report.Stacks, "(*Mutator).Collect") {
		t.Errorf("the report should have the slow mutator's stack and no other:\n%s", report.Stacks)
	}
	if pause := heaptest.Events[event.Pause](h)[0]; pause.TimeToStop < report.Waited {
		t.Errorf("the pause took %v to stop, yet waited %v", pause.TimeToStop, report.Waited)
	}
}
