package strictmath

import "math"

// ln 2, split so that any exponent times the first part is exact.
const (
	ln2Hi = 6.93147180369123816490e-01
	ln2Lo = 1.90821492927058770002e-10
)

// logSeries approximates log((1+s)/(1-s))/s - 2, as s² times a polynomial in s².
var logSeries = [...]float64{
	6.666666666666735130e-01, 3.999999999940941908e-01, 2.857142874366239149e-01, 2.222219843214978396e-01,
	1.818357216161805012e-01, 1.531383769920937332e-01, 1.479819860511658591e-01,
}

// split writes a positive x as m * 2^k with 1 <= m < 2, and also returns the
// first 20 bits of m's fraction.
func split(x float64) (m, k float64, leading int32) {
	fraction, exponent := math.Frexp(x)
	return mul(2, fraction), float64(exponent - 1), magnitude(fraction) & (1<<20 - 1)
}

// logEdge handles arguments that are not positive and finite.
func logEdge(x float64) (y float64, isEdge bool) {
	switch {
	case x == 0:
		return math.Inf(-1), true
	case x < 0:
		return nan, true
	}
	return x, magnitude(x) >= upperInf
}

// assemble returns k ln 2 + f - deficit.
func assemble(k, f, deficit float64) float64 { return mul(k, ln2Hi) - (deficit - f) }

func Log(x float64) float64 {
	if y, isEdge := logEdge(x); isEdge {
		return y
	}
	m, k, leading := split(x)
	if leading >= 0x6a09c { // √2
		m, k = mul(m, 0.5), k+1
	}
	f, tail := m-1, mul(k, ln2Lo)
	if (leading+2)&(1<<20-1) < 3 {
		return assemble(k, f, mul(mul(f, f), 0.5-mul(1.0/3, f))-tail)
	}
	s := f / (2 + f)
	square := mul(s, s)
	fourth, c := mul(square, square), &logSeries
	r := mul(square, poly(fourth, c[0], c[2], c[4], c[6])) + mul(fourth, poly(fourth, c[1], c[3], c[5]))
	if 0x6147a <= leading && leading <= 0x6b851 {
		halfSquare := mul(mul(0.5, f), f)
		return assemble(k, f, halfSquare-(mul(s, halfSquare+r)+tail))
	}
	return assemble(k, f, mul(s, f-r)-tail)
}

func Log10(x float64) float64 {
	if y, isEdge := logEdge(x); isEdge {
		return y
	}
	m, k, _ := split(x)
	if k < 0 {
		m, k = mul(m, 0.5), k+1
	}
	return mul(k, 3.69423907715893078616e-13) + mul(math.Log10E, Log(m)) + mul(k, 3.01029995663611771306e-01)
}

func Log1p(x float64) float64 {
	upper := magnitude(x)
	if y, isEdge := logEdge(1 + x); isEdge {
		return y
	}
	switch {
	case upper < 0x3c900000:
		return x
	case upper < 0x3e200000:
		return x - mul(mul(x, x), 0.5)
	}
	f, k, tail, nearOne := x, 0.0, 0.0, false
	if x > 0 && upper >= 0x3fda827a || x < 0 && upper > 0x3fd2bec3 {
		sum, lost := 1+x, 0.0 // lost is what the addition rounded away
		switch {
		case upper >= 0x43400000:
			sum = x
		case sum >= 2:
			lost = 1 - (sum - x)
		default:
			lost = x - (sum - 1)
		}
		m, exponent, leading := split(sum)
		if k = exponent; leading >= 0x6a09e {
			m, k = mul(m, 0.5), k+1
		}
		if f, nearOne = m-1, leading == 0 || leading > 1<<20-4; k != 0 {
			tail = mul(k, ln2Lo) + lost/sum
		}
	}
	halfSquare := mul(mul(0.5, f), f)
	if nearOne {
		return assemble(k, f, mul(halfSquare, 1-mul(2.0/3, f))-tail)
	}
	s := f / (2 + f)
	square := mul(s, s)
	return assemble(k, f, halfSquare-(mul(s, halfSquare+mul(square, poly(square, logSeries[:]...)))+tail))
}
