package container

import (
	"iter"

	"github.com/tenure-gc/tenure"
)

// A WeakMap maps objects, by identity, to values, without keeping the objects alive.
// It keeps a value alive only while its key is, even if the value refers to the key.
// The collection that finds a key dead removes its entry.
type WeakMap[K any] tenure.WeakTable[K]

// NewWeakMap returns an empty map, as its [tenure.Layout] does. It may reach a safepoint.
func NewWeakMap[K any](m *tenure.Mutator) *WeakMap[K] { return tenure.NewObject[WeakMap[K]](m) }

func (t *WeakMap[K]) table() *tenure.WeakTable[K] { return (*tenure.WeakTable[K])(t) }

// Len returns the number of keys that no collection has yet found dead.
func (t *WeakMap[K]) Len(*tenure.Mutator) int { return t.table().Len() }

// Get returns the value for a key, and whether there is one.
func (t *WeakMap[K]) Get(m *tenure.Mutator, key *K) (value tenure.Value, ok bool) {
	found, value := t.table().Find(m, uint32(hashIdentity(m, key)), func(k *K) bool { return k == key })
	return value, found != nil
}

// Set stores the value for a key, which must not be nil. It may reach a safepoint.
func (t *WeakMap[K]) Set(m *tenure.Mutator, key *K, value tenure.Value) {
	if key == nil {
		panic("container: the key of a WeakMap is nil")
	}
	t.table().Put(m, uint32(hashIdentity(m, key)), key, value)
}

// Delete removes a key, and reports whether it was there.
func (t *WeakMap[K]) Delete(m *tenure.Mutator, key *K) bool {
	return t.table().Delete(m, uint32(hashIdentity(m, key)), key)
}

// All is [IntMap.All] for the keys that are still alive, but in no particular order.
func (t *WeakMap[K]) All(m *tenure.Mutator) iter.Seq2[*K, tenure.Value] { return t.table().All(m) }
