package monitor

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/work"
)

// An Alarm says that a pool has reached a threshold, or is below it again.
type Alarm struct {
	Pool  string
	Usage Usage
	// Raised is false for the alarm that says that the danger has passed.
	Raised bool
	// Collected says that the pool has just been collected, so Usage holds little garbage.
	Collected bool
	// Count is how many times the threshold has been raised so far.
	Count int
}

// A Threshold is a level of usage that is being watched.
//
// Its callback runs on a goroutine of its own, one alarm at a time, so no listener or
// other callback delays it. It may call [tenure.Heap.Do] and anything else. One that
// falls 1,024 alarms behind loses the oldest.
type Threshold struct {
	heap  *tenure.Heap
	level atomic.Uint64
	stop  func()

	// These belong to the heap's watcher.
	raised bool
	count  int
	alarms work.Queue[Alarm]
}

// OnUsage calls f when a pool's usage reaches level, or at once if it is there already,
// and again when it has fallen below. Zero turns it off, until [Threshold.Set].
//
// Garbage counts as usage. Eden is refused, because it is meant to fill up.
func OnUsage(heap *tenure.Heap, pool event.Pool, level tenure.Bytes, f func(Alarm)) (*Threshold, error) {
	if err := checkPool(pool); err != nil {
		return nil, err
	} else if pool == event.EdenPool {
		return nil, errors.New("monitor: eden fills up before every collection, so it takes no usage threshold")
	}
	m := modelOf(heap)
	return newThreshold(heap, level, f, func(t *Threshold, now *event.Totals) {
		t.compare(m.pools[pool], m.usage(pool, now.ByPool[pool].Initial, now.Usage.Pool(pool)), false)
	}), nil
}

// OnCollectionUsage calls f after each collection of a pool that leaves level or more
// in it, and after the first that then leaves less. Zero turns it off, until
// [Threshold.Set].
func OnCollectionUsage(heap *tenure.Heap, pool event.Pool, level tenure.Bytes, f func(Alarm)) (*Threshold, error) {
	if err := checkPool(pool); err != nil {
		return nil, err
	}
	m, collections := modelOf(heap), unseen
	return newThreshold(heap, level, f, func(t *Threshold, now *event.Totals) {
		if history := &now.ByPool[pool]; collections.advance(history.Collections) {
			t.compare(m.pools[pool], m.usage(pool, history.Initial, history.Collected), true)
		}
	}), nil
}

// OnLowMemory calls f when a collection leaves the given fraction of the limit taken, or
// more, and when one leaves less again. External memory and waste count, and the alarm's pool
// is "Heap". A request that is refused, however large, raises it too, as a full heap.
//
// A young collection leaves the old generation's garbage, so it raises the alarm only
// once, and not as Collected. Each collection of the old generation raises it anew.
// Nothing waits for f, so leave room for what the program allocates meanwhile.
func OnLowMemory(heap *tenure.Heap, fraction float64, f func(Alarm)) (*Threshold, error) {
	if !(fraction > 0 && fraction <= 1) {
		return nil, fmt.Errorf("monitor: the fraction of the heap must be above 0 and at most 1, not %v", fraction)
	}
	m, young, old, cycles, refusals := modelOf(heap), unseen, unseen, unseen, unseen
	levelOf := func(limit tenure.Bytes) tenure.Bytes { return max(1, tenure.Bytes(fraction*float64(limit))) }
	limit := m.max
	return newThreshold(heap, levelOf(limit), f, func(t *Threshold, now *event.Totals) {
		u := &now.Usage
		if u.Limit != limit && u.Limit != 0 {
			t.level.CompareAndSwap(uint64(levelOf(limit)), uint64(levelOf(u.Limit))) // unless Set has moved it
			limit = u.Limit
		}
		used := min(u.Used+u.Waste+u.External, limit)
		if cycles.advance(now.Cycles.Count) {
			used -= u.Eden.Used // which a cycle does not collect
		}
		collected := old.advance(now.ByPool[event.OldPool].Collections)
		if young.advance(now.Young.Count) || collected {
			t.compare("Heap", Usage{m.initial, used, u.Capacity, limit}.ordered(), collected)
		}
		if refusals.advance(now.Exhausted) && !t.raised {
			t.compare("Heap", Usage{m.initial, limit, u.Capacity, limit}.ordered(), false)
		}
	}), nil
}

func checkPool(pool event.Pool) error {
	if pool < 0 || pool >= event.Pools {
		return fmt.Errorf("monitor: there is no pool %d", pool)
	}
	return nil
}

func newThreshold(heap *tenure.Heap, level tenure.Bytes, f func(Alarm), look func(*Threshold, *event.Totals)) *Threshold {
	t := &Threshold{heap: heap}
	t.alarms.Init(f)
	t.level.Store(uint64(level))
	t.stop = heap.Watch(func(now *event.Totals) { look(t, now) })
	return t
}

// compare sounds the alarm at a crossing, and again if a collection has not helped.
func (t *Threshold) compare(pool string, u Usage, collected bool) {
	level, was := tenure.Bytes(t.level.Load()), t.raised
	t.raised = level > 0 && u.Used >= level
	if again := t.raised && collected; t.raised == was && !again {
		return
	}
	if t.raised {
		t.count++
	}
	post(&t.alarms, Alarm{pool, u, t.raised, collected, t.count})
}

// Set moves the threshold. Zero turns it off.
func (t *Threshold) Set(level tenure.Bytes) {
	t.level.Store(uint64(level))
	t.heap.Totals() // which has the watchers look
}

// Stop ends the watch, and drops the alarms that are waiting. A callback may be under
// way when it returns.
func (t *Threshold) Stop() {
	t.stop()
	t.alarms.KeepNewest(0)
}

// OnCollection calls f after each collection from now on, with the collector as it was
// then, until stop is called. f runs as the callback of a [Threshold] does.
func OnCollection(heap *tenure.Heap, f func(Collector)) (stop func()) {
	m, box := modelOf(heap), new(work.Queue[Collector])
	box.Init(f)
	counts := [...]counter{unseen, unseen}
	cancel := heap.Watch(func(now *event.Totals) {
		for i, c := range m.collectors(now) {
			if counts[i].advance(c.Count) {
				post(box, c)
			}
		}
	})
	return func() {
		cancel()
		box.KeepNewest(0)
	}
}

// post would rather lose the oldest item than the latest news. That bounds the memory
// that a stuck callback can cost.
func post[T any](q *work.Queue[T], item T) {
	q.KeepNewest(1023)
	q.Add(item)
}

// A counter follows a count from the first look on.
type counter int

const unseen counter = -1

func (c *counter) advance(to int) (moved bool) {
	moved, *c = *c != unseen && int(*c) != to, counter(to)
	return moved
}
