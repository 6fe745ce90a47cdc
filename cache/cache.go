// Package cache is a concurrent cache of ordinary Go values, in a fixed amount of memory that
// Go's collector never scans.
//
// Values are copied in and out as [tenure.Pack] copies them, so they need no codec, and a
// caller may change what it has set or got. The cache has a heap of its own, which it fills
// with pages once and then reuses. It leaves no garbage there, so it never pauses to collect.
//
// Eviction is S3-FIFO (Yang and others, 2023). A new entry is on probation, and is soon evicted
// unless it is read. So a scan of keys that are used once does not flush those that are popular.
package cache

import (
	"errors"
	"fmt"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/pack"
)

// The range of [Config.MaxBytes].
const (
	smallest = 2 * config.MB
	largest  = 512 * config.GB // the reach of a position in the index
)

// A Config describes a cache.
type Config struct {
	// MaxBytes bounds all of the cache's memory: keys, values, index and bookkeeping. It is
	// from 2 MB to 512 GB, and is taken from the system as the cache fills.
	MaxBytes tenure.Bytes
	// TTL is how long an entry from [Cache.Set] lasts. Zero is until it is evicted.
	TTL time.Duration
}

// ErrTooLarge matches the error for a key of 64 KB or more, or for an entry of over a quarter of
// MaxBytes or 2 GB.
var ErrTooLarge = errors.New("cache: too large")

// A Cache maps keys to copies of values. Any number of goroutines may use it at once.
type Cache[K comparable, V any] struct {
	store  *store
	keys   *pack.Codec[K]
	values *pack.Codec[V]
	ttl    time.Duration
}

// New returns an empty cache. K is made of integers, strings, booleans and [net/netip.Addr], in
// arrays and structs or alone. V is any type that [tenure.Pack] takes. The error for another
// type names the field.
func New[K comparable, V any](cfg Config) (*Cache[K, V], error) {
	if cfg.MaxBytes < smallest || cfg.MaxBytes > largest {
		return nil, fmt.Errorf("cache: MaxBytes is %d, but must be from 2 MB to 512 GB", cfg.MaxBytes)
	}
	if cfg.TTL < 0 {
		return nil, fmt.Errorf("cache: the TTL is negative: %v", cfg.TTL)
	}
	keys, err := pack.For[K]()
	if err == nil {
		err = keys.CheckKey()
	}
	if err != nil {
		return nil, fmt.Errorf("cache: cannot store the keys: %w", err)
	}
	values, err := pack.For[V]()
	if err != nil {
		return nil, fmt.Errorf("cache: cannot store the values: %w", err)
	}
	s, err := newStore(cfg.MaxBytes)
	if err != nil {
		return nil, fmt.Errorf("cache: %w", err)
	}
	return &Cache[K, V]{store: s, keys: keys, values: values, ttl: cfg.TTL}, nil
}

// keyRoom is enough for most keys to be encoded on the stack.
type keyRoom [128]byte

// Get returns a copy of the value for a key, and whether there is one.
func (c *Cache[K, V]) Get(key K) (value V, ok bool) {
	var room keyRoom
	data, ok := c.store.get(c.keys.AppendKey(room[:0], &key))
	if ok {
		value = c.values.Decode(data, true)
	}
	return value, ok
}

// Set stores a copy of a value for the configured TTL, and evicts what it must. It fails only
// with [ErrTooLarge] or [tenure.ErrClosed], and then changes nothing.
func (c *Cache[K, V]) Set(key K, value V) error { return c.SetFor(key, value, c.ttl) }

// SetFor is Set with a lifetime of its own. Zero is until the entry is evicted, and a negative
// one has ended already.
func (c *Cache[K, V]) SetFor(key K, value V, ttl time.Duration) error {
	var room keyRoom
	name := c.keys.AppendKey(room[:0], &key)
	h := c.store.announce(name)
	encoded := c.values.Encode(value)
	defer encoded.Release()
	contents := contents{value: encoded.Parts(), length: encoded.Len()}
	if ttl != 0 {
		contents.expires = c.store.now().plus(max(-1, ttl))
	}
	return c.store.put(h, name, &contents)
}

// Delete removes a key, and reports whether it was there.
func (c *Cache[K, V]) Delete(key K) bool {
	var room keyRoom
	return c.store.delete(c.keys.AppendKey(room[:0], &key))
}

// Stats is what a cache holds, and what it has done since it was made.
type Stats struct {
	// Entries and their Bytes include those that have expired but have not been met since.
	Entries int
	Bytes   tenure.Bytes

	Hits, Misses uint64
	// Evictions counts the entries that were dropped for room, and Expirations those found expired.
	Evictions, Expirations uint64
}

// Stats returns the present figures.
func (c *Cache[K, V]) Stats() Stats { return c.store.stats() }

// Heap returns the cache's heap, for package monitor and other tools to watch. The cache counts
// on all of it, so allocate nothing there, and leave its limit alone.
func (c *Cache[K, V]) Heap() *tenure.Heap { return c.store.heap }

// Close gives the memory back. Afterwards Get misses, and Set fails.
func (c *Cache[K, V]) Close() error { return c.store.heap.Close() }
