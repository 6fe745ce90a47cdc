package rooting

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"
)

// names leads from SSA back to the source, for messages.
type names struct {
	fset       *token.FileSet
	exprs      map[ssa.Value]ast.Expr
	calls      map[token.Pos]*ast.CallExpr // by the position that SSA gives them
	ranges     map[token.Pos]*ast.RangeStmt
	readDuring map[ast.Node]ast.Node
}

func newNames(pass *analysis.Pass) names {
	n := names{pass.Fset, map[ssa.Value]ast.Expr{}, map[token.Pos]*ast.CallExpr{}, map[token.Pos]*ast.RangeStmt{}, map[ast.Node]ast.Node{}}
	for _, file := range pass.Files {
		n.findReads(file, pass.TypesInfo)
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.CallExpr:
				n.calls[node.Lparen] = node
			case *ast.DeferStmt:
				n.calls[node.Defer] = node.Call
			case *ast.GoStmt:
				n.calls[node.Go] = node.Call
			case *ast.RangeStmt:
				n.ranges[node.Range] = node
			}
		}
	}
	return n
}

// learn notes an expression for a value. The first variable to hold it is best.
func (n names) learn(ref *ssa.DebugRef) {
	if isBlank(ref.Expr) || n.isNamed(ref.X) {
		return
	}
	_, isIdent := ref.Expr.(*ast.Ident)
	if v, ok := ref.Object().(*types.Var); isIdent && ok && v.IsField() {
		return // the whole selector says more
	}
	if isIdent || n.exprs[ref.X] == nil {
		n.exprs[ref.X] = ref.Expr
	}
}

// nameOf returns the source of a value, or of what it was made from.
func (n names) nameOf(v ssa.Value) string {
	switch v := v.(type) {
	case *ssa.FreeVar, *ssa.Global:
		return v.Name()
	case *ssa.MakeClosure:
		return "the closure"
	case *ssa.Alloc:
		if v.Comment == "varargs" {
			return "an argument"
		}
	}
	if e := n.exprs[v]; e != nil {
		return types.ExprString(e)
	}
	switch v := v.(type) {
	case *ssa.Parameter:
		return v.Name()
	case *ssa.Phi:
		return v.Comment
	case *ssa.Alloc:
		return v.Comment
	case *ssa.FieldAddr:
		if field := fieldOf(v); field != nil {
			return n.nameOf(v.X) + "." + field.Name()
		}
	case *ssa.Call:
		return "the result of " + n.calleeOf(v)
	case ssa.Instruction:
		if operands := v.Operands(nil); len(operands) > 0 && *operands[0] != nil {
			return n.nameOf(*operands[0])
		}
	}
	return "a value"
}

// rangeOf returns the loop over a function that a call stands for, or nil.
func (n names) rangeOf(call ssa.CallInstruction) *ast.RangeStmt {
	if args := call.Common().Args; len(args) == 1 {
		if body, ok := args[0].(*ssa.MakeClosure); ok {
			return n.ranges[body.Fn.Pos()]
		}
	}
	return nil
}

// calleeOf returns the source of what a call calls.
func (n names) calleeOf(call ssa.CallInstruction) string {
	if e := n.calls[call.Pos()]; e != nil {
		if _, literal := e.Fun.(*ast.FuncLit); literal {
			return "the closure"
		}
		return types.ExprString(e.Fun)
	}
	if loop := n.rangeOf(call); loop != nil {
		return "the loop over " + types.ExprString(loop.X)
	}
	return n.nameOf(call.Common().Value)
}

// mention names a call with its line.
func (n names) mention(call ssa.CallInstruction) string {
	return fmt.Sprintf("%s (line %d)", n.calleeOf(call), n.fset.Position(n.posOf(call)).Line)
}

// posOf returns the position of an instruction, or of a neighbour if it is implicit.
func (n names) posOf(instr ssa.Instruction) token.Pos {
	if call, ok := instr.(ssa.CallInstruction); ok {
		if e := n.calls[call.Pos()]; e != nil {
			return e.Pos()
		}
		if loop := n.rangeOf(call); loop != nil {
			return loop.Pos()
		}
	}
	all := instr.Block().Instrs
	at := max(0, slices.Index(all, instr))
	earlier := slices.Clone(all[:at])
	slices.Reverse(earlier)
	for _, near := range slices.Concat(all[at:], earlier) {
		if near.Pos().IsValid() {
			return near.Pos()
		}
	}
	return instr.Parent().Pos()
}

// isNamed reports whether some variable holds v.
func (n names) isNamed(v ssa.Value) bool {
	_, ok := n.exprs[v].(*ast.Ident)
	return ok
}
