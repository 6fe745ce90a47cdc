package main

import (
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/report"
)

// A feature is a row of the table.
type feature struct {
	name, unit string
	n          int
	// run is called inside Do on a new heap, and must time something.
	run func(t *trial, m *tenure.Mutator, n int)
}

// A trial is one run of a feature.
type trial struct {
	heap  *tenure.Heap
	size  float64 // the factor on all work
	nanos float64 // for each unit
	err   error
}

// maxHeap is all that is set, as it is for most users.
const maxHeap = 2 * config.GB

func measure(f feature, c config.Collector, n int, size float64) (nanos float64, err error) {
	t := &trial{size: size}
	if t.heap, err = tenure.New(tenure.Config{Collector: c, MaxHeap: maxHeap}); err != nil {
		return 0, err
	}
	runtime.GC() // the last trial's garbage is not this one's cost
	err = t.heap.Do(func(m *tenure.Mutator) error {
		f.run(t, m, n)
		return t.err
	})
	return t.nanos, errors.Join(err, t.heap.Close())
}

// time takes the cost of f, which does so many units of work.
func (t *trial) time(units int, f func()) {
	start := cpuTime()
	f()
	t.nanos = float64(cpuTime()-start) / float64(units)
}

// timeYoungPauses takes the median length of a young pause, once what is alive has grown
// old. It should not depend on how much that is. Processor time would include the
// background work that follows a full collection.
func (t *trial) timeYoungPauses(m *tenure.Mutator) {
	m.Collect()
	t.timePauses(m, 0, func(p event.Pauses) time.Duration { return p.Time })
}

// timePauses takes the median growth of some total over a young pause.
func (t *trial) timePauses(m *tenure.Mutator, gap time.Duration, total func(event.Pauses) time.Duration) {
	var lengths [21]time.Duration
	for i := range lengths {
		m.Blocking(func() { time.Sleep(gap) })
		before := total(t.heap.Totals().Pauses)
		tenure.NewObject[node](m)
		m.CollectYoung()
		lengths[i] = total(t.heap.Totals().Pauses) - before
	}
	t.nanos = float64(report.Percentile(lengths[:], 50))
}

// scaled applies the -size flag to an amount of work that does not depend on N.
func (t *trial) scaled(units int) int { return scale(units, t.size) }

func scale(n int, factor float64) int { return max(1, int(float64(n)*factor)) }

// expect fails the trial unless the work had its effect.
func (t *trial) expect(what string, got, want int) {
	if got != want {
		t.check(fmt.Errorf("%d %s, want %d", got, what, want))
	}
}

func (t *trial) check(err error) { t.err = errors.Join(t.err, err) }

type node struct {
	Next tenure.Field[node]
	Key  int32
}

// A table holds objects of any layout, in the caller's scope.
type table struct {
	tenure.Handle[tenure.Array[tenure.Field[tenure.Object]]]
}

func newTable(m *tenure.Mutator, n int, element func(i int) tenure.Ref) table {
	t := table{tenure.Keep(m, tenure.NewArray[tenure.Field[tenure.Object]](m, n))}
	for i := range n {
		obj := element(i)
		t.Get().At(i).Set(m, obj)
	}
	return t
}

func newNodes(m *tenure.Mutator, n int) table {
	return newTable(m, n, func(int) tenure.Ref { return newNode(m) })
}

func newNode(m *tenure.Mutator) tenure.Ref { return tenure.RefOf(tenure.NewObject[node](m)) }

func (t table) at(m *tenure.Mutator, i int) tenure.Ref { return t.Get().At(i).Get(m) }
