package container

import (
	"iter"
	"math"

	"github.com/tenure-gc/tenure"
)

// A ValueMap is an [IntMap] whose keys are of type [tenure.Value], compared with ==. So
// objects go by identity, and 1 differs from 1.0: an interpreter interns its strings, and
// normalizes its numbers, first. It keeps its keys alive.
type ValueMap[V any] struct {
	_ tenure.Standalone
	table[tenure.ValueField, V]
}

// NewValueMap returns an empty map, as its [tenure.Layout] does. It may reach a safepoint.
func NewValueMap[V any](m *tenure.Mutator) *ValueMap[V] { return tenure.NewObject[ValueMap[V]](m) }

// fewKeys can be compared in less time than one is hashed. Most of a script's objects have no more.
const fewKeys = 8

// Get returns the value for a key, or nil if there is none.
func (t *ValueMap[V]) Get(m *tenure.Mutator, key tenure.Value) *V {
	if t.length == 0 {
		return nil
	}
	if t.used <= fewKeys && !key.IsNil() { // an entry that is not in use has a nil key
		for entries, i := t.entries.Get(m), 0; i < int(t.used); i++ {
			if e := entries.At(i); e.key.Get() == key {
				return &e.value
			}
		}
		return nil
	}
	var h hash
	if obj := key.Ref(); obj != nil { // hashValue, without the call
		h = hash(m.IdentityHash(obj)) | inUse
	} else {
		h = hashValue(m, t.seed, key)
	}
	g := t.index(m).group(h, 0)
	if p := g.candidates(h); g.rulesOut(p) {
		return nil
	} else if p != 0 {
		if e := t.entries.Get(m).At(int(g.positions[p.first()])); e.key.Get() == key {
			return &e.value
		}
	}
	return t.find(m, h, func(k *tenure.ValueField, _ int) bool { return k.Get() == key }).valueOrNil()
}

// Put returns the value for a key, after adding a zero one if there was none. It may
// reach a safepoint.
func (t *ValueMap[V]) Put(m *tenure.Mutator, key tenure.Value) *V {
	if v := t.Get(m, key); v != nil {
		return v
	}
	return tenure.Scope(m, func() *V {
		kept := tenure.KeepValue(m, key)
		moved := t.withRoomForOne(m, rehashValue[V])
		e, _ := moved.add(m, hashValue(m, moved.seed, kept.Get()))
		e.key.Set(m, kept.Get())
		return &e.value
	})
}

// Delete removes a key, and reports whether it was there.
func (t *ValueMap[V]) Delete(m *tenure.Mutator, key tenure.Value) bool {
	return t.remove(m, hashValue(m, t.seed, key), func(k *tenure.ValueField, _ int) bool { return k.Get() == key })
}

// All is [IntMap.All].
func (t *ValueMap[V]) All(m *tenure.Mutator) iter.Seq2[tenure.Value, *V] {
	cursor := tenure.NewCursor(m, &t.table)
	return func(yield func(tenure.Value, *V) bool) {
		each(m, cursor, func(_ *table[tenure.ValueField, V], e *entry[tenure.ValueField, V], _ int) bool {
			return yield(e.key.Get(), &e.value)
		})
	}
}

func hashValue(m *tenure.Mutator, s seed, key tenure.Value) hash {
	if i, ok := key.Int(); ok {
		return hashInteger(s, i)
	}
	if f, ok := key.Float(); ok {
		return hashInteger(s, math.Float64bits(f))
	}
	if c, ok := key.Constant(); ok {
		return hashInteger(s, c)
	}
	return hashIdentity(m, key.Ref())
}

func rehashValue[V any](m *tenure.Mutator, s seed, t *table[tenure.ValueField, V], position int) hash {
	return hashValue(m, s, t.entries.Get(m).At(position).key.Get())
}
