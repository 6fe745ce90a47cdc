package jit

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tenure-gc/tenure/internal/jvm/jit/amd64"
)

// A numbering finds the values that have been computed already, and the questions that have
// been answered, in a block that dominates the present one.
type numbering struct {
	*graph
	buckets []*value
	block   *block
	// checkedAt has the latest guard on the code's assumptions, for each block.
	checkedAt []*value
}

// number removes those, and the loads whose results are known.
func (g *graph) number() {
	n := &numbering{graph: g, buckets: make([]*value, 1<<bits.Len32(uint32(g.count))), checkedAt: make([]*value, len(g.blocks))}
	cut := false
	for _, b := range g.blocks {
		n.block = b
		if b.dominator != nil {
			n.checkedAt[b.index] = n.checkedAt[b.dominator.index]
		}
		if len(b.preds) == 1 && b.preds[0].last().op == opIf {
			n.learn(b.preds[0].last(), b.preds[0].succs[0] == b)
		}
		g.recall(b)
		b.values = slices.DeleteFunc(b.values, n.isNeedless)
		if last := b.last(); last.op == opIf {
			if answer, known := n.answer(last); known {
				last.op, last.args, cut = opJump, nil, true
				if !answer {
					b.succs[0] = b.succs[1]
				}
				b.succs = b.succs[:1]
			}
		}
	}
	if cut {
		g.order()
	}
	g.removePhis()
}

func (n *numbering) isNeedless(v *value) bool {
	for i, arg := range v.args {
		v.args[i] = arg.resolved()
	}
	switch {
	case v.op == opGuard:
		answer, known := n.answer(v)
		if known && answer {
			return true
		}
		if n.learn(v, true); v.test == assumed {
			n.checkedAt[n.block.index] = v
		}
	case v.op.isPure():
		if v.same = n.find(v); v.same == nil {
			n.insert(v)
		}
	default:
		v.same = n.remember(n.block, v)
	}
	return v.same != nil
}

func (n *numbering) bucket(v *value) **value {
	h := uint64(v.op) + uint64(v.test)<<8 + uint64(v.k)<<16
	for _, arg := range v.args {
		h = (h + uint64(arg.id)) * 0x9E3779B97F4A7C15
	}
	return &n.buckets[h>>32&uint64(len(n.buckets)-1)]
}

func (n *numbering) insert(v *value) {
	bucket := n.bucket(v)
	v.chain, *bucket = *bucket, v
}

func (n *numbering) find(v *value) *value {
	for old := *n.bucket(v); old != nil; old = old.chain {
		if old.op == v.op && old.kind == v.kind && old.test == v.test && old.cond == v.cond && old.cell == v.cell && old.k == v.k &&
			old.flags&flexible == v.flags&flexible && old.class == v.class && slices.Equal(old.args, v.args) && old.block.dominates(n.block) {
			return old
		}
	}
	return nil
}

// A fact is a guard that is in no block's list.
func (n *numbering) fact(t test, cond amd64.Cond, class Class, k int64, args ...*value) {
	v := n.newValue(opGuard, void, args...)
	v.test, v.cond, v.class, v.k, v.block = t, cond, class, k, n.block
	n.insert(v)
}

func (n *numbering) knows(t test, cond amd64.Cond, class Class, k int64, args ...*value) bool {
	return n.find(&value{op: opGuard, kind: void, test: t, cond: cond, class: class, k: k, args: args}) != nil
}

func (n *numbering) learn(q *value, answer bool) {
	cond := q.cond
	if !answer {
		cond = cond.Not()
	}
	if q.test == lucky {
		return
	}
	n.fact(q.test, cond, q.class, q.k, q.args...)
	if (q.test == instance || q.test == exactly) && cond == amd64.Equal {
		n.fact(integers, amd64.NotEqual, nil, 0, q.args[0], n.constant(0))
		n.fact(castable, cond, q.class, 0, q.args...)
	}
}

func (n *numbering) answer(q *value) (answer, known bool) {
	if answer, known = decide(q); known {
		return answer, true
	}
	switch x := q.args; {
	case n.knows(q.test, q.cond, q.class, q.k, x...):
		return true, true
	case n.knows(q.test, q.cond.Not(), q.class, q.k, x...):
		return false, true
	case q.test == integers && q.cond == amd64.Below:
		return true, n.isIndex(x[0], x[1])
	case q.test == assumed:
		// Of two values on one path from the entry, that which was built first comes first.
		check := n.checkedAt[n.block.index]
		return true, check != nil && (x[0].op == opObject || x[0].id < check.id)
	case q.test == instance || q.test == castable:
		if x[0].has(nonNull) || n.knows(integers, amd64.NotEqual, nil, 0, x[0], n.constant(0)) {
			q.flags |= checked
		}
	}
	return false, false
}

// isIndex reports whether i is known to lie from zero up to a length.
func (n *numbering) isIndex(i, length *value) bool {
	if i.op == opAnd {
		return length.isConst() && i.args[1].isConst() && 0 <= i.args[1].k && i.args[1].k < length.k
	}
	return i.op == opPhi && n.knows(integers, amd64.Less, nil, 0, i, length) && countsUp(i)
}

// countsUp reports whether a phi starts at a natural number, and goes up by one only when it is
// less than some int, so that it never overflows.
func countsUp(phi *value) bool {
	test := phi.block.last()
	if test.op != opIf || test.test != integers || test.args[0].resolved() != phi || test.cond != amd64.Less && test.cond != amd64.GreaterEqual {
		return false
	}
	limit, inside := test.args[1].resolved(), phi.block.succs[0]
	if test.cond == amd64.GreaterEqual {
		inside = phi.block.succs[1]
	}
	if limit.kind != narrow || limit.op == opPhi || limit.has(flexible) {
		return false
	}
	for _, arg := range phi.args {
		arg = arg.resolved()
		starts := arg.isConst() && 0 <= arg.k && arg.k <= math.MaxInt32
		steps := arg.op == opAdd && arg.kind == narrow && arg.args[0].resolved() == phi && arg.args[1].is(1) && inside.dominates(arg.block)
		if !starts && !steps {
			return false
		}
	}
	return true
}
