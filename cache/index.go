package cache

import (
	"math/bits"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// An index finds a shard's entries by their hashes. It is a table that is probed in order,
// spread over pages.
//
// The end of each page holds ghosts: marks of keys that were lately evicted on probation. One
// that comes back so soon was evicted too early, and is spared a second probation.
type index struct {
	pages   []pageID
	entries int
}

const (
	pageSlots  = 448
	pageGhosts = (pageSize - pageSlots*wordSize) / 2
)

// A hash is that of a key. Its top bits choose a slot, and its lowest a shard.
type hash uint64

// A slot has a tag, which is the top of a hash, above the position of an entry, in words. An empty one is zero.
type slot uint64

const positionBits, tagBits = 36, 28

func slotFor(h hash, at position) slot {
	return (slot(h)>>positionBits|1)<<positionBits | slot(at/wordSize)
}

func (s slot) position() position  { return position(s&(1<<positionBits-1)) * wordSize }
func (s slot) matches(t slot) bool { return (s^t)>>positionBits == 0 }

func (x *index) slots() uint { return uint(len(x.pages)) * pageSlots }

// home returns where the search for a slot starts. Homes are in the order of the hashes.
func (x *index) home(s slot) uint { return s.homeAmong(len(x.pages)) }

func (s slot) homeAmong(pages int) uint {
	return uint(s>>positionBits) * uint(pages) * pageSlots >> tagBits
}

// A chart has the addresses of an index's pages. It serves only for prefetching, so it needs
// neither a lock nor the heap, and may be out of date.
type chart []mem.Addr

func (x *index) chart(v pages) *chart {
	c := make(chart, len(x.pages))
	for i, id := range x.pages {
		c[i] = mem.AddrOf(v.page(id))
	}
	return &c
}

// prefetch starts to load what a search will read.
func (c chart) prefetch(h hash) {
	i := slotFor(h, 0).homeAmong(len(c))
	at := c[i/pageSlots] + mem.Addr(i%pageSlots*wordSize)
	mem.Prefetch([]mem.Addr{at, at + 48})
}

// appendRange appends the positions of the entries whose tags are from one up to another.
func (x *index) appendRange(v pages, found []position, from, to slot) []position {
	first, last := x.home(from<<positionBits), x.home((to-1)<<positionBits)
	for i := first; i < first+x.slots(); i++ {
		s := *x.at(v, i%x.slots())
		if s == 0 && i >= last {
			break
		}
		if tag := s >> positionBits; s != 0 && tag >= from && tag < to {
			v.prefetch(s.position())
			found = append(found, s.position())
		}
	}
	return found
}

func (x *index) place(i uint) position {
	return startOf(x.pages[i/pageSlots]) + position(i%pageSlots*wordSize)
}

func (x *index) at(v pages, i uint) *slot { return (*slot)(v.pointer(x.place(i))) }

// from returns the slots from one to the end of its page.
func (x *index) from(v pages, i uint) []slot { return unsafe.Slice(x.at(v, i), pageSlots-i%pageSlots) }

func (x *index) after(i uint) uint {
	if i+1 == x.slots() {
		return 0
	}
	return i + 1
}

// find returns the place of a key's slot, and the position of its entry.
func (x *index) find(v pages, h hash, key []byte) (i uint, at position, found bool) {
	if x.entries == 0 {
		return 0, 0, false
	}
	wanted := slotFor(h, 0)
	for i = x.home(wanted); ; i = x.after(i - 1) {
		for _, word := range x.from(v, i) {
			if word == 0 {
				return 0, 0, false
			}
			if word.matches(wanted) {
				at = word.position()
				v.prefetch(at)
				if e := v.header(at); int(e.keyLength) == len(key) && v.equal(v.skip(at, e.keyOffset()), key) {
					return i, at, true
				}
			}
			i++
		}
	}
}

// search returns the place of the first slot from the home of s on that holds wanted.
func (x *index) search(v pages, s, wanted slot) uint {
	for i := x.home(s); ; i = x.after(i - 1) {
		for _, word := range x.from(v, i) {
			if word == wanted {
				return i
			}
			i++
		}
	}
}

func (x *index) add(v pages, s slot) {
	*x.at(v, x.search(v, s, 0)) = s
	x.entries++
}

// remove empties a slot, and moves up those that had to pass it.
func (x *index) remove(v pages, hole uint) {
	x.entries--
	empty := x.at(v, hole)
	for i := x.after(hole); ; i = x.after(i) {
		next := x.at(v, i)
		if *next == 0 {
			*empty = 0
			return
		}
		// The differences wrap round as the table does, only further.
		if i-x.home(*next) >= i-hole {
			*empty, empty, hole = *next, next, i
		}
	}
}

// wantedPages returns the size that the index should have before it takes one more entry.
func (x *index) wantedPages() int {
	if slots := int(x.slots()); x.entries < slots*4/5 && (x.entries >= slots/4 || len(x.pages) == 1) {
		return len(x.pages)
	}
	return x.entries*9/5/pageSlots + 1
}

// moveTo moves the index to other pages, and returns the old ones.
func (x *index) moveTo(v pages, ids []pageID) []pageID {
	old := x.pages
	x.pages, x.entries = ids, 0
	for _, id := range ids {
		clear(v.page(id)[:])
	}
	for _, id := range old {
		for _, word := range v.page(id)[:pageSlots] {
			if word != 0 {
				x.add(v, slot(word))
			}
		}
	}
	return old
}

// ghost returns where a key's mark goes, which is in the page of its slot, and the mark.
func (x *index) ghost(v pages, h hash) (place *uint16, mark uint16) {
	ghosts := v.pointer(startOf(x.pages[x.home(slotFor(h, 0))/pageSlots]) + pageSlots*wordSize)
	h >>= bits.Len(mostShards - 1)
	return (*uint16)(unsafe.Add(ghosts, h%pageGhosts*2)), uint16(h/pageGhosts) | 1
}
