package bitmap

import (
	"math/bits"
	"sync/atomic"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// A Worklist is the set of blocks that may hold grey objects. It is a tree of
// bitmaps: a word for each page with a bit for each block, then a bit for each
// of those words, then a bit for each of those. Its size is fixed, so unlike a
// mark stack it cannot overflow, and it hands out pages in address order.
//
// Writers set bits from the leaf up and takers clear them from the top down,
// looking below again afterwards. Go's atomics are sequentially consistent, so
// a set bit below is never left without a set bit above.
type Worklist struct {
	heap          mem.Addr
	pages         mem.Addr // a word for each page
	groups, roots []uint64
}

func worklistWords(heap mem.Bytes) (pages, groups, roots mem.Bytes) {
	pages = heap>>pageShift + 1
	groups = pages/64 + 1
	return pages, groups, groups/64 + 1
}

// WorklistSize returns the memory that the worklist of a heap needs.
func WorklistSize(heap mem.Bytes) mem.Bytes {
	pages, groups, roots := worklistWords(heap)
	return (pages + groups + roots) * mem.Word
}

// NewWorklist returns the worklist for heap that lies in the zeroed memory at a.
func NewWorklist(heap mem.Range, a mem.Addr) Worklist {
	pages, groups, roots := worklistWords(heap.Size())
	above := mem.Slice[uint64](a.Plus(pages * mem.Word).Span((groups + roots) * mem.Word))
	return Worklist{heap: heap.Start, pages: a, groups: above[:groups], roots: above[groups:]}
}

func (w *Worklist) page(i mem.Addr) *uint64 { return (*uint64)((w.pages + i*8).Pointer()) }

// Has reports whether the block of obj is in the set.
func (w *Worklist) Has(obj mem.Addr) bool {
	offset := obj - w.heap
	return atomic.LoadUint64(w.page(offset>>pageShift))>>(offset>>BlockShift&63)&1 != 0
}

// Add puts the block of obj in the set. The object's seen bit must be set first.
func (w *Worklist) Add(obj mem.Addr, shared bool) {
	offset := obj - w.heap
	page := offset >> pageShift
	Or(w.page(page), 1<<(offset>>BlockShift&63), shared)
	ensure(&w.groups[page>>6], page, shared)
	ensure(&w.roots[page>>12], page>>6, shared)
}

func ensure(word *uint64, index mem.Addr, shared bool) {
	if bit := uint64(1) << (index & 63); atomic.LoadUint64(word)&bit == 0 {
		Or(word, bit, shared)
	}
}

// IsEmpty reports whether there is certainly nothing to take.
func (w *Worklist) IsEmpty() bool {
	for i := range w.roots {
		if atomic.LoadUint64(&w.roots[i]) != 0 {
			return false
		}
	}
	return true
}

// Take removes the first page at or after from, wrapping around at the end of
// the heap, and returns its blocks. They are zero if the set is empty.
func (w *Worklist) Take(from mem.Addr) (page mem.Addr, blocks uint64) {
	for i := (from - w.heap) >> pageShift; ; {
		group := i >> 6
		if int(group) < len(w.groups) {
			if rest := atomic.LoadUint64(&w.groups[group]) >> (i & 63); rest != 0 {
				i += mem.Addr(bits.TrailingZeros64(rest))
				atomic.AndUint64(&w.groups[group], ^(1 << (i & 63)))
				if blocks = atomic.SwapUint64(w.page(i), 0); blocks != 0 {
					return w.heap + i<<pageShift, blocks
				}
				continue
			}
			w.retire(group)
		}
		next, ok := w.nextGroup(group + 1)
		if !ok {
			if next, ok = w.nextGroup(0); !ok {
				return 0, 0
			}
		}
		i = next << 6
	}
}

// retire clears the root bit of a group that is empty.
func (w *Worklist) retire(group mem.Addr) {
	if atomic.LoadUint64(&w.groups[group]) != 0 {
		return
	}
	atomic.AndUint64(&w.roots[group>>6], ^(1 << (group & 63)))
	if atomic.LoadUint64(&w.groups[group]) != 0 {
		ensure(&w.roots[group>>6], group, true)
	}
}

func (w *Worklist) nextGroup(from mem.Addr) (mem.Addr, bool) {
	for g := from; int(g>>6) < len(w.roots); g = g&^63 + 64 {
		if rest := atomic.LoadUint64(&w.roots[g>>6]) >> (g & 63); rest != 0 {
			return g + mem.Addr(bits.TrailingZeros64(rest)), true
		}
	}
	return 0, false
}
