package pack

import (
	"encoding/binary"
	"errors"
	"reflect"
	"slices"
	"unsafe"
)

var errDamaged = errors.New("tenure: the bytes of a packed value are damaged")

// A decoder reads one value at a time. Whatever the bytes are, what it makes is well typed.
type decoder struct {
	data []byte
	at   int
	// Strings and flat slices of at least borrowed bytes stay where they are in data.
	borrowed int

	links           []*link
	blocks, waiting []block
	depth           int
	scratches
}

// smallValue is the size up to which all the strings and flat slices of a value share one
// allocation. Beyond it, a short string that is kept must not keep all the rest.
const smallValue = 1024

func (d *decoder) decode(p *plan, value unsafe.Pointer, data []byte, keep bool) {
	d.data, d.at, d.borrowed = slices.Clip(data), 0, len(data)+1
	switch {
	case len(data) <= smallValue && keep:
		d.borrowed = 0
	case len(data) <= smallValue && p.borrows:
		d.data, d.borrowed = slices.Clip(slices.Clone(data)), 0
	case keep:
		d.borrowed = len(data) / 2
	}
	d.value(p, value)
	for len(d.waiting) > 0 {
		d.contents(pop(&d.waiting))
	}
	clear(d.blocks)
	d.data, d.blocks = nil, d.blocks[:0]
}

func (d *decoder) number() int {
	if first := d.data[d.at]; first < 0x80 {
		d.at++
		return int(first)
	}
	return d.longNumber()
}

func (d *decoder) longNumber() int {
	n, size := binary.Uvarint(d.data[d.at:])
	if size <= 0 || int(n) < 0 {
		panic(errDamaged)
	}
	d.at += size
	return int(n)
}

func (d *decoder) bytes(size int) []byte {
	data := d.data[d.at:][:size]
	d.at += size
	return data
}

func (d *decoder) word() uint64 { return binary.LittleEndian.Uint64(d.bytes(8)) }

func (d *decoder) text() string {
	n := d.number()
	if n%2 == 1 {
		b := d.known(n/2, nil)
		return unsafe.String((*byte)(b.at), b.count)
	}
	data := d.bytes(n / 2)
	s := unsafe.String(unsafe.SliceData(data), len(data))
	if len(data) < d.borrowed || len(data) == 0 {
		s = string(data)
	}
	if len(s) >= sharedText {
		d.blocks = append(d.blocks, block{at: unsafe.Pointer(unsafe.StringData(s)), count: len(s)})
	}
	return s
}

func (d *decoder) known(number int, l *link) block {
	if d.blocks[number].link != l {
		panic(errDamaged)
	}
	return d.blocks[number]
}

// value fills in a zero value.
func (d *decoder) value(p *plan, value unsafe.Pointer) {
	for i := range p.steps {
		s := &p.steps[i]
		switch at := unsafe.Add(value, s.offset); s.kind {
		case scalars:
			if s.size == 8 {
				binary.LittleEndian.PutUint64(bytesAt(at, 8), d.word())
			} else {
				copy(bytesAt(at, s.size), d.bytes(int(s.size)))
			}
		case text:
			*(*string)(at) = d.text()
		case array:
			d.values(s.element, at, s.count)
		case linked:
			b := d.block(s.link)
			if *(*unsafe.Pointer)(at) = b.at; s.link.kind == reflect.Slice {
				(*slice)(at).len, (*slice)(at).cap = b.count, b.count
			}
		case instant:
			d.instant(at)
		case zone:
			d.zone(at)
		case address:
			d.address(at)
		}
	}
}

func (d *decoder) values(p *plan, at unsafe.Pointer, count int) {
	if size := p.size * uintptr(count); p.flat {
		copy(bytesAt(at, size), d.bytes(int(size)))
		return
	}
	for i := range uintptr(count) {
		d.value(p, unsafe.Add(at, i*p.size))
	}
}

func (d *decoder) block(l *link) block {
	n := d.number()
	switch n {
	case nilBlock:
		return block{}
	case knownBlock:
		return d.known(d.number(), l)
	case withinBlock:
		return d.within(l)
	}
	b := block{link: l, count: n - newBlock}
	if l.kind == reflect.Pointer && b.count != 1 || b.count > len(d.data) && (!l.element.blank || l.kind == reflect.Map) {
		panic(errDamaged)
	}
	b.at = d.allocate(b)
	if l.shared {
		d.blocks = append(d.blocks, b)
	}
	switch {
	case l.isFlatSlice():
	case d.depth == maxDepth:
		d.waiting = append(d.waiting, b)
	default:
		d.depth++
		d.contents(b)
		d.depth--
	}
	return b
}

func (d *decoder) within(l *link) block {
	outer, offset := d.links[d.number()], uintptr(d.number())
	if !l.inner || !outer.outer || d.data[d.at] == withinBlock {
		panic(errDamaged)
	}
	b := d.block(outer)
	if b.at == nil || offset >= b.size() || !holdsAt(outer.element.typ, l.element.typ, offset%outer.element.size) {
		panic(errDamaged)
	}
	return block{link: l, at: unsafe.Add(b.at, offset), count: 1}
}

// allocate returns the memory of a new block, which is filled in if it is a flat slice.
func (d *decoder) allocate(b block) unsafe.Pointer {
	switch l := b.link; {
	case l.kind == reflect.Pointer:
		return reflect.New(l.element.typ).UnsafePointer()
	case l.isFlatSlice():
		d.bytes(-d.at & (l.element.align - 1))
		data := d.bytes(int(b.size()))
		if len(data) == 0 {
			return unsafe.Pointer(new([0]uint64))
		}
		if len(data) < d.borrowed {
			data = slices.Clone(data) // which Go aligns as well as its size allows
		}
		return unsafe.Pointer(unsafe.SliceData(data))
	case l.special == texts:
		return unsafe.Pointer(unsafe.SliceData(make([]string, b.count)))
	case l.kind == reflect.Map:
		return reflect.MakeMapWithSize(l.typ, b.count).UnsafePointer()
	case b.count == 0:
		return unsafe.Pointer(new([0]uint64))
	}
	s := d.take(b.link)
	s.whole.Grow(b.count) // MakeSlice would allocate a header too
	at := s.whole.UnsafePointer()
	d.put(b.link, s)
	return at
}

func (d *decoder) contents(b block) {
	l := b.link
	if l.kind != reflect.Map {
		d.values(l.element, b.at, b.count)
		return
	}
	if l.special == general {
		d.entries(b)
		return
	}
	for range b.count {
		switch l.special {
		case textToText:
			key := d.text()
			asMap[string, string](b.at)[key] = d.text()
		case textToWord:
			key := d.text()
			asMap[string, uint64](b.at)[key] = d.word()
		default:
			key := d.word()
			asMap[uint64, uint64](b.at)[key] = d.word()
		}
	}
}

func (d *decoder) entries(b block) {
	s := d.take(b.link)
	s.setMap(b.at)
	for range b.count { // each step overwrites all that it did for the entry before
		d.value(b.link.key, addressOf(s.key))
		d.value(b.link.element, addressOf(s.element))
		s.whole.SetMapIndex(s.key, s.element)
	}
	d.put(b.link, s)
}
