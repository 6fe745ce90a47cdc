package rooting

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// A category is a kind of mistake.
type category string

const (
	staleUse     category = "stale"
	escape       category = "escape"
	slotCopy     category = "copy"
	scopeMisuse  category = "scope"
	blockingCall category = "blocking"
	badDirective category = "directive"
)

const directivePrefix = "//tenure:"

// A finding is a mistake. Of those with the same cause, only the first is shown.
type finding struct {
	pos      token.Pos
	category category
	message  string
	cause    cause
}

// A cause is a value and what went wrong with it. The zero cause is like no other.
type cause struct{ value, event token.Pos }

type span struct{ from, to token.Pos }

func (s span) contains(pos token.Pos) bool { return s.from <= pos && pos <= s.to }

// A reporter collects a package's findings, and applies its directives to them.
type reporter struct {
	pass     *analysis.Pass
	ignored  []span
	reserved map[token.Pos]bool // by the position of the function's name
	leaves   map[token.Pos]bool // by the position of the lock's name
	findings []finding
}

func newReporter(pass *analysis.Pass) *reporter {
	r := &reporter{pass: pass, reserved: map[token.Pos]bool{}, leaves: map[token.Pos]bool{}}
	for _, file := range pass.Files {
		documented := map[*ast.CommentGroup]*ast.FuncDecl{}
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok {
				documented[decl.Doc] = decl
			}
		}
		for _, group := range file.Comments {
			for _, comment := range group.List {
				if text, ok := strings.CutPrefix(comment.Text, directivePrefix); ok {
					r.directive(file, group, documented[group], comment.Pos(), text)
				}
			}
		}
	}
	return r
}

func (r *reporter) directive(file *ast.File, group *ast.CommentGroup, decl *ast.FuncDecl, pos token.Pos, text string) {
	text, _, _ = strings.Cut(text, "//")
	switch words := append(strings.Fields(text), "", ""); {
	case words[0] == "reserved" && decl != nil:
		r.reserved[decl.Name.Pos()] = true
	case words[0] == "reserved":
		r.add(pos, badDirective, "//tenure:reserved belongs in the comment above a function's declaration")
	case words[0] == "leaf":
		if !r.markLeaves(file, r.statementAt(file, group)) {
			r.add(pos, badDirective, "//tenure:leaf belongs on a field or global that is a sync.Mutex or a sync.RWMutex")
		}
	case words[0] != "ignore":
		r.add(pos, badDirective, "unknown directive //tenure:%s; there are ignore, reserved and leaf", words[0])
	case words[1] == "":
		r.add(pos, badDirective, "//tenure:ignore needs a reason after it")
	case pos < file.Package:
		r.ignored = append(r.ignored, span{file.FileStart, file.FileEnd})
	case decl != nil:
		r.ignored = append(r.ignored, span{decl.Pos(), decl.End()})
	default:
		r.ignored = append(r.ignored, r.statementAt(file, group))
	}
}

// markLeaves marks the locks that are declared in a span, and reports whether there are any.
func (r *reporter) markLeaves(file *ast.File, in span) (found bool) {
	for n := range ast.Preorder(file) {
		if id, ok := n.(*ast.Ident); ok && in.contains(id.Pos()) {
			v, ok := r.pass.TypesInfo.Defs[id].(*types.Var)
			if ok && (v.IsField() || v.Kind() == types.PackageVar) && mutexNames.MatchString(v.Type().String()) {
				r.leaves[v.Pos()], found = true, true
			}
		}
	}
	return found
}

// statementAt returns what begins on the line that a comment ends, or if it stands
// alone, on the next.
func (r *reporter) statementAt(file *ast.File, group *ast.CommentGroup) span {
	lines := r.pass.Fset.File(file.Pos())
	line := func(pos token.Pos) int { return lines.PositionFor(pos, false).Line }
	for _, wanted := range []int{line(group.Pos()), line(group.End()) + 1} {
		var covered span
		for n := range ast.Preorder(file) {
			switch n.(type) {
			case *ast.Comment, *ast.CommentGroup:
			default:
				if line(n.Pos()) == wanted {
					covered = span{lines.LineStart(wanted), max(covered.to, n.End())}
				}
			}
		}
		if covered.to.IsValid() {
			return covered
		}
	}
	return span{}
}

func (r *reporter) ignores(pos token.Pos) bool {
	return slices.ContainsFunc(r.ignored, func(s span) bool { return s.contains(pos) })
}

func (r *reporter) add(pos token.Pos, c category, format string, args ...any) {
	r.findings = append(r.findings, finding{pos: pos, category: c, message: fmt.Sprintf(format, args...)})
}

// excused reports whether a finding is silenced. Tests wait inside Do, and misuse
// handles, on purpose; and a test that does so by mistake hangs or panics.
func (r *reporter) excused(f finding) bool {
	inTest := strings.HasSuffix(r.pass.Fset.Position(f.pos).Filename, "_test.go")
	return r.ignores(f.pos) || inTest && (f.category == blockingCall || f.category == scopeMisuse)
}

func (r *reporter) flush() {
	slices.SortFunc(r.findings, func(a, b finding) int {
		return cmp.Or(cmp.Compare(a.pos, b.pos), cmp.Compare(a.message, b.message))
	})
	type line struct {
		file     string
		number   int
		category category
	}
	causes, lines := map[cause]bool{}, map[line]bool{}
	for _, f := range r.findings {
		at := r.pass.Fset.Position(f.pos)
		l := line{at.Filename, at.Line, f.category}
		if r.excused(f) {
			continue
		}
		if !lines[l] && !causes[f.cause] {
			r.pass.Report(analysis.Diagnostic{Pos: f.pos, Category: string(f.category), Message: f.message})
		}
		lines[l], causes[f.cause] = true, f.cause != cause{}
	}
}
