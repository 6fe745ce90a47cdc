// Package perfdata writes HotSpot's counter file, which jps and jstat read.
//
// Readers map the file, and find each value at the offset where they first saw it. The
// writer does not map it: a store to such a page can wait for the disk while holding up
// Go's scheduler, and is fatal if the file has been truncated.
package perfdata

import (
	"encoding/binary"
	"strconv"
	"strings"
)

// Units say what a number counts.
type Units byte

// The units.
const (
	None Units = 1 + iota
	Bytes
	Ticks // nanoseconds here
	Events
	chars
	Hertz
)

// A Counter is a named number or string.
type Counter struct {
	name     string
	units    Units
	constant bool
	number   int64
	text     string
	room     int // for text and its NUL
}

// Number returns a counter whose value may change.
func Number(name string, units Units, value int64) Counter {
	return Counter{name: name, units: units, number: value}
}

// Text returns a string that may change. It is cut to at most room bytes.
func Text(name, value string, room int) Counter {
	value = strings.ToValidUTF8(value[:min(len(value), room)], "")
	return Counter{name: name, units: chars, text: value, room: room + 1}
}

// Constant returns a string that never changes.
func Constant(name, value string) Counter {
	const longest = 8 << 10
	c := Text(name, value, min(len(value), longest))
	c.constant = true
	return c
}

// String returns the counter as jcmd's PerfCounter.print shows it.
func (c Counter) String() string {
	if c.units == chars {
		return c.name + `="` + c.text + `"`
	}
	return c.name + "=" + strconv.FormatInt(c.number, 10)
}

const (
	headerSize     = 32
	entryFixedSize = 20
)

var order = binary.LittleEndian

// encode appends the file's content to buffer[:0]. The same counters give the same
// offsets, whatever their values.
func encode(buffer []byte, counters []Counter) []byte {
	const littleEndian, major, minor, accessible = 1, 2, 0, 1
	b := buffer[:0]
	b = append(b, 0xca, 0xfe, 0xc0, 0xc0, littleEndian, major, minor, accessible)
	b = append(b, make([]byte, headerSize-len(b))...)
	for i := range counters {
		b = counters[i].appendTo(b)
	}
	order.PutUint32(b[8:], uint32(len(b)))
	order.PutUint32(b[24:], headerSize)
	order.PutUint32(b[28:], uint32(len(counters)))
	return b
}

func (c *Counter) appendTo(b []byte) []byte {
	const constant, variable = 1, 3
	kind, size, variability, supported := byte('J'), 8, byte(variable), byte(0)
	if c.units == chars {
		kind, size = 'B', roundUp(c.room, 8)
	}
	if c.constant {
		variability = constant
	}
	if strings.HasPrefix(c.name, "java.") {
		supported = 1
	}
	start, data := len(b), roundUp(entryFixedSize+len(c.name)+1, 8)
	b = append(b, make([]byte, data+size)...)
	entry := b[start:]
	order.PutUint32(entry, uint32(len(entry)))
	order.PutUint32(entry[4:], entryFixedSize)
	order.PutUint32(entry[8:], uint32(c.room))
	entry[12], entry[13], entry[14], entry[15] = kind, supported, byte(c.units), variability
	order.PutUint32(entry[16:], uint32(data))
	copy(entry[entryFixedSize:], c.name)
	order.PutUint64(entry[data:], uint64(c.number))
	copy(entry[data:], c.text)
	return b
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// Encode returns the content of a counter file.
func Encode(counters []Counter) []byte { return encode(nil, counters) }
