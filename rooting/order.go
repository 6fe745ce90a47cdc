package rooting

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// Go orders the calls in a statement, but not the reads among them. SSA reads n.Key
// before the call in n.Key + f(m), and the compiler reads it afterwards.

// findReads notes, for each expression of a file that reads memory, the larger one
// during which it may do so at any time.
func (n names) findReads(file *ast.File, info *types.Info) {
	ast.PreorderStack(file, nil, func(node ast.Node, ancestors []ast.Node) bool {
		switch node.(type) {
		case *ast.SelectorExpr, *ast.IndexExpr, *ast.StarExpr:
			n.readDuring[node] = unordered(node, ancestors, info)
		}
		return true
	})
}

// unordered returns the innermost call or statement that needs e to have been read.
func unordered(e ast.Node, ancestors []ast.Node, info *types.Info) ast.Node {
	switch parent := ancestors[len(ancestors)-1].(type) {
	case *ast.AssignStmt, *ast.ReturnStmt, *ast.ValueSpec:
		return parent
	case ast.Expr:
		if call, ok := parent.(*ast.CallExpr); ok && !info.Types[call.Fun].IsType() {
			return call
		}
		return unordered(parent, ancestors[:len(ancestors)-1], info)
	}
	return e
}

// checkOrder reports the reads from the heap that may be put off until after a safepoint.
func (w *walker) checkOrder(call ssa.CallInstruction) {
	source := w.calls[call.Pos()]
	for _, instr := range call.Block().Instrs {
		if instr == call || source == nil {
			return
		}
		ref, ok := instr.(*ssa.DebugRef)
		if !ok || loadedFrom(ref.X) == nil {
			continue
		}
		during, from := w.readDuring[ref.Expr], w.state.values[loadedFrom(ref.X)]
		if during != nil && during != source && from.heap && from.stale == nil && (span{during.Pos(), during.End()}).contains(source.Pos()) {
			w.fail(ref, staleUse, "%s may be read after %s, which may move objects; read it in a statement before this one", types.ExprString(ref.Expr), w.mention(call))
		}
	}
}
