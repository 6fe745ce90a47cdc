package rooting

import (
	"errors"
	"fmt"
	"go/ast"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"
)

// analyzed checks every package that the tests look at, against the real API. It
// stands in for analysistest, which wants a comment for each fact and would load
// the standard library once for each test.
var analyzed = sync.OnceValues(func() (*checker.Graph, error) {
	patterns := []string{apiPath + "/internal/workload", apiPath + "/container", apiPath + "/inspect"}
	for _, glob := range []string{"testdata/*", "../examples/mistakes/testdata/*"} {
		dirs, err := filepath.Glob(glob)
		if err != nil {
			return nil, err
		}
		for _, dir := range dirs {
			patterns = append(patterns, "./"+filepath.ToSlash(dir))
		}
	}
	pkgs, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax | packages.NeedModule, Tests: true}, patterns...)
	if err != nil {
		return nil, err
	}
	pkgs = slices.DeleteFunc(pkgs, func(p *packages.Package) bool {
		return strings.HasSuffix(p.PkgPath, ".test") || p.ForTest != "" && !strings.Contains(p.ForTest, "/testdata/")
	})
	if packages.PrintErrors(pkgs) > 0 {
		return nil, errors.New("some packages do not compile")
	}
	return checker.Analyze([]*analysis.Analyzer{Analyzer}, pkgs, nil)
})

// under returns the outcomes for the packages whose paths begin with a prefix.
func under(t *testing.T, prefix string) (found []*checker.Action) {
	t.Helper()
	graph, err := analyzed()
	if err != nil {
		t.Fatal(err)
	}
	for action := range graph.All() {
		if action.Err != nil {
			t.Fatal(action.Err)
		}
		if action.Analyzer == Analyzer && strings.HasPrefix(action.Package.PkgPath, apiPath+prefix) {
			found = append(found, action)
		}
	}
	if len(found) == 0 {
		t.Fatalf("no package in %s", prefix)
	}
	return found
}

var wantComment = regexp.MustCompile(`// want (\w+): (.*)`)

// A line that should be reported ends in "// want category: part of the message".
func TestMistakesAndNothingElseAreReported(t *testing.T) {
	for _, action := range append(under(t, "/rooting/testdata/"), under(t, "/internal/workload")...) {
		fset, wanted := action.Package.Fset, map[string][]string{}
		lineOf := func(n ast.Node) string {
			at := fset.Position(n.Pos())
			return fmt.Sprintf("%s:%d", at.Filename, at.Line)
		}
		for _, file := range action.Package.Syntax {
			for _, group := range file.Comments {
				for _, comment := range group.List {
					if match := wantComment.FindStringSubmatch(comment.Text); match != nil {
						wanted[lineOf(comment)] = match[1:]
					}
				}
			}
		}
		for _, d := range action.Diagnostics {
			line := lineOf(&ast.Ident{NamePos: d.Pos})
			if want := wanted[line]; want != nil && d.Category == want[0] && strings.Contains(d.Message, want[1]) {
				delete(wanted, line)
			} else {
				t.Errorf("%s: unexpected %s: %s", line, d.Category, d.Message)
			}
		}
		for line, want := range wanted {
			t.Errorf("%s: missing %s: %s", line, want[0], want[1])
		}
	}
}

func TestGuideShowsTheRealMessages(t *testing.T) {
	guide, err := os.ReadFile("../docs/tenurevet.md")
	if err != nil {
		t.Fatal(err)
	}
	var printed []string
	for _, action := range under(t, "/examples/mistakes/") {
		if len(action.Diagnostics) == 0 {
			t.Errorf("%s has no mistake", action.Package.PkgPath)
		}
		for _, d := range action.Diagnostics {
			if d.Category != action.Package.Name {
				t.Errorf("%s shows a mistake of the kind %s", action.Package.PkgPath, d.Category)
			}
			at := action.Package.Fset.Position(d.Pos)
			printed = append(printed, fmt.Sprintf("%s:%d:%d: %s", filepath.Base(at.Filename), at.Line, at.Column, d.Message))
		}
	}
	shown := regexp.MustCompile(`(?m)^\w+\.go:\d+:[^\r\n]*`).FindAllString(string(guide), -1)
	slices.Sort(shown)
	if slices.Sort(printed); !slices.Equal(printed, shown) {
		t.Errorf("the guide shows\n%s\nbut the examples give\n%s", strings.Join(shown, "\n"), strings.Join(printed, "\n"))
	}
}

// The safepoints of the API are inferred from its code. Its comments are a second,
// independent account of them: a function is a safepoint only if it says so.
func TestSafepointsAgreeWithTheAPIsComments(t *testing.T) {
	isOne, isNone := regexp.MustCompile(`(may reach|is) a safepoint`), regexp.MustCompile(`(is not|None .*is) a safepoint`)
	summaries := map[string]*summary{}
	for _, action := range under(t, "") {
		path := action.Package.PkgPath
		if path != apiPath && path != apiPath+"/container" && path != apiPath+"/inspect" {
			continue
		}
		for fn, decl := range declarations(&analysis.Pass{Fset: action.Package.Fset, Files: action.Package.Syntax, TypesInfo: action.Package.TypesInfo}) {
			s := new(summary)
			if !fn.Exported() || !action.ObjectFact(fn, s) {
				continue
			}
			summaries[funcName(fn)] = s
			doc := strings.Join(strings.Fields(decl.Doc.Text()), " ")
			if says := isOne.MatchString(doc) && !isNone.MatchString(doc); says != (s.Safepoint != never) {
				t.Errorf("%s has %v, but its comment is %q", funcName(fn), s, doc)
			}
		}
	}
	for name, want := range map[string]safepoint{
		"Layout.New": unreserved, "ArrayLayout.New": unreserved, "Clone": unreserved, "NewHost": always, "Mutator.Poll": always,
		"Mutator.RLock": always, "Slot.Set": never, "Slot.Store": never, "Array.Copy": never, "Reference.Get": never, "Mutator.SetRef": never,
		"String.WriteTo": always,
	} {
		if s := summaries[name]; s == nil || s.Safepoint != want {
			t.Errorf("%s has %v, want safepoint=%v", name, s, want)
		}
	}
	for name := range callbacks {
		if summaries[name] == nil {
			t.Errorf("the API has no %s", name)
		}
	}
}
