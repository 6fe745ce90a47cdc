// Package rooting is the analyzer behind tenurevet. It finds the uses of a Tenure
// heap that compile but break its rules.
//
// It follows each function's SSA form with a state that says which values point
// into the heap, and what has made them stale. A closure that runs during a call is
// followed in place, in its caller's state. Any other call is replaced by the
// callee's summary, which crosses packages as a fact.
//
// Tenure's own package is trusted. Its summaries come from its signatures, and
// from which of its functions lead to the code that stops a thread.
package rooting

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/ctrlflow"
)

// Analyzer reports mistakes in the use of a Tenure heap. The category of each
// diagnostic is stale, escape, copy, scope, blocking or directive.
var Analyzer = &analysis.Analyzer{
	Name: "tenurevet",
	Doc: `find mistakes in the use of a Tenure heap

It reports a pointer into the heap that is used after a safepoint or stored in Go
memory, a Field that is copied, a handle that outlives its scope or is made in a
loop with none, and a wait inside Do. The comment "//tenure:ignore reason" silences
a line, a function or a file.`,
	Requires:  []*analysis.Analyzer{ctrlflow.Analyzer},
	FactTypes: []analysis.Fact{new(summary), new(effects), new(rootedFact), new(clientFact)},
	Run:       run,
}

// A clientFact marks Tenure's package, and those that depend on it.
type clientFact struct{}

func (*clientFact) AFact()         {}
func (*clientFact) String() string { return "uses Tenure" }

func run(pass *analysis.Pass) (any, error) {
	isClient := func(p *types.Package) bool { return pass.ImportPackageFact(p, new(clientFact)) }
	switch {
	case pass.Pkg.Path() == apiPath, pass.Pkg.Path() == apiPath+"/inspect":
		pass.ExportPackageFact(new(clientFact))
		summarizeAPI(pass)
	case slices.ContainsFunc(pass.Pkg.Imports(), isClient):
		pass.ExportPackageFact(new(clientFact))
		report := newReporter(pass)
		checkCopies(pass, report)
		newProgram(pass, report).check()
		report.flush()
	case isRuntime(pass.Pkg), isUsers(pass.Module):
		exportEffects(pass)
	}
	return nil, nil
}

// isUsers reports whether a module is being worked on, and is not a dependency or
// the standard library.
func isUsers(m *analysis.Module) bool { return m != nil && m.Path != "" && m.Version == "" }
