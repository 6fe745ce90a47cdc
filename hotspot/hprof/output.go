package hprof

import (
	"encoding/binary"
	"io"
	"sync/atomic"
)

// The tags of records.
const (
	tagString    = 0x01
	tagLoadClass = 0x02
	tagFrame     = 0x04
	tagTrace     = 0x05
	tagSegment   = 0x1C
	tagEnd       = 0x2C
)

// The tags of the records within a segment.
const (
	tagGlobalRoot     = 0x01
	tagFrameRoot      = 0x03
	tagClassRoot      = 0x05
	tagMonitorRoot    = 0x07
	tagThreadRoot     = 0x08
	tagClass          = 0x20
	tagInstance       = 0x21
	tagObjectArray    = 0x22
	tagPrimitiveArray = 0x23
)

const (
	idSize       = 8
	recordHeader = 9
	// noTrace is the serial number of an empty trace, for where an object was allocated.
	noTrace = 1
	// bufferSize is small enough for the kernel to copy a buffer out of the cache.
	bufferSize = 256 << 10
)

var be = binary.BigEndian

// A destination is a [plainFile] or a [compressor].
type destination interface {
	io.WriterAt
	// trim is called once a whole dump of the given size has been written.
	trim(size int64) error
}

// An output is a file that several goroutines write at once, each to the ranges that it
// has reserved. Segments may come in any order.
type output struct {
	file io.WriterAt
	size atomic.Int64
	err  atomic.Pointer[error] // the first
}

func (o *output) reserve(size int) (at int64) { return o.size.Add(int64(size)) - int64(size) }

func (o *output) writeAt(b []byte, at int64) {
	if o.failed() {
		return
	}
	if _, err := o.file.WriteAt(b, at); err != nil {
		o.fail(err)
	}
}

func (o *output) append(b []byte) { o.writeAt(b, o.reserve(len(b))) }

func (o *output) fail(err error) { o.err.CompareAndSwap(nil, &err) }

func (o *output) failed() bool { return o.err.Load() != nil }

// A record is built from its fields in order.
type record []byte

func (r record) u1(v byte) record                { return append(r, v) }
func (r record) u2(v int) record                 { return be.AppendUint16(r, uint16(v)) }
func (r record) u4(v int) record                 { return be.AppendUint32(r, uint32(v)) }
func (r record) id(v id) record                  { return be.AppendUint64(r, uint64(v)) }
func (r record) tag(tag byte, length int) record { return r.u1(tag).u4(0).u4(length) }

// A segment is one goroutine's buffer of heap records.
type segment struct {
	*output
	buffer []byte // starts with room for the header
}

func newSegment(o *output) segment { return segment{o, make([]byte, recordHeader, bufferSize)} }

// take returns room for a record of the given size, which the caller must fill before it
// takes more.
func (s *segment) take(size int) []byte {
	if len(s.buffer)+size > cap(s.buffer) {
		s.makeRoom(size)
	}
	at := len(s.buffer)
	s.buffer = s.buffer[:at+size]
	return s.buffer[at:]
}

func (s *segment) makeRoom(size int) {
	if s.flush(); recordHeader+size > cap(s.buffer) {
		s.buffer = make([]byte, recordHeader, recordHeader+size)
	}
}

func (s *segment) add(r record) { copy(s.take(len(r)), r) }

func (s *segment) flush() {
	if length := len(s.buffer) - recordHeader; length > 0 {
		record(s.buffer[:0]).tag(tagSegment, length)
		s.append(s.buffer)
		s.buffer = s.buffer[:recordHeader]
	}
}
