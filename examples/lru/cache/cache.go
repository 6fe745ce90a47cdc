// Package cache keeps orders, as linked objects, in a Tenure heap, and evicts the
// least recently used. However many there are, Go's collector sees none of them.
package cache

import (
	"fmt"
	"hash/maphash"
	"sync"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/container"
)

// An Order is what the cache's users put and get.
type Order struct {
	Customer string
	Items    []Item
}

// An Item is one line of an order.
type Item struct{ Product, Quantity, Cents int32 }

// An entry is an order in the heap, and a link in its shard's ring.
type entry struct {
	older, newer  tenure.Field[entry]
	key, customer tenure.Field[container.String]
	lines         tenure.Field[line]
}

type line struct {
	next tenure.Field[line]
	item Item
}

// Shards is how many parts a cache has, each with a lock and an equal share of the
// capacity.
const Shards = 256

type shard struct {
	mu    sync.Mutex
	index tenure.Global[container.StringMap[tenure.Field[entry]]]
	// ring holds no order. It closes the circle between the newest entry and the oldest.
	ring tenure.Global[entry]
}

// A Cache may be used by any number of goroutines. It lasts as long as its heap.
type Cache struct {
	heap     *tenure.Heap
	seed     maphash.Seed
	perShard int
	shards   [Shards]shard
}

// New returns a cache for capacity orders, rounded up to a multiple of [Shards].
func New(heap *tenure.Heap, capacity int) (*Cache, error) {
	if capacity < 1 {
		return nil, fmt.Errorf("a cache needs a capacity of at least 1, not %d", capacity)
	}
	c := &Cache{heap: heap, seed: maphash.MakeSeed(), perShard: (capacity-1)/Shards + 1}
	return c, heap.Do(func(m *tenure.Mutator) error {
		for i := range c.shards {
			c.shards[i].index = tenure.NewGlobal(m, container.NewStringMap[tenure.Field[entry]](m))
			ring := tenure.NewObject[entry](m)
			ring.older.Set(m, ring)
			ring.newer.Set(m, ring)
			c.shards[i].ring = tenure.NewGlobal(m, ring)
		}
		return nil
	})
}

// lock returns the shard for a key, which the caller must unlock.
func (c *Cache) lock(m *tenure.Mutator, key string) *shard {
	s := &c.shards[maphash.String(c.seed, key)%Shards]
	m.Lock(&s.mu) // s.mu.Lock() would hold up collections while it waited
	return s
}

// Get copies an order out, reusing into.Items, and reports whether there was one.
func (c *Cache) Get(key string, into *Order) (found bool, err error) {
	err = c.heap.Do(func(m *tenure.Mutator) error {
		s := c.lock(m, key)
		defer s.mu.Unlock()
		slot := s.index.Get(m).Get(m, key)
		if found = slot != nil; !found {
			return nil
		}
		e := slot.Get(m)
		into.Customer, into.Items = e.customer.Get(m).String(), into.Items[:0]
		for l := e.lines.Get(m); l != nil; l = l.next.Get(m) {
			into.Items = append(into.Items, l.item)
		}
		e.unlink(m)
		e.linkAsNewest(m, s.ring.Get(m))
		return nil
	})
	return found, err
}

// Put stores a copy of an order. If the heap has no room for it, the error matches
// [tenure.ErrOutOfMemory], and the cache is as it was.
func (c *Cache) Put(key string, order *Order) error {
	return c.heap.Do(func(m *tenure.Mutator) error {
		e := newEntry(m, key, order)
		s := c.lock(m, key)
		defer s.mu.Unlock()
		slot := s.index.Get(m).Put(m, key) // the last thing that can fail, or move objects

		if replaced := slot.Get(m); replaced != nil {
			replaced.unlink(m)
		}
		slot.Set(m, e.Get())
		index, ring := s.index.Get(m), s.ring.Get(m)
		e.Get().linkAsNewest(m, ring)
		if oldest := ring.newer.Get(m); index.Len() > c.perShard {
			oldest.unlink(m)
			index.Delete(m, oldest.key.Get(m).String())
		}
		return nil
	})
}

func newEntry(m *tenure.Mutator, key string, order *Order) tenure.Handle[entry] {
	e := tenure.Keep(m, tenure.NewObject[entry](m))
	// Each allocation may move the entry, so it comes before e.Get().
	text := container.NewString(m, key)
	e.Get().key.Set(m, text)
	text = container.NewString(m, order.Customer)
	e.Get().customer.Set(m, text)
	for i := len(order.Items) - 1; i >= 0; i-- {
		l := tenure.NewObject[line](m)
		l.item = order.Items[i]
		l.next.Set(m, e.Get().lines.Get(m))
		e.Get().lines.Set(m, l)
	}
	return e
}

func (e *entry) unlink(m *tenure.Mutator) {
	older, newer := e.older.Get(m), e.newer.Get(m)
	older.newer.Set(m, newer)
	newer.older.Set(m, older)
}

func (e *entry) linkAsNewest(m *tenure.Mutator, ring *entry) {
	newest := ring.older.Get(m)
	e.older.Set(m, newest)
	e.newer.Set(m, ring)
	newest.newer.Set(m, e)
	ring.older.Set(m, e)
}
