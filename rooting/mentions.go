package rooting

import (
	"go/ast"
	"go/types"
	"iter"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/typeutil"
)

// Packages that cannot hold a pointer into the heap are summarized from their
// syntax alone, which costs far less than SSA.

// declarations yields the functions of a package, without those of its tests.
func declarations(pass *analysis.Pass) iter.Seq2[*types.Func, *ast.FuncDecl] {
	return func(yield func(*types.Func, *ast.FuncDecl) bool) {
		for _, file := range pass.Files {
			if strings.HasSuffix(pass.Fset.File(file.Pos()).Name(), "_test.go") {
				continue
			}
			for _, decl := range file.Decls {
				decl, ok := decl.(*ast.FuncDecl)
				if !ok || decl.Body == nil {
					continue
				}
				if fn, ok := pass.TypesInfo.Defs[decl.Name].(*types.Func); ok && !yield(fn, decl) {
					return
				}
			}
		}
	}
}

// propagate summarizes each function from those that it mentions. It calls merge
// once with no callee, and then with each callee until nothing changes.
func propagate(pass *analysis.Pass, merge func(fn *types.Func, s, callee *summary)) map[*types.Func]*summary {
	var order []*types.Func
	summaries, mentions := map[*types.Func]*summary{}, map[*types.Func][]*summary{}
	for fn := range declarations(pass) {
		order, summaries[fn] = append(order, fn), newSummary(fn.Signature())
		merge(fn, summaries[fn], nil)
	}
	for fn, decl := range declarations(pass) {
		inspectOwn(decl.Body, func(n ast.Node) {
			id, _ := n.(*ast.Ident)
			if callee, ok := pass.TypesInfo.Uses[id].(*types.Func); ok {
				if s := summaries[callee.Origin()]; s != nil {
					mentions[fn] = append(mentions[fn], s)
				} else if s := new(summary); pass.ImportObjectFact(callee.Origin(), s) {
					mentions[fn] = append(mentions[fn], s)
				}
			}
		})
	}
	for changed := true; changed; {
		changed = false
		for _, fn := range order {
			s := summaries[fn]
			before := *s
			for _, callee := range mentions[fn] {
				merge(fn, s, callee)
			}
			changed = changed || s.Safepoint != before.Safepoint || s.Waits != before.Waits
		}
	}
	return summaries
}

// inspectOwn visits what a body does on its own goroutine.
func inspectOwn(body *ast.BlockStmt, visit func(ast.Node)) {
	ast.Inspect(body, func(n ast.Node) bool {
		visit(n)
		_, isGo := n.(*ast.GoStmt)
		return !isGo
	})
}

// summarizeBystander finds what sleeps or does I/O in one of the user's packages
// that knows nothing of Tenure. Its locks do not count: it cannot hold one across
// a safepoint.
func summarizeBystander(pass *analysis.Pass) {
	direct := map[*types.Func]string{}
	for fn, decl := range declarations(pass) {
		inspectOwn(decl.Body, func(n ast.Node) {
			if call, ok := n.(*ast.CallExpr); ok && direct[fn] == "" {
				if callee := typeutil.StaticCallee(pass.TypesInfo, call); callee != nil && waits(callee) {
					direct[fn] = callee.Pkg().Name() + "." + funcName(callee)
				}
			}
		})
	}
	for fn, s := range propagate(pass, func(fn *types.Func, s, callee *summary) {
		if callee == nil {
			s.Waits = direct[fn]
		} else if s.Waits == "" {
			s.Waits = callee.Waits
		}
	}) {
		if s.Waits != "" {
			s.Params = nil // nothing is known of them
			pass.ExportObjectFact(fn, s)
		}
	}
}
