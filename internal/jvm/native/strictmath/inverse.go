package strictmath

import "math"

// What float64 drops from π/2 and π.
const (
	halfPiLo = 6.12323399573676603587e-17
	piLo     = 1.2246467991473531772e-16
)

// asinExcess returns asin(x)/x - 1, given x².
func asinExcess(square float64) float64 {
	return mul(square, poly(square, 1.66666666666666657415e-01, -3.25565818622400915405e-01, 2.01212532134862925881e-01,
		-4.00555345006794114027e-02, 7.91534994289814532176e-04, 3.47933107596021167570e-05)) /
		poly(square, 1, -2.40339491173441421878e+00, 2.02094576023350569471e+00, -6.88283971605453293030e-01,
			7.70381505559019352791e-02)
}

// halfAngle gives the sine of half of acos|x|, whole and split in two, and its asinExcess.
func halfAngle(x float64) (sin, hi, lo, excess float64) {
	square := mul(1-math.Abs(x), 0.5)
	sin = math.Sqrt(square)
	hi = head(sin)
	return sin, hi, (square - mul(hi, hi)) / (sin + hi), asinExcess(square)
}

func Asin(x float64) float64 {
	upper := magnitude(x)
	switch {
	case math.Abs(x) == 1:
		return oddly(math.Pi/2, x)
	case upper >= upperOne:
		return nan
	case upper < upperTiny:
		return x
	case upper < upperHalf:
		return x + mul(x, asinExcess(mul(x, x)))
	}
	sin, hi, lo, excess := halfAngle(x)
	if upper >= 0x3fef3333 {
		return oddly(math.Pi/2-(mul(2, sin+mul(sin, excess))-halfPiLo), x)
	}
	small, large := mul(mul(2, sin), excess)-(halfPiLo-mul(2, lo)), math.Pi/4-mul(2, hi)
	return oddly(math.Pi/4-(small-large), x)
}

func Acos(x float64) float64 {
	switch upper := magnitude(x); {
	case x == 1:
		return 0
	case x == -1:
		return math.Pi
	case upper >= upperOne:
		return nan
	case upper < upperHalf:
		return math.Pi/2 - (x - (halfPiLo - mul(x, asinExcess(mul(x, x)))))
	}
	sin, hi, lo, excess := halfAngle(x)
	if x < 0 {
		return math.Pi - mul(2, sin+(mul(excess, sin)-halfPiLo))
	}
	return mul(2, hi+(mul(excess, sin)+lo))
}

// atanDeficit returns x - atan(x) for a small x.
func atanDeficit(x float64) float64 {
	square := mul(x, x)
	fourth := mul(square, square)
	return mul(x, mul(square, poly(fourth, 3.33333333333329318027e-01, 1.42857142725034663711e-01, 9.09088713343650656196e-02,
		6.66107313738753120669e-02, 4.97687799461593236017e-02, 1.62858201153657823623e-02))+
		mul(fourth, poly(fourth, -1.99999999998764832476e-01, -1.11111104054623557880e-01, -7.69187620504482999495e-02,
			-5.83357013379057348645e-02, -3.65315727442169155270e-02)))
}

// Atan measures from the nearest of the known angles atan 0, ½, 1, 1½ and ∞.
func Atan(x float64) float64 {
	var hi, lo, t float64
	switch a, upper := math.Abs(x), magnitude(x); {
	case upper < 0x3e200000 || math.IsNaN(x):
		return x
	case upper < 0x3fdc0000:
		return x - atanDeficit(x)
	case upper < 0x3fe60000:
		hi, lo, t = 4.63647609000806093515e-01, 2.26987774529616870924e-17, (mul(2, a)-1)/(2+a)
	case upper < 0x3ff30000:
		hi, lo, t = math.Pi/4, halfPiLo/2, (a-1)/(a+1)
	case upper < 0x40038000:
		hi, lo, t = 9.82793723247329054082e-01, 1.39033110312309984516e-17, (a-1.5)/(1+mul(1.5, a))
	default:
		hi, lo, t = math.Pi/2, halfPiLo, -1/a
	}
	return oddly(hi-((atanDeficit(t)-lo)-t), x)
}

func Atan2(y, x float64) float64 {
	switch {
	case magnitude(x) >= upperInf || magnitude(y) >= upperInf || x == 0 || y == 0:
		return math.Atan2(y, x) // these results are exact multiples of π/4, or NaN
	case x == 1:
		return Atan(y)
	}
	var a float64
	switch gap := (magnitude(y) - magnitude(x)) >> 20; {
	case gap > 60:
		a = math.Pi / 2
	case gap >= -60 || x > 0:
		a = Atan(math.Abs(y / x))
	}
	if x < 0 {
		a = math.Pi - (a - piLo)
	}
	return oddly(a, y)
}
