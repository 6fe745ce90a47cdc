package workload_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
	"github.com/tenure-gc/tenure/internal/workload"
)

var timing = regexp.MustCompile(`(full collection ms) \d+`)

// untimed hides the one figure that differs from run to run.
func untimed(output string) string { return timing.ReplaceAllString(output, "$1 N") }

func run(heap *heaptest.Heap, line ...string) (string, error) {
	w, err := workload.Find(line[0])
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = w.Run(heap.Heap, line[1:], &out)
	return untimed(out.String()), err
}

func writeFiles(t *testing.T, files map[string]string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// corpus has enough words to make the index grow across collections.
func corpus(t *testing.T) (dir string) {
	files := map[string]string{}
	for f := range 30 {
		var text strings.Builder
		for i := range 6000 {
			fmt.Fprintf(&text, "w%d ", (f*f*131+i*i)%20011)
		}
		files[fmt.Sprint(f, ".txt")] = text.String()
	}
	return writeFiles(t, files)
}

func bothWidths() (setups []heaptest.Setup) {
	for _, s := range heaptest.Collectors() {
		setups = append(setups, s)
		s.Name, s.Config.Memory.WideReferences = s.Name+"-wide", true
		setups = append(setups, s)
	}
	return setups
}

// The outputs are those of the Java versions.
func TestOutputUnderEveryCollector(t *testing.T) {
	for _, c := range []struct {
		line []string
		heap config.Bytes
		want string
	}{
		{[]string{"binarytrees", "13", "3"}, 4 * config.MB, "checksum 826846\n"},
		{[]string{"cache", "20000", "200000"}, 8 * config.MB, "checksum 22270739586\n"},
		{[]string{"graph", "60000", "tree"}, 8 * config.MB, "full collection ms N\nchecksum 262137\n"},
		{[]string{"graph", "60000", "random"}, 8 * config.MB, "full collection ms N\nchecksum 7198249646\n"},
		{[]string{"treap", "10000", "100000"}, 4 * config.MB, "checksum 5428351361424\n"},
		{[]string{"window", "3000", "55000"}, 16 * config.MB, "checksum 44939984\n"},
		{[]string{"wordindex", corpus(t)}, 12 * config.MB, "30 files, 20008 words\nchecksum 1159889\n"},
	} {
		t.Run(c.line[0], func(t *testing.T) {
			t.Parallel()
			heaptest.Each(t, bothWidths(), func(t *testing.T, cfg config.Config) {
				cfg.MaxHeap, cfg.InitialHeap, cfg.Checks.VerifyAfter = c.heap, c.heap, true
				heap := heaptest.OpenUnverified(t, cfg)
				if got, err := run(heap, c.line...); got != c.want || err != nil {
					t.Errorf("%v: got %q, %v; want %q", c.line, got, err, c.want)
				}
				if len(heap.Steps()) == 0 {
					t.Errorf("%v is too small to cause a collection", c.line)
				}
			})
		})
	}
}

// With a collection at every safepoint, a pointer that is held across one faults.
func TestNoPointerOutlivesASafepoint(t *testing.T) {
	text := writeFiles(t, map[string]string{"a": "a b c d e f g h i j k l m n o a b", "b": "b p q b"})
	for _, line := range [][]string{
		{"binarytrees", "5", "2"}, {"cache", "20", "200"}, {"graph", "50", "random"},
		{"treap", "50", "200"}, {"window", "1", "100"}, {"wordindex", text},
	} {
		cfg := config.Config{Collector: config.Serial, MaxHeap: 8 * config.MB}
		want, wantErr := run(heaptest.Open(t, cfg), line...)
		cfg.Checks.MoveEvery = 1
		if got, err := run(heaptest.Open(t, cfg), line...); got != want || err != nil || wantErr != nil {
			t.Errorf("%v: got %q, %v; without stress, %q, %v", line, got, err, want, wantErr)
		}
	}
}

func TestFullHeapIsAnErrorWithNoOutput(t *testing.T) {
	large := writeFiles(t, map[string]string{"large": strings.Repeat("x", 5<<20)})
	for _, line := range [][]string{
		{"binarytrees", "20", "2"}, {"cache", "100000", "0"}, {"graph", "100000", "tree"},
		{"treap", "1000000", "1000000"}, {"window", "1", "1"}, {"wordindex", large},
	} {
		heap := heaptest.OpenUnverified(t, config.Config{MaxHeap: 4 * config.MB})
		if got, err := run(heap, line...); got != "" || !errors.Is(err, tenure.ErrOutOfMemory) {
			t.Errorf("%v: got %q, %v", line, got, err)
		}
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	heap := heaptest.Open(t, config.Config{})
	for line, want := range map[string]string{
		"nbody":                   `unknown workload "nbody"; there are binarytrees, cache,`,
		"binarytrees":             "DEPTH is missing; usage: binarytrees DEPTH [THREADS]",
		"binarytrees -1":          `DEPTH must be a whole number from 0 to 30, not "-1"`,
		"binarytrees 4 0":         `THREADS must be a whole number`,
		"binarytrees 4 1 1":       `unexpected argument "1"`,
		"cache 0 1":               `ENTRIES must be a whole number`,
		"cache 1":                 "OPS is missing",
		"graph 0 tree":            "VERTICES must be a whole number",
		"graph 1 ring":            `must be tree or random, not "ring"`,
		"treap ten 1":             `not "ten"`,
		"window 1 1e9":            `not "1e9"`,
		"wordindex":               "PATH is missing",
		"wordindex no-such-place": "no-such-place",
	} {
		if got, err := run(heap, strings.Fields(line)...); got != "" || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %q, %v; want an error with %q", line, got, err, want)
		}
	}
}
