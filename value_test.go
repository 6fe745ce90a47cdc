package tenure_test

import (
	"math"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// kindsOf returns the first letters of the kinds that v admits to.
func kindsOf(v tenure.Value) (kinds string) {
	_, isInt := v.Int()
	_, isFloat := v.Float()
	_, isConstant := v.Constant()
	for i, is := range []bool{v.IsNil(), v.Ref() != nil, isInt, isFloat, isConstant} {
		if is {
			kinds += "nrifc"[i : i+1]
		}
	}
	return kinds
}

func TestValueHasOneKindAndKeepsItsBits(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	Equal(t, "the zero Value", kindsOf(tenure.Value{}), "n")
	Equal(t, "a nil pointer", tenure.ValueOf[Vertex](nil), tenure.Value{})

	ints := []int64{0, 1, -1, tenure.MinInt, tenure.MaxInt}
	floats := []uint64{0, 1, 1 << 63, math.Float64bits(math.Inf(1)), math.Float64bits(math.Inf(-1)), math.Float64bits(-math.MaxFloat64)}
	for range 1000 {
		ints, floats = append(ints, int64(r.Uint64())>>16), append(floats, r.Uint64()&^(1<<52))
	}
	for _, i := range ints {
		got, _ := tenure.Int(i).Int()
		Equal(t, "an integer", got, i)
		Equal(t, "its kind", kindsOf(tenure.Int(i)), "i")
		c, _ := tenure.Constant(uint32(i)).Constant()
		Equal(t, "a constant", c, uint32(i))
		Equal(t, "its kind", kindsOf(tenure.Constant(c)), "c")
	}
	for _, bits := range floats {
		v := tenure.Float(math.Float64frombits(bits))
		got, _ := v.Float()
		Equal(t, "a float", math.Float64bits(got), bits)
		Equal(t, "its kind", kindsOf(v), "f")
	}
	for _, bits := range []uint64{0x7FF0_0000_0000_0001, 0xFFFE_0000_1234_5678, math.MaxUint64} {
		v := tenure.Float(math.Float64frombits(bits))
		got, _ := v.Float()
		Equal(t, "a NaN", math.IsNaN(got) && v == tenure.Float(math.NaN()), true)
		Equal(t, "its kind", kindsOf(v), "f")
	}
	WantPanic(t, "too large", "does not fit", func() { tenure.Int(tenure.MaxInt + 1) })
	WantPanic(t, "too small", "does not fit", func() { tenure.Int(tenure.MinInt - 1) })
}

// The low half of a small negative integer looks like an address in a heap that ends
// at 4 GB, so a marker that saw half of a Clear would follow it.
func TestClearingValuesBesideTheMarker(t *testing.T) {
	const length = 2000
	cfg := tenure.Config{MaxHeap: 128 * MB, InitialHeap: 8 * MB, Collector: config.CMS, ExplicitConcurrent: true}
	cfg.Generations.MaxTenuringThreshold = new(0)
	h := heaptest.OpenUnverified(t, cfg)
	h.Run(func(m *tenure.Mutator) {
		values := tenure.Keep(m, tenure.NewArray[tenure.ValueField](m, length))
		var done atomic.Bool
		go func() {
			defer done.Store(true)
			for range 500 {
				WantError(t, Do(h, (*tenure.Mutator).Collect), nil)
			}
		}()
		for ; !done.Load(); m.Poll() {
			values.Get().At(length-1).Set(m, tenure.Int(-8))
			values.Get().Clear(m, 0, length)
		}
		Equal(t, "the last value", values.Get().At(length-1).Get(), tenure.Value{})
	})
}
