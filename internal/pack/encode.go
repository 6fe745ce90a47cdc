package pack

import (
	"cmp"
	"encoding/binary"
	"reflect"
	"slices"
	"unsafe"
)

// An encoder writes one value at a time.
type encoder struct {
	// The output is parts, and then buffer from start on. Large strings and slices are parts
	// of their own, so that they are copied only once.
	parts         [][]byte
	buffer        []byte
	start, before int // before is the length of parts

	seen     blockSet
	waiting  []block // whose contents would have nested too deeply
	depth    int
	hasInner bool
	within   map[block]place
	order    []block
	scratches
}

// A place is where one block lies in another.
type place struct {
	outer  block
	offset uintptr
}

const (
	// ownPart is the size from which bytes are not gathered in the buffer.
	ownPart = 2048
	// A worker that has grown beyond these is not kept.
	pooledBytes, pooledBlocks = 256 << 10, 8192
)

func (e *encoder) len() int { return e.before + len(e.buffer) - e.start }

func (e *encoder) isSmall() bool {
	return cap(e.buffer) <= pooledBytes && max(cap(e.seen.blocks), cap(e.waiting)) <= pooledBlocks
}

func (e *encoder) reset() {
	for i := 0; i < len(e.parts); i++ { // there is seldom more than one, for which clear would be a call
		e.parts[i] = nil
	}
	e.seen.clear()
	e.parts, e.buffer, e.start, e.before, e.hasInner = e.parts[:0], e.buffer[:0], 0, 0, false
}

func (e *encoder) encode(p *plan, value unsafe.Pointer) {
	e.pass(p, value)
	// A pointer may be met before the block that it points into, so only now are they all known.
	if e.hasInner && e.findPlaces() {
		e.reset()
		e.pass(p, value)
		e.within = nil
	}
	e.endPart()
}

func (e *encoder) pass(p *plan, value unsafe.Pointer) {
	e.value(p, value)
	for len(e.waiting) > 0 {
		e.contents(pop(&e.waiting))
	}
}

func pop(blocks *[]block) block {
	last := len(*blocks) - 1
	b := (*blocks)[last]
	(*blocks)[last], *blocks = block{}, (*blocks)[:last]
	return b
}

// findPlaces finds the pointers that point inside other blocks, and reports whether there are any.
func (e *encoder) findPlaces() bool {
	for _, b := range e.seen.blocks {
		if b.link != nil && (b.link.inner || b.link.outer) {
			e.order = append(e.order, b)
		}
	}
	// Of two that start together, the one that holds the other comes first.
	slices.SortFunc(e.order, func(a, b block) int {
		if a.at != b.at {
			return cmp.Compare(uintptr(a.at), uintptr(b.at))
		}
		if a.size() != b.size() {
			return cmp.Compare(b.size(), a.size())
		}
		if a.link.kind == reflect.Slice || b.link.kind != reflect.Slice && holds(a.link.element.typ, b.link.element.typ) {
			return -1
		}
		return 1
	})
	var outer block
	for _, b := range e.order {
		offset := uintptr(b.at) - uintptr(outer.at)
		switch {
		case outer.link == nil || offset+b.size() > outer.size():
			outer = b
		case b.link.inner && outer.link.outer && holdsAt(outer.link.element.typ, b.link.element.typ, offset%outer.link.element.size):
			if e.within == nil {
				e.within = map[block]place{}
			}
			e.within[b] = place{outer, offset}
		}
	}
	clear(e.order)
	e.order = e.order[:0]
	return e.within != nil
}

func (e *encoder) endPart() {
	e.parts = append(e.parts, e.buffer[e.start:])
	e.before, e.start = e.len(), len(e.buffer)
}

func (e *encoder) number(n int) { e.buffer = binary.AppendUvarint(e.buffer, uint64(n)) }

func (e *encoder) bytes(data []byte) {
	if len(data) < ownPart {
		e.buffer = append(e.buffer, data...)
		return
	}
	e.endPart()
	e.parts, e.before = append(e.parts, data), e.before+len(data)
}

func (e *encoder) word(w uint64) { e.buffer = binary.LittleEndian.AppendUint64(e.buffer, w) }

// A string is twice its length and its bytes, or twice the number of a block and one.
func appendText(to []byte, s string) []byte {
	return append(binary.AppendUvarint(to, uint64(2*len(s))), s...)
}

func (e *encoder) text(s string) {
	if n, b := len(s), e.buffer; n >= 4 && n <= 16 && cap(b)-len(b) > 16 {
		// Most strings are so short that two overlapping words take less than a call of copy.
		to, from := b[len(b):len(b)+17], unsafe.Slice(unsafe.StringData(s), n)
		if to[0] = byte(2 * n); n >= 8 {
			*(*[8]byte)(to[1:]), *(*[8]byte)(to[n-7:]) = [8]byte(from), [8]byte(from[n-8:])
		} else {
			*(*[4]byte)(to[1:]), *(*[4]byte)(to[n-3:]) = [4]byte(from), [4]byte(from[n-4:])
		}
		e.buffer = e.buffer[:len(b)+1+n]
		return
	}
	if len(s) < sharedText {
		e.buffer = appendText(e.buffer, s)
		return
	}
	at := unsafe.Pointer(unsafe.StringData(s))
	if number, known := e.seen.add(block{at: at, count: len(s)}); known {
		e.number(2*number + 1)
		return
	}
	e.number(2 * len(s))
	e.bytes(bytesAt(at, uintptr(len(s))))
}

func (e *encoder) value(p *plan, value unsafe.Pointer) {
	for i := range p.steps {
		s := &p.steps[i]
		switch at := unsafe.Add(value, s.offset); s.kind {
		case scalars:
			if s.size == 8 {
				e.word(binary.LittleEndian.Uint64(bytesAt(at, 8)))
			} else {
				e.bytes(bytesAt(at, s.size))
			}
		case text:
			e.text(*(*string)(at))
		case array:
			e.values(s.element, at, s.count)
		case linked:
			b := block{link: s.link, at: *(*unsafe.Pointer)(at), count: 1}
			if s.link.kind == reflect.Slice {
				b.count = (*slice)(at).len
			}
			e.block(b)
		case instant:
			e.buffer = appendInstant(e.buffer, at)
		case zone:
			e.buffer = appendZone(e.buffer, at)
		case address:
			e.buffer = appendAddress(e.buffer, at)
		}
	}
}

func (e *encoder) values(p *plan, at unsafe.Pointer, count int) {
	if p.flat {
		e.bytes(bytesAt(at, p.size*uintptr(count)))
		return
	}
	for i := range uintptr(count) {
		e.value(p, unsafe.Add(at, i*p.size))
	}
}

func (e *encoder) block(b block) {
	l := b.link
	if b.at == nil {
		e.number(nilBlock)
		return
	}
	if l.inner {
		e.hasInner = true
		if in, ok := e.within[b]; ok {
			e.number(withinBlock)
			e.number(in.outer.link.index)
			e.number(int(in.offset))
			e.block(in.outer)
			return
		}
	}
	if l.shared {
		if number, known := e.seen.add(b); known {
			e.number(knownBlock)
			e.number(number)
			return
		}
	}
	if l.kind == reflect.Map {
		b.count = len(asMap[struct{}, struct{}](b.at)) // every map keeps its length in the same place
	}
	e.number(newBlock + b.count)
	switch {
	case l.isFlatSlice():
		for e.len()&(l.element.align-1) != 0 {
			e.buffer = append(e.buffer, 0)
		}
		e.bytes(bytesAt(b.at, b.size()))
	case e.depth == maxDepth:
		e.waiting = append(e.waiting, b)
	default:
		e.depth++
		e.contents(b)
		e.depth--
	}
}

func (e *encoder) contents(b block) {
	l := b.link
	if l.kind == reflect.Pointer && !l.element.flat {
		e.value(l.element, b.at)
		return
	}
	if l.kind != reflect.Map && l.special != texts {
		e.values(l.element, b.at, b.count)
		return
	}
	switch l.special {
	case texts:
		for _, s := range unsafe.Slice((*string)(b.at), b.count) {
			e.text(s)
		}
	case textToText:
		for key, element := range asMap[string, string](b.at) {
			e.text(key)
			e.text(element)
		}
	case textToWord:
		for key, element := range asMap[string, uint64](b.at) {
			e.text(key)
			e.word(element)
		}
	case wordToWord:
		for key, element := range asMap[uint64, uint64](b.at) {
			e.word(key)
			e.word(element)
		}
	default:
		s := e.take(l)
		s.setMap(b.at)
		for s.entries.Reset(s.whole); s.entries.Next(); {
			s.key.SetIterKey(&s.entries)
			s.element.SetIterValue(&s.entries)
			e.value(l.key, addressOf(s.key))
			e.value(l.element, addressOf(s.element))
			if len(e.parts) > 0 {
				e.detach(l, s)
			}
		}
		e.put(l, s)
	}
}

// detach gives a scratch new variables if the output may refer to a large array in the old.
func (e *encoder) detach(l *link, s *scratch) {
	if max(l.key.size, l.element.size) >= ownPart {
		s.key, s.element = reflect.New(l.key.typ).Elem(), reflect.New(l.element.typ).Elem()
	}
}
