package jit

import (
	"math"

	"github.com/tenure-gc/tenure/internal/jvm/jit/amd64"
)

var (
	opcodes = [...]amd64.Opcode{
		opAdd: amd64.Add, opSub: amd64.Sub, opMul: amd64.Mul, opAnd: amd64.And, opOr: amd64.Or, opXor: amd64.Xor,
	}
	shifts = [...]amd64.Unary{opShl: amd64.ShiftLeft, opShr: amd64.ShiftSigned, opUshr: amd64.ShiftUnsigned}
)

func (e *emitter) emitArithmetic(v *value) {
	switch v.op {
	case opAdd, opSub, opMul, opAnd, opOr, opXor, opMin, opMax:
		e.emitBinary(v)
	case opShl, opShr, opUshr:
		e.emitShift(v)
	case opDiv, opRem:
		e.emitDivide(v)
	case opExtend:
		from := e.operand(v.args[0], 4, amd64.AX)
		e.Op(loadOpcode(v.cell), 4, e.define(v, from.Base), from)
	case opCount:
		size := e.sizeOf(v.cell)
		from := e.operand(v.args[0], size, amd64.AX)
		e.Op(amd64.Opcode(v.k), size, e.define(v, from.Base), from)
	case opCompare:
		x := e.general(v.args[0], 8, amd64.AX)
		e.Op(amd64.Cmp, 8, x, e.operand(v.args[1], 8, amd64.CX))
		e.threeWay(v, amd64.Greater, amd64.Less)
	case opFloatCompare:
		// Below holds for NaN too, so the operands are taken in the order that makes that right.
		if v.k < 0 {
			e.compareFloats(v, v.args[0], v.args[1])
			e.threeWay(v, amd64.Above, amd64.Below)
		} else {
			e.compareFloats(v, v.args[1], v.args[0])
			e.threeWay(v, amd64.Below, amd64.Above)
		}
	case opFloat:
		e.emitFloat(v)
	case opFloatRem:
		for i, arg := range v.args {
			e.transfer(firstArg+place(i), double, e.placeOf(arg), arg)
		}
		e.Remainder(firstArg.operand(), (firstArg + 1).operand())
		e.transfer(place(e.define(v, amd64.NoReg)), double, firstArg, v)
	case opRound:
		x := e.vector(v.args[0], double, amd64.X14)
		e.Round(e.define(v, x), x, byte(v.k))
	case opConvert:
		e.emitConvert(v)
	default:
		panic(unreachable(v.op))
	}
}

func (e *emitter) emitBinary(v *value) {
	size, right := v.kind.size(), v.args[1]
	x := e.general(v.args[0], size, amd64.AX)
	if right.isConst() && (right.kind == narrow || size == 4) && v.op <= opXor {
		switch r, k := e.define(v, x), int32(right.k); {
		case v.op == opMul:
			e.MulImm(size, r, amd64.R(x), k)
		case v.op == opAdd && r != x:
			e.Op(amd64.Lea, size, r, amd64.At(x, k))
		default:
			e.Move(r, x)
			e.Imm(opcodes[v.op], size, amd64.R(r), k)
		}
		return
	}
	y := e.operand(right, size, amd64.CX)
	r := e.define(v, x)
	switch {
	case r == x:
	case v.op == opAdd && y.Direct:
		e.Op(amd64.Lea, size, r, amd64.Indexed(x, y.Base, 0, 0))
		return
	case y == amd64.R(r) && v.op != opSub:
		x, y = r, amd64.R(x)
	case y == amd64.R(r):
		e.Move(amd64.CX, r)
		y = amd64.R(amd64.CX)
	}
	switch e.Move(r, x); v.op {
	case opMin:
		e.Op(amd64.Cmp, size, r, y)
		e.Op(amd64.MoveIf(amd64.Greater), size, r, y)
	case opMax:
		e.Op(amd64.Cmp, size, r, y)
		e.Op(amd64.MoveIf(amd64.Less), size, r, y)
	default:
		e.Op(opcodes[v.op], size, r, y)
	}
}

func (e *emitter) emitShift(v *value) {
	size, by := v.kind.size(), v.args[1]
	x := e.general(v.args[0], size, amd64.AX)
	if !by.isConst() {
		e.Move(amd64.CX, e.general(by, 4, amd64.CX))
	}
	r := e.define(v, x)
	if r != x || size < v.args[0].kind.size() {
		e.Op(amd64.Load, size, r, amd64.R(x))
	}
	switch most := 8*uint8(size) - 1; {
	case !by.isConst():
		e.Unary(shifts[v.op], size, amd64.R(r))
	case v.has(flexible): // perhaps of a long that happens to be narrow
		e.Shift(shifts[v.op], size, r, min(uint8(by.k&63), most))
	default:
		e.Shift(shifts[v.op], size, r, uint8(by.k)&most)
	}
}

// emitDivide does not leave a divisor of -1 to the processor, which faults on the least dividend.
func (e *emitter) emitDivide(v *value) {
	size, negates := v.kind.size(), e.Label()
	by := e.general(v.args[1], size, amd64.CX)
	e.Move(amd64.AX, e.general(v.args[0], size, amd64.AX))
	e.Imm(amd64.Cmp, size, amd64.R(by), -1)
	e.Branch(amd64.Equal, negates)
	e.SpreadSign(size)
	e.Unary(amd64.Divide, size, amd64.R(by))
	e.Aside(negates, func() {
		e.Unary(amd64.Negate, size, amd64.R(amd64.AX))
		e.Const(amd64.DX, 0)
	})
	if v.op == opDiv {
		e.result(v, amd64.AX)
	} else {
		e.result(v, amd64.DX)
	}
}

func (e *emitter) threeWay(v *value, plus, minus amd64.Cond) {
	e.Set(plus, amd64.AX)
	e.Set(minus, amd64.CX)
	e.Op(amd64.Sub, 4, amd64.AX, amd64.R(amd64.CX))
	e.result(v, amd64.AX)
}

func (e *emitter) compareFloats(v, left, right *value) {
	k := v.operandKind()
	x := e.vector(left, k, amd64.X14)
	e.Op(amd64.FloatCompare.Of(k.size()), 4, x, amd64.R(e.vector(right, k, amd64.X15)))
}

// emitFloat never swaps the operands: of two NaNs, the result is the first.
func (e *emitter) emitFloat(v *value) {
	x := e.vector(v.args[0], v.kind, amd64.X14)
	y := e.vector(v.args[len(v.args)-1], v.kind, amd64.X15)
	r := e.define(v, x)
	if r != x {
		if r == y {
			e.Op(amd64.LoadVector, 4, amd64.X15, amd64.R(y))
			y = amd64.X15
		}
		e.Op(amd64.LoadVector, 4, r, amd64.R(x))
	}
	e.Op(amd64.Opcode(v.k).Of(v.kind.size()), 4, r, amd64.R(y))
}

func (e *emitter) emitConvert(v *value) {
	from, size := kindOf(v.cell), v.kind.size()
	if from == long {
		width := v.args[0].kind.size()
		x := e.general(v.args[0], width, amd64.AX)
		r := e.define(v, amd64.NoReg)
		e.Op(amd64.XorVector, 4, r, amd64.R(r)) // or it would wait for what was there
		e.Op(amd64.FromInteger.Of(size), width, r, amd64.R(x))
		return
	}
	x := e.vector(v.args[0], from, amd64.X14)
	if v.kind.isVector() {
		e.Op(amd64.ToOther.Of(from.size()), 4, e.define(v, x), amd64.R(x))
		return
	}
	// The processor gives the least integer for whatever does not fit. Java saturates.
	fits, odd := e.Label(), e.Label()
	e.Op(amd64.Truncate.Of(from.size()), size, amd64.AX, amd64.R(x))
	e.Imm(amd64.Cmp, size, amd64.R(amd64.AX), 1)
	e.Choose(amd64.NoOverflow, fits, odd)
	e.Aside(odd, func() {
		e.Op(amd64.XorVector, 4, amd64.X15, amd64.R(amd64.X15))
		e.Op(amd64.FloatCompare.Of(from.size()), 4, x, amd64.R(amd64.X15))
		e.Const(amd64.CX, math.MaxInt64>>(64-8*size))
		e.Op(amd64.MoveIf(amd64.Above), size, amd64.AX, amd64.R(amd64.CX))
		e.Const(amd64.CX, 0)
		e.Op(amd64.MoveIf(amd64.Unordered), size, amd64.AX, amd64.R(amd64.CX))
	})
	e.Bind(fits)
	e.result(v, amd64.AX)
}
