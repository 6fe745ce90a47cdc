package container

import (
	"iter"

	"github.com/tenure-gc/tenure"
)

// An IdentityMap is an [IntMap] whose keys are objects, or nil, compared by identity.
// It keeps them alive. For keys of any layout, K is [tenure.Object].
type IdentityMap[K, V any] struct {
	_ tenure.Standalone
	table[tenure.WideField[K], V]
}

// NewIdentityMap returns an empty map, as its [tenure.Layout] does. It may reach a
// safepoint.
func NewIdentityMap[K, V any](m *tenure.Mutator) *IdentityMap[K, V] {
	return tenure.NewObject[IdentityMap[K, V]](m)
}

// Get returns the value for a key, or nil if there is none.
func (t *IdentityMap[K, V]) Get(m *tenure.Mutator, key *K) *V {
	return t.find(m, hashIdentity(m, key), func(k *tenure.WideField[K], _ int) bool { return k.Get(m) == key }).valueOrNil()
}

// Put returns the value for a key, after adding a zero one if there was none. It may
// reach a safepoint.
func (t *IdentityMap[K, V]) Put(m *tenure.Mutator, key *K) *V {
	if v := t.Get(m, key); v != nil {
		return v
	}
	return tenure.Scope(m, func() *V {
		kept, h := tenure.Keep(m, key), hashIdentity(m, key)
		e, _ := t.withRoom(m, 1).add(m, h)
		e.key.Set(m, kept.Get())
		return &e.value
	})
}

// Delete removes a key, and reports whether it was there.
func (t *IdentityMap[K, V]) Delete(m *tenure.Mutator, key *K) bool {
	return t.remove(m, hashIdentity(m, key), func(k *tenure.WideField[K], _ int) bool { return k.Get(m) == key })
}

// All is [IntMap.All].
func (t *IdentityMap[K, V]) All(m *tenure.Mutator) iter.Seq2[*K, *V] {
	cursor := tenure.NewCursor(m, &t.table)
	return func(yield func(*K, *V) bool) {
		each(m, cursor, func(_ *table[tenure.WideField[K], V], e *entry[tenure.WideField[K], V], _ int) bool {
			return yield(e.key.Get(m), &e.value)
		})
	}
}

// hashIdentity needs no secret: an identity hash is random.
func hashIdentity[K any](m *tenure.Mutator, key *K) hash {
	if key == nil {
		return inUse
	}
	return hash(m.IdentityHash(tenure.RefOf(key))) | inUse
}
