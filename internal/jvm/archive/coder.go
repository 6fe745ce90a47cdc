package archive

import (
	"encoding/binary"
	"unsafe"
)

// A coder writes values or reads them, so that one function describes both directions.
type coder struct {
	reading, failed bool
	unread          string // of which each text that is read is a part
	written         []byte
}

func (c *coder) number(n *int) {
	if !c.reading {
		c.written = binary.AppendUvarint(c.written, uint64(*n))
		return
	}
	v, size := binary.Uvarint([]byte(c.unread[:min(len(c.unread), binary.MaxVarintLen32)]))
	if size <= 0 {
		c.failed, c.unread, v, size = true, "", 0, 0
	}
	*n, c.unread = int(v), c.unread[size:]
}

// count is for things that take at least a byte each.
func (c *coder) count(n int) int {
	if c.number(&n); c.reading && n > len(c.unread) {
		c.failed, c.unread, n = true, "", 0
	}
	return n
}

func (c *coder) flag(b *bool) {
	var n int
	if *b {
		n = 1
	}
	if c.number(&n); c.reading {
		*b = n != 0
	}
}

func (c *coder) text(s *string) {
	if n := c.count(len(*s)); c.reading {
		*s, c.unread = c.unread[:n], c.unread[n:]
	} else {
		c.written = append(c.written, *s...)
	}
}

// bytes is for some that never change.
func (c *coder) bytes(b *[]byte) {
	s := unsafe.String(unsafe.SliceData(*b), len(*b))
	if c.text(&s); c.reading {
		*b = unsafe.Slice(unsafe.StringData(s), len(s))
	}
}

func list[T any](c *coder, all *[]T, each func(*T)) {
	if n := c.count(len(*all)); c.reading && n > 0 {
		*all = make([]T, n)
	}
	for i := range *all {
		each(&(*all)[i])
	}
}
