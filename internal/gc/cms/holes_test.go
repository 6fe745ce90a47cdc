package cms

import (
	"testing"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/perm"
	"github.com/tenure-gc/tenure/internal/test/memtest"
)

// newHoles returns a list of holes of the given sizes.
func newHoles(t *testing.T, sizes ...mem.Bytes) (*holes, map[mem.Range]bool) {
	t.Helper()
	cfg := config.Config{MaxHeap: 4 * config.MB}
	h := &holes{heap: memtest.Map(t, &cfg)}
	if _, ok := perm.New(h.heap, &cfg.Permanent); !ok {
		t.Fatal("no shapes for fillers")
	}
	added, at := map[mem.Range]bool{}, h.heap.Heap.Start
	for _, size := range sizes {
		hole := at.Span(size)
		h.add(hole)
		added[hole], at = true, hole.End.Plus(16)
	}
	return h, added
}

func TestWhichHoleIsTaken(t *testing.T) {
	for _, c := range []struct {
		why               string
		least, need, want mem.Bytes
	}{
		{"the smallest that is worth using", 4096, 32, 5000},
		{"the largest, if any size will do", 0, 32, 70_000},
		{"a larger list before the request's own", 4096, 4096, 20_000},
		{"one of its own list", 4096, 69_000, 70_000},
		{"none that is too small", 0, 70_008, 0},
		{"none below the bound", 1 << 17, 32, 0},
	} {
		h, _ := newHoles(t, 16, 64, 1000, 5000, 20_000, 70_000)
		if got := h.take(c.least, c.need).Size(); got != c.want {
			t.Errorf("%s: got %d bytes, want %d", c.why, got, c.want)
		}
	}
}

func TestEachHoleIsTakenOnceAndFits(t *testing.T) {
	r := memtest.Rand()
	var sizes []mem.Bytes
	for range 2000 {
		sizes = append(sizes, 8*mem.Bytes(1+r.IntN(1<<r.IntN(10))))
	}
	h, left := newHoles(t, sizes...)
	for tries := 0; h.bytes > 0; tries++ {
		need, before := 16+8*mem.Bytes(r.IntN(1<<r.IntN(10))), h.bytes
		hole := h.take(mem.Bytes(r.IntN(2))*1024, need)
		if !hole.IsEmpty() && (!left[hole] || hole.Size() < need) || h.bytes != before-hole.Size() || tries > 100_000 {
			t.Fatalf("try %d took %#x for %d bytes, leaving %d of %d", tries, hole, need, h.bytes, before)
		}
		delete(left, hole)
	}
	for hole := range left {
		if hole.Size() >= smallestHole || h.rangeOf(hole.Start) != hole {
			t.Errorf("%#x was never taken, or does not parse", hole)
		}
	}
}
