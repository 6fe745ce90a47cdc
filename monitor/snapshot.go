// Package monitor shows what a heap is doing: statistics under HotSpot's names,
// thresholds and low-memory callbacks, and log/slog records. Its subpackages add
// Prometheus metrics and allocation profiles.
//
// Every function may be called inside [tenure.Heap.Do] or outside, and none is a
// safepoint.
package monitor

import (
	"cmp"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
)

// A Snapshot is the state of a heap at one moment, and its history up to then.
type Snapshot struct {
	// Totals has the usage of each space, the counts and times of collections and pauses,
	// the last cause, allocated and promoted bytes, and the tenuring threshold.
	event.Totals
	Uptime time.Duration
	// Heap covers the objects. Its Max leaves out the empty survivor space.
	Heap Usage
	// Pools is indexed by [event.Pool].
	Pools [event.Pools]Pool
	// Collectors holds the young and then the old collector.
	Collectors [2]Collector
}

// A Usage is what Java calls a MemoryUsage. Used <= Committed <= Max, if there is a Max.
type Usage struct {
	Initial, Used, Committed tenure.Bytes
	// Max is zero for G1's young pools, which have no limit of their own, and for the
	// permanent pool unless it was given one.
	Max tenure.Bytes
}

// A Pool is a part of the heap under HotSpot's name for it, such as "G1 Old Gen".
type Pool struct {
	Name        string
	Usage, Peak Usage
	// Collected is what the last collection of the pool left in it.
	Collected Usage
}

// A Collector is one under HotSpot's name for it, such as "G1 Young Generation".
type Collector struct {
	Name string
	// Pools lists those that it manages.
	Pools []event.Pool
	// Tally counts its collections. As in HotSpot, a concurrent cycle is one of
	// ConcurrentMarkSweep's, and is none of G1 Old Generation's.
	event.Tally
}

// Read returns a snapshot. It does not stop the world, but waits for a pause that is
// under way. After the heap is closed, the history remains and the usage is zero.
func Read(heap *tenure.Heap) Snapshot {
	totals := heap.Totals()
	return modelOf(heap).snapshot(&totals)
}

// PoolUsage returns a pool's part of u, such as the Before or After of a step of the
// same heap.
func PoolUsage(heap *tenure.Heap, u *event.Usage, pool event.Pool) Usage {
	return modelOf(heap).usage(pool, heap.Totals().ByPool[pool].Initial, u.Pool(pool))
}

// A model is how HotSpot would present a heap.
type model struct {
	collector        config.Collector
	initial, max     tenure.Bytes
	started          time.Time
	pools            [event.Pools]string
	young, old       string
	permanentLimited bool
}

func modelOf(heap *tenure.Heap) *model {
	cfg := heap.Config()
	c := cfg.Collector
	m := &model{collector: c, initial: cfg.InitialHeap, max: cfg.MaxHeap, started: heap.Placement().At, young: "Copy", old: "MarkSweepCompact"}
	m.permanentLimited = cfg.IsPermanentLimited()
	prefix, tenured := "", "Tenured Gen"
	switch {
	case c == config.G1:
		prefix, tenured, m.young, m.old = "G1 ", "G1 Old Gen", "G1 Young Generation", "G1 Old Generation"
	case c.IsParallel():
		prefix, tenured, m.young, m.old = "PS ", "PS Old Gen", "PS Scavenge", "PS MarkSweep"
	case c == config.ParNew, c == config.CMS:
		prefix, m.young = "Par ", "ParNew"
	}
	if c.IsCMS() {
		tenured, m.old = "CMS Old Gen", "ConcurrentMarkSweep"
	}
	m.pools = [...]string{prefix + "Eden Space", prefix + "Survivor Space", tenured, "Metaspace"}
	return m
}

func (m *model) snapshot(t *event.Totals) Snapshot {
	s := Snapshot{Totals: *t, Uptime: time.Since(m.started), Collectors: m.collectors(t)}
	s.Heap = Usage{m.initial, t.Usage.Used, t.Usage.Capacity, cmp.Or(t.Usage.Limit, m.max) - t.Usage.To.Reserved}.ordered()
	for p := range event.Pools {
		history, now := &t.ByPool[p], t.Usage.Pool(p)
		peak := event.Space{Used: history.PeakUsed, Capacity: history.PeakCapacity, Reserved: now.Reserved}
		s.Pools[p] = Pool{
			Name: m.pools[p], Usage: m.usage(p, history.Initial, now), Peak: m.usage(p, history.Initial, peak),
			Collected: m.usage(p, history.Initial, history.Collected),
		}
	}
	return s
}

func (m *model) collectors(t *event.Totals) [2]Collector {
	young := Collector{m.young, []event.Pool{event.EdenPool, event.SurvivorPool}, t.Young}
	old := Collector{m.old, []event.Pool{event.EdenPool, event.SurvivorPool, event.OldPool}, t.Full}
	if m.collector == config.G1 {
		young.Pools = append(young.Pools, event.OldPool)
	}
	if m.collector.IsCMS() {
		old.Count += t.Cycles.Count
		old.Time += t.Cycles.Time
		if t.Cycles.Last.End().After(old.Last.End()) {
			old.Last = t.Cycles.Last
		}
	}
	return [2]Collector{young, old}
}

func (m *model) usage(p event.Pool, initial tenure.Bytes, s event.Space) Usage {
	u := Usage{initial, s.Used, s.Capacity, s.Reserved}
	if m.collector == config.G1 && p < event.OldPool || p == event.PermanentPool && !m.permanentLimited {
		u.Max = 0
	}
	return u.ordered()
}

// ordered keeps to the order that a Usage promises. Under G1 a space's capacity is
// only a target, which it can outgrow.
func (u Usage) ordered() Usage {
	if u.Committed = max(u.Committed, u.Used); u.Max != 0 {
		u.Max = max(u.Max, u.Committed)
	}
	return u
}
