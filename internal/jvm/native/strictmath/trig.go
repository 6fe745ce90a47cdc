package strictmath

import "math"

const upperTiny = 0x3e400000 // 2^-27

func Sin(x float64) float64 { return sine(x, 0) }
func Cos(x float64) float64 { return sine(x, 1) }

// sine returns the sine of x plus some quarter turns.
func sine(x float64, turns int) float64 {
	if magnitude(x) >= upperInf {
		return nan
	}
	a := reduce(x)
	var y float64
	if turns += a.quadrant; turns&1 == 0 {
		y = smallSin(a.hi, a.lo, magnitude(x) > upperQuarterPi)
	} else {
		y = smallCos(a.hi, a.lo)
	}
	if turns&2 != 0 {
		return -y
	}
	return y
}

func smallSin(x, lo float64, reduced bool) float64 {
	if magnitude(x) < upperTiny {
		return x
	}
	const first = -1.66666666666666324348e-01
	square := mul(x, x)
	cube := mul(square, x)
	r := poly(square, 8.33333333332248946124e-03, -1.98412698298579493134e-04, 2.75573137070700676789e-06,
		-2.50507602534068634195e-08, 1.58969099521155010221e-10)
	if !reduced {
		return x + mul(cube, first+mul(square, r))
	}
	return x - ((mul(square, mul(0.5, lo)-mul(cube, r)) - lo) - mul(cube, first))
}

func smallCos(x, lo float64) float64 {
	var shift float64 // taken from both 1 and x²/2, exactly, to shrink the rounding error
	switch upper := magnitude(x); {
	case upper < upperTiny:
		return 1
	case upper > 0x3fe90000:
		shift = 0.28125
	case upper >= 0x3fd33333:
		shift = fromUpper(upper - 2<<20)
	}
	square := mul(x, x)
	r := mul(square, poly(square, 4.16666666666666019037e-02, -1.38888888888741095749e-03, 2.48015872894767294178e-05,
		-2.75573143513906633035e-07, 2.08757232129817482790e-09, -1.13596475577881948265e-11))
	return (1 - shift) - ((mul(0.5, square) - shift) - (mul(square, r) - mul(x, lo)))
}

func Tan(x float64) float64 {
	if magnitude(x) >= upperInf {
		return nan
	}
	a := reduce(x)
	x, lo, odd := a.hi, a.lo, a.quadrant&1 != 0
	switch upper := magnitude(x); {
	case upper < 0x3e300000 && odd:
		return negativeReciprocal(x, lo)
	case upper < 0x3e300000:
		return x
	case upper >= 0x3fe59428: // near π/4, work from the distance to it
		distance := (math.Pi/4 - math.Abs(x)) + (3.06161699786838301793e-17 - oddly(lo, x))
		r := tanExcess(distance, 0)
		t, one := distance+r, 1.0
		if odd {
			one = -1
		}
		return oddly(one-mul(2, distance-(mul(t, t)/(t+one)-r)), x)
	case odd:
		return negativeReciprocal(x, tanExcess(x, lo))
	}
	return x + tanExcess(x, lo)
}

// tanExcess returns tan(x+lo) - x.
func tanExcess(x, lo float64) float64 {
	square := mul(x, x)
	cube, fourth := mul(square, x), mul(square, square)
	odd := poly(fourth, 1.33333333333201242699e-01, 2.18694882948595424599e-02, 3.59207910759131235356e-03,
		5.88041240820264096874e-04, 7.81794442939557092300e-05, -1.85586374855275456654e-05)
	even := mul(square, poly(fourth, 5.39682539762260521377e-02, 8.86323982359930005737e-03, 1.45620945432529025516e-03,
		2.46463134818469906812e-04, 7.14072491382608190305e-05, 2.59073051863633712884e-05))
	return lo + mul(square, mul(cube, odd+even)+lo) + mul(3.33333333333334091986e-01, cube)
}

// negativeReciprocal returns -1/(hi+lo) with the rounding of the sum undone.
func negativeReciprocal(hi, lo float64) float64 {
	sum, quotient := head(hi+lo), -1/(hi+lo)
	q := head(quotient)
	return q + mul(quotient, (1+mul(q, sum))+mul(q, lo-(sum-hi)))
}
