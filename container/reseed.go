package container

import "github.com/tenure-gc/tenure"

// crowded is how many full groups an entry may have to pass before its map takes a new
// seed. By chance, about one addition in 10^10 to a full map passes so many. But an image
// shows its maps' seeds, and whoever has read it can choose keys that collide.
const crowded = 64

// A rehash returns the hash that the key at a position has under a seed.
type rehash[K, V any] func(m *tenure.Mutator, s seed, t *table[K, V], position int) hash

// withRoomForOne is withRoom for a map whose hashes come from its seed, which may be
// another afterwards. It may reach a safepoint.
func (t *table[K, V]) withRoomForOne(m *tenure.Mutator, hashOf rehash[K, V]) *table[K, V] {
	if t.farthest > crowded {
		t = t.reseeded(m, hashOf)
	}
	return t.withRoom(m, 1)
}

// reseeded returns t, wherever it is once it has a new seed. It may reach a safepoint, and
// changes nothing until the last is past.
func (t *table[K, V]) reseeded(m *tenure.Mutator, hashOf rehash[K, V]) *table[K, V] {
	fresh, used, capacity := newSeed(), int(t.used), int(t.capacity)
	return tenure.Scope(m, func() *table[K, V] {
		kept := tenure.Keep(m, t)
		hashes := tenure.Keep(m, extended(m, t.hashes.Get(m), used, capacity))
		for position := range used {
			if h := hashes.Get().At(position); *h >= inUse {
				*h = hashOf(m, fresh, kept.Get(), position)
			}
			m.Poll()
		}
		groups, farthest := indexOf(m, hashes, used, capacity/groupLoad)

		moved := kept.Get()
		moved.groups.Set(m, groups)
		moved.hashes.Set(m, hashes.Get())
		moved.seed, moved.farthest = fresh, farthest
		return moved
	})
}
