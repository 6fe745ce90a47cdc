package container

import (
	"slices"

	"github.com/tenure-gc/tenure"
)

// keptRoom is the most elements for which a container keeps room that it does not use.
// Giving less back would only make one that fills and empties allocate again and again.
const keptRoom = 512

// isSparse reports whether deletions have left most of a large table empty. Room that
// Grow made does not count until it has been used.
func (t *table[K, V]) isSparse() bool {
	return t.used > max(keptRoom, t.capacity/4) && t.length < t.used/8
}

// compacted returns t, wherever it is once its entries lie together in storage for need
// of them. It may reach a safepoint, and changes nothing until the last is past.
func (t *table[K, V]) compacted(m *tenure.Mutator, need int) *table[K, V] {
	size, length, used := groupsFor(need), t.Len(), int(t.used)
	return tenure.Scope(m, func() *table[K, V] {
		kept := tenure.Keep(m, t)
		hashes := tenure.Keep(m, tenure.NewArray[hash](m, size*groupLoad))
		entries := tenure.Keep(m, tenure.NewArray[entry[K, V]](m, size*groupLoad))
		ranks := tenure.Keep(m, tenure.NewArray[rank](m, length+1))
		tails := tenure.Keep[tenure.Array[tail]](m, nil)
		if !kept.Get().tails.IsNil() {
			tails.Set(tenure.NewArray[tail](m, size*groupLoad))
		}
		for from, to := 0, 0; from < used; from++ {
			old := kept.Get()
			if h := *old.hashes.Get(m).At(from); h >= inUse {
				*hashes.Get().At(to), *ranks.Get().At(to) = h, old.rankOf(m, from)
				entries.Get().Copy(m, to, old.entries.Get(m), from, 1)
				if tails.Get() != nil {
					*tails.Get().At(to) = *old.tails.Get(m).At(from)
				}
				to++
			}
			m.Poll()
		}
		groups, farthest := indexOf(m, hashes, length, size)

		moved := kept.Get()
		*ranks.Get().At(length) = moved.rankOf(m, used)
		moved.groups.Set(m, groups)
		moved.entries.Set(m, entries.Get())
		moved.hashes.Set(m, hashes.Get())
		moved.tails.Set(m, tails.Get())
		moved.ranks.Set(m, ranks.Get())
		moved.free, moved.first, moved.used = 0, 0, uint32(length)
		moved.capacity, moved.farthest = uint32(size*groupLoad), farthest
		return moved
	})
}

// A rank is the position that an entry would have if its table had never been compacted.
// A loop keeps its place by ranks, so it need not tell the table that it is running.
type rank uint64

func (t *table[K, V]) rankOf(m *tenure.Mutator, position int) rank {
	ranks := t.ranks.Get(m)
	if ranks == nil {
		return rank(position)
	}
	listed := min(position, ranks.Len()-1)
	return *ranks.At(listed) + rank(position-listed)
}

// positionOf returns the first position of at least that rank. It tries a guess first.
func (t *table[K, V]) positionOf(m *tenure.Mutator, r rank, guess int) int {
	if t.ranks.IsNil() {
		return int(r)
	}
	if guess > 0 && t.rankOf(m, guess-1) == r-1 {
		return guess
	}
	ranks := tenure.View(t.ranks.Get(m))
	if last := len(ranks) - 1; r > ranks[last] {
		return last + int(r-ranks[last])
	}
	position, _ := slices.BinarySearch(ranks, r)
	return position
}
