package rooting

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/typeutil"
)

// A copyChecker finds the slots that are read or written as plain memory. That is
// a matter of types, so it needs no flow.
type copyChecker struct {
	info   *types.Info
	report *reporter
}

func checkCopies(pass *analysis.Pass, report *reporter) {
	c := copyChecker{pass.TypesInfo, report}
	for _, file := range pass.Files {
		for n := range ast.Preorder(file) {
			c.check(n)
		}
	}
}

func (c copyChecker) check(n ast.Node) {
	switch n := n.(type) {
	case *ast.AssignStmt:
		c.assignment(n)
	case *ast.ValueSpec:
		c.read("the declaration", n.Values...)
	case *ast.ReturnStmt:
		c.read("return", n.Results...)
	case *ast.SendStmt:
		c.read("the send", n.Value)
	case *ast.KeyValueExpr:
		c.read("the literal", n.Value)
	case *ast.CompositeLit:
		c.read("the literal", n.Elts...)
	case *ast.RangeStmt:
		if n.Value != nil && c.holdsSlot(n.Value) {
			c.report.add(n.Value.Pos(), slotCopy, "range copies %s out of the heap; range over the indices, and use each element in place", c.describe(n.Value))
		}
	case *ast.CallExpr:
		c.call(n)
	case *ast.FuncDecl:
		if n.Recv != nil && len(n.Recv.List) == 1 && len(n.Recv.List[0].Names) == 1 && c.holdsSlot(n.Recv.List[0].Names[0]) {
			c.report.add(n.Recv.Pos(), slotCopy, "%s copies its receiver %s out of the heap; give it a pointer receiver", n.Name, c.describe(n.Recv.List[0].Names[0]))
		}
	}
}

func (c copyChecker) assignment(n *ast.AssignStmt) {
	for i, target := range n.Lhs {
		switch {
		case isBlank(target):
		case n.Tok == token.ASSIGN && c.holdsSlot(target):
			c.report.add(target.Pos(), slotCopy, "assignment to %s bypasses the collector's barriers; store each reference with Set", c.describe(target))
		case len(n.Rhs) == len(n.Lhs):
			c.read("the assignment", n.Rhs[i])
		}
	}
}

func (c copyChecker) call(call *ast.CallExpr) {
	name := types.ExprString(call.Fun)
	var bulk bool
	switch callee := typeutil.Callee(c.info, call).(type) {
	case *types.Builtin:
		bulk = callee.Name() == "copy" || callee.Name() == "clear" || callee.Name() == "append"
		if !bulk && callee.Name() != "new" {
			return // len and unsafe.Sizeof read nothing
		}
	case *types.Func:
		bulk = callee.Pkg() != nil && (callee.Pkg().Path() == "slices" || callee.Pkg().Path() == "sort")
	}
	if bulk && len(call.Args) > 0 {
		if slice, ok := c.info.TypeOf(call.Args[0]).Underlying().(*types.Slice); ok && livesInHeap(slice.Elem()) {
			c.report.add(call.Pos(), slotCopy, "%s moves the references in %s without the collector's barriers; use Set, or an Array's Copy, Clear and Swap",
				name, types.ExprString(call.Args[0]))
			return
		}
	}
	c.read("the call of "+name, call.Args...)
}

// read reports those of the expressions that copy a slot from somewhere.
func (c copyChecker) read(by string, exprs ...ast.Expr) {
	for _, e := range exprs {
		switch ast.Unparen(e).(type) {
		case *ast.SelectorExpr, *ast.IndexExpr, *ast.StarExpr:
			if c.holdsSlot(e) && c.info.Types[e].IsValue() {
				c.report.add(e.Pos(), slotCopy, "%s copies %s out of the heap, where no collection updates it; use Get, or a pointer", by, c.describe(e))
			}
		}
	}
}

func isBlank(e ast.Expr) bool {
	id, ok := e.(*ast.Ident)
	return ok && id.Name == "_"
}

func (c copyChecker) holdsSlot(e ast.Expr) bool {
	t := c.info.TypeOf(e)
	return t != nil && !isBlank(e) && livesInHeap(t)
}

func (c copyChecker) describe(e ast.Expr) string {
	switch t, text := c.info.TypeOf(e), types.ExprString(e); {
	case isAPI(t, "Slot", "ValueField"):
		return "the Field " + text
	case has(t, func(t types.Type) bool { return isAPI(t, "whole") }):
		return "the object " + text
	default:
		return text + ", which holds a Field,"
	}
}
