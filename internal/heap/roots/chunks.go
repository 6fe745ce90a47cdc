package roots

import (
	"slices"
	"sort"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// A chunk is the memory of some blocks. Chunks grow with the table, so that most of a large one is
// whole pages of Go's heap, which can be given back without waiting for Go's collector.
type chunk struct {
	blocks   []block
	cells    []Cell
	attached []Attachment
}

// blockCost is the memory of a block, with its place in the table's list.
func (t *Table) blockCost() mem.Bytes {
	cost := blockCells*CellSize + unsafe.Sizeof(block{}) + 4*unsafe.Sizeof(new(block))
	if t.Attaches {
		cost += blockCells * unsafe.Sizeof(Attachment{})
	}
	return mem.Bytes(cost)
}

func (t *Table) grow(charge func(mem.Bytes)) {
	all := t.all()
	n := min(max(min(len(all), 64), len(all)/32, 1), 1024)
	charge(mem.Bytes(n) * t.blockCost())
	c := chunk{blocks: make([]block, n), cells: make([]Cell, n*blockCells)}
	if t.Attaches {
		c.attached = make([]Attachment, n*blockCells)
	}
	if len(all)+n > cap(all) {
		all = slices.Grow(all, len(all)+n) // append would leave five times as much garbage
	}
	for i := range c.blocks {
		b := &c.blocks[i]
		b.cells, b.first, b.rank = (*[blockCells]Cell)(c.cells[i*blockCells:]), len(all)*blockCells, Never
		if t.Attaches {
			b.attached = (*[blockCells]Attachment)(c.attached[i*blockCells:])
		}
		all = append(all, b)
		c.blocks[n-1-i].nextSpare, t.spare = t.spare, &c.blocks[n-1-i]
	}
	t.chunks = append(t.chunks, c)
	t.blocks.Store(&all)
}

// The methods below may be called only in a pause.

// Unused returns the memory of the free cells, in whole blocks.
func (t *Table) Unused() mem.Bytes {
	return mem.Bytes(len(t.all())-(t.live+blockCells-1)/blockCells) * t.blockCost()
}

// Trim drops the empty chunks at the table's end, and returns the bytes to refund.
func (t *Table) Trim() mem.Bytes {
	all := t.all()
	kept := len(all)
	for n := len(t.chunks); n > 0 && !slices.ContainsFunc(t.chunks[n-1].cells, func(c Cell) bool { return c.isLive() }); n-- {
		last := t.chunks[n-1]
		clear(last.blocks)
		mem.Forget(last.blocks)
		mem.Forget(last.cells)
		mem.Forget(last.attached) // all zero by now
		t.chunks, kept = slices.Delete(t.chunks, n-1, n), kept-len(last.blocks)
	}
	if kept == len(all) {
		return 0
	}
	t.sorted = min(t.sorted, kept*blockCells)
	t.blocks.Store(new(slices.Clone(all[:kept])))
	t.relist()
	return mem.Bytes(len(all)-kept) * t.blockCost()
}

// Compact moves the handles to the table's start, so that Trim can drop the rest. A Global
// cannot be told of that, so from then on it is found by a binary search for its stamp.
func (t *Table) Compact() {
	all, n := byStamp{t.all(), t.Attaches}, 0
	for i := range len(all.blocks) * blockCells {
		if all.at(i).cell().isLive() {
			all.Swap(n, i)
			n++
		}
	}
	sort.Sort(firstOf{all, n})
	for _, b := range all.blocks {
		b.used = 1<<min(max(n-b.first, 0), blockCells) - 1
	}
	t.sorted = n
	t.relist()
}

// relist makes both lists anew, with the lowest blocks to be used first.
func (t *Table) relist() {
	t.freshenAll()
	t.spare = nil
	for _, b := range slices.Backward(t.all()) {
		if b.used != ^uint64(0) {
			b.nextSpare, t.spare = t.spare, b
		}
	}
}

func (t *Table) findMoved(g Global) Place {
	all := byStamp{blocks: t.all()}
	if i := sort.Search(t.sorted, func(i int) bool { return all.at(i).stamp() >= g.stamp }); i < t.sorted && all.at(i).stamp() == g.stamp {
		return all.at(i)
	}
	return Place{}
}

// byStamp orders the cells of a table.
type byStamp struct {
	blocks   []*block
	attaches bool
}

func (s byStamp) at(i int) Place     { return Place{s.blocks[i/blockCells], i} }
func (s byStamp) Less(i, j int) bool { return s.at(i).cell().Stamp < s.at(j).cell().Stamp }

func (s byStamp) Swap(i, j int) {
	a, b := s.at(i), s.at(j)
	*a.cell(), *b.cell() = *b.cell(), *a.cell()
	if s.attaches {
		*a.Attachment(), *b.Attachment() = *b.Attachment(), *a.Attachment()
	}
}

type firstOf struct {
	byStamp
	n int
}

func (f firstOf) Len() int { return f.n }
