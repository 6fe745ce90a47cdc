package gc

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/roots"
)

// buffers allocates external buffers. They lie in Go's heap, so that a slice of one is safe
// to use for ever. But Go may not collect for a long time, so they lie in whole pages, which go
// back to the system as soon as their buffers are dead.
//
// A dead buffer's memory is normally never used again. Only if a few survivors keep many pages
// does a new buffer take the place of a dead one of the same heap.
type buffers struct {
	mu sync.Mutex
	// classes holds the shared pages, by how many buffers each has room for.
	classes map[uint8]*class
	waste   mem.Bytes // of dead buffers in pages that are in use
	// fresh is pages that were allocated together, since Go keeps a record of each allocation
	// for ever.
	fresh []byte
	dying *slab // lists those that have yet to be given back
}

type class struct {
	open  *slab // has places that were never used
	holed slab  // heads a ring of those with dead buffers
}

// A slab is a page of small buffers, or the pages of a large one.
type slab struct {
	start      *byte
	size       mem.Bytes
	places     uint8
	taken      uint8  // places so far
	dead       uint64 // a bit for each place
	prev, next *slab
}

const (
	mostPlaces = 64
	slabCost   = 96 // the struct, and the garbage that it is until Go collects it
	// An attachment's size has the buffer's length below placeShift, and its place above.
	placeShift = 48
)

// BufferCost returns the most that a new buffer can cost.
func BufferCost(size mem.Bytes) mem.Bytes {
	return mem.RoundUp(min(max(size, 1), 1<<placeShift), mem.PageSize) + slabCost
}

func (s *slab) bytes() []byte { return unsafe.Slice(s.start, s.size) }

func (s *slab) placeSize() mem.Bytes {
	return mem.RoundDown(s.size/mem.Bytes(s.places), mem.Word)
}

// NewBuffer returns the attachment for a zeroed buffer, whose [BufferCost] has been charged.
func (c *Core) NewBuffer(size mem.Bytes) roots.Attachment {
	places := uint8(min(mem.PageSize/mem.RoundUp(max(size, 1), mem.Word), mostPlaces))
	if places == 0 {
		pages := mem.RoundUp(size, mem.PageSize)
		return roots.Attachment{Value: &slab{start: &make([]byte, pages)[0], size: pages, places: 1, taken: 1}, Size: size}
	}
	s, place, isNew := c.buffers.share(places, c.Limit())
	if !isNew {
		c.Refund(BufferCost(size))
		c.ledger.recent.Add(-int64(BufferCost(size)))
	}
	return roots.Attachment{Value: s, Size: mem.Bytes(place)<<placeShift | size}
}

func (b *buffers) share(places uint8, limit mem.Bytes) (s *slab, place int, isNew bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	k := b.classes[places]
	if k == nil {
		if b.classes == nil {
			b.classes = map[uint8]*class{}
		}
		k = new(class)
		b.classes[places], k.holed.prev, k.holed.next = k, &k.holed, &k.holed
	}
	if s = k.holed.next; s != &k.holed && b.waste > limit/32 {
		place = bits.TrailingZeros64(s.dead)
		if s.dead &^= 1 << place; s.dead == 0 {
			s.unlink()
		}
		b.waste -= s.placeSize()
		clear(s.bytes()[mem.Bytes(place)*s.placeSize():][:s.placeSize()])
		return s, place, false
	}
	if isNew = k.open == nil || k.open.taken == places; isNew {
		k.open = &slab{start: &b.page()[0], size: mem.PageSize, places: places}
	}
	k.open.taken++
	return k.open, int(k.open.taken) - 1, isNew
}

// page returns one that is zero. The caller holds mu.
func (b *buffers) page() (page []byte) {
	if len(b.fresh) == 0 {
		b.fresh = make([]byte, 4*mem.PageSize)
	}
	page, b.fresh = b.fresh[:mem.PageSize:mem.PageSize], b.fresh[mem.PageSize:]
	return page
}

func (s *slab) unlink() { s.prev.next, s.next.prev, s.prev, s.next = s.next, s.prev, nil, nil }

// BufferOf returns the buffer of an attachment, if it is one.
func BufferOf(a *roots.Attachment) (buffer []byte, ok bool) {
	s, ok := a.Value.(*slab)
	if !ok {
		return nil, false
	}
	size := a.Size & (1<<placeShift - 1)
	return s.bytes()[a.Size>>placeShift*s.placeSize():][:size:size], true
}

// free notes a buffer's death, in a pause, and returns the bytes to refund.
func (b *buffers) free(s *slab, place mem.Bytes) mem.Bytes {
	b.mu.Lock()
	defer b.mu.Unlock()
	k := b.classes[s.places]
	if s.dead |= 1 << place; bits.OnesCount64(s.dead) < int(s.taken) {
		if b.waste += s.placeSize(); s.next == nil {
			s.prev, s.next = k.holed.prev, &k.holed
			s.prev.next, s.next.prev = s, s
		}
		return 0
	}
	b.waste -= mem.Bytes(s.taken-1) * s.placeSize()
	if s.next != nil {
		s.unlink()
	}
	if k != nil && k.open == s {
		k.open = nil
	}
	s.next, b.dying = b.dying, s
	return s.size + slabCost
}

// giveBack returns the dead pages to the system. That is slow, so it is put off until the
// end of the pause, or until the pause is about to use their room.
func (b *buffers) giveBack() {
	b.mu.Lock()
	s := b.dying
	b.dying = nil
	b.mu.Unlock()
	for ; s != nil; s = s.next {
		mem.Forget(s.bytes())
	}
}

// reapHosts refunds the hosts that have died, or all. The world must be stopped.
func (c *Core) reapHosts(all bool) {
	c.Hosts.Reap(all, func(a roots.Attachment) {
		if s, ok := a.Value.(*slab); ok {
			a.Size = c.buffers.free(s, a.Size>>placeShift)
		}
		c.Refund(a.Size)
	})
}
