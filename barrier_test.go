package tenure_test

import (
	"testing"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/heaptest"
)

// The slot at lies on a card that nothing else has dirtied, at either end of a range
// that spans several.
func TestEveryStoreRemembersItsYoungObject(t *testing.T) {
	const length, at, span = 2000, 1000, 150
	stores := map[string]func(m *tenure.Mutator, old, young *nodeArray, n *node){
		"set":              func(m *tenure.Mutator, old, _ *nodeArray, n *node) { old.At(at).Set(m, n) },
		"atomic store":     func(m *tenure.Mutator, old, _ *nodeArray, n *node) { old.At(at).Store(m, n) },
		"compare and swap": func(m *tenure.Mutator, old, _ *nodeArray, n *node) { old.At(at).CompareAndSwap(m, nil, n) },
		"start of a copy": func(m *tenure.Mutator, old, young *nodeArray, n *node) {
			young.At(0).Set(m, n)
			old.Copy(m, at, young, 0, span)
		},
		"end of a copy": func(m *tenure.Mutator, old, young *nodeArray, n *node) {
			young.At(span-1).Set(m, n)
			old.Copy(m, at-span+1, young, 0, span)
		},
		"first of a swap":  func(m *tenure.Mutator, old, _ *nodeArray, n *node) { old.At(0).Set(m, n); old.Swap(m, at, 0) },
		"second of a swap": func(m *tenure.Mutator, old, _ *nodeArray, n *node) { old.At(0).Set(m, n); old.Swap(m, 0, at) },
	}
	for name, store := range stores {
		t.Run(name, func(t *testing.T) {
			inEach(t, heaptest.Only(heaptest.Collectors(), config.Serial, config.G1), func(t *testing.T, _ *heaptest.Heap, m *tenure.Mutator) {
				old := tenure.Keep(m, newNodeArray(m, length))
				m.Collect()
				m.CollectYoung()
				young := tenure.Keep(m, newNodeArray(m, span))
				n := newNode(m, 7)
				weak := tenure.NewWeakGlobal(m, n)
				store(m, old.Get(), young.Get(), n)
				young.Set(nil)
				m.CollectYoung()
				equal(t, "it lives", weak.Get(m) != nil, true)
				equal(t, "the slot", old.Get().At(at).Get(m), weak.Get(m))
			})
		})
	}
}

// Under a goal that no pause can meet, the refiner is always wanted. Pauses come at
// every stage of its work.
func TestRefinerKeepsTheCardsThatPausesNeed(t *testing.T) {
	const length, perCard = 60_000, 64
	cfg := g1(16 * mb)
	cfg.Sizing.PauseGoal = time.Millisecond
	cfg.Generations.InitialYoung, cfg.Generations.MaxYoung, cfg.Generations.MaxTenuringThreshold = 4*mb, 4*mb, new(0)
	heaptest.Open(t, cfg).Run(func(m *tenure.Mutator) {
		table, old := tenure.Keep(m, newNodeArray(m, length)), tenure.Keep(m, newNode(m, 0))
		m.Collect()
		for round := range int64(60) {
			young := newNode(m, round)
			for i := 0; i < length; i += perCard {
				table.Get().At(i).Set(m, old.Get())
			}
			for i := 0; i < length; i += 8 * perCard {
				table.Get().At(i).Set(m, young)
			}
			litter(m, 1100*kb)    // half of eden is then in use, which starts the refiner
			for range round % 4 { // a handshake needs one poll, and the scan after it more
				time.Sleep(100 * time.Microsecond) //tenure:ignore the refiner is to wait for this mutator
				m.Poll()
			}
			m.CollectYoung()
			equal(t, "the key", table.Get().At(0).Get(m).Key, round)
		}
	})
}
