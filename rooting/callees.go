package rooting

import (
	"cmp"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A callee is one thing that a call may run: a closure to follow, a parameter of
// the top function, or else a function with a summary.
type callee struct {
	closure *ssa.Function
	param   *ssa.Parameter
	summary *summary
	api     bool
}

// Closures that are nested deeper than this are replaced by their summaries.
const maxFrames = 8

// calledObject returns the function or interface method that a call names, or nil.
func calledObject(call ssa.CallInstruction) *types.Func {
	if c := call.Common(); c.IsInvoke() {
		return c.Method
	} else if fn := c.StaticCallee(); fn != nil {
		obj, _ := fn.Object().(*types.Func)
		return obj
	}
	return nil
}

// argsOf returns the receiver, if any, and the arguments.
func argsOf(call ssa.CallInstruction) []ssa.Value {
	c := call.Common()
	if c.IsInvoke() {
		return append([]ssa.Value{c.Value}, c.Args...)
	}
	return c.Args
}

// calleesOf returns what a function value may be.
func (w *walker) calleesOf(v ssa.Value) (callees []callee) {
	for _, source := range w.sources(v, true) {
		if !isZero(source) {
			callees = append(callees, w.resolve(source, w.sources(v, false))...)
		}
	}
	if len(callees) == 0 {
		return w.unknown(v)
	}
	return callees
}

// resolve returns what one source of a function value is. Only if it is among the
// direct ones does it belong to this run of the top function.
func (w *walker) resolve(source ssa.Value, direct []ssa.Value) []callee {
	isDirect := slices.Contains(direct, source)
	switch source := source.(type) {
	case *ssa.Function:
		return []callee{w.function(source, isDirect)}
	case *ssa.MakeClosure:
		return []callee{w.function(source.Fn.(*ssa.Function), isDirect)}
	case *ssa.Parameter:
		if isDirect && source.Parent() == w.top {
			return []callee{{param: source}}
		}
	case *ssa.Call:
		return w.returned(source, source, 0)
	case *ssa.Extract:
		if call, ok := source.Tuple.(*ssa.Call); ok {
			return w.returned(source, call, source.Index)
		}
	}
	return w.unknown(source)
}

// returned describes a function that is a result of a call.
func (w *walker) returned(v ssa.Value, call *ssa.Call, index int) []callee {
	if fn := call.Call.StaticCallee(); fn != nil {
		if s := w.function(fn, false).summary; index < len(s.Results) && s.Results[index].Func != nil {
			return []callee{{summary: s.Results[index].Func}}
		}
	}
	return w.unknown(v)
}

func (w *walker) function(fn *ssa.Function, mayFollow bool) callee {
	if w.analyses[fn] != nil && fn.Parent() != nil {
		depth := 0
		for f := w.frame; f != nil; f = f.parent {
			mayFollow = mayFollow && f.fn != fn
			depth++
		}
		if mayFollow && depth < maxFrames && encloses(w.top, fn) {
			return callee{closure: fn}
		}
		return callee{summary: w.summarize(fn)}
	}
	obj, ok := fn.Object().(*types.Func)
	if !ok {
		return callee{summary: newSummary(fn.Signature)}
	}
	s := w.summaryOf(fn.Prog, obj)
	if len(fn.FreeVars) > 0 { // a method value
		s = s.bound()
	}
	return callee{summary: s, api: inAPI(obj)}
}

// unknown describes a function that could be any of its type.
func (w *walker) unknown(v ssa.Value) []callee {
	sig, ok := v.Type().Underlying().(*types.Signature)
	if !ok {
		return []callee{{summary: new(summary)}}
	}
	return []callee{{summary: w.likeKnown(guess(sig), sig)}}
}

// guess assumes that a function allocates if it is given the means to.
func guess(sig *types.Signature) *summary {
	s := newSummary(sig)
	if takes(sig, givesMutator) {
		s.Safepoint, s.Trailing = always, true
	}
	for i, v := range paramsOf(sig) {
		s.Params[i] = param{Called: isFunc(v.Type()), Repeats: true}
	}
	for i := range s.Results {
		s.Results[i].Heap = pointsIn(sig.Results().At(i).Type())
	}
	return s
}

func (p *program) indexMethods() {
	add := func(obj types.Object) {
		if fn, ok := obj.(*types.Func); ok && fn.Signature().Recv() != nil {
			p.methods[fn.Name()] = append(p.methods[fn.Name()], fn)
		}
	}
	for _, fact := range p.pass.AllObjectFacts() {
		if _, ok := fact.Fact.(*summary); ok {
			add(fact.Object)
		}
	}
	for _, fn := range p.funcs {
		add(fn.Object())
	}
	for _, methods := range p.methods {
		slices.SortFunc(methods, func(a, b *types.Func) int { return cmp.Compare(fullName(a), fullName(b)) })
	}
}

// implementations returns what a call through an interface may run.
func (w *walker) implementations(call *ssa.CallCommon) (callees []callee) {
	prog, method := w.top.Prog, call.Method
	iface := call.Value.Type().Underlying().(*types.Interface)
	for _, fn := range w.methods[method.Name()] {
		if mayImplement(fn, iface) {
			callees = append(callees, callee{summary: w.summaryOf(prog, fn)})
		}
	}
	// Other packages can implement the method too, unless the interface is private.
	named, isNamed := types.Unalias(call.Value.Type()).(*types.Named)
	private := !method.Exported() || isNamed && !named.Obj().Exported()
	switch {
	case !takes(method.Signature(), givesMutator):
		return append(callees, callee{summary: w.summaryOf(prog, method)})
	case !private || len(callees) == 0:
		return append(callees, callee{summary: guess(method.Signature())})
	}
	return callees
}

// mayImplement reports whether a call of an interface's method may run fn, under
// some choice of type arguments.
func mayImplement(fn *types.Func, iface *types.Interface) bool {
	for wanted := range iface.Methods() {
		found, _, _ := types.LookupFieldOrMethod(fn.Signature().Recv().Type(), true, wanted.Pkg(), wanted.Name())
		method, ok := found.(*types.Func)
		if !ok || !mayMatch(method.Signature().Params(), wanted.Signature().Params()) || !mayMatch(method.Signature().Results(), wanted.Signature().Results()) {
			return false
		}
	}
	return true
}

func mayMatch(a, b *types.Tuple) bool {
	return slices.EqualFunc(slices.Collect(a.Variables()), slices.Collect(b.Variables()), func(a, b *types.Var) bool {
		return isGeneric(a.Type()) || isGeneric(b.Type()) || types.Identical(a.Type(), b.Type())
	})
}

// returnFunc notes which function, such as an iterator, the top function returns.
func (w *walker) returnFunc(r *result, v ssa.Value) {
	callees := w.calleesOf(v)
	s := callees[0].summary
	if fn := callees[0].closure; fn != nil {
		s = w.summarize(fn)
	}
	if s != nil && len(callees) == 1 && (r.Func == nil || r.Func.Safepoint <= s.Safepoint) {
		// A function may return itself, so its own results are cut short.
		inner := *s
		inner.Results = slices.Clone(s.Results)
		for i := range inner.Results {
			inner.Results[i].Func = nil
		}
		r.Func = &inner
	}
}

// streamWaits reports whether reading or writing a stream may wait.
func (p *program) streamWaits(stream ssa.Value) bool {
	return slices.ContainsFunc(p.sources(stream, false), func(v ssa.Value) bool {
		switch v := v.(type) {
		case *ssa.MakeInterface:
			return p.streamWaits(v.X)
		case *ssa.Call:
			if fn := calledObject(v); fn != nil && wrapperNames.MatchString(fullName(fn)) {
				return v.Call.Args[0] != stream && p.streamWaits(v.Call.Args[0])
			}
		case *ssa.UnOp:
			if global, ok := v.X.(*ssa.Global); ok && global.String() == "io.Discard" {
				return false
			}
		}
		return waitingStreams.MatchString(types.Unalias(v.Type()).String())
	})
}
