package cache

import (
	"errors"
	"fmt"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
)

// saved is the root of a cache's image. The index is not used again, so hashes may change.
type saved[K, V any] struct {
	blocks tenure.WideField[blockTable]
	queues tenure.WideField[tenure.Array[savedQueue]]
	// skew is what the time of day was ahead of the store's clock.
	skew instant
	// These hold zero values, so that the image describes the two types.
	key   tenure.WideField[tenure.Packed[K]]
	value tenure.WideField[tenure.Packed[V]]
}

type savedQueue struct {
	front position
	size  int
}

func (c *Cache[K, V]) makeRoot(m *tenure.Mutator) error {
	c.root = tenure.NewGlobal(m, tenure.NewObject[saved[K, V]](m))
	c.root.Get(m).blocks.Set(m, c.store.blocks.Get(m))
	queues := tenure.NewArray[savedQueue](m, len(c.store.shards)*int(queueKinds))
	c.root.Get(m).queues.Set(m, queues)
	return errors.Join(describe(m, func() *tenure.WideField[tenure.Packed[K]] { return &c.root.Get(m).key }),
		describe(m, func() *tenure.WideField[tenure.Packed[V]] { return &c.root.Get(m).value }))
}

func describe[T any](m *tenure.Mutator, field func() *tenure.WideField[tenure.Packed[T]]) error {
	var zero T
	packed, err := tenure.Pack(m, zero)
	field().Set(m, packed)
	return err
}

// Save writes the entries to a file, as [tenure.Image.Save] does: atomically and durably. Other
// calls wait while it copies the cache in memory, and it holds that copy until it returns.
func (c *Cache[K, V]) Save(path string) error {
	image, err := c.capture()
	if err != nil {
		return fmt.Errorf("cache: %w", err)
	}
	return errors.Join(image.Save(path), image.Close())
}

func (c *Cache[K, V]) capture() (image *tenure.Image, err error) {
	s := c.store
	for i := range s.shards {
		s.shards[i].mu.Lock()
		defer s.shards[i].mu.Unlock()
	}
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	err = s.heap.Do(func(m *tenure.Mutator) error {
		root, v := c.root.Get(m), pages{m, s.blocks.Get(m)}
		root.skew = instant(time.Now().UnixNano()) - s.now()
		inUse := make([]bool, s.pool.made)
		for i := range s.shards {
			for kind, q := range s.shards[i].queues {
				*root.queues.Get(m).At(i*int(queueKinds) + kind) = savedQueue{q.front, q.size}
			}
			s.shards[i].scrub(v, inUse)
		}
		for id, used := range inUse {
			if !used {
				clear(v.page(pageID(id))[:])
			}
		}
		image, err = tenure.Capture(m, root)
		return err
	})
	return image, err
}

// scrub erases what was deleted, replaced or evicted, which has no business in a file, from the
// pages that the shard uses, and marks those.
func (s *shard) scrub(v pages, inUse []bool) {
	for _, id := range s.index.pages {
		inUse[id] = true
	}
	if s.index.pages == nil {
		return
	}
	for _, q := range s.queues {
		for id := q.front.page(); id != q.back.page(); id = *v.next(id) {
			inUse[id] = true
		}
		inUse[q.back.page()] = true
		v.zero(startOf(q.front.page()), pageSize-q.front.room())
		clear(v.rest(q.back))
		for at := q.front; at != q.back; at = v.skip(at, v.header(at).size()) {
			e := v.header(at)
			kept := e.used()
			if e.flags&isDead != 0 {
				kept = wordSize
			}
			v.zero(v.skip(at, kept), e.size()-kept)
		}
	}
}

// Load adds the entries of a file that Save wrote, with their times of expiry. It replaces and
// evicts nothing. If they do not all fit, it takes those that were read most. A missing file is an
// error that matches [io/fs.ErrNotExist], and one for other types [tenure.ErrImageMismatch].
//
// The file is mapped while Load runs, so it may be larger than the memory that is left. Save may
// replace it meanwhile, but nothing may write into it.
func (c *Cache[K, V]) Load(path string) (err error) {
	image, err := tenure.OpenImage(path, tenure.MapFile)
	if err != nil {
		return fmt.Errorf("cache: %w", err)
	}
	defer func() { err = errors.Join(err, image.Close()) }()
	source, err := image.NewHeap(tenure.Config{MaxHeap: image.Size() + image.Size()/2 + 16*config.MB})
	if err != nil {
		return fmt.Errorf("cache: cannot load %s: %w", path, err)
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	err = source.Do(func(m *tenure.Mutator) error {
		root, err := tenure.ImageRoot[saved[K, V]](m)
		if err != nil {
			return err
		}
		r := restoration{store: c.store, blocks: tenure.Keep(m, root.blocks.Get(m))}
		r.shift = root.skew - (instant(time.Now().UnixNano()) - c.store.now())
		for queues, i := root.queues.Get(m), 0; i < queues.Len(); i++ {
			r.queues = append(r.queues, *queues.At(i))
		}
		return r.run(m)
	})
	if err != nil {
		return fmt.Errorf("cache: cannot load %s: %w", path, err)
	}
	return nil
}

// A restoration copies the entries of an image into a store.
type restoration struct {
	store  *store
	blocks tenure.Handle[blockTable]
	queues []savedQueue
	shift  instant // from the image's clock to the store's
	buffer []byte
}

// worth ranks entries for a cache that cannot take them all.
func (h header) worth() int { return min(int(h.reads())+int(h.queue()), maxWorth) }

const maxWorth = 3

func (r *restoration) run(m *tenure.Mutator) error {
	for worth := maxWorth; worth >= 0; worth-- {
		for _, q := range r.queues {
			for at, left := q.front, q.size; left > 0; {
				v := pages{m, r.blocks.Get()}
				e, this := *v.header(at), at
				at, left = v.skip(at, e.size()), left-e.size()
				if e.flags&isDead != 0 || e.worth() != worth {
					continue
				}
				// An entry that is refused leaves room for smaller ones.
				if err := r.restore(m, this, e); err != nil && !errors.Is(err, errFull) && !errors.Is(err, ErrTooLarge) {
					return err
				}
			}
		}
	}
	return nil
}

func (r *restoration) restore(m *tenure.Mutator, at position, e header) (err error) {
	v := pages{m, r.blocks.Get()}
	c := contents{length: int(e.valueLength), expires: v.expiry(at), restored: true, flags: e.flags & (maxReads | isEstablished)}
	if c.expires != 0 {
		if shifted := c.expires + r.shift; r.shift < 0 || shifted > c.expires { // or it would overflow
			c.expires = shifted
		}
		if c.expires <= r.store.now() {
			return nil
		}
	}
	r.buffer = v.appendTo(r.buffer[:0], v.skip(at, e.keyOffset()), int(e.keyLength)+c.length)
	c.value = [][]byte{r.buffer[e.keyLength:]}
	m.Blocking(func() { err = r.store.put(r.buffer[:e.keyLength], c) })
	return err
}
