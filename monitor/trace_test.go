package monitor_test

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	runtimetrace "runtime/trace"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/trace"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// readTrace returns each region that ended and each log message, after the names of
// the regions around it.
func readTrace(t *testing.T, in io.Reader) (paths []string) {
	t.Helper()
	reader, err := trace.NewReader(in)
	must(t, err)
	open := map[trace.GoID][]string{}
	for {
		e, err := reader.ReadEvent() // which also checks that regions nest
		if errors.Is(err, io.EOF) {
			return paths
		}
		must(t, err)
		switch around := open[e.Goroutine()]; e.Kind() {
		case trace.EventRegionBegin:
			open[e.Goroutine()] = append(around, strings.TrimPrefix(e.Region().Type, "tenure: "))
		case trace.EventRegionEnd:
			paths, open[e.Goroutine()] = append(paths, strings.Join(around, "/")), around[:len(around)-1]
		case trace.EventLog:
			paths = append(paths, strings.Join(around, "/")+": "+e.Log().Message)
		default:
		}
	}
}

func TestCollectionsAreRegionsOfGoTraces(t *testing.T) {
	if runtimetrace.IsEnabled() {
		t.Skip("the test binary is being traced")
	}
	h := heaptest.OpenUnverified(t, tenure.Config{Collector: config.G1, ExplicitConcurrent: true})
	var out bytes.Buffer
	must(t, runtimetrace.Start(&out))
	h.Run(func(m *tenure.Mutator) {
		m.CollectYoung()
		m.Collect()
		m.CollectFor("A tool")
	})
	runtimetrace.Stop()

	paths := readTrace(t, &out)
	for _, want := range []string{
		`Stop the world/Reach safepoint`,
		`Stop the world/Pause Young/Evacuate Collection Set`,
		`Stop the world/Pause Young \(Concurrent Start\)`,
		`Concurrent Cycle/Concurrent Mark`,
		`Concurrent Cycle/Stop the world/Pause Remark`,
		`Stop the world/Pause Full/Phase 1: Mark live objects`,
		`Stop the world/Pause Full: GC\(3\) Full \(A tool\) \d+K->\d+K\(\d+K\)`,
	} {
		if !slices.ContainsFunc(paths, regexp.MustCompile("^"+want+"$").MatchString) {
			t.Errorf("no %s among\n%s", want, strings.Join(paths, "\n"))
		}
	}
	if got := len(slices.DeleteFunc(paths, func(p string) bool { return !strings.HasSuffix(p, "Stop the world") })); got != h.Totals().Pauses.Count {
		t.Errorf("%d regions for %d pauses", got, h.Totals().Pauses.Count)
	}
}
