//go:build !amd64 || amd64.v3

package bitmap

import "math/bits"

// Lowest returns the position of the lowest set bit of a mask that is not zero.
func Lowest(mask uint64) uintptr { return uintptr(bits.TrailingZeros64(mask)) }
