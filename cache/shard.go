package cache

import (
	"bufio"
	"math"
	"slices"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// A queue is entries in the order of their adding, one after another in a chain of pages.
type queue struct {
	front, back position // the page of back is never full
	size        int      // bytes
	garbage     int      // of those, the dead entries'
	// due is how many pages the front has yet to pass. It is negative after an entry that
	// spans several.
	due int

	// The pool has yet to hear of so many pages that were filled, and last heard these sizes.
	filled                int
	toldSize, toldGarbage int
}

type queueKind uint8

const (
	probation queueKind = iota
	established
	queueKinds
)

// A shard holds the entries of some hashes. Its methods need its lock, which is taken outside Do.
//
// Invariant cache.slack: a shard that has entries owns enough pages for the bytes of its queues
// however those lie in them. So moving an entry never waits for a page.
type shard struct {
	// All that a Get changes is in the first cache line.
	mu                        lock
	hits, misses, expirations uint64
	index                     index

	queues    [queueKinds]queue
	spare     []pageID
	owned     int // pages, spare or in the queues
	evictions uint64
	key       []byte // of the entry that is being cleaned
}

// contents is what an entry has besides its key.
type contents struct {
	value   [][]byte
	length  int
	expires instant
	// restored says that the entry comes from a file, with these flags. It neither replaces
	// nor evicts another.
	restored bool
	flags    uint8
	// rest stands in for a value that is too large for the buffer of its file. It is set to nil
	// if the key has a value already.
	rest *bufio.Reader
}

func (c *contents) header(key []byte) header {
	h := header{valueLength: uint32(c.length), keyLength: uint16(len(key)), flags: c.flags}
	if c.expires != 0 {
		h.flags |= hasExpiry
	}
	return h
}

// surplus returns how many pages the shard could do without, if it had some more bytes.
func (s *shard) surplus(more int) int {
	return s.owned - (s.queues[probation].size+s.queues[established].size+more)/pageSize - 2*int(queueKinds)
}

func (s *shard) receive(ids []pageID) {
	s.spare, s.owned = append(s.spare, ids...), s.owned+len(ids)
}

// giveUp returns n of the spare pages, in a slice that is good until the shard's next change.
func (s *shard) giveUp(n int) []pageID {
	kept := len(s.spare) - n
	ids := s.spare[kept:]
	s.spare, s.owned = s.spare[:kept], s.owned-n
	return ids
}

func (s *shard) takeSpare() position {
	last := len(s.spare) - 1
	id := s.spare[last]
	s.spare = s.spare[:last]
	return startOf(id)
}

// extend adds n bytes to the back of a queue, and returns where they start.
func (s *shard) extend(v pages, q *queue, n int) position {
	start := q.back
	for q.size += n; n >= q.back.room(); q.filled++ {
		next := s.takeSpare()
		*v.next(q.back.page()) = next.page()
		n, q.back = n-q.back.room(), next
	}
	q.back += position(n)
	return start
}

// advance takes n bytes from the front of a queue.
func (s *shard) advance(v pages, q *queue, n int) {
	for q.size -= n; n >= q.front.room(); q.due-- {
		s.spare = append(s.spare, q.front.page())
		n, q.front = n-q.front.room(), startOf(*v.next(q.front.page()))
	}
	q.front += position(n)
}

// kill takes an entry out of the index. Its room is freed when the front of its queue gets there.
func (s *shard) kill(v pages, i uint, at position) {
	s.index.remove(v, i)
	s.bury(v.header(at))
}

func (s *shard) bury(e *header) {
	e.flags |= isDead
	s.queues[e.queue()].garbage += e.size()
}

// put stores an entry, unless it needs more pages. It then changes nothing, and returns how many.
func (s *shard) put(v pages, h hash, key []byte, c *contents) (shortage int) {
	e := c.header(key)
	if s.index.pages != nil { // what a new entry needs arrives during the search
		ghost, _ := s.index.ghost(v, h)
		mem.Prefetch([]mem.Addr{mem.AddrOf(ghost)})
		v.prefetch(s.queues[probation].back)
	}
	i, at, found := s.index.find(v, h, key)
	if found {
		if c.restored {
			c.rest = nil
			return 0
		}
		old := v.header(at)
		e.flags |= old.flags & (maxReads | isEstablished)
		if spare := old.size() - e.size(); spare >= 0 && spare <= min(e.size()/2, wordSize*math.MaxUint8) {
			e.spareWords = uint8(spare / wordSize)
			write(v, at, e, key, c)
			return 0
		}
	}
	indexPages := 0
	if wanted := s.index.wantedPages(); !found && wanted != len(s.index.pages) {
		indexPages = wanted
	}
	if shortage = indexPages - s.surplus(e.size()); shortage > 0 {
		return shortage
	}
	if s.index.pages == nil {
		for kind := range s.queues {
			q := &s.queues[kind]
			q.front = s.takeSpare()
			q.back = q.front
		}
	}
	if indexPages > 0 {
		s.receive(s.index.moveTo(v, slices.Clone(s.giveUp(indexPages))))
	}
	if found {
		s.bury(v.header(at))
		at = s.extend(v, &s.queues[e.queue()], e.size())
		*s.index.at(v, i) = slotFor(h, at)
	} else {
		if ghost, mark := s.index.ghost(v, h); *ghost == mark {
			*ghost = 0
			e.flags |= isEstablished
		}
		at = s.extend(v, &s.queues[e.queue()], e.size())
		s.index.add(v, slotFor(h, at))
	}
	write(v, at, e, key, c)
	return 0
}

func write(v pages, at position, e header, key []byte, c *contents) {
	*v.header(at) = e
	if c.expires != 0 {
		*v.word(v.skip(at, wordSize)) = uint64(c.expires)
	}
	at = v.write(v.skip(at, e.keyOffset()), key)
	for _, part := range c.value {
		at = v.write(at, part)
	}
}

// A severity says which live entries a cleaning evicts. The others go to the back.
type severity uint8

const (
	evictNone severity = iota
	evictUnread
	evictAll
)

// clean takes the entries of one page from the front of a queue.
func (s *shard) clean(v pages, in *store, kind queueKind, severity severity) {
	q := &s.queues[kind]
	var now instant
	if q.due >= 0 {
		s.lookAhead(v, in, q.front)
	}
	for q.due++; q.due > 0; {
		e := *v.header(q.front)
		if e.flags&isDead != 0 {
			q.garbage -= e.size()
			s.advance(v, q, e.size())
			continue
		}
		s.key = v.appendTo(s.key[:0], v.skip(q.front, e.keyOffset()), int(e.keyLength))
		h, expires := in.hash(s.key), v.expiry(q.front)
		i := s.index.search(v, slotFor(h, q.front), slotFor(h, q.front))
		if expires != 0 && now == 0 {
			now = in.now()
		}
		switch {
		case expires != 0 && expires <= now:
			s.expirations++
		case severity == evictAll, severity == evictUnread && e.reads() == 0:
			s.evictions++
			if kind == probation {
				ghost, mark := s.index.ghost(v, h)
				*ghost = mark
			}
		default:
			if severity != evictNone {
				e.flags--
			}
			*s.index.at(v, i) = slotFor(h, s.requeue(v, q, e))
			continue
		}
		s.index.remove(v, i)
		s.advance(v, q, e.size())
	}
}

// lookAhead starts to load the rest of a full page, and the slots of its entries, so that their
// cache misses overlap.
func (s *shard) lookAhead(v pages, in *store, at position) {
	rest := v.rest(at)
	for offset := 0; offset < len(rest); offset += 512 {
		v.prefetch(at + position(offset))
	}
	var slots [64]mem.Addr // and ghosts
	n := 0
	for offset := 0; offset < len(rest) && n < len(slots); {
		e := v.header(at + position(offset))
		if e.flags&isDead == 0 && offset+e.valueOffset() <= len(rest) {
			h := in.hash(rest[offset+e.keyOffset() : offset+e.valueOffset()])
			ghost, _ := s.index.ghost(v, h)
			slots[n], slots[n+1] = mem.AddrOf(s.index.at(v, s.index.home(slotFor(h, 0)))), mem.AddrOf(ghost)
			n += 2
		}
		offset += e.size()
	}
	mem.Prefetch(slots[:n])
}

// requeue moves the entry at the front of a queue to the back of the main one, and returns where
// it is then. Pages pass from one to the other as it goes, so a large entry needs no room twice.
func (s *shard) requeue(v pages, from *queue, e header) position {
	to, spare := &s.queues[established], wordSize*int(e.spareWords)
	at := to.back
	e.flags, e.spareWords = e.flags|isEstablished, 0
	for left := e.size(); left > 0; {
		n := copy(v.rest(to.back), v.rest(from.front)[:min(left, from.front.room())])
		s.advance(v, from, n)
		s.extend(v, to, n)
		left -= n
	}
	s.advance(v, from, spare)
	*v.header(at) = e
	return at
}
