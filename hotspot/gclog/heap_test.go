package gclog_test

import (
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/hotspot/gclog"
)

type node struct {
	Next    tenure.Field[node]
	Payload [120]int64
}

// logHeap runs a real Serial heap that allocates count nodes, keeps one in
// eight and ends with a full collection.
func logHeap(t *testing.T, opts gclog.Options, count int) (text string, steps []event.Step) {
	t.Helper()
	var out strings.Builder
	log := open(t, opts, &out, io.Discard)
	cfg := resolve(t, serial)
	cfg.Checks.TraceAllocations = log.TracesAllocations()
	cfg.Listener = func(e event.Event) {
		if p, ok := e.(event.Pause); ok {
			steps = append(steps, p.Steps...)
		}
		log.Listen(e)
	}
	heap, err := tenure.New(cfg)
	must(t, err)
	nodes, err := tenure.LayoutOf[node](heap)
	must(t, err)
	must(t, heap.Do(func(m *tenure.Mutator) error {
		kept := tenure.Keep(m, nodes.New(m))
		for i := 1; i < count; i++ {
			if n := nodes.New(m); i%8 == 0 {
				n.Next.Set(m, kept.Get())
				kept.Set(n)
			}
		}
		m.Collect()
		return nil
	}))
	must(t, heap.Close())
	return out.String(), steps
}

func TestRealHeapUnified(t *testing.T) {
	out, steps := logHeap(t, xlog("-Xlog:all=trace"), 40_000)
	unifiedGrammar.check(t, out)
	wantParts(t, out, "Using Serial\n", "Heap Max Capacity: 32M\n", "GC(3) Pause Young (Allocation Failure) ", "Pause Full (System.gc()) ",
		"GC(0) DefNew: ", "K(9792K) Eden: ", "GC(0) Tenured: 0K(21888K)->", "GC(0) - age   1: ", "GC(0) TLAB totals: thrds: 1 ", "Phase 1: ",
		"]  tenured generation   total 21888K, used 4")
	for _, s := range steps {
		wantParts(t, out, fmt.Sprintf("(%s) %dM->%dM(30M) %.3fms\n", s.Cause, s.Before.Used/mb, s.After.Used/mb, float64(s.Duration)/float64(ms)))
	}
	var last float64
	for _, match := range regexp.MustCompile(`(?m)^\[([\d.]+)s`).FindAllStringSubmatch(out, -1) {
		uptime, err := strconv.ParseFloat(match[1], 64)
		must(t, err)
		if uptime < last {
			t.Errorf("uptime went back from %.3f to %.3f", last, uptime)
		}
		last = uptime
	}
}

func TestRealHeapLegacy(t *testing.T) {
	opts := gclog.Options{PrintGCDetails: true, PrintGCTimeStamps: true, PrintTenuringDistribution: true, PrintTLAB: true, PrintHeapAtGC: true}
	out, steps := logHeap(t, opts, 40_000)
	legacyGrammar.check(t, out)
	wantParts(t, out, "[Full GC (System.gc()) ", "\nHeap\n def new generation   total 9792K, used 0K")
	if n := strings.Count(out, "[Times: "); n != len(steps) || n < 5 {
		t.Errorf("%d lines for %d steps:\n%s", n, len(steps), out)
	}
}

func TestRealHeapAllocationTrace(t *testing.T) {
	const count = 500
	out, _ := logHeap(t, xlog("-Xlog:gc+alloc=trace"), count)
	unifiedGrammar.check(t, out)
	wantParts(t, out, "path: TLAB ", "path: refill ")
	if n := strings.Count(out, `node"`); n != count {
		t.Errorf("%d allocations are logged, of %d", n, count)
	}
}
