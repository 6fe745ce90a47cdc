package container

import (
	"math/bits"

	"github.com/tenure-gc/tenure"
)

// An index finds the positions of entries by their hashes. It is a power of two of
// groups, probed in order, and is never full.
//
// A group's tags are compared all at once, as in a Swiss table, so a lookup has hardly
// a branch to mispredict. As in Folly's F14, a count of overflows stands in for
// tombstones, so a map of steady size never needs rebuilding.
type index struct{ groups *tenure.Array[group] }

type group struct {
	tags      uint64 // a byte for each position: zero, or the top of its hash
	positions [7]uint32
	passed    uint32 // entries that found this group full, and lie further on
}

// groupLoad is the most entries that an index has for each group.
const groupLoad = 5

// A places is a set of a group's places: the top bit of a byte for each.
type places uint64

const (
	lowBits  = 0x01010101010101
	highBits = 0x80808080808080
)

func (p places) first() int   { return bits.TrailingZeros64(uint64(p)) / 8 }
func (p places) rest() places { return p & (p - 1) }

// candidates returns the places that have the tag of h, and now and then another that
// is in use.
func (g *group) candidates(h hash) places {
	differences := g.tags ^ lowBits*uint64(h>>24)
	return places((differences - lowBits) &^ differences & highBits)
}

// rulesOut reports whether a key with those candidates in its first group has no entry.
// It reads passed either way, so that both cache lines of a group are fetched at once.
func (g *group) rulesOut(candidates places) bool { return candidates|places(g.passed) == 0 }

// group returns the nth group to try for h.
func (x index) group(h hash, n int) *group { return x.groups.At((int(h) + n) & (x.groups.Len() - 1)) }

// A spot is where [index.find] found a position.
type spot struct{ probes, place int }

// find returns where the position is for which matches is true, if that has passed no
// more than farthest groups.
func (x index) find(h hash, farthest uint32, matches func(position int) bool) (at spot, found bool) {
	for n := range int(farthest) + 1 {
		g := x.group(h, n)
		for p := g.candidates(h); p != 0; p = p.rest() {
			if matches(int(g.positions[p.first()])) {
				return spot{n, p.first()}, true
			}
		}
		if g.passed == 0 {
			break
		}
	}
	return spot{}, false
}

// add returns how many full groups the position had to pass.
func (x index) add(h hash, position int) (passed uint32) {
	for n := range x.groups.Len() {
		g := x.group(h, n)
		if empty := places(^g.tags & highBits); empty != 0 {
			g.tags |= uint64(h>>24) << (8 * empty.first() & 63)
			g.positions[empty.first()] = uint32(position)
			return uint32(n)
		}
		g.passed++
	}
	panic("container: a map is damaged; it was changed by two goroutines at once")
}

func (x index) remove(h hash, at spot) {
	for n := range at.probes {
		x.group(h, n).passed--
	}
	x.group(h, at.probes).tags &^= 0xFF << (8 * at.place)
}
