package container

import (
	"math/bits"
	"math/rand/v2"
)

// A hash is 31 bits of a key's hash, under the bit inUse.
type hash uint32

const inUse hash = 1 << 31

// secret keeps whoever chooses the keys from choosing their hashes. Maps iterate in
// an order that does not depend on it.
var secret = [3]uint64{rand.Uint64(), rand.Uint64(), rand.Uint64()}

// fold is the step of Wang Yi's wyhash, which Go's runtime also uses where the
// processor has no AES.
func fold(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

// finish folds again, because once leaves keys in arithmetic progression clustered
// under some secrets.
func finish(folded uint64) hash { return hash(fold(folded, 0x9E3779B97F4A7C15)) | inUse }

func hashWords(a, b uint64) hash { return finish(fold(a^secret[0], b^secret[1])) }
