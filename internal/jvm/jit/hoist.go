package jit

import "slices"

// hoist moves what is the same at every turn of a loop to the block before it. A guard that
// moves may fail where it would not have run. The interpreter then goes on from the start of the
// loop, and the next compilation leaves the method's loops alone.
func (g *graph) hoist() {
	for _, l := range g.loops {
		// A loop that calls would only load from the stack what it now loads from the heap.
		if !l.tangled && !l.calls && l.head.entry != nil {
			l.hoist()
		}
	}
}

func (l *loop) hoist() {
	// The builder made the first predecessor for this. In a tangle, that need not be the way in.
	before := l.head.preds[0]
	if before != l.head.dominator || len(before.succs) != 1 || slices.ContainsFunc(l.head.preds[1:], func(b *block) bool { return !l.contains(b) }) {
		return
	}
	varies := func(v *value) bool { return !v.resolved().isRemade() && l.contains(v.resolved().block) }
	// Each object that a test has been left behind for. What reads it may be safe only after that.
	var tested []*value
	isTested := func(v *value) bool { return slices.Contains(tested, v.resolved()) }
	jump := before.last()
	before.values = before.values[:len(before.values)-1]
	for _, b := range l.blocks {
		always := b.loop == l && !slices.ContainsFunc(l.head.preds[1:], func(latch *block) bool { return !b.dominates(latch) })
		b.values = slices.DeleteFunc(b.values, func(v *value) bool {
			moves := always && !slices.ContainsFunc(v.args, varies) && l.mayMove(v, isTested)
			switch {
			case moves && v.op == opGuard:
				v.state, v.why = l.head.entry, Hoisted
			case moves:
			case v.op == opGuard || v.op == opIf || v.op == opSwitch:
				tested = appendTested(tested, v)
			}
			if moves {
				v.block, before.values = before, append(before.values, v)
			}
			return moves
		})
	}
	before.values = append(before.values, jump)
}

func appendTested(tested []*value, question *value) []*value {
	for _, arg := range question.args {
		tested = append(tested, arg.resolved())
	}
	return tested
}

// mayMove is for a value whose arguments do not change in the loop.
func (l *loop) mayMove(v *value, isTested func(*value) bool) bool {
	switch {
	case v.op.isPure() && v.op < opTest:
		return true
	case v.op == opGuard && v.test == integers:
		return true
	case v.op == opGuard && v.test < assumed, v.op == opLength:
		return !slices.ContainsFunc(v.args, isTested)
	case v.op == opLoad: // of a field: an element's index may have been proved in range by anything
		return len(v.args) == 1 && !isTested(v.args[0]) && !l.changes(v)
	}
	return false
}
