package roots

import (
	"slices"
	"testing"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

const young, old mem.Addr = 8, 16

func visited(t *Table, all bool) (blocks int) {
	t.Visit(func([]mem.Addr) { blocks++ }, all, func(a mem.Addr) bool { return a == young })
	return blocks
}

func fill(t *Table, n int) (globals []Global, grew mem.Bytes) {
	for range n {
		g, size := t.Add(old, nil)
		globals, grew = append(globals, g), grew+size
	}
	return globals, grew
}

func TestYoungCollectionsSkipBlocksOfOldObjects(t *testing.T) {
	var table Table
	globals, _ := fill(&table, 3*blockCells)
	got := []int{visited(&table, false), visited(&table, false), visited(&table, true)}
	globals[blockCells].Store(young)
	got = append(got, visited(&table, false), visited(&table, false))
	if want := []int{3, 0, 3, 1, 1}; !slices.Equal(got, want) {
		t.Errorf("visited %v blocks, want %v", got, want)
	}
}

func TestCellsAreReusedAndEmptyBlocksTrimmed(t *testing.T) {
	var table Table
	first, grew := fill(&table, 3*blockCells)
	for _, g := range first[1:] {
		table.Remove(g)
	}
	second, grewAgain := fill(&table, len(first)-1)
	if grew != 3*BlockSize || grewAgain != 0 || slices.ContainsFunc(first[1:], table.Remove) {
		t.Errorf("grew by %d and then %d bytes, or a released handle is valid", grew, grewAgain)
	}
	for _, g := range second {
		table.Remove(g)
	}
	if refund := table.Trim(); refund != 2*BlockSize || !first[0].IsValid() || first[0].Load() != old {
		t.Errorf("trimming refunds %d bytes, or lost a handle", refund)
	}
}
