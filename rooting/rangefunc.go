package rooting

import (
	"go/constant"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// The body of a loop over a function is a closure. To break or return, it stores a
// number in a hidden variable and returns false; the enclosing function then
// switches on that number. Following such a path straight to its case keeps what
// it did away from the next iteration, and from the code after the loop.

// A jump is a state that is on its way to a block.
type jump struct {
	to    *ssa.BasicBlock
	state *state
}

// exitOf returns where the enclosing function goes on if a block leaves such a loop,
// and otherwise nil.
func (p *program) exitOf(b *ssa.BasicBlock) *ssa.BasicBlock {
	_, returns := b.Instrs[len(b.Instrs)-1].(*ssa.Return)
	if !returns || len(b.Instrs) < 2 || p.ranges[b.Parent().Pos()] == nil {
		return nil
	}
	for _, instr := range slices.Backward(b.Instrs) {
		if store, ok := instr.(*ssa.Store); ok && len(b.Parent().FreeVars) > 0 && store.Addr == b.Parent().FreeVars[0] {
			if number, ok := store.Val.(*ssa.Const); ok && !isZero(number) {
				return caseOf(b.Parent().Parent(), p.captured(store.Addr), number)
			}
			break
		}
	}
	return nil
}

func caseOf(fn *ssa.Function, hidden ssa.Value, number *ssa.Const) *ssa.BasicBlock {
	for instr := range instructions(fn) {
		if test, ok := instr.(*ssa.BinOp); ok && test.Op == token.EQL && loadedFrom(test.X) == hidden {
			if c, ok := test.Y.(*ssa.Const); ok && constant.Compare(c.Value, token.EQL, number.Value) {
				return test.Block().Succs[0]
			}
		}
	}
	return nil
}

// leavesLoop reports whether every path from a block leaves such a loop.
func (p *program) leavesLoop(b *ssa.BasicBlock) bool {
	seen := map[*ssa.BasicBlock]bool{}
	var continues func(b *ssa.BasicBlock) bool
	continues = func(b *ssa.BasicBlock) bool {
		if seen[b] {
			return false
		}
		seen[b] = true
		_, returns := b.Instrs[len(b.Instrs)-1].(*ssa.Return)
		return returns && p.exitOf(b) == nil || slices.ContainsFunc(b.Succs, continues)
	}
	return !continues(b)
}
