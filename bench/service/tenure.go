package main

import (
	"log"
	"log/slog"
	"os"
	"slices"
	"sync"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/container"
	"github.com/tenure-gc/tenure/monitor"
)

// A tenureStore keeps each record as a T.
type tenureStore[T any] struct {
	heap   *tenure.Heap
	shards [shards]struct {
		sync.Mutex
		records tenure.Global[container.IntMap[uint64, tenure.Field[T]]]
	}
	mu   sync.RWMutex
	keys tenure.Global[container.SortedMap[uint64, bool]]
	in   func(*tenure.Mutator, *record) *T
	out  func(*tenure.Mutator, *T) *record
}

func openTenure[T any](limit int64, in func(*tenure.Mutator, *record) *T, out func(*tenure.Mutator, *T) *record) store {
	heap, err := tenure.New(tenure.Config{MaxHeap: tenure.Bytes(limit), Sizing: config.Sizing{PauseGoal: *goal}})
	check(err)
	if *logTo != "" {
		out, err := os.Create(*logTo)
		check(err)
		heap.Subscribe(monitor.Logger(slog.New(slog.NewTextHandler(out, nil))))
	}
	s := &tenureStore[T]{heap: heap, in: in, out: out}
	check(heap.Do(func(m *tenure.Mutator) error {
		for i := range s.shards {
			s.shards[i].records = tenure.NewGlobal(m, container.NewIntMap[uint64, tenure.Field[T]](m))
		}
		s.keys = tenure.NewGlobal(m, container.NewSortedMap[uint64, bool](m))
		return nil
	}))
	return s
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func (s *tenureStore[T]) managedHeap() *tenure.Heap { return s.heap }

// locked runs f with a lock held.
func locked(m *tenure.Mutator, lock tenure.TryLocker, f func()) {
	m.Lock(lock)
	defer lock.Unlock()
	f()
}

func (s *tenureStore[T]) get(key uint64) (r *record) {
	check(s.heap.Do(func(m *tenure.Mutator) error {
		shard := &s.shards[key%shards]
		m.Lock(shard)
		var stored *T
		if found := shard.records.Get(m).Get(m, key); found != nil {
			stored = found.Get(m)
		}
		if shard.Unlock(); stored != nil {
			r = s.out(m, stored)
		}
		return nil
	}))
	return r
}

func (s *tenureStore[T]) set(key uint64, r *record) {
	check(s.heap.Do(func(m *tenure.Mutator) error {
		shard, stored := &s.shards[key%shards], tenure.Keep(m, s.in(m, r))
		locked(m, shard, func() { shard.records.Get(m).Put(m, key).Set(m, stored.Get()) })
		locked(m, &s.mu, func() { s.keys.Get(m).Put(m, key) })
		return nil
	}))
}

func (s *tenureStore[T]) remove(key uint64) {
	check(s.heap.Do(func(m *tenure.Mutator) error {
		shard := &s.shards[key%shards]
		locked(m, shard, func() { shard.records.Get(m).Delete(m, key) })
		locked(m, &s.mu, func() { s.keys.Get(m).Delete(m, key) })
		return nil
	}))
}

func (s *tenureStore[T]) keysFrom(key uint64) (keys scanned) {
	check(s.heap.Do(func(m *tenure.Mutator) error {
		m.RLock(&s.mu)
		defer s.mu.RUnlock()
		n := 0
		for keys[n] = range s.keys.Get(m).From(m, key) {
			if n++; n == len(keys) {
				break
			}
		}
		return nil
	}))
	return keys
}

func pack(m *tenure.Mutator, r *record) *tenure.Packed[*record] {
	packed, err := tenure.Pack(m, r)
	check(err)
	return packed
}

func unpack(_ *tenure.Mutator, packed *tenure.Packed[*record]) *record { return packed.Unpack() }

// A linked record has an object for each of its parts, which is ten times the work for a collector.
type linked struct {
	texts   [8]tenure.Field[tenure.Array[byte]] // the name, the tags and the attributes
	body    tenure.Field[tenure.Array[byte]]
	expires int64
}

func build(m *tenure.Mutator, r *record) *linked {
	l := tenure.Keep(m, tenure.NewObject[linked](m))
	a := r.Attributes
	for i, text := range [...]string{r.Name, r.Tags[0], r.Tags[1], r.Tags[2], a[0].Name, a[0].Value, a[1].Name, a[1].Value} {
		bytes := tenure.NewArray[byte](m, len(text))
		copy(tenure.View(bytes), text)
		l.Get().texts[i].Set(m, bytes)
	}
	body := tenure.NewArray[byte](m, len(r.Body))
	copy(tenure.View(body), r.Body)
	l.Get().body.Set(m, body)
	l.Get().expires = r.Expires
	return l.Get()
}

func read(m *tenure.Mutator, l *linked) *record {
	var t [len(l.texts)]string
	for i := range t {
		t[i] = string(tenure.View(l.texts[i].Get(m)))
	}
	return &record{t[0], []string{t[1], t[2], t[3]}, []attribute{{t[4], t[5]}, {t[6], t[7]}}, slices.Clone(tenure.View(l.body.Get(m))), l.expires}
}
