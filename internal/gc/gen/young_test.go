package gen

import (
	"math/rand/v2"
	"testing"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/space"
)

// A new limit resizes young between collections, when eden may be full.
func TestResizingLeavesObjectsWhereTheyAre(t *testing.T) {
	const grains = 40
	cfg, err := config.Config{Collector: config.Serial, MaxHeap: 2 * grains * grain}.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	heap, err := space.NewMap(&cfg, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { heap.Reservation.Free() })
	random := rand.New(rand.NewPCG(1, 2))
	some := func(most int) mem.Bytes { return mem.Bytes(1+random.IntN(most)) * grain }
	for range 3000 {
		var y young
		y.init(heap, heap.Heap.Start.Span(grains*grain))
		for range 2 {
			y.eden.Take(mem.Word, y.eden.Free().Size()-min(y.eden.Free().Size(), some(3)-grain))
			y.from.Take(mem.Word, some(3))
			eden, from := y.eden.Used(), y.from.Used()
			if err := y.resize(some(grains), some(6)); err != nil {
				t.Fatal(err)
			}
			e, f, to := y.eden.Range(), y.from.Range(), y.to.Range()
			if e.End < eden.End || !from.IsEmpty() && y.from.Used() != from || e.Overlaps(f) || e.Overlaps(to) || f.Overlaps(to) {
				t.Fatalf("objects at %v and %v, and then eden %v, from %v and to %v", eden, from, e, f, to)
			}
			if from.IsEmpty() {
				y.eden.Reset(e, e.Start)
			}
		}
	}
}
