package hprof

import (
	"encoding/binary"
	"iter"
	"math"

	"golang.org/x/sys/cpu"

	"github.com/tenure-gc/tenure/inspect"
)

var le = binary.LittleEndian

// The sizes of records, less their values.
const (
	instanceHeader       = 1 + idSize + 4 + idSize + 4
	objectArrayHeader    = 1 + idSize + 4 + 4 + idSize
	primitiveArrayHeader = 1 + idSize + 4 + 4 + 1
)

// maxRecord is what a segment can hold. Only tests change it.
var maxRecord = math.MaxUint32

// An encoder writes objects, on one goroutine.
type encoder struct {
	segment
	*inspect.Model
	chunk     []byte // for an array that has a segment to itself
	truncated int

	intBox, floatBox, constantBox id

	_ cpu.CacheLinePad // from the next goroutine's encoder
}

func newEncoder(model *inspect.Model, out *output) *encoder {
	return &encoder{segment: newSegment(out), Model: model,
		intBox: model.Boot(inspect.IntBox), floatBox: model.Boot(inspect.FloatBox), constantBox: model.Boot(inspect.ConstantBox)}
}

func (e *encoder) writeObjects(objects iter.Seq[inspect.RawObject], plans *plans) {
	objects(func(obj inspect.RawObject) bool {
		at := plans.find(obj.Layout())
		if p := plans.byLayout[at]; p != nil && (!p.picky || !isOmitted(&plans.all[at], obj)) {
			e.write(p, obj.Address(), obj)
		}
		return !e.failed()
	})
	e.flush()
}

func isOmitted(l *inspect.Layout, obj inspect.RawObject) bool {
	if l.PartOf != nil {
		if _, is := l.PartOf(obj); is {
			return true
		}
	}
	return l.IsClass != nil && l.IsClass(obj.Address())
}

func (e *encoder) write(p *plan, obj id, from []byte) {
	if p.stride != 0 {
		e.writeArray(p, obj, from)
		return
	}
	to := e.instance(obj, p.class, p.size)
	for i := range p.steps {
		s := &p.steps[i]
		switch field, value := from[s.from:], to[s.to:]; s.op {
		case copy1:
			value[0] = field[0]
		case swap2:
			be.PutUint16(value, le.Uint16(field))
		case swap4:
			be.PutUint32(value, le.Uint32(field))
		case swap8:
			be.PutUint64(value, le.Uint64(field))
		case narrow:
			be.PutUint64(value, uint64(e.Target(field[:4])))
		default:
			be.PutUint64(value, uint64(e.idOf(s, obj, from, s.from)))
		}
	}
	for _, s := range p.within {
		e.writeWithin(s, obj, from, s.from)
	}
}

// instance starts a record, and returns the room for its values.
func (e *encoder) instance(obj, class id, size int) []byte {
	to := e.take(instanceHeader + size)
	header := (*[instanceHeader]byte)(to)
	header[0] = tagInstance
	be.PutUint64(header[1:], uint64(obj))
	be.PutUint32(header[9:], noTrace)
	be.PutUint64(header[13:], uint64(class))
	be.PutUint32(header[21:], uint32(size))
	return to[instanceHeader:]
}

// idOf returns what a field or element at an offset is shown as, if it is no plain copy.
func (e *encoder) idOf(s *step, obj id, from []byte, offset int) id {
	field := from[offset : offset+s.size]
	switch s.op {
	case referent:
		return e.Follow(field)
	case value:
		if v := e.Value(field); v.IsNil() || v.Ref() != nil {
			return e.Target(field)
		}
	}
	return inspect.PartID(obj, offset)
}

// writeWithin writes the object that a part or a Value is shown as, if there is one.
func (e *encoder) writeWithin(s *step, obj id, from []byte, offset int) {
	field, self := from[offset:offset+s.size], inspect.PartID(obj, offset)
	if s.op == part {
		if s.size == 0 {
			field = from[offset:]
		}
		e.write(s.part, self, field)
		return
	}
	v := e.Value(field)
	if i, ok := v.Int(); ok {
		be.PutUint64(e.instance(self, e.intBox, 8), uint64(i))
	} else if f, ok := v.Float(); ok {
		be.PutUint64(e.instance(self, e.floatBox, 8), math.Float64bits(f))
	} else if c, ok := v.Constant(); ok {
		be.PutUint32(e.instance(self, e.constantBox, 4), c)
	}
}

func (e *encoder) writeArray(p *plan, obj id, from []byte) {
	s, headerSize := &p.steps[0], objectArrayHeader
	if p.primitive != 0 {
		headerSize = primitiveArrayHeader
	}
	length := p.length(len(from))
	if headerSize+length*p.size > maxRecord {
		length = (maxRecord - headerSize) / p.size
		e.truncated++
	}
	if size := headerSize + length*p.size; size <= bufferSize/2 {
		to := e.take(size)
		p.arrayHeader(to[:0], obj, length)
		e.elements(p, to[headerSize:], obj, from, s.from)
	} else {
		e.writeLarge(p, p.arrayHeader(record{}.tag(tagSegment, size), obj, length), obj, from, length)
	}
	if len(p.within) > 0 {
		for i := 0; i < length && !e.failed(); i++ {
			e.writeWithin(s, obj, from, s.from+i*p.stride)
		}
	}
}

func (p *plan) arrayHeader(r record, obj id, length int) record {
	if p.primitive != 0 {
		return r.u1(tagPrimitiveArray).id(obj).u4(noTrace).u4(length).u1(p.primitive)
	}
	return r.u1(tagObjectArray).id(obj).u4(noTrace).u4(length).id(p.class)
}

// writeLarge gives an array a segment of its own, and writes it a chunk at a time.
func (e *encoder) writeLarge(p *plan, header record, obj id, from []byte, length int) {
	at, first := e.reserve(len(header)+length*p.size), p.steps[0].from
	e.writeAt(header, at)
	at += int64(len(header))
	if p.steps[0].op == copy1 && p.stride == 1 {
		e.writeAt(from[first:first+length], at)
		return
	}
	if e.chunk == nil {
		e.chunk = make([]byte, bufferSize)
	}
	for done := 0; done < length && !e.failed(); done += bufferSize / p.size {
		chunk := e.chunk[:min((length-done)*p.size, bufferSize)]
		e.elements(p, chunk, obj, from, first+done*p.stride)
		e.writeAt(chunk, at+int64(done*p.size))
	}
}

// elements fills to with the elements that start at an offset.
func (e *encoder) elements(p *plan, to []byte, obj id, from []byte, offset int) {
	switch s, stride := &p.steps[0], p.stride; {
	case s.op == copy1 && stride == 1:
		copy(to, from[offset:])
	case s.op == copy1:
		for i := range to {
			to[i] = from[offset+i*stride]
		}
	case s.op == swap2:
		for ; len(to) >= 2; to, offset = to[2:], offset+stride {
			be.PutUint16(to, le.Uint16(from[offset:]))
		}
	case s.op == swap4:
		for ; len(to) >= 4; to, offset = to[4:], offset+stride {
			be.PutUint32(to, le.Uint32(from[offset:]))
		}
	case s.op == swap8:
		for ; len(to) >= 8; to, offset = to[8:], offset+stride {
			be.PutUint64(to, le.Uint64(from[offset:]))
		}
	case s.op == narrow:
		for ; len(to) >= 8; to, offset = to[8:], offset+stride {
			be.PutUint64(to, uint64(e.Target(from[offset:offset+4])))
		}
	default:
		for ; len(to) >= 8; to, offset = to[8:], offset+stride {
			be.PutUint64(to, uint64(e.idOf(s, obj, from, offset)))
		}
	}
}
