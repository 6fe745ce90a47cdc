// Package memtest gives the tests of the lower layers raw memory to work on.
package memtest

import (
	"math/rand/v2"
	"testing"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/space"
)

// Zeroed returns at least size bytes, which last until the test ends.
func Zeroed(t *testing.T, size mem.Bytes) mem.Range {
	t.Helper()
	v, err := mem.Reserve(mem.Request{Size: size, Align: mem.PageSize})
	if err == nil {
		t.Cleanup(v.Free)
		err = v.Commit(v.Range)
	}
	if err != nil {
		t.Fatal(err)
	}
	return v.Range
}

// Map resolves a configuration in place, and returns the memory of its heap with
// all of the object heap committed.
func Map(t *testing.T, cfg *config.Config) (heap *space.Map) {
	t.Helper()
	var err error
	if *cfg, err = cfg.Resolve(); err == nil {
		heap, err = space.NewMap(cfg, nil)
	}
	if err == nil {
		t.Cleanup(heap.Reservation.Free)
		err = heap.Commit(heap.Heap)
	}
	if err != nil {
		t.Fatal(err)
	}
	return heap
}

// Rand returns the same random numbers on every run.
func Rand() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }
