package container

import (
	"iter"
	"math"

	"github.com/tenure-gc/tenure"
)

// A WeakMap maps objects, by identity, to values, without keeping the objects alive.
// It keeps a value alive only while its key is, even if the value refers to the key.
//
// A collection that finds a key dead frees its value too. The entry itself goes at a
// later Set or Delete, or the next Len, so all three need the lock of a map that is shared.
type WeakMap[K any] struct {
	_ tenure.Standalone
	// The Data of each ephemeron is its hash, by which it is found once the key is gone.
	table table[weakKey[K], struct{}]
	dead  tenure.WideField[tenure.Queue]
}

type weakKey[K any] = tenure.WideField[tenure.Ephemeron[K]]

// NewWeakMap returns an empty map, as its [tenure.Layout] does. It may reach a safepoint.
func NewWeakMap[K any](m *tenure.Mutator) *WeakMap[K] { return tenure.NewObject[WeakMap[K]](m) }

// Len returns the number of keys that no collection has yet found dead.
func (t *WeakMap[K]) Len(m *tenure.Mutator) int {
	t.sweep(m, math.MaxInt)
	return t.table.Len()
}

// Get returns the value for a key, and whether there is one.
func (t *WeakMap[K]) Get(m *tenure.Mutator, key *K) (value tenure.Value, ok bool) {
	if e := t.find(m, key); e != nil {
		return e.Value(m), true
	}
	return tenure.Value{}, false
}

// Set stores the value for a key, which must not be nil. It may reach a safepoint.
func (t *WeakMap[K]) Set(m *tenure.Mutator, key *K, value tenure.Value) {
	if key == nil {
		panic("container: the key of a WeakMap is nil")
	}
	t.sweep(m, sweepStep)
	if e := t.find(m, key); e != nil {
		e.SetValue(m, value)
		return
	}
	m.Scope(func() {
		h := hashIdentity(m, key)
		kept, keptKey, keptValue := tenure.Keep(m, t), tenure.Keep(m, key), tenure.KeepValue(m, value)
		if t.dead.IsNil() {
			queue := tenure.NewQueue(m)
			kept.Get().dead.Set(m, queue)
		}
		kept.Get().table.Grow(m, 1)
		e := tenure.NewEphemeron(m, keptKey.Get(), keptValue.Get(), kept.Get().dead.Get(m))
		e.Data.Set(m, tenure.Int(int64(h)))
		kept.Get().table.add(m, h).key.Set(m, e)
	})
}

// Delete removes a key, and reports whether it was there.
func (t *WeakMap[K]) Delete(m *tenure.Mutator, key *K) bool {
	t.sweep(m, sweepStep)
	e := t.find(m, key)
	if e == nil {
		return false
	}
	e.Clear(m) // or it would hold its value for as long as it lies uncollected
	t.remove(m, m.AsReference(tenure.RefOf(e)))
	return true
}

// All is [IntMap.All], for the keys that are still alive.
func (t *WeakMap[K]) All(m *tenure.Mutator) iter.Seq2[*K, tenure.Value] {
	return func(yield func(*K, tenure.Value) bool) {
		t.table.each(m, func(entry *entry[weakKey[K], struct{}]) bool {
			e := entry.key.Get(m)
			key := e.Get(m)
			return key == nil || yield(key, e.Value(m))
		})
	}
}

func (t *WeakMap[K]) find(m *tenure.Mutator, key *K) *tenure.Ephemeron[K] {
	found := t.table.find(m, hashIdentity(m, key), func(k *weakKey[K]) bool { return k.Get(m).RefersTo(m, key) })
	if found == nil || key == nil {
		return nil
	}
	return found.key.Get(m)
}

func (t *WeakMap[K]) remove(m *tenure.Mutator, e *tenure.Reference[tenure.Object]) {
	h, _ := e.Data.Get().Int()
	t.table.remove(m, hash(h), func(k *weakKey[K]) bool { return tenure.RefOf(k.Get(m)) == tenure.RefOf(e) })
}

// sweepStep is how many dead entries a change removes. That is far more than it can add,
// and few enough to hold up no pause.
const sweepStep = 256

// sweep removes at most so many of the entries whose keys have died.
func (t *WeakMap[K]) sweep(m *tenure.Mutator, most int) {
	queue := t.dead.Get(m)
	for ; queue != nil && most > 0; most-- {
		dead := queue.Poll(m)
		if dead == nil {
			return
		}
		t.remove(m, dead)
	}
}
