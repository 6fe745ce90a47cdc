package card_test

import (
	"slices"
	"testing"

	"github.com/tenure-gc/tenure/internal/heap/card"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/test/memtest"
)

const cards = 64

// The heap straddles the address at which the entries of Starts wrap around.
var heap = mem.Addr(1<<35 - cards/2*card.Size).Span(cards * card.Size)

func TestRunsOfDirtyCardsCoverExactlyTheStores(t *testing.T) {
	table, r := card.NewTable(heap, memtest.Zeroed(t, card.TableSize(heap.Size())).Start), memtest.Rand()
	somewhere := func() mem.Range {
		start := heap.Start + mem.Addr(r.IntN(cards*card.Size))
		return start.Span(1 + mem.Bytes(r.IntN(1<<r.IntN(15)))).Clip(heap)
	}
	for range 2000 {
		table.CleanRange(heap)
		var dirty [cards]bool
		for range r.IntN(6) {
			stored := somewhere()
			table.MarkRange(stored)
			for i := (stored.Start - heap.Start) / card.Size; i <= (stored.End-1-heap.Start)/card.Size; i++ {
				dirty[i] = true
			}
		}
		within := somewhere()
		var want mem.Range
		for i, is := range dirty {
			part := (heap.Start + mem.Addr(i)*card.Size).Span(card.Size).Clip(within)
			if is && want.IsEmpty() {
				want = part
			} else if is && want.End == part.Start {
				want.End = part.End
			}
		}
		got := table.NextDirty(within)
		same := got == want || got.IsEmpty() && want.IsEmpty()
		if !same || table.IsClean(within) != want.IsEmpty() || !table.GuardIsIntact() {
			t.Fatalf("in %#x of %v: got %#x, want %#x", within, dirty, got, want)
		}
	}
}

func TestEveryCardIsParsedFromTheLastStartBeforeIt(t *testing.T) {
	r := memtest.Rand()
	table := memtest.Zeroed(t, card.StartsSize(heap.Size()))
	starts := card.NewStarts(heap, table.Start)
	for range 200 {
		table.Poison()
		var objects []mem.Addr
		for a := heap.Start; a < heap.End; {
			obj := a.Span(16 + 8*mem.Bytes(r.IntN(1<<r.IntN(9)))).Clip(heap)
			if objects, a = append(objects, a), obj.End; obj.Size() <= card.Size {
				starts.RecordSmall(obj.Start)
			} else {
				starts.Record(obj)
			}
		}
		for a := heap.Start.Plus(card.Size); a < heap.End; a += card.Size {
			next, _ := slices.BinarySearch(objects, a)
			if got := starts.Before(a+100, heap.Start); got != objects[next-1] {
				t.Fatalf("the card at %#x is parsed from %#x, not %#x", a, got, objects[next-1])
			}
		}
	}
}
