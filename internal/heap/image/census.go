package image

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"

	"github.com/tenure-gc/tenure/internal/heap/bitmap"
	"github.com/tenure-gc/tenure/internal/heap/card"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// A Census numbers the objects of an image from zero, in the order of their places.
type Census struct {
	*Image
	blocks []numbering
}

// A numbering covers 64 words.
type numbering struct {
	starts uint64
	before int // objects
}

// TakeCensus reads every object. If it succeeds, and their slots refer only to objects, a
// collector can work on them.
func (m *Image) TakeCensus() (*Census, error) {
	c := &Census{m, make([]numbering, m.header.ObjectsEnd/bitmap.BlockSize+1)}
	special, err := c.parse()
	if err != nil {
		return nil, err
	}
	if err := c.checkOwners(); err != nil {
		return nil, err
	}
	for _, h := range m.Hosts {
		if !c.IsObject(h.Object) {
			return nil, Damaged("the host at %d is not an object", h.Object)
		}
	}
	if !c.IsObject(m.Root()) {
		return nil, Damaged("its root is not an object")
	}
	for _, at := range special {
		if !c.hasSoundLinks(c.At(at), c.Layouts[c.Place(at)]) {
			return nil, badSlot(at)
		}
	}
	return c, nil
}

func badSlot(obj Offset) error { return Damaged("the object at %d refers to what it cannot", obj) }

// CheckSlots fails unless every reference is to an object.
func (c *Census) CheckSlots() error {
	const share = 4096 // blocks
	return inParallel((len(c.blocks)+share-1)/share, func(job int) error {
		for i := job * share; i < min(len(c.blocks), (job+1)*share); i++ {
			for starts := c.blocks[i].starts; starts != 0; starts &= starts - 1 {
				if at := Offset(i*64+bits.TrailingZeros64(starts)) * 8; !c.hasSoundSlots(at) {
					return badSlot(at)
				}
			}
		}
		return nil
	})
}

// parse returns the references, queues and weak tables.
func (c *Census) parse() (special []Offset, err error) {
	own, count, hosts := c.own(), 0, 0
	nextCard := own.Objects.Start
	for obj := own.Objects.Start; obj < own.Objects.End; count++ {
		at := Offset(obj - c.memory.Start)
		place := c.Place(at)
		if place < 0 || *object.HeaderOf(obj)&(1<<idShift-1)&^Identity != 0 || !c.header.couldBeObject(at) {
			return nil, Damaged("the header at %d is impossible", at)
		}
		l, end := c.Layouts[place], obj.Plus(c.ExtentAt(obj).Of(obj))
		if l.Length(obj) > object.MaxLength || end > own.Objects.End {
			return nil, Damaged("the object at %d is too long", at)
		}
		for ; nextCard < end; nextCard = mem.RoundDown(nextCard, card.Size) + card.Size {
			if nextCard+8*card.Size > end {
				mem.Prefetch512(nextCard + 8*card.Size)
			}
			if own.ParseFrom(nextCard) != obj {
				return nil, Damaged("the start of the object at %d is wrongly recorded", at)
			}
		}
		if l.Role == HostRole {
			hosts++
		} else if l.Role != "" || l.Strength != object.Strong {
			special = append(special, at)
		}
		block := &c.blocks[at/bitmap.BlockSize]
		if block.starts == 0 {
			block.before = count
		}
		block.starts |= bitmap.Bit(mem.Addr(at))
		obj = end
	}
	if count != c.Count() || hosts != len(c.Hosts) {
		return nil, Damaged("it has %d objects and %d hosts instead of %d and %d", count, hosts, c.Count(), len(c.Hosts))
	}
	return special, nil
}

// Count returns the number of objects.
func (c *Census) Count() int { return int(c.header.Count) }

// Number returns the number of an object.
func (c *Census) Number(obj Offset) int {
	block := &c.blocks[obj/bitmap.BlockSize]
	return block.before + bits.OnesCount64(block.starts&(bitmap.Bit(mem.Addr(obj))-1))
}

// Prefetch starts to fetch what [Census.Number] needs for some objects.
func (c *Census) Prefetch(objects []Offset) {
	var entries [batch]mem.Addr
	for part := range slices.Chunk(objects, batch) {
		for i, obj := range part {
			entries[i] = mem.AddrOf(&c.blocks[min(obj, c.header.ObjectsEnd)/bitmap.BlockSize])
		}
		mem.Prefetch(entries[:len(part)])
	}
}

// IsObject reports whether one starts at an offset.
func (c *Census) IsObject(at Offset) bool {
	return at < c.header.ObjectsEnd && at%8 == 0 && c.blocks[at/bitmap.BlockSize].starts&bitmap.Bit(mem.Addr(at)) != 0
}

// Ref returns what the compressed slot at an address in the image refers to.
func Ref(slot mem.Addr) Offset { return Offset(*mem.At[uint32](slot)) << Shift }

// Value returns the contents of the wide slot at an address in the image, and what it refers
// to if it is a reference. An address, which no image has, refers to no object.
func (m *Image) Value(slot mem.Addr) (contents mem.Addr, target Offset, isRef bool) {
	contents = *mem.At[mem.Addr](slot)
	if !object.IsTagged(contents) {
		return contents, 0, contents != 0
	}
	return contents, Offset(object.Resolve(slot, contents) - m.memory.Start), contents>>object.TagShift == object.RelativeTag
}

func (c *Census) hasSoundSlots(at Offset) bool {
	l, obj, sound := c.Layouts[c.Place(at)], c.At(at), true
	l.parts(obj, func(part mem.Addr, slots *Slots) {
		for _, offset := range slots.Refs {
			target := Ref(part.Plus(offset))
			sound = sound && (target == 0 || c.IsObject(target))
		}
		for _, offset := range slots.Values {
			_, target, isRef := c.Value(part.Plus(offset))
			sound = sound && (!isRef || c.IsObject(target))
		}
	})
	return sound
}

// hasSoundLinks checks the slots that the collectors follow without asking what they hold.
func (c *Census) hasSoundLinks(obj mem.Addr, l *Layout) bool {
	holds := func(slot *mem.Addr, wanted func(*Layout) bool) bool {
		contents, target, isRef := c.Value(mem.AddrOf(slot))
		return contents == 0 || isRef && c.IsObject(target) && wanted(c.Layouts[c.Place(target)])
	}
	isReference := func(l *Layout) bool { return l.Strength != object.Strong }
	switch l.Role {
	case QueueRole:
		return holds(&mem.At[object.Queue](obj).Head, isReference)
	case TableRole:
		holdsBuckets := func(slot *mem.Addr) bool {
			if !holds(slot, func(l *Layout) bool { return l.Base == 16 && l.Element == 8 && len(l.Each.Values) == 1 }) {
				return false
			}
			buckets := object.Buckets(slot)
			for i := range buckets {
				if !holds(&buckets[i], (*Layout).isEntry) {
					return false
				}
			}
			return *slot == 0 || len(buckets) > 0
		}
		table := mem.At[object.WeakTable](obj)
		return holdsBuckets(&table.Buckets) && holdsBuckets(&table.Old)
	}
	r, queue := mem.At[object.Reference](obj), QueueRole
	if l.isEntry() {
		if queue = TableRole; r.Queue == 0 || !holds(&mem.At[object.WeakEntry](obj).Chain, (*Layout).isEntry) {
			return false
		}
	}
	return holds(&r.Referent, func(*Layout) bool { return true }) && holds(&r.Next, isReference) &&
		holds(&r.Queue, func(l *Layout) bool { return l.Role == queue })
}

// Among yields the number and the place of each object whose number has a bit in the set.
func (c *Census) Among(set []uint64) iter.Seq2[int, Offset] {
	return func(yield func(int, Offset) bool) {
		for i, block := range c.blocks {
			for n, starts := block.before, block.starts; starts != 0; n, starts = n+1, starts&(starts-1) {
				if set[n/64]>>(n%64)&1 != 0 && !yield(n, Offset(i*64+bits.TrailingZeros64(starts))*8) {
					return
				}
			}
		}
	}
}

// HostAt returns where the host that is an object is in the catalog.
func (c *Census) HostAt(obj Offset) int {
	place, _ := slices.BinarySearchFunc(c.Hosts, obj, func(h Host, obj Offset) int { return cmp.Compare(h.Object, obj) })
	return place
}

// checkOwners fails unless the layouts can be made one after another, each after its owner.
func (c *Census) checkOwners() error {
	visitor := make([]int, len(c.Layouts)) // one more than the place from which each was first reached
	for i := range c.Layouts {
		for place := i; visitor[place] == 0 && c.Layouts[place].Owner != 0; {
			l := c.Layouts[place]
			visitor[place] = i + 1
			if !c.IsObject(l.Owner) || visitor[c.Place(l.Owner)] == i+1 {
				return Damaged("the owner of %s is impossible", l.Name)
			}
			place = c.Place(l.Owner)
		}
	}
	return nil
}
