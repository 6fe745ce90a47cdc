package gc

import (
	"github.com/tenure-gc/tenure/internal/heap/image"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/roots"
)

// A Source is what a [Layout] was made from.
type Source interface {
	// Conversion describes the layout for an image, apart from its id and its owner.
	Conversion() *image.Conversion
}

// A Loading says how to copy an image into a heap. Its functions may reach a safepoint.
type Loading struct {
	*image.Census
	// Layout returns the heap's layout for one of the catalog's. It is called once for each
	// that is needed, with its owner.
	Layout func(place int, owner mem.Addr) (*Layout, *image.Conversion)
	// Host returns a new host for one of the catalog's, which has the given identity.
	Host func(place int, identity object.Header) mem.Addr
}

// A loader allocates the objects of an image as a mutator would, so it works under every
// policy, and pauses go on meanwhile. It allocates a batch, and links that while it is in
// cache. The objects that refer beyond their batch are gone over again at the end.
//
// It stores only into nil slots, and every object is held by a root from its allocation to the
// end. So the barrier has nothing to shade, and no reference is cleared half made.
type loader struct {
	Loading
	t     *Thread
	kinds []loadedKind // by their places in the catalog
	// copies has the objects so far, by their numbers. The first old are known not to be young.
	copies []mem.Addr
	old    int
	// early has the handles of the owners that were needed before their turn.
	early map[image.Offset]int
	// unfinished has a bit for each object with a slot whose target was still to come.
	unfinished []uint64
}

type loadedKind struct {
	layout *Layout
	*image.Conversion
}

// loadBatch is how much of an image is copied between two safepoints, at most.
const loadBatch = 32 * mem.KB

// Load returns the copy of an image's root. It may reach a safepoint, and unwinds if the
// heap is full.
func (t *Thread) Load(plan Loading) (root mem.Addr, err error) {
	table, err := mem.Reserve(mem.Request{Size: mem.Bytes(plan.Count()) * mem.Word, Align: mem.PageSize})
	if err != nil {
		return 0, err
	}
	defer table.Free()
	if err := table.Commit(table.Range); err != nil {
		return 0, err
	}
	table.SetHugePages(table.Range, true)
	l := &loader{
		Loading: plan, t: t, kinds: make([]loadedKind, len(plan.Layouts)), copies: mem.Slice[mem.Addr](table.Range)[:0],
		early: map[image.Offset]int{}, unfinished: make([]uint64, plan.Count()/64+1),
	}
	defer t.Core.AddProvider(&Provider{Name: "Image", Visit: func(v roots.Visitor) { v(l.copies) }, Aged: l.visit})()
	scope := len(t.Locals.Cells)
	l.run()
	t.Locals.Cut(scope)
	return l.copies[l.Number(l.Root())], nil
}

func (l *loader) visit(v roots.Visitor, all bool, isYoung func(mem.Addr) bool) {
	if all {
		l.old = 0
	}
	v(l.copies[l.old:])
	for isYoung != nil && l.old < len(l.copies) && !isYoung(l.copies[l.old]) {
		l.old++
	}
}

func (l *loader) run() {
	end := image.First + image.Offset(l.Size())
	for at := image.Offset(image.First); at < end; l.t.Poll() {
		start, first := at, len(l.copies)
		for at < min(end, start+image.Offset(loadBatch)) {
			obj, size := l.allocate(at)
			l.copies, at = append(l.copies, obj), at+image.Offset(size)
		}
		for n := first; start < at; n++ {
			start += image.Offset(l.fill(n, start, at))
		}
	}
	for n, at := range l.Among(l.unfinished) {
		l.fill(n, at, end)
		l.t.Poll()
	}
}

// allocate returns an object that has only its header and length, and its size in the image.
func (l *loader) allocate(at image.Offset) (obj mem.Addr, size mem.Bytes) {
	place, from := l.Place(at), l.At(at)
	saved, k := l.Layouts[place], &l.kinds[place]
	length := saved.Length(from)
	if k.layout == nil && saved.Role != image.HostRole {
		l.define(place)
	}
	if len(l.early) > 0 {
		if cell, ok := l.early[at]; ok {
			return l.t.Locals.Cells[cell].Ref, saved.Size(length)
		}
	}
	identity := *object.HeaderOf(from) & image.Identity
	switch {
	case saved.Role == image.HostRole:
		return l.Host(l.HostAt(at), identity), saved.Size(0)
	case saved.Element == 0:
		obj = mem.Addr(Instance(l.t, k.layout, InstanceSlow)) - object.HeaderSize
	default:
		obj = mem.Addr(Array(l.t, k.layout, length)) - object.HeaderSize
	}
	image.Identify(obj, identity)
	return obj, saved.Size(length)
}

// define makes a layout, after its owner. The census has found no circle of owners.
func (l *loader) define(place int) {
	var owner mem.Addr
	if at := l.Layouts[place].Owner; at != 0 && l.Number(at) < len(l.copies) {
		owner = l.copies[l.Number(at)]
	} else if at != 0 {
		owner, _ = l.allocate(at)
		l.early[at], _ = l.t.Keep(owner)
	}
	k := &l.kinds[place]
	k.layout, k.Conversion = l.Layout(place, owner)
}

// fill gives object n its contents, but for references to the image from limit on. It returns
// the object's size in the image.
func (l *loader) fill(n int, at, limit image.Offset) mem.Bytes {
	k, from := &l.kinds[l.Place(at)], l.At(at)
	if k.layout == nil {
		return l.Layouts[l.Place(at)].Size(0) // a host
	}
	length := k.Length(from)
	l.fillPart(n, l.copies[n], from, limit, k.FixedScalars, &k.Heap.Fixed, &k.Fixed)
	if k.Strength == object.Soft {
		*mem.At[object.Reference](l.copies[n]).Stamp() = l.t.Core.Clock
	}
	for i := 0; i < length; {
		count := length - i
		if mem.Bytes(count)*k.Element > loadBatch {
			count = max(1, int(loadBatch/k.Element))
			l.t.Poll()
		}
		if k.Each.IsEmpty() {
			mem.Move(k.Heap.At(l.copies[n], i), k.Form.At(from, i), mem.Bytes(count)*k.Element)
			i += count
			continue
		}
		for last := i + count; i < last; i++ {
			l.fillPart(n, k.Heap.At(l.copies[n], i), k.Form.At(from, i), limit, k.EachScalars, &k.Heap.Each, &k.Each)
		}
	}
	return k.Form.Size(length)
}

func (l *loader) fillPart(n int, to, from mem.Addr, limit image.Offset, scalars []image.Run, slots, saved *image.Slots) {
	for _, r := range scalars {
		mem.Move(to.Plus(r.Heap), from.Plus(r.Image), r.Size)
	}
	for i, at := range slots.Refs {
		if target := image.Ref(from.Plus(saved.Refs[i])); target != 0 {
			l.link(n, l.t.Core.SlotAt(to.Plus(at)), target, limit)
		}
	}
	for i, at := range slots.Values {
		if contents, target, isRef := l.Value(from.Plus(saved.Values[i])); isRef {
			l.link(n, object.WideSlot(to.Plus(at)), target, limit)
		} else {
			*mem.At[mem.Addr](to.Plus(at)) = contents
		}
	}
}

func (l *loader) link(n int, slot object.Slot, target, limit image.Offset) {
	if c := l.t.Core; target >= limit {
		l.unfinished[n/64] |= 1 << (n % 64)
	} else if !c.Heap.Contains(c.Target(slot)) { // a needlessly dirty card would cost the next pause
		c.Point(slot, l.copies[l.Number(target)])
		c.Cards.Mark(slot.Addr())
	}
}
