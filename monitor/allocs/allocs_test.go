package allocs_test

import (
	"bytes"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/agent"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
	"github.com/tenure-gc/tenure/monitor/allocs"
)

type node struct {
	Next tenure.Field[node]
	_    [20]byte
}

const nodeSize = 32

func garbage(m *tenure.Mutator, count int) {
	for range count {
		tenure.NewObject[node](m)
	}
}

func large(m *tenure.Mutator, size int) { tenure.NewArray[byte](m, size-16) }

func leak(m *tenure.Mutator, count int) tenure.Global[node] {
	list := tenure.NewGlobal[node](m, nil)
	for range count {
		n := tenure.NewObject[node](m)
		n.Next.Set(m, list.Get(m))
		list.Set(m, n)
	}
	return list
}

// figures holds a function's allocated objects and bytes, and those in use.
type figures [4]int64

func parse(t *testing.T, p *allocs.Profiler) *profile.Profile {
	t.Helper()
	var out bytes.Buffer
	if err := p.Write(&out); err != nil {
		t.Fatal(err)
	}
	parsed, err := profile.Parse(&out)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func byLeaf(t *testing.T, p *allocs.Profiler) map[string]figures {
	t.Helper()
	all := map[string]figures{}
	for _, s := range parse(t, p).Sample {
		_, name, _ := strings.Cut(s.Location[0].Line[0].Function.Name, "allocs_test.")
		sum := all[name]
		for i, v := range s.Value {
			sum[i] += v
		}
		all[name] = sum
	}
	return all
}

func TestEveryObjectIsCountedAndFollowed(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg config.Config) {
		h := heaptest.OpenUnverified(t, cfg)
		p := allocs.Start(h.Heap, 0)
		check := func(when string, leaked figures) {
			t.Helper()
			if got := byLeaf(t, p); got["leak"] != leaked || got["garbage"] != (figures{2000, 2000 * nodeSize}) || len(got) != 2 {
				t.Errorf("%s: %v", when, got)
			}
		}
		var list tenure.Global[node]
		h.Run(func(m *tenure.Mutator) {
			list = leak(m, 1000)
			garbage(m, 1000)
			m.CollectYoung()
			m.Collect()
			garbage(m, 1000)
		})
		check("while the list lives", figures{1000, 1000 * nodeSize, 1000, 1000 * nodeSize})
		list.Release()
		h.Run(func(m *tenure.Mutator) { m.Collect() })
		check("once it is dead", figures{1000, 1000 * nodeSize})
		p.Stop()
		h.Run(func(m *tenure.Mutator) { garbage(m, 1000); m.Collect() })
		check("after Stop", figures{1000, 1000 * nodeSize})
	})
}

// The tolerance is over six standard deviations.
func TestEstimatesAreUnbiased(t *testing.T) {
	const interval, rounds = 8 << 10, 4000
	h := heaptest.OpenUnverified(t, tenure.Config{Collector: config.Serial, MaxHeap: 64 * config.MB})
	p := allocs.Start(h.Heap, interval)
	var mutators sync.WaitGroup
	for range 4 {
		mutators.Go(func() {
			if err := h.Do(func(m *tenure.Mutator) error {
				for range rounds / 4 {
					large(m, 2*interval)
					tenure.NewHost(m, 0, 4*interval) // whose weight must not fall to the next object
					garbage(m, interval/nodeSize)
				}
				return nil
			}); err != nil {
				t.Error(err)
			}
		})
	}
	mutators.Wait()
	got := byLeaf(t, p)
	for name, want := range map[string]figures{"large": {rounds, rounds * 2 * interval}, "garbage": {rounds * interval / nodeSize, rounds * interval}} {
		for i := range 2 {
			if math.Abs(float64(got[name][i])/float64(want[i])-1) > 0.1 {
				t.Errorf("%s: %v, want about %v", name, got[name], want)
			}
		}
	}
}

func TestSamplersDoNotDisplaceEachOther(t *testing.T) {
	h := heaptest.OpenUnverified(t, tenure.Config{})
	first, second := allocs.Start(h.Heap, 0), allocs.Start(h.Heap, 0)
	rare := allocs.Start(h.Heap, 1<<60)
	seen := int64(0)
	tool := agent.Attach(h.Heap, agent.Callbacks{ObjectAllocated: func(*tenure.Mutator, tenure.ObjectInfo) { seen++ }})
	for _, stop := range []func(){first.Stop, tool.Detach, second.Stop, rare.Stop} {
		h.Run(func(m *tenure.Mutator) { garbage(m, 100) })
		stop()
	}
	count := func(p *allocs.Profiler) int64 { return byLeaf(t, p)["garbage"][0] }
	if got := [...]int64{count(first), seen, count(second), count(rare)}; got != [...]int64{100, 200, 300, 0} {
		t.Errorf("the samplers saw %v", got)
	}
}

func tree(m *tenure.Mutator, depth int) {
	if depth == 0 {
		tenure.NewObject[node](m)
		return
	}
	tree(m, depth-1)
	tree(m, depth-1)
}

func TestRecursionDoesNotFillMemoryWithStacks(t *testing.T) {
	h := heaptest.OpenUnverified(t, tenure.Config{})
	p := allocs.Start(h.Heap, 0)
	h.Run(func(m *tenure.Mutator) { tree(m, 17) })
	var objects int64
	samples := parse(t, p).Sample
	for _, s := range samples {
		objects += s.Value[0]
	}
	if objects != 1<<17 || len(samples) > 1<<16+1<<10 {
		t.Errorf("%d objects in %d samples", objects, len(samples))
	}
}

type fullDisk struct{ room int }

var errFull = errors.New("no room")

func (d *fullDisk) Write(b []byte) (int, error) {
	if d.room -= len(b); d.room < 0 {
		return 0, errFull
	}
	return len(b), nil
}

func TestWriteReportsALateFailure(t *testing.T) {
	h := heaptest.OpenUnverified(t, tenure.Config{})
	if err := allocs.Start(h.Heap, 0).Write(&fullDisk{room: 20}); !errors.Is(err, errFull) {
		t.Errorf("Write: %v", err)
	}
}

func TestGoToolPprofOpensIt(t *testing.T) {
	h := heaptest.OpenUnverified(t, tenure.Config{})
	p := allocs.Start(h.Heap, 0)
	h.Run(func(m *tenure.Mutator) {
		leak(m, 1024)
		garbage(m, 3072)
		m.Collect()
	})
	var out bytes.Buffer
	path := filepath.Join(t.TempDir(), "heap.pprof")
	if err := errors.Join(p.Write(&out), os.WriteFile(path, out.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]string{
		"-top":                           `(?s)Type: inuse_space.*32kB +100% +100% +32kB +100% +\S+allocs_test.leak`,
		"-top -sample_index=alloc_space": `96kB +75.00% +75.00% +96kB +75.00% +\S+allocs_test.garbage`,
		"-list=test.leak":                `32kB +32kB +\d+:\s+n := tenure.NewObject`,
		"-tags":                          `32kB \( *100%\): allocs_test.node`,
	} {
		cmd := exec.CommandContext(t.Context(), "go", append(strings.Fields("tool pprof "+args), path)...)
		if got, err := cmd.CombinedOutput(); err != nil || !regexp.MustCompile(want).Match(got) {
			t.Errorf("pprof %s: %v\n%s", args, err, got)
		}
	}
}
