package zstream

import (
	"math/bits"
	"slices"
	"sync"
)

const (
	maxCodeBits = 15
	quickBits   = 9
	maxSymbols  = 288
)

// A huffman decodes one canonical prefix code.
type huffman struct {
	quick   [1 << quickBits]uint16 // symbol<<4 | length, by the next bits; zero for a longer code
	count   [maxCodeBits + 1]int   // codes of each length
	symbols [maxSymbols]uint16     // in the order of their codes
}

// build reports whether the lengths make a code. Only one with at most a single
// one-bit code may be incomplete.
func (h *huffman) build(lengths []uint8) bool {
	clear(h.quick[:])
	clear(h.count[:])
	for _, n := range lengths {
		h.count[n]++
	}
	var code, index [maxCodeBits + 2]int // the next of each length
	for n := 1; n <= maxCodeBits; n++ {
		code[n+1], index[n+1] = (code[n]+h.count[n])<<1, index[n]+h.count[n]
	}
	used := index[maxCodeBits+1]
	if code[maxCodeBits+1] != 2<<maxCodeBits && (used > 1 || used != h.count[1]) {
		return false
	}
	for symbol, n := range lengths {
		if n == 0 {
			continue
		}
		h.symbols[index[n]] = uint16(symbol)
		for i := int(bits.Reverse16(uint16(code[n])) >> (16 - n)); n <= quickBits && i < len(h.quick); i += 1 << n {
			h.quick[i] = uint16(symbol)<<4 | uint16(n)
		}
		index[n]++
		code[n]++
	}
	return true
}

// decode returns the symbol that next starts with and the length of its code.
// A code that is not in use gives maxSymbols.
func (h *huffman) decode(next uint64) (symbol int, length uint) {
	if entry := h.quick[next%(1<<quickBits)]; entry != 0 {
		return int(entry >> 4), uint(entry & 15)
	}
	rank, skipped := 0, 0
	for n := uint(1); n <= maxCodeBits; n++ {
		if rank = rank<<1 | int(next&1); rank < h.count[n] {
			return int(h.symbols[skipped+rank]), n
		}
		rank, skipped, next = rank-h.count[n], skipped+h.count[n], next>>1
	}
	return maxSymbols, 1
}

// codes are the two codes of a block.
type codes struct{ literals, distances huffman }

var fixedCodes = sync.OnceValue(func() *codes {
	run := func(length uint8, n int) []uint8 { return slices.Repeat([]uint8{length}, n) }
	c := new(codes)
	c.literals.build(slices.Concat(run(8, 144), run(9, 112), run(7, 24), run(8, 8)))
	c.distances.build(run(5, 32))
	return c
})

// spread decodes the scheme that lengths and distances share: the first
// 2<<step symbols stand for themselves, and each further 1<<step of them take
// one more extra bit.
func spread(symbol int, step uint) (base int, extraBits uint) {
	if symbol < 2<<step {
		return symbol, 0
	}
	extraBits = uint(symbol>>step - 1)
	return (1<<step | symbol&(1<<step-1)) << extraBits, extraBits
}
