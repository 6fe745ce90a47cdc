package vm

import (
	"math"

	bc "github.com/tenure-gc/tenure/internal/jvm/bytecode"
)

// calculate does the arithmetic that is too rare for the interpreter's loop.
func calculate(op bc.Op, a, b Value) Value {
	switch op {
	case bc.Frem:
		return Float(float32(math.Mod(float64(a.Float()), float64(b.Float()))))
	case bc.Drem:
		return Double(math.Mod(a.Double(), b.Double()))
	case bc.Lneg:
		return -a
	case bc.Fneg:
		return Float(-a.Float())
	case bc.Dneg:
		return Double(-a.Double())
	case bc.I2f, bc.L2f:
		return Float(float32(a))
	case bc.F2d:
		return Double(float64(a.Float()))
	case bc.D2f:
		return Float(float32(a.Double()))
	case bc.F2i:
		return truncate(float64(a.Float()), math.MaxInt32)
	case bc.F2l:
		return truncate(float64(a.Float()), math.MaxInt64)
	case bc.D2i:
		return truncate(a.Double(), math.MaxInt32)
	case bc.D2l:
		return truncate(a.Double(), math.MaxInt64)
	default:
		panic("vm: cannot calculate " + op.String())
	}
}

// truncate saturates, and makes NaN zero, both of which Go leaves to the processor.
func truncate(f float64, most Value) Value {
	switch {
	case math.IsNaN(f):
		return 0
	case f >= float64(most):
		return most
	case f <= float64(^most):
		return ^most
	}
	return Value(f)
}
