package gc

import (
	"slices"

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
	damaged    bool
	finishing  bool // those are being gone over

	filling int          // the number of the object that is being filled
	limit   image.Offset // the end of its batch
	// Slots wait here with their targets, so that the cache misses of finding those overlap.
	slots   [linkBatch]object.Slot
	targets [linkBatch]image.Offset
	waiting int
}

const linkBatch = 64

type loadedKind struct {
	layout *Layout
	*image.Conversion
	isUnmoved bool // the two forms are the same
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
	defer func() {
		if root == 0 {
			l.abandon()
		}
	}()
	l.run()
	t.Locals.Cut(scope)
	if l.damaged {
		return 0, image.Damaged("one of its objects refers to what is not one")
	}
	return l.copies[l.Number(l.Root())], nil
}

// abandon clears the references. A dead old object can lead a young pause to one, which would
// then look for a table or a queue that it was never given.
func (l *loader) abandon() {
	c := l.t.Core
	if !slices.ContainsFunc(l.Layouts, func(l *image.Layout) bool { return l.Strength != object.Strong }) || c.World.Damage() != nil {
		return
	}
	for _, obj := range l.copies {
		if c.ShapeOf(obj).Strength != object.Strong {
			mem.At[object.Reference](obj).Referent = 0
		}
	}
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

type numbered struct {
	n  int
	at image.Offset
}

func (l *loader) run() {
	end := image.First + image.Offset(l.Size())
	var coming []numbered
	for at := image.Offset(image.First); at < end; l.poll() {
		coming = coming[:0]
		for fetched, limit := l.At(at), min(end, batchEnd(at)); at < limit; {
			from := l.At(at)
			if fetched < from+2048 {
				fetched += 512
				mem.Prefetch512(fetched)
			}
			extent := l.ExtentAt(from)
			obj, size := l.allocate(at), extent.Of(from)
			if k := &l.kinds[l.Place(at)]; extent.IsPlain && k.isUnmoved && size <= loadBatch {
				mem.Move(obj+object.HeaderSize, from+object.HeaderSize, size-object.HeaderSize)
			} else {
				coming = append(coming, numbered{len(l.copies), at})
			}
			l.copies, at = append(l.copies, obj), at+image.Offset(size)
		}
		for _, obj := range coming {
			l.fill(obj.n, obj.at)
		}
	}
	l.finishing = true
	// A few objects are fetched together, and then gone over.
	coming = make([]numbered, 0, 32)
	finish := func() {
		for _, obj := range coming {
			l.fill(obj.n, obj.at)
		}
		coming = coming[:0]
		l.poll()
	}
	for n, at := range l.Among(l.unfinished) {
		mem.Prefetch([]mem.Addr{l.At(at), l.At(at) + 32, l.copies[n] + 16})
		coming = append(coming, numbered{n, at})
		if len(coming) == cap(coming) {
			finish()
		}
	}
	finish()
}

// batchEnd returns the limit of the places of the objects in a batch, given one of them.
func batchEnd(at image.Offset) image.Offset { return (at | image.Offset(loadBatch-1)) + 1 }

func (l *loader) poll() {
	l.flush()
	l.t.Poll()
}

// allocate returns an object that has only its header and length.
func (l *loader) allocate(at image.Offset) (obj mem.Addr) {
	place, from := l.Place(at), l.At(at)
	saved, k := l.Layouts[place], &l.kinds[place]
	if k.layout == nil && saved.Role != image.HostRole {
		l.define(place)
	}
	if len(l.early) > 0 {
		if cell, ok := l.early[at]; ok {
			return l.t.Locals.Cells[cell].Ref
		}
	}
	identity := *object.HeaderOf(from) & image.Identity
	switch {
	case saved.Role == image.HostRole:
		return l.Host(l.HostAt(at), identity)
	case saved.Element == 0:
		obj = mem.Addr(Instance(l.t, k.layout, InstanceSlow)) - object.HeaderSize
	default:
		obj = mem.Addr(Array(l.t, k.layout, saved.Length(from))) - object.HeaderSize
	}
	image.Identify(obj, identity)
	return obj
}

// define makes a layout, after its owner. The census has found no circle of owners.
func (l *loader) define(place int) {
	var owner mem.Addr
	if at := l.Layouts[place].Owner; at != 0 && l.Number(at) < len(l.copies) {
		owner = l.copies[l.Number(at)]
	} else if at != 0 {
		owner = l.allocate(at)
		l.early[at], _ = l.t.Keep(owner)
	}
	k := &l.kinds[place]
	k.layout, k.Conversion = l.Layout(place, owner)
	k.isUnmoved = k.Heap.Equal(&k.Form)
}

// fill gives object n its contents, but for references beyond its batch, or else only those.
func (l *loader) fill(n int, at image.Offset) {
	place, from := l.Place(at), l.At(at)
	k := &l.kinds[place]
	if k.layout == nil {
		return // a host
	}
	length := k.Length(from)
	l.filling, l.limit = n, batchEnd(at)
	if len(k.FixedScalars) > 0 || !k.Fixed.IsEmpty() {
		l.fillPart(l.copies[n], from, k.FixedScalars, &k.Heap.Fixed, &k.Fixed)
	}
	if k.Strength == object.Soft {
		*mem.At[object.Reference](l.copies[n]).Stamp() = l.t.Core.Clock
	}
	for i := 0; i < length; {
		count := length - i
		if mem.Bytes(count)*k.Element > loadBatch {
			count = max(1, int(loadBatch/k.Element))
			l.poll()
		}
		if k.Each.IsEmpty() {
			mem.Move(k.Heap.At(l.copies[n], i), k.Form.At(from, i), mem.Bytes(count)*k.Element)
			i += count
			continue
		}
		for last := i + count; i < last; i++ {
			l.fillPart(k.Heap.At(l.copies[n], i), k.Form.At(from, i), k.EachScalars, &k.Heap.Each, &k.Each)
		}
	}
}

func (l *loader) fillPart(to, from mem.Addr, scalars []image.Run, slots, saved *image.Slots) {
	if !l.finishing {
		for _, r := range scalars {
			mem.Move(to.Plus(r.Heap), from.Plus(r.Image), r.Size)
		}
	}
	for i, at := range slots.Refs {
		if target := image.Ref(from.Plus(saved.Refs[i])); target != 0 {
			l.link(l.t.Core.SlotAt(to.Plus(at)), target)
		}
	}
	for i, at := range slots.Values {
		if contents, target, isRef := l.Value(from.Plus(saved.Values[i])); isRef {
			l.link(object.WideSlot(to.Plus(at)), target)
		} else if !l.finishing {
			*mem.At[mem.Addr](to.Plus(at)) = contents
		}
	}
}

func (l *loader) link(slot object.Slot, target image.Offset) {
	if isBeyond := target >= l.limit; isBeyond == l.finishing {
		l.slots[l.waiting], l.targets[l.waiting] = slot, target
		if l.waiting++; l.waiting == len(l.slots) {
			l.flush()
		}
	} else if isBeyond {
		l.unfinished[l.filling/64] |= 1 << (l.filling % 64)
	}
}

// flush writes the waiting slots. It must come before any safepoint.
func (l *loader) flush() {
	var entries [linkBatch]mem.Addr
	l.Prefetch(l.targets[:l.waiting])
	for i, target := range l.targets[:l.waiting] {
		if !l.IsObject(target) {
			l.damaged, l.waiting = true, 0
			return
		}
		entries[i] = mem.AddrOf(&l.copies[l.Number(target)])
	}
	mem.Prefetch(entries[:l.waiting])
	c := l.t.Core
	for i, slot := range l.slots[:l.waiting] {
		c.Point(slot, *mem.At[mem.Addr](entries[i]))
		c.Cards.Mark(slot.Addr())
	}
	l.waiting = 0
}
