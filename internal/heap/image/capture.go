package image

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/tenure-gc/tenure/internal/heap/bitmap"
	"github.com/tenure-gc/tenure/internal/heap/card"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// A Source is a stopped heap, and what to capture of it.
type Source struct {
	object.Format
	Used mem.Range // every object lies here
	Root mem.Addr
	// Layout describes the layout that has an id in the heap.
	Layout func(object.ID) *Conversion
	// Field names the part of an object at an offset.
	Field func(obj mem.Addr, at mem.Bytes) string
	// Host describes a host: by its name, or else with a buffer. It may have neither.
	Host func(obj mem.Addr) (name string, buffer []byte, ok bool)
}

// A capture lays the objects that were traced side by side, in the order of their addresses.
// As in a compaction, the seen bits of each block give way to the place of its first live word.
type capture struct {
	*tracer
	*Image
	runs     []run
	hashSeed uint64
}

// A run is some objects for one goroutine to copy.
type run struct {
	first    mem.Addr
	from, to Offset
}

// Capture copies all that the root reaches. The result needs [Image.Seal].
func Capture(s *Source) (*Image, error) {
	t, err := newTracer(s)
	if err != nil {
		return nil, err
	}
	defer t.tables.Free()
	defer t.draft.abandon()
	t.trace()
	c := &capture{tracer: t, Image: new(Image), hashSeed: rand.Uint64()}
	buffers, err := c.listHosts()
	if err != nil {
		return nil, err
	}
	if err := c.plan(); err != nil {
		return nil, err
	}
	catalog, err := c.catalog()
	if err != nil {
		return nil, err
	}
	c.header.Size = c.header.Catalog + Offset(len(catalog))
	if c.memory, err = t.draft.finish(mem.Bytes(c.header.Size)); err != nil {
		return nil, err
	}
	_ = inParallel(len(c.runs), func(i int) error { (&copier{capture: c}).copyRun(c.runs[i]); return nil })
	c.settleReferences()
	for i, h := range c.Hosts {
		copy(c.Buffer(h), buffers[i])
	}
	copy(c.Bytes()[c.header.Catalog:], catalog)
	return c.Image, nil
}

// Seal does the part of capturing that needs no heap. If it fails, it frees the image.
func (m *Image) Seal() error {
	m.header.Magic, m.header.Version = magic, version
	m.header.Checksum, _ = checksum(m.Bytes(), nil)
	m.header.writeTo(m.Bytes())
	m.Catalog = Catalog{} // an image is then the same whether it was captured or opened
	_, err := m.accept(nil, Options{SkipChecksum: true})
	return err
}

func (c *capture) listHosts() (buffers [][]byte, err error) {
	slices.Sort(c.hosts)
	for _, obj := range c.hosts {
		name, buffer, ok := c.Host(obj)
		if !ok {
			return nil, fmt.Errorf("a %s has no name, and is %s", c.kindOf(obj).Name, c.whereIs(obj))
		}
		c.Hosts, buffers = append(c.Hosts, Host{Name: Text(name), Size: mem.Bytes(len(buffer))}), append(buffers, buffer)
	}
	return buffers, nil
}

func (c *capture) plan() error {
	at := Offset(First)
	c.liveBlocks(func(base mem.Addr, block *bitmap.Block) {
		starts := block.Seen
		block.Seen = uint64(at)
		if n := len(c.runs); starts != 0 && (n == 0 || at/Offset(mem.TouchStep) != c.runs[n-1].from/Offset(mem.TouchStep)) {
			first := base + mem.Addr(bits.TrailingZeros64(starts))<<3
			if c.runs = append(c.runs, run{first: first, from: c.forward(first)}); n > 0 {
				c.runs[n-1].to = c.runs[n].from
			}
		}
		at += Offset(bits.OnesCount64(block.Live)) * 8
	})
	if size := mem.Bytes(at - First); size > MaxObjects {
		return fmt.Errorf("its %d MB of objects are above the limit of %d", size/mem.MB, MaxObjects/mem.MB)
	}
	c.runs[len(c.runs)-1].to = at
	c.header.ObjectsEnd, c.header.Root, c.header.Count = at, c.forward(c.tracer.Root), c.count
	return nil
}

// forward returns the place in the image of an object, or zero if it has none.
func (c *capture) forward(obj mem.Addr) Offset {
	if !c.Used.Contains(obj) {
		return 0
	}
	block := c.marks.Block(obj)
	if block.Live&bitmap.Bit(obj) == 0 {
		return 0
	}
	return Offset(block.Seen) + Offset(bits.OnesCount64(block.Live&(bitmap.Bit(obj)-1)))*8
}

// catalog gives the layouts the ids that they would get, one after another, in a new heap,
// and places the buffers.
func (c *capture) catalog() ([]byte, error) {
	type identity struct{ name, pkg Text }
	named, next := map[identity]bool{}, object.FirstID
	for _, k := range c.byID {
		if k == nil {
			continue
		}
		if k.Type != nil {
			key := identity{k.Name, k.Type.Package}
			if named[key] {
				return nil, fmt.Errorf("two of its Go types are named %s", k.Name)
			}
			named[key] = true
		}
		k.ID, k.Owner = next, c.forward(k.owner)
		c.Layouts = append(c.Layouts, k.Layout)
		spec := k.Spec(k.Strength, false)
		if spec.Element == 0 {
			spec.Base = k.Size(0)
		}
		next += object.ID(mem.RoundUp(spec.Size(), object.ShapeGrain)/object.ShapeGrain) + 1 // and its blank twin
	}
	at := c.header.startsEnd()
	for i := range c.Hosts {
		h := &c.Hosts[i]
		if h.Object = c.forward(c.hosts[i]); h.Name == "" {
			h.Buffer, at = at, at+Offset(h.Size)
		}
	}
	c.header.Catalog = at
	return json.Marshal(&c.Catalog)
}

// A copier is one goroutine's part of a capture.
type copier struct {
	*capture
	// The slots that are yet to be written, and the objects of the heap that they refer to.
	slots   [batch]object.Slot
	targets [batch]mem.Addr
	waiting int
}

func (c *copier) copyRun(r run) {
	defer c.flush()
	own := c.own()
	out := mem.Range{Start: c.At(r.from), End: c.At(r.to)}
	c.memory.Prepare(out)
	if r.from == First {
		*own.start(out.Start) = First >> Shift
	}
	for obj, to, fetched := r.first, out.Start, r.first; to < out.End; {
		if c.marks.Block(obj).Live&bitmap.Bit(obj) == 0 {
			obj = c.nextLive(obj)
		}
		if obj+2048 > fetched {
			fetched = max(fetched, obj) + 512
			mem.Prefetch512(fetched)
		}
		size := c.tracer.extents[object.HeaderOf(obj).ID()].Of(obj)
		c.copyObject(to, obj)
		for a := mem.RoundUp(to, card.Size); a < to.Plus(size); a += card.Size {
			*own.start(a) = uint32((to - c.memory.Start) >> Shift)
		}
		obj, to = obj.Plus(size), to.Plus(size)
	}
}

// nextLive returns the first live word from a on. There must be one.
func (c *capture) nextLive(a mem.Addr) mem.Addr {
	for {
		end := mem.RoundDown(a, bitmap.PageSize) + bitmap.PageSize
		if i := a.Minus(c.covered.Start) / bitmap.PageSize; c.pages[i/64]>>(i%64)&1 != 0 {
			if a = c.marks.NextLive(a, end); a < end {
				return a
			}
		}
		a = end
	}
}

func (c *copier) copyObject(to, obj mem.Addr) {
	h := *object.HeaderOf(obj)
	k := c.byID[h.ID()]
	length := k.Length(obj)
	// To give an object its hash later would cost each heap a copy of the page.
	if h.Hash() == 0 {
		high, low := bits.Mul64(uint64(to)^c.hashSeed, 0x9E3779B97F4A7C15)
		h = h.WithHash(max(1, uint32((high^low)*0xD6E8FEB86659FD93>>33)))
	}
	*object.HeaderOf(to), *object.Length(to) = object.Header(k.ID)<<idShift|h&Identity, uint32(length)
	if len(k.FixedScalars) > 0 || !k.Fixed.IsEmpty() {
		c.copyPart(to, obj, k.FixedScalars, &k.Fixed, &k.Heap.Fixed)
	}
	if k.Each.IsEmpty() {
		mem.Move(to.Plus(k.Base), obj.Plus(k.Heap.Base), mem.Bytes(length)*k.Element)
	} else {
		for i := range length {
			c.copyPart(k.Form.At(to, i), k.Heap.At(obj, i), k.EachScalars, &k.Each, &k.Heap.Each)
		}
	}
	if k.Strength == object.Soft {
		*mem.At[object.Reference](to).Stamp() = 0 // each heap has its own clock
	}
	if k.Strength != object.Strong && !mem.At[object.Reference](obj).IsEnqueued() {
		mem.At[object.Reference](to).Next = 0 // a concurrent cycle may have a link there
	}
}

func (c *copier) copyPart(to, from mem.Addr, scalars []Run, slots, heap *Slots) {
	for _, r := range scalars {
		mem.Move(to.Plus(r.Image), from.Plus(r.Heap), r.Size)
	}
	for i, at := range slots.Refs {
		c.link(object.Slot(to.Plus(at)), c.Target(c.SlotAt(from.Plus(heap.Refs[i]))))
	}
	for i, at := range slots.Values {
		slot, v := to.Plus(at), object.Read(mem.At[mem.Addr](from.Plus(heap.Values[i])))
		if object.IsTagged(v) {
			*mem.At[mem.Addr](slot) = v
		} else {
			c.link(object.WideSlot(slot), v)
		}
	}
}

func (c *copier) link(slot object.Slot, target mem.Addr) {
	if !c.Used.Contains(target) {
		return
	}
	c.slots[c.waiting], c.targets[c.waiting] = slot, target
	if c.waiting++; c.waiting == batch {
		c.flush()
	}
}

func (c *copier) flush() {
	var entries [batch]mem.Addr
	for i, target := range c.targets[:c.waiting] {
		entries[i] = mem.AddrOf(c.marks.Block(target))
	}
	mem.Prefetch(entries[:c.waiting])
	for i, slot := range c.slots[:c.waiting] {
		if at := c.forward(c.targets[i]); !slot.IsWide() {
			*mem.At[uint32](slot.Addr()) = uint32(at >> Shift)
		} else if at != 0 {
			*mem.At[mem.Addr](slot.Addr()) = object.Relative(slot.Addr(), c.At(at))
		}
	}
	c.waiting = 0
}

// settleReferences does in the image what a collection would do in the heap.
func (c *capture) settleReferences() {
	point := func(slot *mem.Addr, obj mem.Addr) {
		if *slot = 0; obj != 0 {
			*slot = object.Relative(mem.AddrOf(slot), obj)
		}
	}
	for i, obj := range slices.Concat(c.cleared, c.finalized) {
		ref := c.At(c.forward(obj))
		r, next := mem.At[object.Reference](ref), ref
		if i < len(c.cleared) {
			r.Referent, r.Extra = 0, 0
		}
		if c.kindOf(obj).isEntry() {
			mem.At[object.WeakTable](object.Read(&r.Queue)).Remove(mem.At[object.WeakEntry](ref), point)
			continue
		}
		if r.Queue != 0 {
			queue := mem.At[object.Queue](object.Read(&r.Queue))
			next = cmp.Or(object.Read(&queue.Head), ref)
			point(&queue.Head, ref)
		}
		point(&r.Next, next)
	}
}
