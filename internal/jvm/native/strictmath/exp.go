package strictmath

import "math"

const (
	maxLog       = 7.09782712893383973096e+02
	upperHalfLn2 = 0x3fd62e42
	upperMaxLog  = 0x40862e42
	upper22      = 0x40360000 // from here on e^-x is lost beside e^x
)

// reduceExp writes x as k ln 2 + hi - lo.
func reduceExp(x float64) (k int, hi, lo float64) {
	switch upper := magnitude(x); {
	case upper <= upperHalfLn2:
		return 0, x, 0
	case upper < 0x3ff0a2b2:
		k = int(oddly(1, x))
	default:
		k = int(mul(math.Log2E, x) + oddly(0.5, x))
	}
	return k, x - mul(float64(k), ln2Hi), mul(float64(k), ln2Lo)
}

// exp requires ln 2 / 2 < x <= maxLog. StrictMath.exp itself is written in Java.
func exp(x float64) float64 {
	k, hi, lo := reduceExp(x)
	r := hi - lo
	square := mul(r, r)
	c := r - mul(square, poly(square, 1.66666666666666019037e-01, -2.77777777770155933842e-03, 6.61375632143793436117e-05,
		-1.65339022054652515390e-06, 4.13813679705723846039e-08))
	return math.Ldexp(1-((lo-mul(r, c)/(2-c))-hi), k)
}

func Expm1(x float64) float64 {
	switch upper := magnitude(x); {
	case upper < 0x3c900000 || math.IsNaN(x):
		return x
	case x > maxLog:
		return math.Inf(1)
	case x < 0 && upper >= 0x4043687a:
		return -1
	}
	k, hi, lo := reduceExp(x)
	r := hi - lo
	half := mul(0.5, r)
	halfSquare := mul(r, half)
	p := poly(halfSquare, 1, -3.33333333333331316428e-02, 1.58730158725481460165e-03, -7.93650757867487942473e-05,
		4.00821782732936239552e-06, -2.01099218183624371326e-07)
	t := 3 - mul(p, half)
	e := mul(halfSquare, (p-t)/(6-mul(r, t)))
	lost := (hi - r) - lo
	e = (mul(r, e-lost) - lost) - halfSquare // now e^r - 1 is r - e
	switch {
	case k == 0:
		return r - e
	case k == -1:
		return mul(0.5, r-e) - 0.5
	case k == 1 && r < -0.25:
		return mul(-2, e-(r+0.5))
	case k == 1:
		return 1 + mul(2, r-e)
	case k < 0 || k > 56:
		return math.Ldexp(1-(e-r), k) - 1
	case k < 20:
		return math.Ldexp((1-math.Ldexp(1, -k))-(e-r), k)
	}
	return math.Ldexp((r-(e+math.Ldexp(1, -k)))+1, k)
}

// halfExp returns e^x / 2 for x >= 22, which stays finite a little longer than e^x.
func halfExp(x float64) float64 {
	switch {
	case magnitude(x) < upperMaxLog:
		return mul(0.5, exp(x))
	case x <= 0x1.633ce8fb9f87dp9:
		root := exp(mul(0.5, x))
		return mul(mul(0.5, root), root)
	}
	return x + math.Inf(1)
}

func Sinh(x float64) float64 {
	upper := magnitude(x)
	switch {
	case upper < 0x3e300000:
		return x
	case upper >= upper22:
		return oddly(halfExp(math.Abs(x)), x)
	}
	t := Expm1(math.Abs(x))
	if upper < upperOne {
		return oddly(mul(0.5, mul(2, t)-mul(t, t)/(t+1)), x)
	}
	return oddly(mul(0.5, t+t/(t+1)), x)
}

func Cosh(x float64) float64 {
	x = math.Abs(x)
	switch upper := magnitude(x); {
	case upper < upperHalfLn2+1:
		t := Expm1(x)
		return 1 + mul(t, t)/mul(2, 1+t)
	case upper < upper22:
		t := exp(x)
		return mul(0.5, t) + 0.5/t
	}
	return halfExp(x)
}

func Tanh(x float64) float64 {
	switch upper := magnitude(x); {
	case upper < 0x3c800000 || math.IsNaN(x):
		return x
	case upper < upperOne:
		t := Expm1(mul(-2, math.Abs(x)))
		return oddly(-t/(t+2), x)
	case upper < upper22:
		return oddly(1-2/(Expm1(mul(2, math.Abs(x)))+2), x)
	}
	return oddly(1, x)
}
