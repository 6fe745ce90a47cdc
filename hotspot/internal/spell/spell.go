// Package spell reads the words of HotSpot's options: numbers with a unit, and
// names that are nearly right.
package spell

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Size reads a decimal or hexadecimal number with at most one of the suffixes
// k, m, g and t, in either case.
func Size(s string) (n uint64, ok bool) {
	s = strings.Map(lowerASCII, s)
	digits := strings.TrimRight(s, "kmgt")
	shift := 10 * slices.Index([]string{"", "k", "m", "g", "t"}, s[len(digits):])
	base := 10
	if hex, isHex := strings.CutPrefix(digits, "0x"); isHex {
		digits, base = hex, 16
	}
	n, err := strconv.ParseUint(digits, base, 64)
	if err != nil || shift < 0 || n > math.MaxUint64>>shift {
		return 0, false
	}
	return n << shift, true
}

// lowerASCII differs from unicode.ToLower in leaving the Kelvin sign alone.
func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

// Closest returns the first of the candidates that are most like word, unless
// its likeness, from 0 to 1, is below least.
func Closest(word string, candidates []string, least float64) (closest string, ok bool) {
	best := 0.0
	for _, candidate := range candidates {
		if score := likeness(candidate, word); score > best && score >= least {
			closest, best = candidate, score
		}
	}
	return closest, best > 0
}

// likeness scores two words by the pairs of adjacent letters that they share.
func likeness(a, b string) float64 {
	shared := 0
	for i := 2; i <= len(a); i++ {
		if strings.Contains(b, a[i-2:i]) {
			shared++
		}
	}
	return 2 * float64(shared) / float64(len(a)+len(b))
}
