package rooting

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A loop is a set of blocks that may run again and again.
type loop struct {
	blocks map[*ssa.BasicBlock]bool
	fixed  bool // it counts up or down to a constant
}

func loopsOf(fn *ssa.Function) (loops []loop) {
	for _, head := range fn.Blocks {
		l := loop{blocks: map[*ssa.BasicBlock]bool{head: true}}
		var include func(b *ssa.BasicBlock)
		include = func(b *ssa.BasicBlock) {
			if !l.blocks[b] {
				l.blocks[b] = true
				for _, pred := range b.Preds {
					include(pred)
				}
			}
		}
		tails := slices.DeleteFunc(slices.Clone(head.Preds), func(b *ssa.BasicBlock) bool { return !head.Dominates(b) })
		for _, tail := range tails {
			include(tail)
		}
		if len(tails) > 0 {
			l.fixed = l.countsAt(head, head) || len(tails) == 1 && l.countsAt(head, tails[0])
			loops = append(loops, l)
		}
	}
	return loops
}

// countsAt reports whether a block ends the loop by comparing a constant with a
// counter that began as one.
func (l loop) countsAt(head, b *ssa.BasicBlock) bool {
	branch, ok := b.Instrs[len(b.Instrs)-1].(*ssa.If)
	if !ok || l.blocks[b.Succs[0]] && l.blocks[b.Succs[1]] {
		return false
	}
	test, ok := branch.Cond.(*ssa.BinOp)
	if !ok || !isBounded(test.Y) {
		return false
	}
	counter := test.X
	if step, ok := counter.(*ssa.BinOp); ok {
		counter = step.X
	}
	phi, ok := counter.(*ssa.Phi)
	if !ok || phi.Block() != head {
		return false
	}
	for i, edge := range phi.Edges {
		step, isStep := edge.(*ssa.BinOp)
		if repeats := l.blocks[head.Preds[i]]; repeats && (!isStep || step.X != phi) || !repeats && !isConst(edge) {
			return false
		}
	}
	return true
}

// isBounded reports whether a count has a constant for its upper limit.
func isBounded(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.Convert:
		return isBounded(v.X)
	case *ssa.BinOp:
		return (v.Op == token.REM || v.Op == token.AND) && isConst(v.Y) || v.Op == token.ADD && isBounded(v.X) && isBounded(v.Y)
	case *ssa.Call:
		return isBuiltin(v, "min") && slices.ContainsFunc(v.Call.Args, isBounded)
	}
	return isConst(v)
}

func isConst(v ssa.Value) bool {
	_, ok := v.(*ssa.Const)
	return ok
}

// scales reports whether a size may grow with a count that is only known at run time.
func (p *program) scales(size ssa.Value) bool {
	sources := p.sources(size, false)
	return len(sources) > 1 || slices.ContainsFunc(sources, func(v ssa.Value) bool {
		switch v := v.(type) {
		case *ssa.Convert:
			return p.scales(v.X)
		case *ssa.BinOp:
			grows := v.Op == token.MUL && !isConst(v.X) && !isConst(v.Y) || v.Op == token.SHL && !isConst(v.Y)
			return grows || p.scales(v.X) || p.scales(v.Y)
		case *ssa.Call:
			callee := calledObject(v)
			return callee == nil || !inAPI(callee)
		case *ssa.Parameter:
			return true
		}
		return false
	})
}

// repeats reports whether an instruction may run many times for each time that the
// innermost frame that matches begins. Only the loops that count are considered.
func (w *walker) repeats(instr ssa.Instruction, matches func(*frame) bool, counts func(loop) bool) bool {
	for f := w.frame; f != nil; instr, f = f.call, f.parent {
		if slices.ContainsFunc(w.loops[f.fn], func(l loop) bool { return l.blocks[instr.Block()] && counts(l) }) {
			return true
		}
		if matches(f) {
			return false
		}
		if f.repeated && !w.leavesLoop(instr.Block()) {
			return true
		}
	}
	return false
}

// covers reports whether a reservation can be meant for an allocation. One that
// was made outside a loop is, only if the loop's count is constant or may be a
// factor of its size.
func (w *walker) covers(r reservation, alloc ssa.Instruction) bool {
	if !r.held || r.by == nil || slices.ContainsFunc(r.by.Common().Args, func(arg ssa.Value) bool { return isInteger(arg.Type()) && w.scales(arg) }) {
		return r.held
	}
	return !w.repeats(alloc,
		func(f *frame) bool { return f.fn == r.by.Parent() },
		func(l loop) bool { return !l.fixed && !l.blocks[r.by.Block()] })
}
