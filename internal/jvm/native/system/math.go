package system

import (
	"math"

	"github.com/tenure-gc/tenure/internal/jvm/native/strictmath"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

func addMath(all vm.Natives) {
	const class = "java/lang/StrictMath."
	for name, f := range map[string]func(float64) float64{
		"sin": strictmath.Sin, "cos": strictmath.Cos, "tan": strictmath.Tan,
		"asin": strictmath.Asin, "acos": strictmath.Acos, "atan": strictmath.Atan,
		"sinh": strictmath.Sinh, "cosh": strictmath.Cosh, "tanh": strictmath.Tanh,
		"log": strictmath.Log, "log10": strictmath.Log10, "log1p": strictmath.Log1p,
		"expm1": strictmath.Expm1, "sqrt": math.Sqrt,
	} {
		all[class+name] = func(_ *vm.Thread, a vm.Args) vm.Value { return vm.Double(f(a.Double(0))) }
	}
	for name, f := range map[string]func(x, y float64) float64{"atan2": strictmath.Atan2, "IEEEremainder": strictmath.Remainder} {
		all[class+name] = func(_ *vm.Thread, a vm.Args) vm.Value { return vm.Double(f(a.Double(0), a.Double(1))) }
	}
}
