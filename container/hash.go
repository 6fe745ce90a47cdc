package container

import (
	"math/bits"
	"math/rand/v2"
)

// A hash is 31 bits of a key's hash, under the bit inUse.
//
// Hashes are stored data: an image holds its maps as they lay in memory. So the
// functions from a seed and a key to a hash never change, and depend on nothing else.
type hash uint32

const inUse hash = 1 << 31

// A seed keeps whoever chooses a map's keys from choosing their hashes. Each map has its
// own, and iterates in an order that does not depend on it.
type seed uint64

func newSeed() seed { return seed(rand.Uint64()) }

// other returns a second secret. With one alone, the two words of a key could be exchanged.
func (s seed) other() uint64 { return bits.RotateLeft64(uint64(s), 29) ^ 0xA0761D6478BD642F }

func (s seed) hashWords(a, b uint64) hash { return finish(fold(a^uint64(s), b^s.other())) }

// fold is the step of Wang Yi's wyhash, which Go's runtime also uses where the
// processor has no AES.
func fold(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

// finish folds again, because once leaves keys in arithmetic progression clustered
// under some seeds.
func finish(folded uint64) hash { return hash(fold(folded, 0x9E3779B97F4A7C15)) | inUse }
