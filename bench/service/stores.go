package main

import (
	"encoding/binary"
	"log"
	"runtime/debug"
	"strconv"
	"sync"
	"time"

	"github.com/coocood/freecache"
	"github.com/tidwall/btree"
)

type record struct {
	Name       string
	Tags       []string
	Attributes []attribute
	Body       []byte
	Expires    int64
}

type attribute struct{ Name, Value string }

func newRecord(key uint64) *record {
	id := strconv.FormatUint(key, 10)
	r := &record{
		Name: "record-" + id, Tags: []string{"red-" + id[:1], "large-" + id[len(id)/2:], "tag-" + id},
		Attributes: []attribute{{"owner", "user-" + id}, {"zone", "zone-" + id[len(id)-1:]}},
		Body:       make([]byte, 150+key%100), Expires: time.Now().Add(time.Hour).UnixNano(),
	}
	r.Body[len(r.Body)-1] = byte(key)
	return r
}

func (r *record) isFor(key uint64) bool {
	return len(r.Body) == int(150+key%100) && r.Body[len(r.Body)-1] == byte(key) && len(r.Tags) == 3 &&
		len(r.Attributes) == 2 && r.Attributes[1].Name == "zone" && r.Expires > time.Now().UnixNano()
}

// A store is a table of records in shards with a lock each, as freecache is, and an ordered index
// of the keys with one lock.
type store interface {
	get(key uint64) *record
	set(key uint64, r *record)
	remove(key uint64)
	// keysFrom returns the first few keys from key on.
	keysFrom(key uint64) scanned
}

const shards = 256

type scanned [5]uint64

func openStore(name string, limit int64) store {
	switch name {
	case "go":
		debug.SetMemoryLimit(limit)
		return new(goStore)
	case "freecache":
		return &freeStore{cache: freecache.NewCache(int(limit))}
	case "tenure":
		return openTenure(limit, pack, unpack)
	case "tenure-objects":
		return openTenure(limit, build, read)
	}
	log.Fatalf("there is no store %q", name)
	return nil
}

// A goIndex is the index of the stores that have it in Go's heap.
type goIndex struct {
	mu   sync.RWMutex
	keys btree.Set[uint64]
}

func (x *goIndex) change(key uint64, how func(*btree.Set[uint64], uint64)) {
	x.mu.Lock()
	defer x.mu.Unlock()
	how(&x.keys, key)
}

func (x *goIndex) keysFrom(key uint64) (keys scanned) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	n := 0
	x.keys.Ascend(key, func(key uint64) bool {
		keys[n] = key
		n++
		return n < len(keys)
	})
	return keys
}

type goStore struct {
	goIndex
	shards [shards]struct {
		sync.Mutex
		records map[uint64]*record
	}
}

func (s *goStore) get(key uint64) *record {
	shard := &s.shards[key%shards]
	shard.Lock()
	defer shard.Unlock()
	return shard.records[key]
}

func (s *goStore) set(key uint64, r *record) {
	shard := &s.shards[key%shards]
	shard.Lock()
	if shard.records == nil {
		shard.records = map[uint64]*record{}
	}
	shard.records[key] = r
	shard.Unlock()
	s.change(key, (*btree.Set[uint64]).Insert)
}

func (s *goStore) remove(key uint64) {
	shard := &s.shards[key%shards]
	shard.Lock()
	delete(shard.records, key)
	shard.Unlock()
	s.change(key, (*btree.Set[uint64]).Delete)
}

type freeStore struct {
	goIndex
	cache *freecache.Cache
}

func (s *freeStore) get(key uint64) *record {
	data, err := s.cache.GetInt(int64(key))
	if err != nil {
		return nil
	}
	next := func() []byte {
		size, n := binary.Uvarint(data)
		part := data[n:][:size:size]
		data = data[n+int(size):]
		return part
	}
	r := &record{Expires: int64(binary.LittleEndian.Uint64(data)), Tags: make([]string, data[8]), Attributes: make([]attribute, data[9])}
	data = data[10:]
	r.Name, r.Body = string(next()), next()
	for i := range r.Tags {
		r.Tags[i] = string(next())
	}
	for i := range r.Attributes {
		r.Attributes[i] = attribute{string(next()), string(next())}
	}
	return r
}

func appendSized[T string | []byte](data []byte, part T) []byte {
	return append(binary.AppendUvarint(data, uint64(len(part))), part...)
}

func (s *freeStore) set(key uint64, r *record) {
	data := append(binary.LittleEndian.AppendUint64(make([]byte, 0, 512), uint64(r.Expires)), byte(len(r.Tags)), byte(len(r.Attributes)))
	data = appendSized(appendSized(data, r.Name), r.Body)
	for _, tag := range r.Tags {
		data = appendSized(data, tag)
	}
	for _, a := range r.Attributes {
		data = appendSized(appendSized(data, a.Name), a.Value)
	}
	if err := s.cache.SetInt(int64(key), data, 3600); err != nil {
		log.Fatal(err)
	}
	s.change(key, (*btree.Set[uint64]).Insert)
}

func (s *freeStore) remove(key uint64) {
	s.cache.DelInt(int64(key))
	s.change(key, (*btree.Set[uint64]).Delete)
}
