package main

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/coocood/freecache"
	"github.com/maypok86/otter/v2"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/cache"
)

type recordCache interface {
	Get(key uint64) (*record, bool)
	Set(key uint64, r *record) error
}

// caches opens each contender. They last as long as their process.
var caches = map[string]func(bytes int) (recordCache, error){
	"tenure": func(bytes int) (recordCache, error) {
		return cache.New[uint64, *record](cache.Config{MaxBytes: tenure.Bytes(bytes)})
	},
	"freecache": func(bytes int) (recordCache, error) { return encodedCache{freecache.NewCache(bytes)}, nil },
	"otter": func(bytes int) (recordCache, error) {
		c, err := otter.New(&otter.Options[uint64, *record]{MaximumWeight: uint64(bytes), Weigher: weigh})
		return sharingCache{c}, err
	},
}

// An encodedCache holds records as bytes. Its index is beyond its limit.
type encodedCache struct{ bytes *freecache.Cache }

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func (c encodedCache) Set(key uint64, r *record) error {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = r.appendTo((*buffer)[:0])
	var name [8]byte
	binary.LittleEndian.PutUint64(name[:], key)
	return c.bytes.Set(name[:], *buffer, 0)
}

func (c encodedCache) Get(key uint64) (*record, bool) {
	var name [8]byte
	binary.LittleEndian.PutUint64(name[:], key)
	b, err := c.bytes.Get(name[:])
	if err != nil {
		return nil, false
	}
	return decodeRecord(b), true
}

// A sharingCache holds pointers in Go's heap, so a read copies nothing.
type sharingCache struct{ pointers *otter.Cache[uint64, *record] }

// weigh is about what a record takes in Go's heap, with its map and the cache's node.
func weigh(_ uint64, r *record) uint32 { return uint32(680 + len(r.Body)) }

func (c sharingCache) Get(key uint64) (*record, bool) { return c.pointers.GetIfPresent(key) }

// Set copies the record, because the clients reuse theirs.
func (c sharingCache) Set(key uint64, r *record) error {
	own := &record{r.ID, strings.Clone(r.Name), slices.Clone(r.Tags), maps.Clone(r.Attrs), slices.Clone(r.Body), r.Updated}
	c.pointers.Set(key, own)
	return nil
}
