package main

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/monitor"
)

var mutators = []feature{
	{"Do: one goroutine", "call", 100_000, func(t *trial, m *tenure.Mutator, n int) { calls(t, m, 1, n) }},
	{"Do: N goroutines", "call", 100, func(t *trial, m *tenure.Mutator, n int) { calls(t, m, n, t.scaled(1_000_000)/n) }},
	{"Do: with a context", "call", 20_000, func(t *trial, m *tenure.Mutator, n int) {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		t.time(n, func() {
			t.together(m, 1, func() (err error) {
				for i := 0; i < n && err == nil; i++ {
					err = t.heap.DoContext(ctx, allocateOne)
				}
				return err
			})
		})
	}},
	{"mutators: 1 or 10 allocate", "object", 1, allocators},
	{"mutators: 100 or 1,000 allocate", "object", 100, allocators},
	{"mutators: N make globals and hosts", "pair", 10, func(t *trial, m *tenure.Mutator, n int) {
		pairs := t.scaled(200_000)
		t.time(pairs, func() {
			t.inside(m, n, func(m *tenure.Mutator) {
				for range pairs / n {
					tenure.NewGlobal(m, tenure.NewHost(m, 1, 0)).Release()
				}
			})
		})
	}},
	{"mutators: young pause, N blocked", "mutator", 100, func(t *trial, m *tenure.Mutator, n int) {
		done := make(chan struct{})
		t.beside(m, n, func(m *tenure.Mutator) { m.Blocking(func() { <-done }) }, func() {
			t.timeYoungPauses(m)
			t.nanos /= float64(n)
			close(done)
		})
	}},
	{"safepoint: 1 or 10 running", "mutator", 1, timeToSafepoint(time.Millisecond)},
	{"safepoint: 100 or 1,000 running", "mutator", 100, timeToSafepoint(time.Millisecond)},
	{"safepoint: the same, pauses in a row", "mutator", 100, timeToSafepoint(0)},
	{"heaps: start, use, close N MB", "heap", 400, func(t *trial, m *tenure.Mutator, n int) {
		const heaps = 50
		t.time(heaps, func() {
			m.Blocking(func() {
				for range heaps {
					if heap := t.another(tenure.Bytes(max(n, 16)) * config.MB); heap != nil {
						t.check(heap.Close())
					}
				}
			})
		})
	}},
	{"heaps: N open at once", "heap", 200, func(t *trial, m *tenure.Mutator, n int) {
		t.time(n, func() {
			m.Blocking(func() {
				for range n {
					if heap := t.another(16 * config.MB); heap != nil {
						defer func() { t.check(heap.Close()) }()
					}
				}
			})
		})
	}},
	{"monitor: snapshot beside N nodes", "snapshot", 500_000, func(t *trial, m *tenure.Mutator, n int) {
		const reads = 2000
		newList(m, n)
		t.time(reads, func() {
			for range reads {
				monitor.Read(t.heap)
			}
		})
	}},
}

func allocateOne(m *tenure.Mutator) error {
	tenure.NewObject[node](m)
	return nil
}

// another starts a heap like the trial's, and uses it. It returns nil on failure.
func (t *trial) another(size tenure.Bytes) *tenure.Heap {
	heap, err := tenure.New(tenure.Config{Collector: t.heap.Config().Collector, MaxHeap: size})
	if err == nil {
		err = heap.Do(allocateOne)
	}
	t.check(err)
	return heap
}

// together runs f on n goroutines, and waits for them outside the heap.
func (t *trial) together(m *tenure.Mutator, n int, f func() error) {
	errs := make([]error, n)
	m.Blocking(func() {
		var all sync.WaitGroup
		for i := range n {
			all.Go(func() { errs[i] = f() })
		}
		all.Wait()
	})
	t.check(errors.Join(errs...))
}

// beside calls f once n mutators are all inside the heap, about to run other, and then
// waits for them to end.
func (t *trial) beside(m *tenure.Mutator, n int, other func(*tenure.Mutator), f func()) {
	var entered, ended sync.WaitGroup
	errs := make([]error, n)
	entered.Add(n)
	for i := range n {
		ended.Go(func() {
			errs[i] = t.heap.Do(func(m *tenure.Mutator) error {
				entered.Done()
				m.Blocking(entered.Wait)
				other(m)
				return nil
			})
		})
	}
	m.Blocking(entered.Wait)
	f()
	m.Blocking(ended.Wait)
	t.check(errors.Join(errs...))
}

func (t *trial) inside(m *tenure.Mutator, n int, f func(*tenure.Mutator)) {
	t.beside(m, n, f, func() {})
}

func calls(t *trial, m *tenure.Mutator, goroutines, each int) {
	t.time(goroutines*each, func() {
		t.together(m, goroutines, func() (err error) {
			for i := 0; i < each && err == nil; i++ {
				err = t.heap.Do(allocateOne)
			}
			return err
		})
	})
}

func allocators(t *trial, m *tenure.Mutator, n int) {
	const length = 100
	lists := t.scaled(200_000)
	t.time(lists*length, func() {
		t.inside(m, n, func(m *tenure.Mutator) {
			for range lists / n {
				m.Scope(func() { newList(m, length) })
			}
		})
	})
}

// timeToSafepoint takes the wait for n busy mutators to stop, in pauses that lie so far apart.
func timeToSafepoint(gap time.Duration) func(*trial, *tenure.Mutator, int) {
	return func(t *trial, m *tenure.Mutator, n int) {
		var done atomic.Bool
		t.beside(m, n, func(m *tenure.Mutator) {
			for !done.Load() {
				for range 20_000 {
					m.Poll()
				}
				runtime.Gosched() // or each turn of the goroutine that measures would take n time slices to come
			}
		}, func() {
			t.timePauses(m, gap, func(p event.Pauses) time.Duration { return p.TimeToStop })
			t.nanos /= float64(n)
			done.Store(true)
		})
	}
}
