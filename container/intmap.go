package container

import (
	"iter"

	"github.com/tenure-gc/tenure"
)

// An Integer is a type of key for an [IntMap].
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// An IntMap is a hash map with integer keys.
//
// Maps grow by doubling, and need the old storage and the new at once while they do.
// The room of a deleted entry is used again, so a map of steady size never grows. A
// large one gives up its room when it is empty, or at the next addition if it is nearly so.
type IntMap[K Integer, V any] struct {
	_ tenure.Standalone
	table[K, V]
}

// NewIntMap returns an empty map, as its [tenure.Layout] does. It may reach a safepoint.
func NewIntMap[K Integer, V any](m *tenure.Mutator) *IntMap[K, V] {
	return tenure.NewObject[IntMap[K, V]](m)
}

// Get returns the value for a key, or nil if there is none.
func (t *IntMap[K, V]) Get(m *tenure.Mutator, key K) *V {
	if t.length == 0 {
		return nil
	}
	h := hashInteger(t.seed, key)
	g := t.index(m).group(h, 0)
	if p := g.candidates(h); g.rulesOut(p) {
		return nil
	} else if p != 0 {
		if e := t.entries.Get(m).At(int(g.positions[p.first()])); e.key == key {
			return &e.value
		}
	}
	return t.find(m, h, func(k *K, _ int) bool { return *k == key }).valueOrNil()
}

// Put returns the value for a key, after adding a zero one if there was none. It may
// reach a safepoint.
func (t *IntMap[K, V]) Put(m *tenure.Mutator, key K) *V {
	if v := t.Get(m, key); v != nil {
		return v
	}
	moved := t.withRoomForOne(m, rehashInteger[K, V])
	e, _ := moved.add(m, hashInteger(moved.seed, key))
	e.key = key
	return &e.value
}

// Delete removes a key, and reports whether it was there.
func (t *IntMap[K, V]) Delete(m *tenure.Mutator, key K) bool {
	return t.remove(m, hashInteger(t.seed, key), func(k *K, _ int) bool { return *k == key })
}

// All yields the entries, in the order of their adding if none was ever deleted. As
// with Go's maps, one that is deleted before the loop reaches it is not yielded, and
// one that is added during the loop may or may not be.
func (t *IntMap[K, V]) All(m *tenure.Mutator) iter.Seq2[K, *V] {
	cursor := tenure.NewCursor(m, &t.table)
	return func(yield func(K, *V) bool) {
		each(m, cursor, func(_ *table[K, V], e *entry[K, V], _ int) bool { return yield(e.key, &e.value) })
	}
}

func hashInteger[K Integer](s seed, key K) hash { return s.hashWords(uint64(key), uint64(key)) }

func rehashInteger[K Integer, V any](m *tenure.Mutator, s seed, t *table[K, V], position int) hash {
	return hashInteger(s, t.entries.Get(m).At(position).key)
}
