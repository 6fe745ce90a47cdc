package main

import (
	"encoding/binary"
	"errors"
	"hash/maphash"
	"runtime/debug"
	"sync"
	"time"

	"github.com/allegro/bigcache"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/examples/lru/cache"
)

type orderCache interface {
	Get(key string, into *cache.Order) (found bool, err error)
	Put(key string, order *cache.Order) error
}

// caches opens each contender. They last as long as their process.
var caches = map[string]func(entries int) (orderCache, error){
	"go":       newGoCache,
	"bigcache": newEncodedCache,
	"g1":       inTenure(config.G1),
	"parallel": inTenure(config.Parallel),
}

func inTenure(collector config.Collector) func(int) (orderCache, error) {
	return func(entries int) (orderCache, error) {
		heap, err := tenure.New(tenure.Config{MaxHeap: 16*config.MB + 300*tenure.Bytes(entries), Collector: collector})
		if err != nil {
			return nil, err
		}
		return cache.New(heap, entries)
	}
}

// A goCache is the example's cache as it would be written for Go's heap. It shares the
// caller's strings, and keeps the items in one slice.
type goCache struct {
	seed     maphash.Seed
	perShard int
	shards   [cache.Shards]struct {
		mu    sync.Mutex
		index map[string]*goEntry
		ring  goEntry
	}
}

type goEntry struct {
	older, newer *goEntry
	key          string
	order        cache.Order
}

func newGoCache(entries int) (orderCache, error) {
	c := &goCache{seed: maphash.MakeSeed(), perShard: (entries-1)/cache.Shards + 1}
	for i := range c.shards {
		s := &c.shards[i]
		s.index, s.ring.older, s.ring.newer = map[string]*goEntry{}, &s.ring, &s.ring
	}
	return c, nil
}

func (c *goCache) Get(key string, into *cache.Order) (bool, error) {
	s := &c.shards[maphash.String(c.seed, key)%cache.Shards]
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.index[key]
	if e == nil {
		return false, nil
	}
	into.Customer, into.Items = e.order.Customer, append(into.Items[:0], e.order.Items...)
	e.unlink()
	e.linkAsNewest(&s.ring)
	return true, nil
}

func (c *goCache) Put(key string, order *cache.Order) error {
	e := &goEntry{key: key, order: cache.Order{Customer: order.Customer, Items: append([]cache.Item(nil), order.Items...)}}
	s := &c.shards[maphash.String(c.seed, key)%cache.Shards]
	s.mu.Lock()
	defer s.mu.Unlock()
	if replaced := s.index[key]; replaced != nil {
		replaced.unlink()
	}
	s.index[key] = e
	e.linkAsNewest(&s.ring)
	if oldest := s.ring.newer; len(s.index) > c.perShard {
		oldest.unlink()
		delete(s.index, oldest.key)
	}
	return nil
}

func (e *goEntry) unlink() { e.older.newer, e.newer.older = e.newer, e.older }

func (e *goEntry) linkAsNewest(ring *goEntry) {
	e.older, e.newer = ring.older, ring
	e.older.newer, ring.older = e, e
}

// An encodedCache holds orders as bytes. It evicts in the order of writing, so a read
// changes nothing.
type encodedCache struct{ bytes *bigcache.BigCache }

const itemSize = 12

func newEncodedCache(entries int) (orderCache, error) {
	// With its header and key, and a tenth more for entries that have been replaced.
	const entrySize = 84
	// Its heap has few pointers, so frequent cycles are cheap, and keep it small.
	debug.SetGCPercent(20)
	bytes, err := bigcache.NewBigCache(bigcache.Config{
		Shards: cache.Shards, LifeWindow: 24 * time.Hour,
		MaxEntriesInWindow: entries, MaxEntrySize: entrySize, HardMaxCacheSize: entries*entrySize>>20 + 1,
	})
	return encodedCache{bytes}, err
}

func (c encodedCache) Put(key string, order *cache.Order) error {
	b := append(append(make([]byte, 0, 128), byte(len(order.Customer))), order.Customer...)
	for _, item := range order.Items {
		for _, n := range [...]int32{item.Product, item.Quantity, item.Cents} {
			b = binary.LittleEndian.AppendUint32(b, uint32(n))
		}
	}
	return c.bytes.Set(key, b)
}

func (c encodedCache) Get(key string, into *cache.Order) (bool, error) {
	b, err := c.bytes.Get(key)
	if errors.Is(err, bigcache.ErrEntryNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	into.Customer, into.Items, b = string(b[1:1+b[0]]), into.Items[:0], b[1+b[0]:]
	for ; len(b) > 0; b = b[itemSize:] {
		word := func(at int) int32 { return int32(binary.LittleEndian.Uint32(b[at:])) }
		into.Items = append(into.Items, cache.Item{Product: word(0), Quantity: word(4), Cents: word(8)})
	}
	return true, nil
}
