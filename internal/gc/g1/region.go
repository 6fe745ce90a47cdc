package g1

import (
	"bytes"
	"iter"
	"math/bits"
	"sync/atomic"

	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/space"
)

// A kind says what a region is used for. It is a byte so that the table of kinds
// can be searched as text is.
type kind = byte

const (
	uncommitted kind = iota
	retiring         // no longer counted as capacity, but not yet given back
	fresh            // free, and never touched
	free
	eden
	survivor
	old
	humongous // the first region of an object of more than half a region
	continued // the other regions of a run
	kinds
)

// A region is the unit in which G1 allocates and frees. A run is several regions in
// a row that are one space, which its first describes. A humongous object has a run, and a full
// collection makes others when objects would leave too much of each region unused.
type region struct {
	space.Bump
	index int
	head  *region // of its run, or itself
	pins  atomic.Int32
	// interest says what to do about a reference into the region from an old one.
	interest atomic.Uint32

	// These change only in a pause.

	// parsable is what of an old or humongous region concurrent work may read.
	parsable mem.Range
	snapshot bool // the present cycle marks it

	// These belong to pauses and to whoever holds Heap.scanning.

	// unindexed says that the region's starts are not recorded yet.
	unindexed bool
	live      mem.Bytes // by the last marking
}

// Interests other than these two are a candidate's rank: see remembered.go.
const (
	noInterest = 0
	// everyPause keeps the card dirty. Young regions have it, and humongous
	// objects for as long as young pauses can reclaim them.
	everyPause = 255
)

// regions is the table of them. Outside a pause, Heap.mu guards the kinds.
type regions struct {
	heap  *space.Map
	size  mem.Bytes
	shift int
	all   []region
	kinds []kind
	count [kinds]int
	// most is how many may be committed. It changes only in a pause.
	most int
}

func (t *regions) init(heap *space.Map, size mem.Bytes) {
	n := int(heap.Heap.Size() / size)
	*t = regions{heap: heap, size: size, shift: bits.TrailingZeros64(uint64(size)), all: make([]region, n), kinds: make([]kind, n)}
	t.count[uncommitted] = n
	for i := range t.all {
		t.all[i].index = i
		t.empty(&t.all[i])
	}
}

// span returns the memory of n regions.
func (t *regions) span(first, n int) mem.Range {
	return t.heap.Heap.Start.Plus(t.bytes(first)).Span(t.bytes(n))
}

func (t *regions) bytes(n int) mem.Bytes { return mem.Bytes(n) << t.shift }

// holding returns how many regions it takes to hold size bytes.
func (t *regions) holding(size mem.Bytes) int { return int((size + t.size - 1) >> t.shift) }

func (t *regions) indexOf(a mem.Addr) int { return int(a.Minus(t.heap.Heap.Start) >> t.shift) }

// at returns the region whose space holds a.
func (t *regions) at(a mem.Addr) *region { return t.all[t.indexOf(a)].head }

func (t *regions) kind(r *region) kind { return t.kinds[r.index] }

func (t *regions) set(i int, k kind) {
	t.count[t.kinds[i]]--
	t.count[k]++
	t.kinds[i] = k
}

func (t *regions) empty(r *region) {
	span := t.span(r.index, 1)
	r.Reset(span, span.Start)
	r.head = r
}

// of yields the regions of the given kinds, in address order.
func (t *regions) of(kinds ...kind) iter.Seq[*region] {
	var wanted uint
	for _, k := range kinds {
		wanted |= 1 << k
	}
	return func(yield func(*region) bool) {
		for i, k := range t.kinds {
			if wanted>>k&1 != 0 && !yield(&t.all[i]) {
				return
			}
		}
	}
}

func (t *regions) free() int      { return t.count[free] + t.count[fresh] }
func (t *regions) available() int { return max(t.free(), t.most-t.capacity()+t.free()) }
func (t *regions) capacity() int  { return len(t.all) - t.count[uncommitted] - t.count[retiring] }
func (t *regions) young() int     { return t.count[eden] + t.count[survivor] }
func (t *regions) tenured() int   { return t.count[old] + t.count[humongous] + t.count[continued] }

// commit makes the regions from first on usable, and reports whether it could.
func (t *regions) commit(first, n int) bool {
	kinds := t.kinds[first : first+n]
	if bytes.IndexByte(kinds, uncommitted) >= 0 && t.heap.Commit(t.span(first, n)) != nil {
		return false
	}
	for i, k := range kinds {
		switch k {
		case uncommitted:
			if t.set(first+i, fresh); t.heap.PreTouch {
				t.set(first+i, free)
			}
		case retiring:
			t.set(first+i, free)
		}
	}
	return true
}

// grow commits up to n more regions, and reports whether it got any.
func (t *regions) grow(n int) (grew bool) {
	n = min(n, t.most-t.capacity())
	defer t.shed()
	for i := 0; i < len(t.kinds) && n > 0; i++ {
		run := 0
		for run < n && i+run < len(t.kinds) && t.kinds[i+run] <= retiring {
			run++
		}
		if run > 0 && !t.commit(i, run) {
			break
		}
		i, n, grew = i+run, n-run, grew || run > 0
	}
	return grew
}

// takeEden returns a new eden region, or nil. It looks from the given index up first,
// and leaves so many touched regions for the next pause to copy into.
func (t *regions) takeEden(from, leave int) *region {
	wanted := free
	if t.count[free] <= leave && t.count[fresh] > 0 {
		wanted = fresh
	}
	i := bytes.LastIndexByte(t.kinds, wanted)
	if i >= from {
		i = from + bytes.IndexByte(t.kinds[from:], wanted)
	}
	return t.take(i, eden)
}

// takeForCopies returns a new survivor or old region, or nil. It looks from the top
// down, which keeps eden in one run.
func (t *regions) takeForCopies(k kind) *region {
	if t.count[free] > 0 {
		return t.take(bytes.LastIndexByte(t.kinds, free), k)
	}
	return t.take(bytes.LastIndexByte(t.kinds, fresh), k)
}

func (t *regions) take(i int, k kind) *region {
	if i < 0 {
		return nil
	}
	t.set(i, k)
	if k != old {
		t.all[i].interest.Store(everyPause)
	}
	return &t.all[i]
}

// takeRun returns the first region of a humongous object, or nil. It uses
// uncommitted regions only if it has to.
func (t *regions) takeRun(size mem.Bytes) *region {
	n := t.holding(size)
	if n > t.available() {
		return nil
	}
	defer t.shed()
	for _, least := range [...]kind{fresh, uncommitted} {
		run := 0
		for i := len(t.kinds) - 1; i >= 0; i-- {
			if run++; t.kinds[i] < least || t.kinds[i] > free {
				run = 0
			}
			if run == n && t.commit(i, n) {
				t.all[i].interest.Store(everyPause)
				t.all[i].unindexed = true
				return t.occupy(i, humongous, size)
			}
		}
	}
	return nil
}

// occupy makes a run of the regions from first on, with size bytes in use.
func (t *regions) occupy(first int, k kind, size mem.Bytes) *region {
	r, n := &t.all[first], t.holding(size)
	t.set(first, k)
	for i := first + 1; i < first+n; i++ {
		t.set(i, continued)
		t.all[i].head = r
	}
	r.Reset(t.span(first, n), r.Bottom.Plus(size))
	return r
}

// shed uncommits free regions at once, while more are committed than may be.
func (t *regions) shed() {
	for _, k := range [...]kind{retiring, fresh, free} {
		for t.count[k] > 0 && len(t.all)-t.count[uncommitted] > t.most {
			t.uncommit(k, len(t.all)-t.count[uncommitted]-t.most)
		}
	}
}

// uncommit gives back the last row of regions of a kind, or so many of them. There must be one.
func (t *regions) uncommit(k kind, most int) {
	first, n := bytes.LastIndexByte(t.kinds, k)+1, 0
	for ; first > 0 && t.kinds[first-1] == k && n < most; n++ {
		first--
		t.set(first, uncommitted)
	}
	if k != fresh {
		t.heap.Marks.Clear(t.span(first, n)) // a cycle's reset passes over uncommitted regions
	}
	t.heap.Uncommit(t.span(first, n))
}

// release frees a region, or all those of its run.
func (t *regions) release(r *region) {
	t.heap.Cards.CleanRange(r.Used())
	for i := range t.holding(r.Range().Size()) {
		t.set(r.index+i, free)
		t.empty(&t.all[r.index+i])
	}
	r.interest.Store(noInterest)
	r.parsable, r.snapshot, r.unindexed = mem.Range{}, false, false
}
