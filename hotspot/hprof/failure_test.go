package hprof

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/process"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

func tempPath(t *testing.T) string { return filepath.Join(t.TempDir(), "heap.hprof") }

func wantNoFile(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a file is left: %v", err)
	}
}

// fill allocates until the heap is full, and returns how many nodes that took.
func fill(t *testing.T, m *tenure.Mutator) (count int64) {
	head := tenure.Keep[node](m, nil)
	err := m.Try(func() error {
		for ; ; count++ {
			n := tenure.NewObject[node](m)
			n.Next.Set(m, head.Get())
			head.Set(n)
		}
	})
	if !errors.Is(err, tenure.ErrOutOfMemory) {
		t.Fatal(err)
	}
	return count
}

func TestAFullHeapIsDumpedInLittleMemoryAndThePauseIsReported(t *testing.T) {
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg config.Config) {
		h := heaptest.OpenUnverified(t, cfg)
		h.Run(func(m *tenure.Mutator) {
			nodes := fill(t, m)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			r, err := Dump(m, tempPath(t), Options{Live: true})
			runtime.ReadMemStats(&after)
			const each = instanceHeader + 16
			if extra := int64(r.Bytes) - nodes*each; err != nil || extra < 0 || extra > 8<<10 {
				t.Errorf("%d nodes: %+v, %v", nodes, r, err)
			}
			if taken := after.TotalAlloc - before.TotalAlloc; taken > 3<<20 {
				t.Errorf("a dump of %d bytes took %d of Go's", r.Bytes, taken)
			}
			want := fmt.Sprintf(" num     #instances         #bytes  class name (module)\n%s\n   1: %13d %14d  hprof.node\nTotal %13[2]d %14[3]d\n",
				strings.Repeat("-", 55), nodes, 24*nodes)
			if got := Count(m, Options{}).String(); got != want {
				t.Errorf("got\n%swant\n%s", got, want)
			}
		})
		var kinds []event.Kind
		for _, step := range h.Steps() {
			if step.Cause == event.HeapDump {
				kinds = append(kinds, step.Kind)
			}
		}
		if len(kinds) != 2 || kinds[0] != event.Full || kinds[1] != event.Operation {
			t.Errorf("the dump's steps are %v", kinds)
		}
	})
}

func TestAFileThatExistsIsLeftAlone(t *testing.T) {
	path := tempPath(t)
	if err := os.WriteFile(path, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	h := heaptest.Open(t, config.Config{})
	h.Run(func(m *tenure.Mutator) {
		if _, err := Dump(m, path, Options{Live: true}); !errors.Is(err, fs.ErrExist) {
			t.Errorf("got %v", err)
		}
	})
	if text, _ := os.ReadFile(path); string(text) != "mine" || len(h.Steps()) != 0 {
		t.Errorf("the file holds %q, after %d steps", text, len(h.Steps()))
	}
}

func TestRefusalsLeaveNoFile(t *testing.T) {
	path := tempPath(t)
	heaptest.Open(t, config.Config{}).Run(func(m *tenure.Mutator) {
		if _, err := Dump(m, path, Options{Gzip: 10}); err == nil || process.Reason(err) != "Compression level out of range (1-9): 10" {
			t.Errorf("got %v", err)
		}
		spec := tenure.Spec{Name: "Broad"}
		for i := range 1 << 16 {
			spec.Fields = append(spec.Fields, tenure.FieldSpec{Name: fmt.Sprint(i), Kind: tenure.Scalar8})
		}
		if _, err := m.DefineLayout(spec); err != nil {
			t.Fatal(err)
		}
		if _, err := Dump(m, path, Options{}); err == nil || !strings.Contains(err.Error(), "Broad has 65536 fields") {
			t.Errorf("got %v", err)
		}
	})
	wantNoFile(t, path)
}

func TestAnInterruptLeavesNoFile(t *testing.T) {
	path, stop := tempPath(t), errors.New("stop")
	err := heaptest.Open(t, config.Config{}).Do(func(m *tenure.Mutator) error {
		m.Interrupter()(stop)
		_, err := Dump(m, path, Options{})
		return err
	})
	if !errors.Is(err, stop) {
		t.Errorf("got %v", err)
	}
	wantNoFile(t, path)
}
