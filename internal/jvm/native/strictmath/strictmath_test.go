package strictmath

import (
	"bytes"
	"encoding/binary"
	"flag"
	"math"
	"math/rand/v2"
	"os/exec"
	"testing"

	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

var rounds = flag.Int("rounds", 5000, "rounds of random arguments")

// arguments favours the places where a method changes: small powers of two,
// multiples of π/4 and of ln 2 / 2, and the thresholds.
func arguments() (pairs [][2]float64) {
	edges := []float64{
		0, 1, 2, 3, 0.5, 22, math.Inf(1), math.NaN(), math.MaxFloat64, math.SmallestNonzeroFloat64, 0x1p-1022, 0x1p-1021,
		maxLog, 0x1.633ce8fb9f87dp9, 0x1p53, math.Sqrt2, math.Sqrt2 - 1, 1 - math.Sqrt2/2, 0.3, 0.6744, 0.975, 0.78125,
		0.4375, 0.6875, 1.1875, 2.4375, 1.38, 1.42, 0x1p19 * math.Pi, 6381956970095103 * 0x1p797,
	}
	for _, x := range edges {
		for _, y := range edges {
			pairs = append(pairs, [2]float64{x, y}, [2]float64{-x, y}, [2]float64{x, -y}, [2]float64{-x, -y})
		}
	}
	r := rand.New(rand.NewPCG(1, 2))
	near := func(x float64) float64 { return x + x*math.Ldexp(r.NormFloat64(), -r.IntN(56)) }
	kinds := []func() float64{
		func() float64 { return math.Float64frombits(r.Uint64()) },
		func() float64 { return math.Ldexp(r.Float64(), r.IntN(12)) },
		func() float64 { return near(math.Ldexp(1, r.IntN(140)-70)) },
		func() float64 { return near(edges[r.IntN(len(edges))]) },
		func() float64 { return near(float64(r.Int64N(4<<r.IntN(30))) * (math.Pi / 4)) },
		func() float64 { return near(float64(r.IntN(130)) * (math.Ln2 / 2)) },
	}
	for range *rounds {
		for _, kind := range kinds {
			pairs = append(pairs, [2]float64{oddly(kind(), r.NormFloat64()), oddly(kind(), r.NormFloat64())})
		}
	}
	return pairs
}

func TestSameBitsAsTheJDK(t *testing.T) {
	pairs := arguments()
	input, err := binary.Append(nil, binary.BigEndian, pairs)
	if err != nil {
		t.Fatal(err)
	}
	java := exec.Command(jdktest.Need(t, 17).Tool("java"), "-XX:TieredStopAtLevel=1", "testdata/Oracle.java")
	java.Stdin = bytes.NewReader(input)
	output, err := java.Output()
	if err != nil {
		t.Fatal(err)
	}
	names := []string{"sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "log", "log10", "log1p", "expm1", "atan2", "rem"}
	failures := map[string]int{}
	for _, pair := range pairs {
		x, y := pair[0], pair[1]
		for i, got := range []float64{
			Sin(x), Cos(x), Tan(x), Asin(x), Acos(x), Atan(x), Sinh(x), Cosh(x), Tanh(x),
			Log(x), Log10(x), Log1p(x), Expm1(x), Atan2(x, y), Remainder(x, y),
		} {
			want := math.Float64frombits(binary.BigEndian.Uint64(output))
			output = output[8:]
			if math.Float64bits(got) == math.Float64bits(want) || math.IsNaN(got) && math.IsNaN(want) {
				continue
			}
			if failures[names[i]]++; failures[names[i]] <= 3 {
				t.Errorf("%s(%x, %x) = %x, want %x", names[i], x, y, got, want)
			}
		}
	}
	if len(failures) > 0 {
		t.Errorf("differences in %d arguments: %v", len(pairs), failures)
	}
}
