package rooting

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"reflect"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/ctrlflow"
	"golang.org/x/tools/go/ssa"
)

// A program is one package in SSA form, with what is known of it so far.
type program struct {
	pass   *analysis.Pass
	report *reporter
	names
	funcs []*ssa.Function // closures too

	bindings map[*ssa.FreeVar]ssa.Value
	assigned map[variable][]ssa.Value
	rooted   map[variable]bool
	methods  map[string][]*types.Func // those with summaries, by name
	loops    map[*ssa.Function][]loop

	analyses  map[*ssa.Function]*analysisOf
	imported  map[*types.Func]*summary
	inlined   map[*ssa.Function]bool
	round     int
	unsettled bool
}

// An analysisOf is the latest outcome for one function.
type analysisOf struct {
	summary  *summary
	findings []finding
	round    int
	running  bool
	early    bool // a recursive call used the summary before it was complete
}

func newProgram(pass *analysis.Pass, report *reporter) *program {
	p := &program{
		pass: pass, report: report, names: newNames(pass),
		bindings: map[*ssa.FreeVar]ssa.Value{}, assigned: map[variable][]ssa.Value{}, rooted: map[variable]bool{},
		methods: map[string][]*types.Func{}, loops: map[*ssa.Function][]loop{},
		analyses: map[*ssa.Function]*analysisOf{}, imported: map[*types.Func]*summary{}, inlined: map[*ssa.Function]bool{},
	}
	p.build()
	for instr := range instructions(p.funcs...) {
		switch instr := instr.(type) {
		case *ssa.MakeClosure:
			if fn := instr.Fn.(*ssa.Function); fn.Parent() != nil {
				for i, free := range fn.FreeVars {
					p.bindings[free] = instr.Bindings[i]
				}
			}
		case *ssa.DebugRef:
			p.learn(instr)
		}
	}
	p.indexAssignments()
	p.findRoots()
	p.findWindows()
	p.indexMethods()
	return p
}

// build does the work of the analyzer buildssa, which would run on every package
// that this one depends on if it were required.
func (p *program) build() {
	prog := ssa.NewProgram(p.pass.Fset, ssa.GlobalDebug)
	prog.SetNoReturn(p.pass.ResultOf[ctrlflow.Analyzer].(*ctrlflow.CFGs).NoReturn)
	for _, imported := range p.pass.Pkg.Imports() {
		prog.CreatePackage(imported, nil, nil, true)
	}
	pkg := prog.CreatePackage(p.pass.Pkg, p.pass.Files, p.pass.TypesInfo, false)
	pkg.Build()

	p.add(pkg.Func("init"))
	for _, file := range p.pass.Files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok {
				p.add(prog.FuncValue(p.pass.TypesInfo.Defs[decl.Name].(*types.Func)))
			}
		}
	}
}

func (p *program) add(fn *ssa.Function) {
	if fn == nil || len(fn.Blocks) == 0 {
		return
	}
	p.funcs = append(p.funcs, fn)
	p.analyses[fn] = &analysisOf{summary: newSummary(fn.Signature)}
	p.analyses[fn].summary.Reserved = fn.Parent() == nil && p.report.reserved[fn.Pos()]
	p.loops[fn] = loopsOf(fn)
	for _, closure := range fn.AnonFuncs {
		p.add(closure)
	}
}

func instructions(funcs ...*ssa.Function) iter.Seq[ssa.Instruction] {
	return func(yield func(ssa.Instruction) bool) {
		for _, fn := range funcs {
			for _, block := range fn.Blocks {
				for _, instr := range block.Instrs {
					if !yield(instr) {
						return
					}
				}
			}
		}
	}
}

// check analyzes every function, again and again while recursion leaves some
// summary incomplete. Summaries only grow, so that ends.
func (p *program) check() {
	for p.unsettled = true; p.unsettled; {
		p.unsettled = false
		p.round++
		for _, fn := range p.funcs {
			p.summarize(fn)
		}
	}
	for _, fn := range p.funcs {
		a := p.analyses[fn]
		if !p.inlined[fn] {
			p.report.findings = append(p.report.findings, a.findings...)
		}
		if obj, ok := fn.Object().(*types.Func); ok && obj.Pos() != token.NoPos {
			p.pass.ExportObjectFact(obj, a.summary)
		}
	}
}

// summarize returns the summary of a function of this package.
func (p *program) summarize(fn *ssa.Function) *summary {
	a := p.analyses[fn]
	if a.round == p.round {
		a.early = a.early || a.running
		return a.summary
	}
	a.round, a.running, a.early = p.round, true, false
	next := *a.summary
	next.Params, next.Results = slices.Clone(next.Params), slices.Clone(next.Results)
	a.findings = analyze(p, fn, &next)
	if a.early && next.Safepoint == unreserved {
		next.Safepoint = always // recursion is a loop
	}
	p.unsettled = p.unsettled || a.early && !reflect.DeepEqual(&next, a.summary)
	a.summary, a.running = &next, false
	return a.summary
}

// summaryOf returns the summary of a declared function of any package.
func (p *program) summaryOf(prog *ssa.Program, obj *types.Func) *summary {
	obj = obj.Origin()
	if obj.Pkg() == p.pass.Pkg {
		if fn := prog.FuncValue(obj); p.analyses[fn] != nil {
			return p.summarize(fn)
		}
	}
	s := p.imported[obj]
	if s == nil {
		s = new(summary)
		if !p.pass.ImportObjectFact(obj, s) {
			s = foreignSummary(obj)
			if e := new(effects); p.pass.ImportObjectFact(obj, e) {
				s.Safepoint, s.Waits = e.Safepoint, e.Waits
			}
		}
		p.imported[obj] = s
	}
	return s
}
