package gc_test

import (
	"testing"
	"time"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// The slot at lies on a card that nothing else has dirtied, at either end of a range
// that spans several.
func TestEveryStoreRemembersItsYoungObject(t *testing.T) {
	const length, at, span = 2000, 1000, 150
	stores := map[string]func(m *tenure.Mutator, old, young *VertexArray, n *Vertex){
		"set":              func(m *tenure.Mutator, old, _ *VertexArray, n *Vertex) { old.At(at).Set(m, n) },
		"atomic store":     func(m *tenure.Mutator, old, _ *VertexArray, n *Vertex) { old.At(at).Store(m, n) },
		"compare and swap": func(m *tenure.Mutator, old, _ *VertexArray, n *Vertex) { old.At(at).CompareAndSwap(m, nil, n) },
		"start of a copy": func(m *tenure.Mutator, old, young *VertexArray, n *Vertex) {
			young.At(0).Set(m, n)
			old.Copy(m, at, young, 0, span)
		},
		"end of a copy": func(m *tenure.Mutator, old, young *VertexArray, n *Vertex) {
			young.At(span-1).Set(m, n)
			old.Copy(m, at-span+1, young, 0, span)
		},
		"first of a swap":  func(m *tenure.Mutator, old, _ *VertexArray, n *Vertex) { old.At(0).Set(m, n); old.Swap(m, at, 0) },
		"second of a swap": func(m *tenure.Mutator, old, _ *VertexArray, n *Vertex) { old.At(0).Set(m, n); old.Swap(m, 0, at) },
	}
	for name, store := range stores {
		t.Run(name, func(t *testing.T) {
			InEach(t, heaptest.Only(heaptest.Collectors(), config.Serial, config.G1), func(t *testing.T, _ *heaptest.Heap, m *tenure.Mutator) {
				old := tenure.Keep(m, NewVertexArray(m, length))
				m.Collect()
				m.CollectYoung()
				young := tenure.Keep(m, NewVertexArray(m, span))
				n := NewVertex(m, 7)
				weak := tenure.NewWeakGlobal(m, n)
				store(m, old.Get(), young.Get(), n)
				young.Set(nil)
				m.CollectYoung()
				Equal(t, "it lives", weak.Get(m) != nil, true)
				Equal(t, "the slot", old.Get().At(at).Get(m), weak.Get(m))
			})
		})
	}
}

// Under a goal that no pause can meet, the refiner is always wanted. Pauses come at
// every stage of its work.
func TestRefinerKeepsTheCardsThatPausesNeed(t *testing.T) {
	const length, perCard = 60_000, 64
	cfg := FixedG1(16 * MB)
	cfg.Sizing.PauseGoal = time.Millisecond
	cfg.Generations.InitialYoung, cfg.Generations.MaxYoung, cfg.Generations.MaxTenuringThreshold = 4*MB, 4*MB, new(0)
	heaptest.Open(t, cfg).Run(func(m *tenure.Mutator) {
		table, old := tenure.Keep(m, NewVertexArray(m, length)), tenure.Keep(m, NewVertex(m, 0))
		m.Collect()
		for round := range int64(60) {
			young := NewVertex(m, round)
			for i := 0; i < length; i += perCard {
				table.Get().At(i).Set(m, old.Get())
			}
			for i := 0; i < length; i += 8 * perCard {
				table.Get().At(i).Set(m, young)
			}
			Litter(m, 1100*KB)    // half of eden is then in use, which starts the refiner
			for range round % 4 { // a handshake needs one poll, and the scan after it more
				time.Sleep(100 * time.Microsecond) //tenure:ignore the refiner is to wait for this mutator
				m.Poll()
			}
			m.CollectYoung()
			Equal(t, "the key", table.Get().At(0).Get(m).Key, round)
		}
	})
}
