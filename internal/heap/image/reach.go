package image

import (
	"math/bits"
	"slices"

	"github.com/tenure-gc/tenure/internal/heap/bitmap"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// A tracer finds what a root reaches. It works as the collectors' marker does, a page at a
// time, but changes nothing in the heap and has marks of its own: a concurrent cycle may be
// using the heap's, and those do not cover a mapped image.
//
// The live bits of an object are as many as the words that it will take in the image, which
// are never more than it takes in the heap.
type tracer struct {
	*Source
	tables   *mem.Reservation
	covered  mem.Range
	marks    bitmap.Marks
	worklist bitmap.Worklist
	pages    []uint64 // a bit for each page that has live words

	page   mem.Addr   // that is being scanned
	blocks uint64     // those of it that may hold grey objects
	far    []mem.Addr // objects of other pages wait here, so that their cache misses overlap

	byID    []*kind  // by the heap's ids
	extents []Extent // likewise
	kinds   []*kind  // in the order in which they were met
	count   uint64
	size    mem.Bytes // of the objects so far
	draft   draft
	hosts   []mem.Addr
	pending [object.Ephemeron + 1][]mem.Addr // references whose referents have not been followed
	waiting map[mem.Addr][]mem.Addr          // ephemerons, by their unreached keys
	// The references that the image will have cleared or, if they are final, enqueued.
	cleared, finalized []mem.Addr
}

// A kind is a layout that has been met.
type kind struct {
	Conversion
	owner mem.Addr
}

func newTracer(s *Source) (*tracer, error) {
	t := &tracer{Source: s, covered: s.Used.Outward(bitmap.PageSize)}
	size := t.covered.Size()
	marks := bitmap.MarksSize(size)
	var err error
	if t.tables, err = mem.Reserve(mem.Request{Size: marks + bitmap.WorklistSize(size), Align: mem.HugePage()}); err != nil {
		return nil, err
	}
	if err := t.tables.Commit(t.tables.Range); err != nil {
		t.tables.Free()
		return nil, err
	}
	t.tables.SetHugePages(t.tables.Range, size > 256*mem.MB)
	t.marks, t.worklist = bitmap.NewMarks(t.covered, t.tables.Start), bitmap.NewWorklist(t.covered, t.tables.Start.Plus(marks))
	t.draft.most = size
	t.pages = make([]uint64, size/bitmap.PageSize/64+1)
	return t, nil
}

// trace settles references in Java's order, as a full collection would that had no other
// root and kept soft references.
func (t *tracer) trace() {
	t.reach(t.Root)
	for {
		t.drain()
		for len(t.pending[object.Ephemeron]) > 0 {
			t.sortEphemerons()
			t.drain()
		}
		t.cleared = append(t.cleared, t.takeUnreached(object.Weak)...)
		for _, ephemerons := range t.waiting {
			t.cleared = append(t.cleared, ephemerons...)
		}
		t.waiting = nil
		dying := t.takeUnreached(object.Final)
		if len(dying) == 0 {
			break
		}
		t.finalized = append(t.finalized, dying...)
		for _, ref := range dying {
			t.reach(referent(ref))
		}
	}
	t.cleared = append(t.cleared, t.takeUnreached(object.Phantom)...)
}

func referent(ref mem.Addr) mem.Addr { return object.Read(&mem.At[object.Reference](ref).Referent) }

func (t *tracer) takeUnreached(strength object.Strength) []mem.Addr {
	refs := t.pending[strength]
	t.pending[strength] = nil
	return slices.DeleteFunc(refs, func(ref mem.Addr) bool { return t.marks.IsSeen(referent(ref)) })
}

// sortEphemerons follows the values of those whose keys have been reached, and has the
// others wait.
func (t *tracer) sortEphemerons() {
	for _, ref := range t.pending[object.Ephemeron] {
		key := referent(ref)
		if t.marks.IsSeen(key) {
			t.reach(object.Read(&mem.At[object.Reference](ref).Extra))
			continue
		}
		if t.waiting == nil {
			t.waiting = map[mem.Addr][]mem.Addr{}
		}
		t.waiting[key] = append(t.waiting[key], ref)
	}
	t.pending[object.Ephemeron] = nil
}

// reach accepts any value of a slot.
func (t *tracer) reach(obj mem.Addr) {
	if !t.Used.Contains(obj) {
		return
	}
	if offset := obj - t.page; offset < bitmap.PageSize && t.blocks != 0 {
		if block := t.marks.Block(obj); block.Seen&bitmap.Bit(obj) == 0 {
			block.Seen |= bitmap.Bit(obj)
			t.blocks |= 1 << (offset >> bitmap.BlockShift)
		}
		return
	}
	t.far = append(t.far, obj)
	if len(t.far) == batch {
		t.flush()
	}
}

// batch is how many look-ups in a large table are started before the first is waited for.
const batch = 64

func (t *tracer) flush() {
	var entries [batch]mem.Addr
	for i, obj := range t.far {
		entries[i] = mem.AddrOf(t.marks.Block(obj))
	}
	mem.Prefetch(entries[:len(t.far)])
	for _, obj := range t.far {
		if block := t.marks.Block(obj); block.Seen&bitmap.Bit(obj) == 0 {
			block.Seen |= bitmap.Bit(obj)
			t.worklist.Add(obj, false)
		}
	}
	t.far = t.far[:0]
}

func (t *tracer) drain() {
	for t.page = t.covered.Start; ; {
		t.flush()
		if t.page, t.blocks = t.worklist.Take(t.page); t.blocks == 0 {
			return
		}
		t.notePage(t.page)
		t.draft.grow(t.size)
		for fetched := uint64(0); t.blocks != 0; {
			index := bits.TrailingZeros64(t.blocks)
			base := t.page + mem.Addr(index)<<bitmap.BlockShift
			if ahead := t.blocks &^ fetched; ahead != 0 {
				mem.Prefetch512(t.page + mem.Addr(bits.TrailingZeros64(ahead))<<bitmap.BlockShift)
				fetched |= ahead & -ahead
				if ahead &= ahead - 1; ahead != 0 && bits.OnesCount64(fetched&t.blocks) < 4 {
					continue
				}
			}
			block := t.marks.Block(base)
			for grey := block.Seen &^ block.Live; grey != 0; grey = block.Seen &^ block.Live {
				t.scan(base+mem.Addr(bits.TrailingZeros64(grey))<<3, block)
			}
			t.blocks &^= 1 << index
		}
	}
}

func (t *tracer) notePage(a mem.Addr) {
	i := a.Minus(t.covered.Start) / bitmap.PageSize
	t.pages[i/64] |= 1 << (i % 64)
}

func (t *tracer) scan(obj mem.Addr, block *bitmap.Block) {
	k := t.kindOf(obj)
	extent := t.extents[object.HeaderOf(obj).ID()]
	live := obj.Span(extent.Of(obj))
	if (live.Start^live.End)>>bitmap.BlockShift == 0 {
		block.Live |= bitmap.Bit(live.End) - bitmap.Bit(obj)
	} else {
		t.marks.SetLive(live, false)
		for a := t.page + bitmap.PageSize; a < live.End; a += bitmap.PageSize {
			t.notePage(a)
		}
	}
	t.count, t.size = t.count+1, t.size+live.Size()
	if t.waiting != nil {
		t.pending[object.Ephemeron] = append(t.pending[object.Ephemeron], t.waiting[obj]...)
		delete(t.waiting, obj)
	}

	if extent.IsPlain {
		return
	}
	slots := &k.Heap.Fixed
	if k.Strength > object.Soft && referent(obj) != 0 && !mem.At[object.Reference](obj).IsEnqueued() {
		t.pending[k.Strength] = append(t.pending[k.Strength], obj)
		t.reach(object.Read(&mem.At[object.Reference](obj).Queue))
		slots = &Slots{slots.Refs, slots.Values[len(object.ReferenceSlots(k.Strength)):]}
	} else if k.Role == HostRole {
		t.hosts = append(t.hosts, obj)
	}
	t.reachAll(obj, slots)
	if !k.Each.IsEmpty() {
		for i := range k.Length(obj) {
			t.reachAll(k.Heap.At(obj, i), &k.Heap.Each)
		}
	}
}

func (t *tracer) reachAll(part mem.Addr, slots *Slots) {
	for _, at := range slots.Refs {
		t.reach(t.Target(t.SlotAt(part.Plus(at))))
	}
	for _, at := range slots.Values {
		t.reach(object.Read(mem.At[mem.Addr](part.Plus(at))))
	}
}

func (t *tracer) kindOf(obj mem.Addr) *kind {
	if id := int(object.HeaderOf(obj).ID()); id < len(t.byID) && t.byID[id] != nil {
		return t.byID[id]
	}
	return t.meet(obj)
}

func (t *tracer) meet(obj mem.Addr) *kind {
	id := object.HeaderOf(obj).ID()
	k := &kind{*t.Layout(id), t.ShapeOf(obj).Owner}
	k.Layout = new(*k.Layout) // to be given an id and an owner
	t.byID = append(t.byID, make([]*kind, max(0, int(id)+1-len(t.byID)))...)
	t.extents = append(t.extents, make([]Extent, len(t.byID)-len(t.extents))...)
	t.extents[id] = k.Extent()
	t.byID[id], t.kinds = k, append(t.kinds, k)
	t.reach(k.owner)
	return k
}

// liveBlocks passes visit the blocks that have live words, in address order.
func (t *tracer) liveBlocks(visit func(base mem.Addr, block *bitmap.Block)) {
	for i, set := range t.pages {
		for ; set != 0; set &= set - 1 {
			page := t.covered.Start + mem.Addr(i*64+bits.TrailingZeros64(set))*bitmap.PageSize
			for base := page; base < page+bitmap.PageSize; base += bitmap.BlockSize {
				if block := t.marks.Block(base); block.Live != 0 {
					visit(base, block)
				}
			}
		}
	}
}
