package jit

import (
	"math/bits"

	"github.com/tenure-gc/tenure/internal/jvm/jit/amd64"
)

// binary returns an operation on two integers, as simply as it can.
func (b *builder) binary(o op, k kind, x, y *value) *value {
	if x.isConst() && o != opSub && o <= opXor {
		x, y = y, x
	}
	if y.isConst() {
		if v := b.withConstant(o, k, x, y.k); v != nil {
			return v
		}
	}
	v := b.add(o, k, x, y)
	if k == void {
		v.kind, v.flags = narrow, flexible
	}
	return v
}

// withConstant returns nil if it knows nothing better than the operation itself.
func (b *builder) withConstant(o op, k kind, x *value, y int64) *value {
	if opShl <= o && o <= opUshr {
		if y &= 63; k == narrow {
			y &= 31
		}
	}
	divides := o == opDiv || o == opRem
	switch {
	case divides && y == 0: // behind a trap
		return x
	case x.isConst():
		return b.constant(evaluate(o, k, x.k, y))
	case y == 0 && (o == opMul || o == opAnd):
		return b.constant(0)
	case y == 0 && o <= opUshr, y == 1 && o == opMul:
		return x
	case o == opMul && y > 0 && y&(y-1) == 0:
		return b.binary(opShl, k, x, b.constant(int64(bits.TrailingZeros64(uint64(y)))))
	case o == opAnd && y > 0 && y == int64(int32(y)):
		return b.add(opAnd, narrow, x, b.constant(y))
	case divides && k == narrow && y > 1:
		quotient := b.divide(x, y)
		if o == opDiv {
			return quotient
		}
		return b.binary(opSub, narrow, x, b.binary(opMul, narrow, quotient, b.constant(y)))
	}
	return nil
}

// divide multiplies an int by a reciprocal, as in Granlund and Montgomery's "Division by
// invariant integers using multiplication".
func (b *builder) divide(x *value, by int64) *value {
	shift := int64(31 + bits.Len64(uint64(by-1)))
	floor := b.binary(opShr, long, b.binary(opMul, long, x, b.constant(1<<shift/by+1)), b.constant(shift))
	return b.binary(opSub, narrow, floor, b.binary(opShr, narrow, x, b.constant(31)))
}

func evaluate(o op, k kind, x, y int64) int64 {
	if k == narrow && o == opUshr {
		x = int64(uint32(x))
	}
	switch o {
	case opAdd:
		x += y
	case opSub:
		x -= y
	case opMul:
		x *= y
	case opDiv:
		x /= y
	case opRem:
		x %= y
	case opAnd:
		x &= y
	case opOr:
		x |= y
	case opXor:
		x ^= y
	case opShl:
		x <<= y
	case opShr:
		x >>= y
	case opUshr:
		x = int64(uint64(x) >> y)
	case opMin:
		x = min(x, y)
	case opMax:
		x = max(x, y)
	}
	if k == narrow {
		return int64(int32(x))
	}
	return x
}

func (b *builder) extend(from cell, x *value) *value {
	if x.isConst() {
		spare := 64 - 8*b.machine.sizeOf(from)
		return b.constant(x.k << spare >> spare)
	}
	v := b.add(opExtend, narrow, x)
	v.cell = from
	return v
}

// mirrored gives the condition that holds when the operands change places.
var mirrored = [16]amd64.Cond{
	amd64.Equal: amd64.Equal, amd64.NotEqual: amd64.NotEqual, amd64.Less: amd64.Greater, amd64.Greater: amd64.Less,
	amd64.LessEqual: amd64.GreaterEqual, amd64.GreaterEqual: amd64.LessEqual,
	amd64.Below: amd64.Above, amd64.Above: amd64.Below, amd64.BelowEqual: amd64.AboveEqual, amd64.AboveEqual: amd64.BelowEqual,
}

func holds(cond amd64.Cond, x, y int64) bool {
	switch cond {
	case amd64.Equal:
		return x == y
	case amd64.Less:
		return x < y
	case amd64.LessEqual:
		return x <= y
	case amd64.Below:
		return uint64(x) < uint64(y)
	case amd64.BelowEqual:
		return uint64(x) <= uint64(y)
	}
	return !holds(cond.Not(), x, y)
}

// simplifyTest puts a constant last, and asks about the operands of a comparison rather than
// about its result.
func (b *builder) simplifyTest(q *value) {
	if q.test != integers {
		return
	}
	if q.args[0].isRemade() && !q.args[1].isConst() {
		q.args[0], q.args[1], q.cond = q.args[1], q.args[0], mirrored[q.cond]
	}
	x, y := q.args[0], q.args[1]
	isEquality := q.cond == amd64.Equal || q.cond == amd64.NotEqual
	switch {
	case x.op == opMirror && y.op == opObject && isEquality:
		if c := b.runtime.Mirrored(y.object); c != nil && c.Facts().Layout != 0 && !c.Facts().Root { // which holders of statics pass for
			q.test, q.class, q.args = exactly, c, b.list(x.args...)
			b.uses(c)
		}
	case !y.is(0) || !isEquality && q.cond < amd64.Less:
	case x.op == opCompare:
		copy(q.args, x.args)
	case x.op == opTest && isEquality:
		isYes := q.cond == amd64.NotEqual
		if q.test, q.cond, q.class, q.k, q.args = x.test, x.cond, x.class, x.k, b.list(x.args...); !isYes {
			q.cond = q.cond.Not()
		}
	case x.op == opFloatCompare && !isEquality:
		// Above and AboveEqual are false for NaN, so ask whichever question that is the answer to.
		cond, negated := q.cond, holds(q.cond, x.k, 0)
		if negated {
			cond = cond.Not()
		}
		if copy(q.args, x.args); cond == amd64.Less || cond == amd64.LessEqual {
			q.args[0], q.args[1], cond = q.args[1], q.args[0], mirrored[cond]
		}
		if q.test, q.cond = x.test, amd64.Above; cond == amd64.GreaterEqual {
			q.cond = amd64.AboveEqual
		}
		if negated {
			q.cond = q.cond.Not()
		}
	}
}

// decide answers a question from its arguments alone, if it can.
func decide(q *value) (answer, known bool) {
	if q.test == lucky || q.test == floats || q.test == doubles {
		return false, false
	}
	x, yes := q.args[0], q.cond == amd64.Equal
	switch q.test {
	case integers:
		switch y := q.args[1]; {
		case x.isConst() && y.isConst():
			return holds(q.cond, x.k, y.k), true
		case x.resolved() == y.resolved():
			return holds(q.cond, 0, 0), true
		case x.has(nonNull) && y.is(0):
			return !yes, true
		}
	case instance, castable:
		switch class := x.knownClass(); {
		case x.is(0):
			return yes == (q.test == castable), true
		case q.test == instance && !x.has(nonNull):
		case q.class.Facts().Root, class != nil && class.IsSubtype(q.class):
			return yes, true
		case x.has(exact):
			return !yes, true
		}
	case exactly:
		if x.has(exact) {
			return yes == (x.class == q.class), true
		}
	case assumed: // whoever called this code had the object already
		return true, x.resolved().op == opParam
	}
	return false, false
}

// knownClass returns a class that an object is an instance of, or nil. The verifier does not
// prove that a receiver implements an interface, but every way of calling checks it.
func (v *value) knownClass() Class {
	if v.has(nonNull) {
		return v.class
	}
	return nil
}
