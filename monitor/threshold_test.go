package monitor_test

import (
	"math"
	"testing"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
	"github.com/tenure-gc/tenure/internal/test/testkit"
	"github.com/tenure-gc/tenure/monitor"
)

// An inbox holds what a callback was given.
type inbox[T any] chan T

func (in inbox[T]) put(item T) { in <- item }

func (in inbox[T]) next(t *testing.T) (item T) {
	t.Helper()
	select {
	case item = <-in:
	case <-time.After(time.Minute):
		t.Fatal("the callback was not called")
	}
	return item
}

func expect(t *testing.T, in inbox[monitor.Alarm], raised bool, count int) monitor.Alarm {
	t.Helper()
	a := in.next(t)
	if a.Raised != raised || a.Count != count {
		t.Fatalf("got %+v, want Raised %v and Count %d", a, raised, count)
	}
	return a
}

var must = testkit.Must

func TestUsageThresholdNeedsNoPauseAndNoListener(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg config.Config) {
		stuck := make(chan struct{})
		defer close(stuck)
		cfg.MaxHeap, cfg.InitialHeap, cfg.Listener = 64*config.MB, 64*config.MB, func(event.Event) { <-stuck }
		if cfg.Collector != config.G1 {
			cfg.Generations.MaxYoung = 4 * config.MB
		}
		h, in := heaptest.OpenUnverified(t, cfg), make(inbox[monitor.Alarm], 16)
		threshold, err := monitor.OnUsage(h.Heap, event.OldPool, 8*config.MB, in.put)
		must(t, err)

		for round := 1; round <= 2; round++ {
			h.Run(func(m *tenure.Mutator) {
				for range 3 {
					tenure.Keep(m, tenure.NewArray[byte](m, 5<<20))
				}
			})
			if a := expect(t, in, true, round); a.Usage.Used>>20 != 10 {
				t.Errorf("the alarm came at %+v, not with the second array", a.Usage)
			}
			if round == 1 && monitor.Read(h.Heap).Pauses.Count > 0 { // later, the heap has shrunk
				t.Error("there was a pause")
			}
			h.Run(func(m *tenure.Mutator) { m.Collect() })
			expect(t, in, false, round)
		}

		h.Run(func(m *tenure.Mutator) { tenure.NewArray[byte](m, 5<<20) })
		threshold.Set(config.MB)
		expect(t, in, true, 3)
		threshold.Set(0)
		expect(t, in, false, 3)
		threshold.Stop()
		threshold.Set(config.MB)
		// A new threshold that is already passed sounds at once, and the stopped one never.
		_, err = monitor.OnUsage(h.Heap, event.OldPool, config.MB, in.put)
		must(t, err)
		expect(t, in, true, 1)
	})
}

func TestPermanentThreshold(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	for _, grow := range []func(){
		func() { heaptest.Layout[node](h) },
		func() { h.Run(func(m *tenure.Mutator) { m.AllocatePermanent(64, nil) }) },
	} {
		in := make(inbox[monitor.Alarm], 16)
		_, err := monitor.OnUsage(h.Heap, event.PermanentPool, h.Usage().Permanent.Used+1, in.put)
		must(t, err)
		grow()
		expect(t, in, true, 1)
	}
}

func TestCollectionThresholdIgnoresGarbageAndRepeats(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg config.Config) {
		cfg.MaxHeap, cfg.InitialHeap = 64*config.MB, 64*config.MB
		h, in := heaptest.OpenUnverified(t, cfg), make(inbox[monitor.Alarm], 16)
		_, err := monitor.OnCollectionUsage(h.Heap, event.OldPool, config.MB, in.put)
		must(t, err)
		h.Run(func(m *tenure.Mutator) {
			tenure.NewArray[byte](m, 8<<20)
			m.Collect()
			list := keepList(m, 2*config.MB)
			m.Collect()
			m.CollectYoung()
			m.Collect()
			list.Release()
			m.Collect()
		})
		if a := expect(t, in, true, 1); a.Usage.Used>>20 != 2 || !a.Collected {
			t.Errorf("the first alarm is for %+v", a.Usage)
		}
		expect(t, in, true, 2)
		expect(t, in, false, 2)
	})
}

func TestLowMemoryComesBeforeExhaustion(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg config.Config) {
		for name, hold := range map[string]func(*tenure.Mutator){
			"objects": func(m *tenure.Mutator) { keepList(m, 64*config.KB) },
			"hosts":   func(m *tenure.Mutator) { tenure.NewGlobal(m, tenure.NewHost(m, 0, 64*config.KB)) },
		} {
			cfg.MaxHeap = 32 * config.MB
			h, in := heaptest.OpenUnverified(t, cfg), make(inbox[monitor.Alarm], 1024)
			_, err := monitor.OnLowMemory(h.Heap, 0.5, func(a monitor.Alarm) {
				_ = h.Do(func(m *tenure.Mutator) error { m.Poll(); return nil }) // a callback may enter the heap
				in.put(a)
			})
			must(t, err)
			h.Run(func(m *tenure.Mutator) {
				for range 420 { // 82% of the heap
					hold(m)
					churn(m, 64*config.KB)
				}
			})
			if a := expect(t, in, true, 1); a.Pool != "Heap" || a.Usage.Used < 16*config.MB {
				t.Errorf("%s: %+v", name, a)
			}
		}
	})
}

func TestSlowCallbackGetsTheLatestNews(t *testing.T) {
	const collections = 1100
	h, in := heaptest.OpenUnverified(t, tenure.Config{Collector: config.Serial}), make(inbox[monitor.Collector])
	defer monitor.OnCollection(h.Heap, in.put)()
	h.Run(func(m *tenure.Mutator) {
		for range collections {
			m.CollectYoung()
		}
	})
	calls := 0
	for last := 0; last < collections; calls++ {
		c := in.next(t)
		if c.Name != "Copy" || c.Count <= last || c.Last.ID != c.Count-1 {
			t.Fatalf("after %d came %s %d, GC(%d)", last, c.Name, c.Count, c.Last.ID)
		}
		last = c.Count
	}
	if calls < 1024 || calls > 1025 {
		t.Errorf("%d calls", calls)
	}
}

func TestBadThresholdsAreRefused(t *testing.T) {
	heap, ignore := heaptest.Open(t, tenure.Config{}).Heap, func(monitor.Alarm) {}
	for _, pool := range []event.Pool{-1, event.EdenPool, event.Pools} {
		if _, err := monitor.OnUsage(heap, pool, 1, ignore); err == nil {
			t.Errorf("OnUsage took pool %d", pool)
		}
	}
	if _, err := monitor.OnCollectionUsage(heap, event.Pools, 1, ignore); err == nil {
		t.Error("OnCollectionUsage took a pool that does not exist")
	}
	for _, fraction := range []float64{0, -1, 80, math.NaN()} {
		if _, err := monitor.OnLowMemory(heap, fraction, ignore); err == nil {
			t.Errorf("OnLowMemory took %v", fraction)
		}
	}
}
