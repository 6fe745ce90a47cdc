package roots

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

const young, old mem.Addr = 8, 16

func visited(t *Table, all bool) (blocks int) {
	t.Visit(func([]mem.Addr) { blocks++ }, all, func(a mem.Addr) Rank {
		if a == young {
			return Young
		}
		return Never
	})
	return blocks
}

func fill(t *Table, n int) (globals []Global, grew mem.Bytes) {
	for range n {
		globals = append(globals, t.Add(old, Attachment{}, func(cost mem.Bytes) { grew += cost }))
	}
	return globals, grew
}

func TestYoungCollectionsSkipBlocksOfOldObjects(t *testing.T) {
	var table Table
	globals, _ := fill(&table, 3*blockCells)
	got := []int{visited(&table, false), visited(&table, false), visited(&table, true)}
	table.Store(table.Find(globals[blockCells]), young)
	got = append(got, visited(&table, false), visited(&table, false))
	if want := []int{3, 0, 3, 1, 1}; !slices.Equal(got, want) {
		t.Errorf("visited %v blocks, want %v", got, want)
	}
}

func TestCellsAreReusedAndEmptyBlocksTrimmed(t *testing.T) {
	var table Table
	first, grew := fill(&table, 4*blockCells)
	for _, g := range first[1:] {
		table.Remove(g)
	}
	second, grewAgain := fill(&table, len(first)-1)
	if grew != 4*table.blockCost() || grewAgain != 0 || slices.ContainsFunc(first[1:], table.Remove) {
		t.Errorf("grew by %d and then %d bytes, or a released handle is valid", grew, grewAgain)
	}
	for _, g := range second {
		table.Remove(g)
	}
	if refund := table.Trim(); refund != 3*table.blockCost() || table.Find(first[0]).Load() != old {
		t.Errorf("trimming refunds %d bytes, or lost a handle", refund)
	}
}

func TestHandlesOutliveCompaction(t *testing.T) {
	random, table := rand.New(rand.NewPCG(1, 2)), Table{Attaches: true}
	var live, gone []Global
	var charged mem.Bytes
	want := map[Global]int{}
	for round := range 20 {
		for range random.IntN(3000) {
			g := table.Add(old, Attachment{Value: len(want)}, func(cost mem.Bytes) { charged += cost })
			live, want[g] = append(live, g), len(want)
		}
		live = slices.DeleteFunc(live, func(g Global) bool {
			if random.IntN(10) == 0 || !table.Remove(g) {
				return false
			}
			gone = append(gone, g)
			return true
		})
		if round%3 != 0 {
			table.Compact()
			if charged -= table.Trim(); charged > mem.Bytes(2*len(live)/blockCells+1)*table.blockCost() {
				t.Fatalf("%d handles are charged %d bytes", len(live), charged)
			}
		}
		for _, g := range live {
			if p := table.Find(g); !p.IsValid() || p.Load() != old || p.Attachment().Value != want[g] {
				t.Fatalf("round %d lost handle %d", round, want[g])
			}
		}
		if slices.ContainsFunc(gone, table.Remove) || table.Find(Global{}).IsValid() {
			t.Fatalf("round %d revived a handle", round)
		}
	}
}
