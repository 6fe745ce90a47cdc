package strictmath

import (
	"math"
	"math/big"
)

// An angle is hi + lo + quadrant*π/2, with hi + lo within about π/4 of zero.
type angle struct {
	hi, lo   float64
	quadrant int
}

const upperQuarterPi = 0x3fe921fb

// halfPiParts are successive 33-bit pieces of π/2, each with all that follows it.
var halfPiParts = [...]struct{ piece, rest float64 }{
	{1.57079632673412561417e+00, 6.07710050650619224932e-11},
	{6.07710050630396597660e-11, 2.02226624879595063154e-21},
	{2.02226624871116645580e-21, 8.47842766036889956997e-32},
}

// reduce requires a finite x.
func reduce(x float64) angle {
	var a angle
	switch upper := magnitude(x); {
	case upper <= upperQuarterPi:
		return angle{hi: x}
	case upper <= 0x413921fb: // 2^19 * π/2
		a = reduceMedium(math.Abs(x))
	default:
		a = reduceLarge(math.Abs(x))
	}
	if x < 0 {
		return angle{-a.hi, -a.lo, -a.quadrant}
	}
	return a
}

// reduceMedium is Cody and Waite's method: it subtracts more pieces of π/2 the
// more leading bits cancel.
func reduceMedium(x float64) angle {
	n := math.Trunc(mul(x, 2/math.Pi) + 0.5)
	r, w := x-mul(n, halfPiParts[0].piece), mul(n, halfPiParts[0].rest)
	refine := func(part int) {
		before, piece := r, mul(n, halfPiParts[part].piece)
		r = before - piece
		w = mul(n, halfPiParts[part].rest) - ((before - r) - piece)
	}
	cancelled := func() int32 { return magnitude(x)>>20 - magnitude(r-w)>>20 }
	switch nearMultiple := magnitude(x) == magnitude(mul(n, math.Pi/2)); {
	case n == 1 && nearMultiple:
		r -= halfPiParts[1].piece
		w = halfPiParts[1].rest
	case (n >= 32 || nearMultiple) && cancelled() > 16:
		if refine(1); cancelled() > 49 {
			refine(2)
		}
	}
	return angle{r - w, (r - (r - w)) - w, int(n)}
}

const (
	digitBits  = 24
	digitMask  = 1<<digitBits - 1
	keptDigits = 4
)

// twoOverPi holds the digits of 2/π after the point.
var twoOverPi = [...]int64{
	0xa2f983, 0x6e4e44, 0x1529fc, 0x2757d1, 0xf534dd, 0xc0db62, 0x95993c, 0x439041, 0xfe5163, 0xabdebb, 0xc561b7,
	0x246e3a, 0x424dd2, 0xe00649, 0x2eea09, 0xd1921c, 0xfe1deb, 0x1cb129, 0xa73ee8, 0x8235f5, 0x2ebb44, 0x84e99c,
	0x7026b4, 0x5f7e41, 0x3991d6, 0x398353, 0x39f49c, 0x845f8b, 0xbdf928, 0x3b1ff8, 0x97ffde, 0x05980f, 0xef2f11,
	0x8b5a0a, 0x6d1f6d, 0x367ecf, 0x27cb09, 0xb74f46, 0x3f669e, 0x5fea2d, 0x7527ba, 0xc7ebe5, 0xf17b3d, 0x0739f7,
	0x8a5292, 0xea6bfb, 0x5fb11f, 0x8d5d08, 0x560330, 0x46fc7b, 0x6babf0, 0xcfbc20, 0x9af436, 0x1da9e3, 0x91615e,
	0xe61b08, 0x659985, 0x5f14a0, 0x68408d, 0xffd880, 0x4d7327, 0x310606, 0x1556ca, 0x73a8c9, 0x60e27b, 0xc08c6b,
}

// halfPiDigits sum to π/2.
var halfPiDigits = [...]float64{0xc90fdap-23, 0xa22168p-47, 0xc234c4p-71, 0xc6628bp-95, 0x80dc1cp-119}

// reduceLarge is Payne and Hanek's method: it multiplies by just those digits
// of 2/π that affect the quadrant and the leading digits of the fraction.
func reduceLarge(x float64) angle {
	scale := math.Ilogb(x) - (digitBits - 1)
	mantissa := int64(math.Float64bits(x)&(1<<52-1) | 1<<52)
	digits := [...]int64{mantissa >> 29, mantissa >> 5 & digitMask, mantissa << 19 & digitMask}
	first := max(0, (scale-3)/digitBits)
	for last := first + keptDigits; ; {
		product := new(big.Int)
		for i := first; i <= last; i++ {
			var column int64
			for j, digit := range digits[:min(len(digits), i+1)] {
				column += digit * twoOverPi[i-j]
			}
			product.Add(product.Lsh(product, digitBits), big.NewInt(column))
		}
		point := uint(digitBits*(last+1) - scale)
		nearest := new(big.Int).Rsh(product, point-1)
		nearest.Rsh(nearest.Add(nearest, big.NewInt(1)), 1)
		quadrant := int(nearest.Bit(1)<<1 | nearest.Bit(0))
		fraction := product.Sub(product, nearest.Lsh(nearest, point))
		if have := (fraction.BitLen() + digitBits - 1) / digitBits; have <= keptDigits {
			last += keptDigits + 1 - have // the leading digits cancelled
			continue
		}
		hi, lo := timesHalfPi(new(big.Int).Abs(fraction), -int(point))
		sign := float64(fraction.Sign())
		return angle{mul(sign, hi), mul(sign, lo), quadrant}
	}
}

// timesHalfPi returns n * 2^scale * π/2, and destroys n.
func timesHalfPi(n *big.Int, scale int) (hi, lo float64) {
	var digits []float64 // least significant first, as are the columns
	for digit := new(big.Int); n.Sign() > 0; scale += digitBits {
		digits = append(digits, math.Ldexp(float64(digit.And(n, big.NewInt(digitMask)).Int64()), scale))
		n.Rsh(n, digitBits)
	}
	columns := make([]float64, len(digits))
	for i := range columns {
		for k, digit := range digits[i:min(len(digits), i+len(halfPiDigits))] {
			columns[i] += mul(halfPiDigits[k], digit)
		}
		hi += columns[i]
	}
	lo = -hi
	for i := len(columns) - 1; i >= 0; i-- {
		lo += columns[i]
	}
	return hi, lo
}
