package cache

import (
	"bytes"
	"math"
	"time"
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// All of a cache's memory is pages of one size, so any that is freed serves any need, and
// there is nothing to compact. The types of this file are stored data: see [saved].

const (
	pageSize   = 4096
	blockPages = 16
	wordSize   = 8
)

type (
	page   [pageSize / wordSize]uint64
	pageID uint32
)

// A block is the object that holds some pages. Its size leaves little over in a small heap.
type block struct {
	pages [blockPages]page
	next  [blockPages]pageID // for a full page of a queue, the one after it
}

type blockTable = tenure.Array[tenure.WideField[block]]

// A position is a page and an offset in it. Bytes from there on go on in the next page.
type position uint64

func startOf(id pageID) position { return position(id) * pageSize }
func (p position) page() pageID  { return pageID(p / pageSize) }
func (p position) room() int     { return pageSize - int(p%pageSize) }

// pages is a view of all pages, which is good until the next safepoint.
type pages struct {
	m      *tenure.Mutator
	blocks *blockTable
}

func (v pages) block(id pageID) *block { return v.blocks.At(int(id / blockPages)).Get(v.m) }
func (v pages) next(id pageID) *pageID { return &v.block(id).next[id%blockPages] }

// pointer does its own arithmetic. Go would check for nil by reading the start of the block or
// the page, which is one more cache miss.
func (v pages) pointer(at position) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(v.block(at.page())), at%(blockPages*pageSize))
}

func (v pages) page(id pageID) *page { return (*page)(v.pointer(startOf(id))) }

// word returns the word at a position that is a multiple of its size.
func (v pages) word(at position) *uint64 { return (*uint64)(v.pointer(at)) }

// rest returns the bytes from a position to the end of its page.
func (v pages) rest(at position) []byte { return unsafe.Slice((*byte)(v.pointer(at)), at.room()) }

func (v pages) skip(at position, n int) position {
	for n >= at.room() {
		at, n = startOf(*v.next(at.page())), n-at.room()
	}
	return at + position(n)
}

// write returns the position after the data.
func (v pages) write(at position, data []byte) position {
	for len(data) > 0 {
		n := copy(v.rest(at), data)
		at, data = v.skip(at, n), data[n:]
	}
	return at
}

// prefetch starts to load what is likely to be a whole entry.
func (v pages) prefetch(at position) { mem.Prefetch512(mem.Addr(uintptr(v.pointer(at)))) }

// appendTo appends a copy of n bytes.
func (v pages) appendTo(to []byte, at position, n int) []byte {
	for n > 0 {
		part := min(n, at.room())
		to = append(to, v.rest(at)[:part]...)
		at, n = v.skip(at, part), n-part
	}
	return to
}

// read returns a copy of n bytes, aligned to a word.
func (v pages) read(at position, n int) []byte {
	if n <= at.room() {
		return bytes.Clone(v.rest(at)[:n])
	}
	return v.appendTo(make([]byte, 0, wholeWords(n)), at, n)
}

func (v pages) equal(at position, data []byte) bool {
	for len(data) > at.room() {
		if !bytes.Equal(v.rest(at), data[:at.room()]) {
			return false
		}
		at, data = startOf(*v.next(at.page())), data[at.room():]
	}
	return bytes.Equal(v.rest(at)[:len(data)], data)
}

func wholeWords(n int) int { return (n + wordSize - 1) &^ (wordSize - 1) }

// A header starts an entry. After it come the time of expiry if there is one, the key, the
// value, and what is spare. An entry is whole words, so a header never spans two pages.
type header struct {
	valueLength uint32
	keyLength   uint16
	spareWords  uint8 // left by a longer value that was overwritten
	flags       uint8
}

// The flags. The lowest two bits count reads.
const (
	maxReads      = 3
	isEstablished = 1 << 2 // it is in the main queue
	hasExpiry     = 1 << 3
	isDead        = 1 << 4 // it was deleted or replaced, and is not in the index
)

func (v pages) header(at position) *header { return (*header)(v.pointer(at)) }

func (h header) reads() uint8 { return h.flags & maxReads }

func (h header) queue() queueKind {
	if h.flags&isEstablished != 0 {
		return established
	}
	return probation
}

// keyOffset returns where the key is, from the start of the entry.
func (h header) keyOffset() int {
	if h.flags&hasExpiry != 0 {
		return 2 * wordSize
	}
	return wordSize
}

func (h header) valueOffset() int { return h.keyOffset() + int(h.keyLength) }
func (h header) used() int        { return h.valueOffset() + int(h.valueLength) }
func (h header) size() int        { return wholeWords(h.used()) + wordSize*int(h.spareWords) }

// An instant is nanoseconds since 1970 by a store's clock, or zero for never.
type instant int64

// plus stops at the end of time.
func (t instant) plus(d time.Duration) instant {
	if d > 0 && t+instant(d) < t {
		return math.MaxInt64
	}
	return t + instant(d)
}

func (v pages) expiry(at position) instant {
	if v.header(at).flags&hasExpiry == 0 {
		return 0
	}
	return instant(*v.word(v.skip(at, wordSize)))
}
