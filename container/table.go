package container

import (
	"math/bits"

	"github.com/tenure-gc/tenure"
)

// A table is the whole of a map, less the hashing and comparing of keys. It lies at the
// start of each kind of map, so a pointer to it is a pointer to the object.
//
// Entries lie densely in one array, and keep their positions until they are deleted.
// So growing copies them in bulk, with one barrier, and a loop over the positions is
// disturbed neither by that nor by deletions. Only a table that is nearly empty moves them.
type table[K, V any] struct {
	groups tenure.WideField[tenure.Array[group]]
	// An entry that is not in use is zero.
	entries tenure.WideField[tenure.Array[entry[K, V]]]
	// hashes has the hash of each entry, so that growing never looks at a key. For a
	// deleted one it has what free was before.
	hashes tenure.WideField[tenure.Array[hash]]
	// tails, if a StringMap has made it, has a [tail] for each entry.
	tails tenure.WideField[tenure.Array[tail]]
	// ranks has the [rank] of each position that was in use when the table was last
	// compacted, and of the one after them.
	ranks tenure.WideField[tenure.Array[rank]]
	free  uint32 // the position, plus one, of the last deleted entry
	used  uint32 // no entry from here on has been in use
	first uint32 // no entry before this is in use

	length, capacity uint32
	// No entry has passed more groups than farthest, which bounds every search.
	farthest uint32
	seed     seed // chosen with the first capacity
}

type entry[K, V any] struct {
	value V // first, where an empty struct needs no padding
	key   K
}

func (e *entry[K, V]) valueOrNil() *V {
	if e == nil {
		return nil
	}
	return &e.value
}

// Len returns the number of entries.
func (t *table[K, V]) Len() int { return int(t.length) }

// Grow makes room for n more entries. It may reach a safepoint.
func (t *table[K, V]) Grow(m *tenure.Mutator, n int) { t.withRoom(m, n) }

// Clear removes every entry, and gives up the room that they took.
func (t *table[K, V]) Clear(m *tenure.Mutator) {
	t.groups.Set(m, nil)
	t.entries.Set(m, nil)
	t.hashes.Set(m, nil)
	t.tails.Set(m, nil)
	t.ranks.Set(m, nil)
	t.free, t.used, t.first, t.length, t.capacity, t.farthest = 0, 0, 0, 0, 0, 0
}

// index must not be called on a table without capacity.
func (t *table[K, V]) index(m *tenure.Mutator) index { return index{t.groups.Get(m)} }

// find returns the entry whose key matches, or nil.
//
// It pays for a call of matches. So the maps that are to be as fast as Go's first try
// the first candidate of the first group themselves, which settles 9 lookups in 10.
func (t *table[K, V]) find(m *tenure.Mutator, h hash, matches func(key *K, position int) bool) (e *entry[K, V]) {
	if t.length != 0 {
		entries := t.entries.Get(m)
		if _, found := t.index(m).find(h, t.farthest, func(i int) bool { e = entries.At(i); return matches(&e.key, i) }); found {
			return e
		}
	}
	return nil
}

// add returns a zero entry for a key that has none, and its position. There must be room.
func (t *table[K, V]) add(m *tenure.Mutator, h hash) (*entry[K, V], int) {
	position, hashes := int(t.used), t.hashes.Get(m)
	if t.free == 0 {
		t.used++
	} else {
		position = int(t.free - 1)
		t.free, t.first = uint32(*hashes.At(position)), min(t.first, uint32(position))
	}
	t.length++
	*hashes.At(position) = h
	t.farthest = max(t.farthest, t.index(m).add(h, position))
	return t.entries.Get(m).At(position), position
}

// remove deletes the entry whose key matches, and reports whether there was one.
func (t *table[K, V]) remove(m *tenure.Mutator, h hash, matches func(key *K, position int) bool) bool {
	if t.length == 0 {
		return false
	}
	entries, position := t.entries.Get(m), 0
	at, found := t.index(m).find(h, t.farthest, func(i int) bool { position = i; return matches(&entries.At(i).key, i) })
	if found {
		entries.Clear(m, position, 1)
		t.index(m).remove(h, at)
		hashes := t.hashes.Get(m)
		*hashes.At(position), t.free = hash(t.free), uint32(position+1)
		t.length--
		// A step for each deletion keeps up with a loop that takes the first entry again
		// and again. A whole scan could be undone by the next addition, each time.
		if t.first < t.used && *hashes.At(int(t.first)) < inUse {
			t.first++
		}
		if t.length == 0 && t.isSparse() {
			t.Clear(m)
		}
	}
	return found
}

// each visits the entries that are in use, until visit returns false.
//
// Inlined, it would have nothing inlined into its function literal.
//
//go:noinline
func each[K, V any](m *tenure.Mutator, cursor tenure.Cursor[table[K, V]], visit func(t *table[K, V], e *entry[K, V], position int) bool) {
	cursor.Loop(func(t *table[K, V]) {
		for position := int(t.first); position < int(t.used); {
			if *t.hashes.Get(m).At(position) < inUse {
				position++
				continue
			}
			r := t.rankOf(m, position)
			if !visit(t, t.entries.Get(m).At(position), position) {
				return
			}
			t = cursor.Next()
			if position++; !t.ranks.IsNil() || r != rank(position-1) {
				position = t.positionOf(m, r+1, position)
			}
		}
	})
}

// withRoom returns t, wherever it is once there is room for n more entries. It may
// reach a safepoint, and changes nothing until the last is past.
func (t *table[K, V]) withRoom(m *tenure.Mutator, n int) *table[K, V] {
	if m.PollDue() {
		t = rehearsed(m, t)
	}
	need := needed(int(t.length), n)
	if t.isSparse() && need < int(t.capacity)/4 {
		return t.compacted(m, need+t.Len())
	}
	if need <= int(t.capacity) {
		return t
	}
	size := groupsFor(need)
	capacity, used := size*groupLoad, int(t.used)
	return tenure.Scope(m, func() *table[K, V] {
		kept := tenure.Keep(m, t)
		entries := tenure.Keep(m, extended(m, t.entries.Get(m), used, capacity))
		hashes := tenure.Keep(m, extended(m, kept.Get().hashes.Get(m), used, capacity))
		tails := tenure.Keep(m, kept.Get().tails.Get(m))
		if tails.Get() != nil {
			tails.Set(extended(m, tails.Get(), used, capacity))
		}
		groups, farthest := indexOf(m, hashes, used, size)

		moved := kept.Get()
		moved.tails.Set(m, tails.Get())
		moved.groups.Set(m, groups)
		moved.entries.Set(m, entries.Get())
		moved.hashes.Set(m, hashes.Get())
		if moved.capacity == 0 {
			moved.seed = newSeed()
		}
		moved.capacity, moved.farthest = uint32(capacity), farthest
		return moved
	})
}

func groupsFor(entries int) int { return 1 << bits.Len(uint(entries-1)/groupLoad) }

// indexOf returns the groups of a new index for the first count hashes, and the most
// that any passed. It may reach a safepoint.
func indexOf(m *tenure.Mutator, hashes tenure.Handle[tenure.Array[hash]], count, size int) (_ *tenure.Array[group], farthest uint32) {
	groups := tenure.Keep(m, tenure.NewArray[group](m, size))
	for at := 0; at < count; at += stride {
		x := index{groups.Get()}
		for i, h := range tenure.View(hashes.Get())[at:min(at+stride, count)] {
			if h >= inUse {
				farthest = max(farthest, x.add(h, at+i))
			}
		}
		m.Poll()
	}
	return groups.Get(), farthest
}
