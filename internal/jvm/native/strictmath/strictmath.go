// Package strictmath computes the native functions of java.lang.StrictMath.
//
// Java defines their results, bit for bit, as those of fdlibm 5.3. The
// approximations, thresholds and order of operations here are therefore not a
// matter of choice, and no expression may be rearranged.
package strictmath

import "math"

// mul is the only way to multiply here. The conversion forbids fusing with an
// addition, which would round once where Java rounds twice.
func mul(a, b float64) float64 { return float64(a * b) }

// poly evaluates c[0] + x*(c[1] + x*(...)).
func poly(x float64, c ...float64) float64 {
	sum := c[len(c)-1]
	for i := len(c) - 2; i >= 0; i-- {
		sum = c[i] + mul(x, sum)
	}
	return sum
}

// magnitude returns the upper word of |x|, in which thresholds are stated.
func magnitude(x float64) int32 { return int32(math.Float64bits(x)>>32) & math.MaxInt32 }

func fromUpper(word int32) float64 { return math.Float64frombits(uint64(word) << 32) }

// head clears the lower word, so that the product of two heads is exact.
func head(x float64) float64 { return math.Float64frombits(math.Float64bits(x) &^ math.MaxUint32) }

// oddly gives y, which was computed for |x|, the sign that an odd function has at x.
func oddly(y, x float64) float64 {
	if math.Signbit(x) {
		return -y
	}
	return y
}

const (
	upperHalf = 0x3fe00000
	upperOne  = 0x3ff00000
	upperInf  = 0x7ff00000 // and from there on, NaN
)

var nan = math.Float64frombits(0x7ff8 << 48)

// Remainder is IEEE 754's, which is exact and so needs no particular method.
func Remainder(x, y float64) float64 {
	if y == 0 || math.IsInf(x, 0) || math.IsNaN(x) || math.IsNaN(y) {
		return nan
	}
	return math.Remainder(x, y)
}
