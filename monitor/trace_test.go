package monitor_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	runtimetrace "runtime/trace"
	"slices"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// readTrace returns each region that ended and each log message, after the names of
// the regions around it.
func readTrace(t *testing.T, trace []byte) (paths []string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "trace")
	must(t, os.WriteFile(file, trace, 0o600))
	text, err := exec.CommandContext(t.Context(), "go", "tool", "trace", "-d=parsed", file).Output() // which also checks that regions nest
	must(t, err)
	open := map[string][]string{} // by goroutine
	for _, e := range regexp.MustCompile(`(?m) G=(\d+) (RegionBegin|RegionEnd|Log) .*(?:Type|Message)="(.*)"$`).FindAllStringSubmatch(string(text), -1) {
		goroutine, kind, words := e[1], e[2], e[3]
		switch around := open[goroutine]; kind {
		case "RegionBegin":
			open[goroutine] = append(around, strings.TrimPrefix(words, "tenure: "))
		case "RegionEnd":
			paths, open[goroutine] = append(paths, strings.Join(around, "/")), around[:len(around)-1]
		default:
			paths = append(paths, strings.Join(around, "/")+": "+words)
		}
	}
	return paths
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

	paths := readTrace(t, out.Bytes())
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
