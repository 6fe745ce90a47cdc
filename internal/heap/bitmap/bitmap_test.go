package bitmap_test

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tenure-gc/tenure/internal/heap/bitmap"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/test/memtest"
)

// The tables never touch the heap that they describe, so it need not exist. This one
// is large enough for the worklist to have several roots.
var heap = mem.Addr(1 << 32).Span(300 * mem.MB)

func newWorklist(t *testing.T) bitmap.Worklist {
	t.Helper()
	return bitmap.NewWorklist(heap, memtest.Zeroed(t, bitmap.WorklistSize(heap.Size())).Start)
}

func TestLowest(t *testing.T) {
	r := memtest.Rand()
	for i := range uintptr(64) {
		if got := bitmap.Lowest((r.Uint64() | 1) << i); got != i {
			t.Errorf("got %d, want %d", got, i)
		}
	}
}

func TestWorklistTakesPagesInOrderAndWrapsAround(t *testing.T) {
	w, r := newWorklist(t), memtest.Rand()
	model := map[mem.Addr]uint64{}
	somewhere := func() mem.Addr {
		if r.IntN(2) == 0 { // the ends, and where one root meets the next
			return heap.Start + []mem.Addr{0, 128<<20 - 64<<10, 300<<20 - 128<<10}[r.IntN(3)] + mem.Addr(r.IntN(128<<10))
		}
		return heap.Start + mem.Addr(r.Uint64N(uint64(heap.Size())))
	}
	for range 20_000 {
		a := somewhere()
		if page, bit := a&^(bitmap.PageSize-1), uint64(1)<<(a>>bitmap.BlockShift&63); r.IntN(5) < 2 {
			if w.Has(a) != (model[page]&bit != 0) {
				t.Fatalf("Has(%#x) is wrong", a)
			}
			w.Add(a, r.IntN(2) == 0)
			model[page] |= bit
		} else {
			var want mem.Addr
			if pages := slices.Sorted(maps.Keys(model)); len(pages) > 0 {
				i, _ := slices.BinarySearch(pages, page)
				want = pages[i%len(pages)]
			}
			if got, blocks := w.Take(a); got != want || blocks != model[want] {
				t.Fatalf("Take(%#x) = %#x, %#x; want %#x, %#x", a, got, blocks, want, model[want])
			}
			if delete(model, want); want == 0 && !w.IsEmpty() {
				t.Fatal("not empty after a Take that found nothing")
			}
		}
		if len(model) > 0 && w.IsEmpty() {
			t.Fatal("empty with pages left")
		}
	}
}

func TestWorklistLosesNothingToRaces(t *testing.T) {
	const workers, each = 4, 50_000
	w := newWorklist(t)
	var taken atomic.Int64
	take := func() bool {
		_, blocks := w.Take(heap.Start)
		for rest := blocks; rest != 0; rest &= rest - 1 {
			taken.Add(1)
		}
		return blocks != 0
	}
	var wg sync.WaitGroup
	for worker := range mem.Addr(workers) {
		wg.Go(func() {
			for i := range mem.Addr(each) {
				w.Add(heap.Start+(i*workers+worker)*bitmap.BlockSize, true)
				if i%2 == 0 {
					take()
				}
			}
		})
	}
	wg.Wait()
	for take() {
		continue
	}
	if taken.Load() != workers*each {
		t.Errorf("took %d blocks of %d", taken.Load(), workers*each)
	}
}

func TestMarksAgreeWithAListOfWords(t *testing.T) {
	const words = 5 * 64
	area, r := heap.Start.Span(words*mem.Word), memtest.Rand()
	m := bitmap.NewMarks(area, memtest.Zeroed(t, bitmap.MarksSize(area.Size())).Start)
	at := func(word int) mem.Addr { return area.Start + mem.Addr(word)*8 }
	for range 200 {
		m.Clear(area)
		var live, seen [words]bool
		count := mem.Bytes(0)
		for from := r.IntN(100); from < words; from += r.IntN(100) {
			to, black := min(words, from+1+r.IntN(150)), r.IntN(2) == 0
			if run := (mem.Range{Start: at(from), End: at(to)}); black {
				m.SetBlack(run)
			} else {
				m.SetLive(run, r.IntN(2) == 0)
			}
			for ; from < to; from++ {
				live[from], seen[from], count = true, black, count+mem.Word
			}
		}
		if got := m.LiveBytes(area); got != count {
			t.Fatalf("%d bytes are live, not %d", got, count)
		}
		for i := range words {
			end := i + r.IntN(words-i+1)
			next := func(state bool) mem.Addr {
				return at(i + slices.Index(append(slices.Clone(live[i:end]), state), state))
			}
			if m.IsSeen(at(i)) != seen[i] || m.NextLive(at(i), at(end)) != next(true) || m.NextDead(at(i), at(end)) != next(false) {
				t.Fatalf("the marks are wrong from word %d to %d of %v", i, end, live)
			}
		}
	}
}
