package container

import (
	"encoding/binary"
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

// hashWords folds twice, because once leaves keys in arithmetic progression clustered
// under some secrets.
func hashWords(a, b uint64) hash {
	return hash(fold(fold(a^secret[0], b^secret[1]), 0x9E3779B97F4A7C15)) | inUse
}

// hashLong hashes 16 bytes or more.
func hashLong(s string) hash {
	last, state := s[len(s)-16:], fold(uint64(len(s))^secret[1], secret[2])
	for ; len(s) > 16; s = s[16:] {
		state = fold(load64(s)^secret[2], load64(s[8:])^state)
	}
	return hashWords(load64(last), load64(last[8:])^state)
}

func load64(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s[:8])) }
func load32(s string) uint64 { return uint64(binary.LittleEndian.Uint32([]byte(s[:4]))) }
