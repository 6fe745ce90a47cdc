package jit

import (
	"cmp"
	"slices"
)

// A loop is a head, with the blocks from which that can be reached again.
type loop struct {
	head   *block
	blocks []*block
	outer  *loop
	// tangled says that there is a way in other than through the head.
	tangled bool
	// calls says that the loop often calls, which takes every register.
	calls bool
	end   int32 // see liveness
}

// order lists the blocks that can be reached, forgets the rest, and finds dominators and loops.
// The likeliest successor of a block comes next where it can.
func (g *graph) order() {
	const unseen, seen = -1, -2
	for _, b := range g.blocks {
		b.index, b.dominator, b.loop = unseen, nil, nil
	}
	g.blocks, g.loops = g.blocks[:0], nil
	var visit func(*block)
	visit = func(b *block) {
		b.index = seen
		succs := b.succs
		if len(succs) > 1 {
			succs = append(g.edgeArena.take(len(succs))[:0], succs...)
			slices.Reverse(succs)
			slices.SortStableFunc(succs, func(x, y *block) int { return cmp.Compare(x.frequency, y.frequency) })
		}
		for _, next := range succs {
			if next.index == unseen {
				visit(next)
			}
		}
		g.blocks = append(g.blocks, b)
	}
	visit(g.entry)
	slices.Reverse(g.blocks)
	for i, b := range g.blocks {
		b.index = i
	}
	for _, b := range g.blocks {
		for i, pred := range slices.Backward(b.preds) {
			if pred.index == unseen {
				b.removePred(i)
			}
		}
	}
	g.findDominators()
	for _, b := range slices.Backward(g.blocks) {
		g.findLoop(b)
	}
}

func (b *block) removePred(i int) {
	b.preds = slices.Delete(b.preds, i, i+1)
	for _, phi := range b.phis {
		phi.args = slices.Delete(phi.args, i, i+1)
	}
}

// findDominators is Cooper, Harvey and Kennedy's "A simple, fast dominance algorithm".
func (g *graph) findDominators() {
	for changed := true; changed; {
		changed = false
		for _, b := range g.blocks[1:] {
			var common *block
			for _, pred := range b.preds {
				if pred.dominator != nil || pred == g.entry {
					common = meet(cmp.Or(common, pred), pred)
				}
			}
			changed = changed || common != b.dominator
			b.dominator, b.depth = common, common.depth+1
		}
	}
}

func meet(x, y *block) *block {
	for x != y {
		if x.index > y.index {
			x = x.dominator
		} else {
			y = y.dominator
		}
	}
	return x
}

func (b *block) dominates(other *block) bool {
	for other.depth > b.depth {
		other = other.dominator
	}
	return other == b
}

func (b *block) headsLoop() bool { return b.loop != nil && b.loop.head == b }

func (l *loop) contains(b *block) bool {
	inner := b.loop
	for inner != nil && inner != l {
		inner = inner.outer
	}
	return inner != nil
}

func (g *graph) findLoop(head *block) {
	if !slices.ContainsFunc(head.preds, func(pred *block) bool { return pred.index >= head.index }) {
		return
	}
	l := &loop{head: head, blocks: []*block{head}}
	inside := make([]bool, len(g.blocks))
	inside[head.index] = true
	for i := 0; i < len(l.blocks); i++ {
		for _, pred := range l.blocks[i].preds {
			if pred.index < head.index {
				l.tangled = l.tangled || i > 0
			} else if !inside[pred.index] {
				inside[pred.index], l.blocks = true, append(l.blocks, pred)
			}
		}
	}
	slices.SortFunc(l.blocks, func(x, y *block) int { return x.index - y.index })
	for _, b := range l.blocks {
		if b.loop == nil {
			b.loop = l
		} else if b.headsLoop() && b.loop.outer == nil {
			b.loop.outer = l
		}
		l.calls = l.calls || b.frequency > head.frequency/4 && slices.ContainsFunc(b.values, func(v *value) bool { return v.op == opCall })
	}
	g.loops = append(g.loops, l)
}
