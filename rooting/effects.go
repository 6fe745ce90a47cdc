package rooting

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/ctrlflow"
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

// effects are all that matters about a function that knows nothing of Tenure's API.
type effects struct {
	Safepoint safepoint
	Waits     string
}

func (*effects) AFact() {}

func (e *effects) String() string { return fmt.Sprintf("safepoint=%v waits=%q", e.Safepoint, e.Waits) }

// exportEffects describes a package that Tenure is built on, or one of the user's
// that does not use it.
func exportEffects(pass *analysis.Pass) {
	for fn, e := range effectsOf(pass) {
		if *e != (effects{}) {
			pass.ExportObjectFact(fn, e)
		}
	}
}

// effectsOf gives each function the effects of all that it mentions, except what
// only unwinds.
func effectsOf(pass *analysis.Pass) map[*types.Func]*effects {
	type mention struct{ by, of *effects }
	var mentions []mention
	flow := pass.ResultOf[ctrlflow.Analyzer].(*ctrlflow.CFGs)
	all := map[*types.Func]*effects{}
	for fn, decl := range declarations(pass) {
		all[fn] = &effects{Safepoint: primitives[fullName(fn)], Waits: firstWait(pass.TypesInfo, decl.Body)}
	}
	for fn, decl := range declarations(pass) {
		if primitives[fullName(fn)] != never {
			continue
		}
		ast.Inspect(decl.Body, func(n ast.Node) bool {
			id, _ := n.(*ast.Ident)
			if callee, ok := pass.TypesInfo.Uses[id].(*types.Func); ok && !flow.NoReturn(callee.Origin()) {
				if e := cmp.Or(all[callee.Origin()], new(effects)); callee.Pkg() == pass.Pkg || pass.ImportObjectFact(callee.Origin(), e) {
					mentions = append(mentions, mention{all[fn], e})
				}
			}
			_, elsewhere := n.(*ast.GoStmt)
			return !elsewhere
		})
	}
	for changed := true; changed; {
		changed = false
		for _, m := range mentions {
			merged := effects{max(m.by.Safepoint, m.of.Safepoint), cmp.Or(m.by.Waits, m.of.Waits)}
			*m.by, changed = merged, changed || merged != *m.by
		}
	}
	return all
}

// firstWait names something in a body that sleeps, does I/O or waits for a channel.
// Locks do not count, since this code cannot hold one across a safepoint.
func firstWait(info *types.Info, body *ast.BlockStmt) (what string) {
	polls := map[ast.Node]bool{}
	ast.Inspect(body, func(n ast.Node) bool {
		if what != "" || polls[n] {
			return false
		}
		switch n := n.(type) {
		case *ast.GoStmt, *ast.FuncLit:
			return false // it may run at any time
		case *ast.SelectStmt:
			hasDefault := slices.ContainsFunc(n.Body.List, func(c ast.Stmt) bool { return c.(*ast.CommClause).Comm == nil })
			for _, c := range n.Body.List {
				if comm := c.(*ast.CommClause).Comm; comm != nil {
					polls[comm] = hasDefault
				}
			}
		case *ast.SendStmt:
			what = "a send"
		case *ast.UnaryExpr:
			if n.Op == token.ARROW {
				what = "a receive"
			}
		case *ast.CallExpr:
			if callee := typeutil.StaticCallee(info, n); callee != nil && waitNames.MatchString(fullName(callee)) {
				what = shortName(callee)
			}
		}
		return true
	})
	return what
}
