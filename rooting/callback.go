package rooting

import (
	"cmp"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// callBack runs a function that was passed to a call, as the callee would.
func (w *walker) callBack(call ssa.CallInstruction, p param, fn ssa.Value) (results []ref) {
	sig, ok := fn.Type().Underlying().(*types.Signature)
	if !ok {
		return nil
	}
	args := make([]ref, sig.Params().Len())
	for i := range args {
		from := result{Generic: true}
		if i < len(p.Args) {
			from = p.Args[i]
		}
		args[i] = w.receive(from, sig.Params().At(i).Type(), nil)
	}
	callees := w.calleesOf(fn)
	for again := true; again; {
		if p.Preceded {
			w.safepoint(call, always)
		}
		start := w.state.clone()
		outer := w.called
		w.state.recent, w.called = false, 0
		results = w.either(callees, func(c callee) []ref { return w.run(call, c, p, args) })
		if w.state != nil && p.Spans != "" {
			w.checkSpan(call, p)
		}
		w.called |= outer
		if w.state == nil && p.Catches {
			w.state = start.clone()
			w.safepoint(call, always)
		}
		if w.state != nil {
			w.state.recent = w.state.recent || start.recent
		}
		if again = false; p.Repeats || w.state == nil {
			w.state, again = start.merge(w.state)
		}
	}
	return results
}

const pointerHeld = ", a pointer into the heap,"

// checkSpan checks a function that its caller holds a pointer or a lock across.
func (w *walker) checkSpan(call ssa.CallInstruction, p param) {
	if w.state.recent {
		w.fail(call, staleUse, "%s holds %s while it calls code that may move objects; keep that code free of safepoints",
			w.calleeOf(call), p.Spans)
	}
	for i := range w.called.all() {
		w.summary.Params[i].Spans = cmp.Or(w.summary.Params[i].Spans, p.Spans)
	}
}

// run calls a function value in the way that p describes.
func (w *walker) run(call ssa.CallInstruction, c callee, p param, args []ref) []ref {
	f := &frame{fn: c.closure, call: call, where: p.Where, repeated: p.Repeats, retained: p.Retained}
	outer, recent := w.state.reservation, w.state.recent
	if p.Where == inDo {
		w.state.reservation = reservation{}
	}
	switch {
	case c.closure != nil:
		w.inlined[c.closure] = true
		w.follow(f, args)
	case c.param != nil:
		f.results = w.callParam(call, c.param, p, args)
	default:
		f.parent, w.frame = w.frame, f
		if w.effects(call, c) {
			w.safepoint(call, c.summary.Safepoint)
		}
		if p.Returned && len(c.summary.Results) == 1 {
			f.results = []ref{w.receive(c.summary.Results[0], call.Common().Signature().Results().At(0).Type(), nil)}
		}
		w.frame = f.parent
	}
	if w.state == nil {
		return nil
	}
	if p.Where == inScope || p.Where == inDo {
		w.state.update(func(r *ref) { r.ended = r.ended || r.handle && r.scope == call })
	}
	if p.Where == inDo {
		w.state.reservation, w.state.recent = outer, recent
		if c.closure != nil {
			w.leaveDo(call, c.closure)
		}
	}
	return f.results
}

// callParam records a call of one of the top function's parameters. What that does
// is for the callers to add.
func (w *walker) callParam(call ssa.CallInstruction, v *ssa.Parameter, how param, args []ref) (results []ref) {
	index := slices.Index(w.top.Params, v)
	p := &w.summary.Params[index]
	where := how.Where
	if f := w.enclosing(inDo, outside); f != nil && where <= inScope {
		where = f.where
	} else if where == inPlace && w.scope() != nil {
		where = inScope
	}
	if w.calledAt[index] == nil {
		w.calledAt[index] = call
	}
	if len(w.state.locks) > 0 {
		p.Spans = cmp.Or(p.Spans, "the leaf lock "+w.state.locks[0].Name())
	}
	w.called |= only(index)
	p.Called, p.Where = true, max(p.Where, where)
	p.Preceded = p.Preceded || w.state.recent || how.Preceded
	p.Repeats = p.Repeats || how.Repeats || w.calledAt[index] != call ||
		w.repeats(call, func(*frame) bool { return false }, func(loop) bool { return true })

	sig, ok := v.Type().Underlying().(*types.Signature)
	if !ok {
		return nil
	}
	if p.Retained |= how.Retained; !how.Called {
		p.Retained |= w.retainedOf(call.Value())
	}
	known := p.Args
	p.Args = make([]result, len(args))
	copy(p.Args, known)
	for i, r := range args {
		p.Args[i] = p.Args[i].with(r)
		p.Args[i].Generic = has(sig.Params().At(i).Type(), isTypeParam)
	}

	// Callers that are out of sight will allocate with a mutator if they are given one.
	assumed := takes(sig, givesMutator) && w.top.Object() != nil && w.top.Object().Exported()
	w.state.recent = false
	w.state.update(func(r *ref) {
		if r.points() && assumed && r.stale == nil {
			r.stale = call
		} else if r.points() {
			r.across |= only(index)
		}
	})
	for result := range sig.Results().Variables() {
		results = append(results, byType(result.Type()))
	}
	return results
}

// retainedOf returns the results of a call that are put to any use but being compared, or passed
// straight to a function that neither keeps nor returns them.
func (w *walker) retainedOf(call *ssa.Call) (retained paramSet) {
	if call == nil { // it is deferred
		return 0
	}
	for _, user := range *call.Referrers() {
		result, ofSeveral := user.(*ssa.Extract)
		switch {
		case !ofSeveral && w.retains(user, call):
			retained |= only(0)
		case ofSeveral && slices.ContainsFunc(*result.Referrers(), func(user ssa.Instruction) bool { return w.retains(user, result) }):
			retained |= only(result.Index)
		}
	}
	return retained
}

func (w *walker) retains(user ssa.Instruction, v ssa.Value) bool {
	switch user := user.(type) {
	case *ssa.DebugRef, *ssa.BinOp:
		return false
	case *ssa.Call:
		if user.Call.StaticCallee() == nil {
			return true
		}
		var passed paramSet
		s := w.calleesOf(user.Call.Value)[0].summary
		for i, arg := range user.Call.Args {
			if arg == v {
				passed |= only(i)
			}
		}
		return s == nil || slices.ContainsFunc(s.Results, func(r result) bool { return r.From&passed != 0 }) ||
			slices.ContainsFunc(slices.Collect(passed.all()), func(i int) bool { return s.param(i).Escapes })
	}
	return true
}
