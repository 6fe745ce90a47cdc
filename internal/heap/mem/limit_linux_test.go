//go:build !race

package mem_test

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// limitData lets the process have only so much more writable memory.
func limitData(t *testing.T, more mem.Bytes) {
	t.Helper()
	limit(t, unix.RLIMIT_DATA, "VmData", more)
}

// limit lets a figure of the process's status grow by only so much.
func limit(t *testing.T, resource int, figure string, more mem.Bytes) {
	t.Helper()
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		t.Fatal(err)
	}
	kb, err := strconv.ParseUint(string(regexp.MustCompile(figure + `:\s*(\d+)`).FindSubmatch(status)[1]), 10, 64)
	var before unix.Rlimit
	if err = errors.Join(err, unix.Getrlimit(resource, &before)); err == nil {
		err = unix.Setrlimit(resource, &unix.Rlimit{Cur: kb<<10 + uint64(more), Max: before.Max})
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Setrlimit(resource, &before) })
}

// inChild runs the test again in another process, unless this is that one. A limit is
// the whole process's.
func inChild(t *testing.T) bool {
	t.Helper()
	if os.Getenv("TENURE_TEST_CHILD") == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "TENURE_TEST_CHILD=1")
		out, err := child.CombinedOutput()
		if err != nil || !regexp.MustCompile(`--- PASS: .*/G1`).Match(out) {
			t.Fatalf("%v\n%s", err, out)
		}
		return false
	}
	return true
}

func TestDefaultsFitALimitOnAddressSpace(t *testing.T) {
	if !inChild(t) {
		return
	}
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg tenure.Config) {
		const room = 800 * mem.MB
		limit(t, unix.RLIMIT_AS, "VmSize", room)
		cfg.Machine.RAM = 64 * mem.GB
		for asked, least := range map[mem.Bytes]mem.Bytes{0: room / 5, room * 3 / 4: room * 3 / 4} {
			cfg.MaxHeap = asked
			h, err := tenure.New(cfg)
			if err != nil {
				t.Fatalf("with MaxHeap %d: %v", asked, err)
			}
			if size, left := h.Config().MaxHeap, mem.AddressSpaceLeft(); size < least || left < (room-size)/2 {
				t.Errorf("with MaxHeap %d, a heap of %d leaves %d", asked, size, left)
			}
			if err := h.Close(); err != nil {
				t.Fatal(err)
			}
		}
		cfg.MaxHeap = mem.GB
		if _, err := tenure.New(cfg); !errors.Is(err, unix.ENOMEM) {
			t.Errorf("got %v, want ENOMEM", err)
		}
	})
}

func TestCommitThatTheSystemRefuses(t *testing.T) {
	if !inChild(t) {
		return
	}
	t.Run("reservation", func(t *testing.T) {
		limitData(t, 256*mem.MB)
		v, err := mem.Reserve(mem.Request{Size: mem.GB, Align: mem.PageSize})
		if err != nil {
			t.Fatal(err)
		}
		defer v.Free()
		if err := v.Commit(v.Range); !errors.Is(err, unix.ENOMEM) {
			t.Errorf("got %v, want ENOMEM", err)
		}
		if err := v.Commit(v.Start.Span(mem.MB)); err != nil {
			t.Fatal(err)
		}
		v.Start.Span(mem.MB).Poison()
	})

	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg tenure.Config) {
		limitData(t, 256*mem.MB)
		cfg.InitialHeap, cfg.MaxHeap = config.GB, config.GB
		if _, err := tenure.New(cfg); err == nil {
			t.Fatal("made a heap that starts above the limit")
		}
		cfg.InitialHeap = 8 * config.MB
		h := heaptest.Open(t, cfg)
		allocate := func(size mem.Bytes) error {
			return h.Do(func(m *tenure.Mutator) error { tenure.NewArray[byte](m, int(size)); return nil })
		}
		if err := allocate(500 * mem.MB); !errors.Is(err, tenure.ErrOutOfMemory) {
			t.Errorf("got %v, want the heap to be out of memory", err)
		}
		if err := allocate(10 * mem.MB); err != nil {
			t.Errorf("afterwards: %v", err)
		}
	})
}
