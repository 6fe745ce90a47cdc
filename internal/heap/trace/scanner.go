package trace

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenure-gc/tenure/internal/heap/bitmap"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/work"
)

const (
	// lookahead is how many blocks are prefetched before the first is scanned.
	lookahead = 3
	farSize   = 512
	// A scrap is a page with at most this much work, and mostScraps in a row take about as
	// long as a helper's nap can add to a pause.
	scrapEffort, mostScraps = 16, 2000
	// farLimit leaves room for the slots and owners of the objects that start in a block.
	farLimit = farSize - (bitmap.BlockSize+smallObject)/4
)

// A scanner is one worker's part of a marking.
type scanner struct {
	// Copies of what the fast loop reads.
	format object.Format
	marks  bitmap.Marks
	scale  mem.Addr
	shared bool // others are setting bits too

	// References within the page being scanned are noted here, with no atomics,
	// and reach the marks a block at a time.
	page   mem.Addr
	blocks uint64 // those that may hold grey objects
	near   [64]uint64
	// Other references wait here, so that their cache misses overlap.
	far      [farSize]mem.Addr
	farCount uint
	// While they are flushed: the blocks that they lead to, and the bits for each.
	entries [farSize]mem.Addr
	sets    [farSize]uint64

	// The live words of the block being scanned, and of the next.
	live, beyond uint64
	// What is known of the last shape, since the next object often has it too.
	kind   object.Header
	words  uint64 // a bit for each
	window object.Window

	findings
	m *Marker
}

func newScanner(m *Marker) *scanner {
	w := scanners.Get().(*scanner)
	w.format, w.marks, w.scale, w.page, w.m = m.heap.Format, m.heap.Marks, 1<<m.heap.Shift, m.heap.Heap.Start, m
	return w
}

// scanners are pooled because garbage in Go's heap is memory that no limit covers.
var scanners = sync.Pool{New: func() any { return new(scanner) }}

// retire ends the use of a marker's scanners.
func (m *Marker) retire() {
	for _, w := range m.scanners {
		if w != nil {
			*w = scanner{}
			scanners.Put(w)
		}
	}
	m.scanners = nil
}

// run scans until there is nothing left. A stop function means that mutators are
// running too.
func (w *scanner) run(gang *work.Gang, isHelper bool, stop func() bool) {
	m := w.m
	hasWork := func() bool { return m.hasWork() && (stop == nil || !stop()) }
	for effort, scraps := 0, 0; ; {
		w.shared = gang.Spent(effort) || stop != nil
		effort = w.scanSome()
		w.flush()
		if gang.Hungry() && m.hasWork() {
			gang.Wake()
		}
		// A long list has one grey object at a time. Workers that snatch it from each other
		// are several times slower than one, so the helpers stand aside for a while.
		if scraps++; effort > scrapEffort {
			scraps = 0
		} else if scraps > mostScraps && isHelper && stop == nil {
			time.Sleep(200 * time.Microsecond)
			scraps -= 16
		}
		if (effort == 0 || stop != nil && stop()) && !gang.Idle(hasWork) {
			return
		}
	}
}

// scanSome scans a slice or a page, and returns about how much work that was.
// Slices come first so that the pages they lead to fill up.
func (w *scanner) scanSome() (effort int) {
	if s, ok := nextSlice(&w.m.slices); ok {
		w.format.ShapeOf(s.obj).Slots(s.obj, s.rest, w.reachAll)
		return 1 + int(s.rest.Size()/32)
	}
	page, blocks := w.m.heap.Worklist.Take(w.page)
	if blocks == 0 {
		return 0
	}
	w.page = page
	if w.m.Exempt != nil && w.m.Exempt(page) {
		return 1
	}
	// The processor foresees the objects by itself only where they are dense.
	ahead := blocks
	for range lookahead {
		ahead = w.prefetch(ahead)
	}
	for w.blocks = blocks; w.blocks != 0; effort += 8 {
		ahead = w.prefetch(w.prefetch(ahead))
		w.scanBlock(uint(bits.TrailingZeros64(w.blocks)) % 64)
	}
	return effort
}

// prefetch starts loading the first of some blocks of the page, and returns the rest.
func (w *scanner) prefetch(blocks uint64) uint64 {
	if blocks != 0 {
		mem.Prefetch512(w.page + mem.Addr(bits.TrailingZeros64(blocks))<<bitmap.BlockShift)
	}
	return blocks & (blocks - 1)
}

// scanBlock scans the grey objects of a block of the current page.
func (w *scanner) scanBlock(index uint) {
	base := w.page + mem.Addr(index)<<bitmap.BlockShift
	block := w.marks.Block(base)
	// Seen is read first. SetBlack writes the two in the other order, so a word
	// that it has made seen is live as well.
	seen := atomic.LoadUint64(&block.Seen)
	before := atomic.LoadUint64(&block.Live)
	w.near[index%64] |= seen

	for w.live, w.beyond = before, 0; ; {
		w.makeRoom()
		grey := w.scanPlain(base, &w.near[index%64])
		if grey == 0 {
			break
		}
		w.scanObject(base + mem.Addr(bitmap.Lowest(grey))<<3)
		w.live |= grey & -grey
	}

	if reached := w.near[index%64]; reached != seen {
		bitmap.Or(&block.Seen, reached, w.shared)
	}
	if w.live != before {
		bitmap.Or(&block.Live, w.live, w.shared)
	}
	if w.beyond != 0 {
		bitmap.Or(&w.marks.Block(base+bitmap.BlockSize).Live, w.beyond, w.shared)
	}
	w.near[index%64] = 0
	w.blocks &^= 1 << (index % 64)
}

// scanPlain is the fast path of [scanner.scanObject]. It scans the objects of the
// block at base that are reached but not live, and adds their words to w.live and,
// past the block's end, to w.beyond. If it meets one that it cannot take, it returns
// the grey objects, of which that is the first.
func (w *scanner) scanPlain(base mem.Addr, reached *uint64) (grey uint64) {
	n := w.farCount
	for grey = *reached &^ w.live; grey != 0; grey = *reached &^ w.live {
		for ; grey != 0; grey &= grey - 1 {
			obj := base + mem.Addr(bitmap.Lowest(grey))<<3
			h := *object.HeaderOf(obj)
			if h.Kind() != w.kind {
				shape := w.format.Shape(h)
				size := w.format.Size(obj, shape)
				if !shape.Plain || size > smallObject || h&object.Watched != 0 {
					w.farCount = n
					return grey
				}
				w.kind, w.words, w.window = h.Kind(), 1<<(size>>3&63)-1, shape.Window
				if shape.Element != 0 {
					w.kind = 0 // the next array has another size
				}
				if shape.Owner != 0 {
					n = w.reach(shape.Owner, n)
				}
			}
			// Multiplying by the object's bit shifts its words into two halves.
			high, low := bits.Mul64(w.words, grey&-grey)
			w.live, w.beyond = w.live|low, w.beyond|high

			for mask := w.window.Narrow; mask != 0; mask &= mask - 1 {
				if r := *(*uint32)((obj + mem.Addr(bitmap.Lowest(mask))*4).Pointer()); r != 0 {
					n = w.reach(w.format.Base+mem.Addr(r)*w.scale, n)
				}
			}
			for mask := w.window.Wide; mask != 0; mask &= mask - 1 {
				n = w.reach(*(*mem.Addr)((obj + mem.Addr(bitmap.Lowest(mask))*4).Pointer()), n)
			}
		}
	}
	w.farCount = n
	return 0
}

// reach notes a word from a slot, given how many far references are waiting, and
// returns how many are now.
func (w *scanner) reach(target mem.Addr, waiting uint) uint {
	if offset := target - w.page; offset < bitmap.PageSize {
		w.near[offset>>bitmap.BlockShift] |= bitmap.Bit(offset)
		w.blocks |= 1 << (offset >> bitmap.BlockShift)
		return waiting
	}
	w.far[waiting%farSize] = target
	return waiting + 1
}

// scanObject makes a grey object live, and reaches what it refers to.
func (w *scanner) scanObject(obj mem.Addr) {
	h := object.LoadHeader(obj)
	if h&object.Watched != 0 && object.SwapHeader(obj, h, h&^object.Watched) {
		w.wake(obj, w.format.Heap)
	}
	shape := w.format.Shape(h)
	whole := obj.Span(mem.Bytes(w.format.Size(obj, shape)))
	w.marks.SetLive(whole, w.shared)
	w.makeRoom()
	if shape.Owner != 0 {
		w.far[w.farCount] = shape.Owner
		w.farCount++
	}
	if !shape.HasSlots() {
		return
	}

	var skip uint64
	if shape.Strength != object.Strong && !w.m.IsLive(mem.Shared(&mem.At[object.Reference](obj).Referent).Load()) {
		skip = w.discover(obj, shape.Strength, w.m.Soft)
	}
	first := whole.Clip(obj.Span(sliceSize))
	shape.Slots(obj, first, func(base mem.Addr, window object.Window) {
		window.Wide &^= skip
		skip = 0
		w.reachAll(base, window)
	})
	if first != whole {
		w.m.slices.Put(slice{obj, mem.Range{Start: first.End, End: whole.End}})
	}
}

func (w *scanner) makeRoom() {
	if w.farCount > farLimit {
		w.flush()
	}
}

func (w *scanner) reachAll(base mem.Addr, window object.Window) {
	w.makeRoom()
	n, refs, zero, scale := w.farCount, mem.At[[64]uint32](base), w.format.Base, w.scale
	if window.IsDense() {
		far := (*[64]mem.Addr)(w.far[n:])
		for i := range refs {
			far[i] = zero + mem.Addr(refs[i])*scale
		}
		w.farCount += 64
		return
	}
	for mask := window.Narrow; mask != 0; mask &= mask - 1 {
		w.far[n%farSize] = zero + mem.Addr(refs[bitmap.Lowest(mask)%64])*scale
		n++
	}
	for mask := window.Wide; mask != 0; mask &= mask - 1 {
		w.far[n%farSize] = *(*mem.Addr)((base + mem.Addr(bitmap.Lowest(mask))*4).Pointer())
		n++
	}
	w.farCount = n
}

// flush shades the waiting references.
func (w *scanner) flush() {
	// Neighbouring references often lead to one block, and then share its update.
	covered, n := w.m.Covered, uint(0)
	var last mem.Addr
	var set uint64
	for _, obj := range w.far[:w.farCount] {
		if !covered.Contains(obj) {
			continue
		}
		if (obj^last)>>bitmap.BlockShift != 0 {
			last, set = obj, 0
			w.far[n%farSize], w.entries[n%farSize] = obj, mem.AddrOf(w.marks.Block(obj))
			n++
		}
		set |= bitmap.Bit(obj)
		w.sets[(n-1)%farSize] = set
	}
	w.farCount = 0

	const group = 24 // of blocks that are on their way from memory together
	worklist := &w.m.heap.Worklist
	mem.Prefetch(w.entries[:min(group, n)])
	for i, entry := range w.entries[:n] {
		if i%group == 0 {
			mem.Prefetch(w.entries[min(uint(i)+group, n):min(uint(i)+2*group, n)])
		}
		if seen := &mem.At[bitmap.Block](entry).Seen; w.sets[i]&^*seen != 0 {
			bitmap.Or(seen, w.sets[i], w.shared)
			if !worklist.Has(w.far[i]) {
				worklist.Add(w.far[i], w.shared)
			}
		}
	}
}
