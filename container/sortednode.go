package container

import (
	"math/bits"

	"github.com/tenure-gc/tenure"
)

// fanout is the most entries that a node has.
const fanout = 64

// A node is part of a B+ tree. A leaf has values. Any other node has children, each under
// a key that none in it exceeds; the last key on the tree's right edge is beyond all.
//
// An entry has a place, which goes by its key, and a slot, where its text and its value or
// child lie. Slots do not change, so adding an entry moves no references.
type node[V any] struct {
	words [fanout]uint64 // by place
	slots [fanout]uint8  // by place; those from count on are free, and hold zeros
	count int32
	plain bool // a V has no slots, and so needs no barriers
	// tree lets a loop that holds a leaf find out whether that is still current.
	tree     tenure.WideField[tree[V]]
	texts    tenure.WideField[tenure.Array[textKey]]
	values   tenure.WideField[tenure.Array[V]]
	children tenure.WideField[tenure.Array[tenure.WideField[node[V]]]]
}

// newNode returns an empty node. It may reach a safepoint.
func newNode[V any](m *tenure.Mutator, t tenure.Handle[tree[V]], leaf, withTexts bool) *node[V] {
	return tenure.Scope(m, func() *node[V] {
		kept := tenure.Keep(m, tenure.NewObject[node[V]](m))
		if withTexts {
			texts := tenure.NewArray[textKey](m, fanout)
			kept.Get().texts.Set(m, texts)
		}
		if !leaf {
			children := tenure.NewArray[tenure.WideField[node[V]]](m, fanout)
			kept.Get().children.Set(m, children)
		} else if hasSize[V]() {
			values := tenure.NewArray[V](m, fanout)
			kept.Get().values.Set(m, values)
		}
		n := kept.Get()
		n.tree.Set(m, t.Get())
		n.plain = t.Get().plain
		for place := range fanout {
			n.words[place], n.slots[place] = beyond, uint8(place)
		}
		return n
	})
}

func (n *node[V]) isLeaf() bool { return n.children.IsNil() }
func (n *node[V]) len() int     { return int(n.count) }

func (n *node[V]) slot(place int) int { return int(n.slots[place&(fanout-1)]) }

func (n *node[V]) child(m *tenure.Mutator, place int) *tenure.WideField[node[V]] {
	return n.children.Get(m).At(n.slot(place))
}

// A storedKey is a key on its way to a node.
type storedKey struct {
	word, second uint64
	rest         *String
}

func (n *node[V]) key(m *tenure.Mutator, place int) storedKey {
	if n.texts.IsNil() {
		return storedKey{word: n.words[place]}
	}
	text := n.texts.Get(m).At(n.slot(place))
	return storedKey{n.words[place], text.second, text.rest.Get(m)}
}

func (n *node[V]) value(m *tenure.Mutator, place int) *V {
	if !hasSize[V]() {
		return new(V)
	}
	return n.values.Get(m).At(n.slot(place))
}

func below(a, b uint64) uint64 {
	_, borrow := bits.Sub64(a, b, 0)
	return borrow
}

// countBelow returns how many of some sorted words are less than one. It has no branch to
// mispredict, and asks for all their cache lines at once, which a binary search cannot.
func countBelow(words *[fanout]uint64, word uint64) int {
	line := below(words[7], word) + below(words[15], word) + below(words[23], word) + below(words[31], word) +
		below(words[39], word) + below(words[47], word) + below(words[55], word)
	w := (*[8]uint64)(words[line&7*8:])
	return int(8*line + below(w[0], word) + below(w[1], word) + below(w[2], word) + below(w[3], word) +
		below(w[4], word) + below(w[5], word) + below(w[6], word) + below(w[7], word))
}

// search returns the first place whose key is not less than key, and whether it is equal.
func (n *node[V]) search(m *tenure.Mutator, key sortKey) (place int, found bool) {
	place = countBelow(&n.words, key.word)
	if place >= n.len() || n.words[place] != key.word {
		return place, false
	}
	if n.texts.IsNil() {
		return place, true
	}
	texts, end := n.texts.Get(m), n.len()
	if key.word != beyond {
		end = countBelow(&n.words, key.word+1)
	}
	for place < end {
		middle := int(uint(place+end) / 2)
		text := texts.At(n.slot(middle))
		if text.second != key.second { // without a branch, which would be a toss-up
			isBelow := -int(below(text.second, key.second))
			place, end = place+(middle+1-place)&isBelow, middle+(end-middle)&isBelow
			continue
		}
		order := len(key.rest) // if there is no rest, the key is short or beyond all
		if !text.rest.IsNil() {
			order = text.rest.Get(m).Compare(key.rest)
		}
		switch {
		case order == 0:
			return middle, true
		case order < 0:
			place = middle + 1
		default:
			end = middle
		}
	}
	return place, false
}

// insert adds an entry with a zero value or child. There must be room.
func (n *node[V]) insert(m *tenure.Mutator, place int, key storedKey) {
	free := n.slots[n.count]
	copy(n.words[place+1:], n.words[place:n.count])
	copy(n.slots[place+1:], n.slots[place:n.count])
	n.slots[place] = free
	n.count++
	n.setKey(m, place, key)
}

func (n *node[V]) setKey(m *tenure.Mutator, place int, key storedKey) {
	n.words[place] = key.word
	if !n.texts.IsNil() {
		text := n.texts.Get(m).At(n.slot(place))
		text.second = key.second
		text.rest.Set(m, key.rest)
	}
}

// vacate zeroes the slot of a place, and gives that the word of an unused one.
func (n *node[V]) vacate(m *tenure.Mutator, place int) {
	n.setKey(m, place, storedKey{word: beyond})
	switch {
	case !n.isLeaf():
		n.child(m, place).Set(m, nil)
	case n.plain:
		*n.value(m, place) = *new(V)
	default:
		n.values.Get(m).Clear(m, n.slot(place), 1)
	}
}

func (n *node[V]) remove(m *tenure.Mutator, place int) {
	freed := n.slots[place]
	n.vacate(m, place)
	copy(n.words[place:], n.words[place+1:n.count])
	copy(n.slots[place:], n.slots[place+1:n.count])
	n.count--
	n.words[n.count], n.slots[n.count] = beyond, freed
}

// take moves the entries of another node, from a place on, to the end of n.
func (n *node[V]) take(m *tenure.Mutator, other *node[V], from int) {
	for place := from; place < other.len(); place++ {
		last := n.len()
		n.count++
		n.setKey(m, last, other.key(m, place))
		switch {
		case !n.isLeaf():
			n.child(m, last).Set(m, other.child(m, place).Get(m))
		case n.plain:
			*n.value(m, last) = *other.value(m, place)
		default:
			n.values.Get(m).Copy(m, n.slot(last), other.values.Get(m), other.slot(place), 1)
		}
		other.vacate(m, place)
	}
	other.count = int32(from)
}

// split moves the upper entries of the child at a place to an empty node, which becomes the
// next child. There must be room. If key comes after all that the child has, few are moved,
// so that keys added in order leave full nodes.
func (n *node[V]) split(m *tenure.Mutator, place int, empty *node[V], key sortKey) {
	child, kept := n.child(m, place).Get(m), fanout/2
	if at, _ := child.search(m, key); at >= fanout-1 {
		kept = fanout - 2
	}
	empty.take(m, child, kept)
	n.insert(m, place+1, n.key(m, place))
	n.child(m, place+1).Set(m, empty)
	n.setKey(m, place, child.key(m, kept-1))
}

// mend merges the child at a place with a neighbour, if together they leave room to grow.
func (n *node[V]) mend(m *tenure.Mutator, place int) {
	for left := max(0, place-1); left <= place && left+1 < n.len(); left++ {
		a, b := n.child(m, left).Get(m), n.child(m, left+1).Get(m)
		if a.len()+b.len() <= fanout*3/4 || a.len() == 0 || b.len() == 0 {
			a.take(m, b, 0)
			n.setKey(m, left, n.key(m, left+1))
			n.remove(m, left+1)
			return
		}
	}
}

// delete removes a key from under n, and reports whether it was there.
func (n *node[V]) delete(m *tenure.Mutator, key sortKey) bool {
	place, found := n.search(m, key)
	if n.isLeaf() {
		if found {
			n.remove(m, place)
		}
		return found
	}
	child := n.child(m, place).Get(m)
	found = child.delete(m, key)
	if found && child.len() < fanout/4 {
		n.mend(m, place)
	}
	return found
}

// A bound says where a scan starts, and which way it goes.
type bound struct {
	key       sortKey
	open      bool // it starts at one end of the map, and key means nothing
	exclusive bool
	step      int // 1 or -1
}

// seek returns the first entry under n that a scan comes to. The leaf is nil if there is none.
func (n *node[V]) seek(m *tenure.Mutator, from bound) (leaf *node[V], place int) {
	found := false
	if !from.open {
		place, found = n.search(m, from.key)
	} else if from.step < 0 {
		place = n.len() - 1
		found = true
	}
	if n.isLeaf() {
		if found && from.exclusive && !from.open || !found && from.step < 0 {
			place += from.step
		}
		if place < 0 || place >= n.len() {
			return nil, 0
		}
		return n, place
	}
	for ; place >= 0 && place < n.len(); place += from.step {
		if leaf, at := n.child(m, place).Get(m).seek(m, from); leaf != nil {
			return leaf, at
		}
		from.open = true
	}
	return nil, 0
}
