package cache

import (
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"math/bits"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
)

// A store is a cache of bytes.
type store struct {
	heap    *tenure.Heap
	blocks  tenure.Global[blockTable]
	seed    maphash.Seed
	shards  []shard
	charts  []atomic.Pointer[chart] // of each shard's index
	largest int                     // entry
	started time.Time
	// ballast is never touched. Go paces its collector by the size of its own heap, of which
	// a cache is no part, and would otherwise collect every few megabytes of values that Get returns.
	// About as much more garbage gathers, so it counts against the limit.
	ballast []byte

	_    [64]byte // keeps what changes off the cache lines of what does not
	pool pool
	// hoarding lets one Set at a time collect many pages. Several could each get some, and wait for ever.
	hoarding sync.Mutex
}

const (
	// A shard's unfilled pages are about 1% of this.
	bytesPerShard = 2 * config.MB
	mostShards    = 1024
)

func newStore(limit tenure.Bytes) (*store, error) {
	// Blocks never die, so the heap is all old generation, and they go straight there.
	heap, err := tenure.New(tenure.Config{
		MaxHeap: limit, InitialHeap: limit, Collector: config.Serial,
		Generations: config.Generations{InitialYoung: 1, MaxYoung: 1, PretenureSize: pageSize},
		Memory:      config.Memory{NoBallast: true}, // the store has its own, which is within the limit
	})
	if err != nil {
		return nil, err
	}
	layout, err := tenure.LayoutOf[block](heap)
	if err != nil {
		return nil, errors.Join(err, heap.Close())
	}
	// What is held back covers the table of blocks, the pool's lists and the heap's own tables.
	ballast := min(limit/20, 64*config.MB)
	blocks := int((limit - ballast - limit/100 - heap.Config().Generations.MaxYoung - 32*config.KB) / layout.Size())
	shards := 1 << (bits.Len64(uint64(min(limit/bytesPerShard, mostShards))|1) - 1)
	s := &store{heap: heap, seed: maphash.MakeSeed(), shards: make([]shard, shards), largest: int(min(limit/4, 2*config.GB)), started: time.Now()}
	s.charts, s.ballast = make([]atomic.Pointer[chart], shards), make([]byte, ballast)
	s.pool.limit = blocks * blockPages
	if err := heap.Do(func(m *tenure.Mutator) error {
		s.blocks = tenure.NewGlobal(m, tenure.NewArray[tenure.WideField[block]](m, blocks))
		return nil
	}); err != nil {
		return nil, errors.Join(err, heap.Close())
	}
	return s, nil
}

// now starts at the time of day, but is not moved when that is set.
func (s *store) now() instant { return instant(s.started.UnixNano() + int64(time.Since(s.started))) }

func (s *store) hash(key []byte) hash { return hash(maphash.Bytes(s.seed, key)) }

func (s *store) shardOf(h hash) int { return int(h) & (len(s.shards) - 1) }

// announce returns the hash of a key, and starts to load its slot, which then arrives while the
// caller waits for the lock.
func (s *store) announce(key []byte) hash {
	h := s.hash(key)
	if c := s.charts[s.shardOf(h)].Load(); c != nil {
		c.prefetch(h)
	}
	return h
}

// visit runs f, which must reach no safepoint, on the pages. The caller holds a shard's lock.
func (s *store) visit(f func(v pages)) error {
	return s.heap.Do(func(m *tenure.Mutator) error {
		f(pages{m, s.blocks.Get(m)})
		return nil
	})
}

// find is [index.find] for an entry that has not expired.
func (s *store) find(v pages, in *shard, h hash, key []byte) (i uint, at position, found bool) {
	i, at, found = in.index.find(v, h, key)
	if found && v.header(at).flags&hasExpiry != 0 && v.expiry(at) <= s.now() {
		in.kill(v, i, at)
		in.expirations++
		return 0, 0, false
	}
	return i, at, found
}

// tell passes a shard's news to the pool. Like every lock here, the pool's is taken outside Do.
func (s *store) tell(number int) {
	if in := &s.shards[number]; in.hasNews() {
		s.pool.hear(in, number)
	}
}

func (s *store) get(key []byte) (value []byte, found bool) {
	h := s.announce(key)
	in := &s.shards[s.shardOf(h)]
	in.mu.Lock()
	defer in.mu.Unlock()
	expirations := in.expirations
	_ = s.visit(func(v pages) { // a closed cache has nothing
		var at position
		if _, at, found = s.find(v, in, h, key); !found {
			in.misses++
			return
		}
		in.hits++
		e := v.header(at)
		if e.reads() < maxReads {
			e.flags++
		}
		value = v.read(v.skip(at, e.valueOffset()), int(e.valueLength))
	})
	if in.expirations != expirations {
		s.tell(s.shardOf(h))
	}
	return value, found
}

func (s *store) delete(key []byte) (found bool) {
	h := s.announce(key)
	in := &s.shards[s.shardOf(h)]
	in.mu.Lock()
	defer in.mu.Unlock()
	_ = s.visit(func(v pages) {
		i, at, ok := s.find(v, in, h, key)
		if found = ok; found {
			in.kill(v, i, at)
		}
	})
	s.tell(s.shardOf(h))
	return found
}

// errFull is the refusal of a restored entry.
var errFull = errors.New("cache: full")

// fewPages is the most that a Set waits to find in the pool all at once.
const fewPages = 4

func (s *store) put(h hash, key []byte, c *contents) error {
	if len(key) > math.MaxUint16 {
		return fmt.Errorf("%w: the key has %d bytes, and the limit is %d", ErrTooLarge, len(key), math.MaxUint16)
	}
	if size := len(key) + c.length; size > s.largest {
		return fmt.Errorf("%w: the entry has %d bytes, and the limit is %d", ErrTooLarge, size, s.largest)
	}
	var room [fewPages]pageID
	for taken := room[:0]; ; {
		shortage, err := s.offer(h, key, c, taken)
		if shortage == 0 || err != nil {
			if len(taken) > 0 {
				s.tidy()
			}
			return err
		}
		// The shard's lock is not held meanwhile, since making room takes those of others.
		if taken, err = s.obtain(room[:0], shortage, !c.restored); err != nil {
			return err
		}
	}
}

// offer gives a shard some pages, and tries to put an entry there.
func (s *store) offer(h hash, key []byte, c *contents, ids []pageID) (shortage int, err error) {
	in := &s.shards[s.shardOf(h)]
	in.mu.Lock()
	defer in.mu.Unlock()
	in.receive(ids)
	err = s.visit(func(v pages) {
		before := len(in.index.pages)
		if shortage = in.put(v, h, key, c); len(in.index.pages) != before {
			s.charts[s.shardOf(h)].Store(in.index.chart(v))
		}
	})
	if c.rest != nil && shortage == 0 && err == nil {
		err = s.complete(in, h, key, c.rest)
	}
	if shortage > 0 && in.surplus(0) > 0 {
		shortage += in.surplus(0) + 1 // the pool is about to take those back, and others may fill a page
	}
	s.tell(s.shardOf(h))
	return shortage, err
}

// patience is how many pages in a row may be cleaned for no gain, because all their entries
// have been read, before entries are evicted all the same. It bounds what one Set has to move, at 2 MB.
const patience = 512

// obtain appends n pages, for which it evicts if it may.
func (s *store) obtain(ids []pageID, n int, mayEvict bool) (_ []pageID, err error) {
	least := n
	if n > fewPages && mayEvict {
		s.hoarding.Lock()
		defer s.hoarding.Unlock()
		least = 1
	}
	for futile := 0; ; {
		if ids, err = s.take(ids, least, n-len(ids)); err != nil || len(ids) == n {
			return ids, err
		}
		if !mayEvict {
			return nil, errFull
		}
		severity := evictUnread
		if futile >= patience {
			severity = evictAll
		}
		gained, err := s.clean(severity)
		if err != nil {
			return nil, err
		}
		if futile++; gained {
			futile = 0
		}
	}
}

// take appends up to most pages from the pool, or none if it has fewer than least.
func (s *store) take(ids []pageID, least, most int) ([]pageID, error) {
	p := &s.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.available() < least {
		return ids, nil
	}
	for len(p.free) < most && p.made < p.limit {
		if err := s.makeBlock(p.made / blockPages); err != nil {
			return nil, err
		}
		for range blockPages {
			p.free = append(p.free, pageID(p.made))
			p.made++
		}
	}
	kept := max(0, len(p.free)-most)
	ids, p.free = append(ids, p.free[kept:]...), p.free[:kept]
	return ids, nil
}

func (s *store) makeBlock(number int) error {
	return s.heap.Do(func(m *tenure.Mutator) error {
		b := tenure.NewObject[block](m)
		s.blocks.Get(m).At(number).Set(m, b)
		return nil
	})
}

// clean cleans the page whose turn it is, and reports whether the pool has gained by that.
func (s *store) clean(severity severity) (gained bool, err error) {
	number, kind, compact, ok := s.pool.nextTurn()
	if !ok {
		runtime.Gosched() // other calls have all the pages in hand, and are about to fill them
		return false, s.visit(func(pages) {})
	}
	if compact {
		severity = evictNone
	}
	in := &s.shards[number]
	in.mu.Lock()
	defer in.mu.Unlock()
	err = s.visit(func(v pages) { in.clean(v, s, kind, severity) })
	return s.pool.hear(in, number), err
}

// tidy follows the taking of a page. Since a quarter of what it cleans is garbage, it gains on that.
func (s *store) tidy() {
	for turns := 8; turns > 0 && s.pool.isLittered(len(s.shards)); turns-- {
		_, _ = s.clean(evictNone) // a closed cache needs no tidying
	}
}

func (s *store) stats() (all Stats) {
	for i := range s.shards {
		in := &s.shards[i]
		in.mu.Lock()
		all.Entries += in.index.entries
		for _, q := range in.queues {
			all.Bytes += tenure.Bytes(q.size - q.garbage)
		}
		all.Hits, all.Misses = all.Hits+in.hits, all.Misses+in.misses
		all.Evictions, all.Expirations = all.Evictions+in.evictions, all.Expirations+in.expirations
		in.mu.Unlock()
	}
	return all
}
