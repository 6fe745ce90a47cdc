package rooting

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// This file is what interpreters need: tests of a Value's kind, and slices of Values.

// assume learns from a branch that a pointer is nil, or that a Value is no reference.
func (w *walker) assume(cond ssa.Value, holds bool) {
	for _, subject := range w.cleared(cond, holds) {
		delete(w.state.values, subject)
		if from := loadedFrom(subject); from != nil && !strings.Contains(w.locate(from).path, "[]") {
			w.state.forget(w.locate(from))
		}
	}
}

// cleared returns the values that refer to no object if a condition comes out one way.
func (w *walker) cleared(cond ssa.Value, holds bool) []ssa.Value {
	switch cond := cond.(type) {
	case *ssa.Extract:
		if call, ok := cond.Tuple.(*ssa.Call); ok && cond.Index == call.Call.Signature().Results().Len()-1 {
			return w.cleared(call, holds)
		}
	case *ssa.Call:
		if tested := valueTestedBy(cond); tested != nil && holds {
			return []ssa.Value{tested}
		}
		if fn := cond.Call.StaticCallee(); fn != nil {
			var subjects []ssa.Value
			for i, p := range w.function(fn, false).summary.Params {
				if holds && p.PlainIfTrue || !holds && p.PlainIfFalse {
					subjects = append(subjects, cond.Call.Args[i])
				}
			}
			return subjects
		}
	case *ssa.UnOp:
		if cond.Op == token.NOT {
			return w.cleared(cond.X, !holds)
		}
	case *ssa.BinOp:
		if (cond.Op == token.EQL && holds || cond.Op == token.NEQ && !holds) && isZero(cond.Y) {
			if call, ok := cond.X.(*ssa.Call); ok && valueTestedBy(call) != nil {
				return []ssa.Value{valueTestedBy(call)}
			}
			return []ssa.Value{cond.X}
		}
	}
	return nil
}

// valueTestedBy returns the receiver of a call of one of Value's methods, or nil.
func valueTestedBy(call *ssa.Call) ssa.Value {
	if fn := calledObject(call); fn != nil && inAPI(fn) && strings.HasPrefix(funcName(fn), "Value.") && len(call.Call.Args) > 0 {
		return call.Call.Args[0]
	}
	return nil
}

// findTests notes what the top function's last result says of its Value parameters.
func (w *walker) findTests() {
	results := w.top.Signature.Results()
	if results.Len() == 0 || results.At(results.Len()-1).Type().Underlying() != types.Typ[types.Bool] {
		return
	}
	for i, param := range w.top.Params {
		if !isValue(param.Type()) {
			continue
		}
		p := &w.summary.Params[i]
		p.PlainIfTrue, p.PlainIfFalse = true, true
		for instr := range instructions(w.top) {
			if ret, ok := instr.(*ssa.Return); ok {
				last := ret.Results[len(ret.Results)-1]
				p.PlainIfTrue = p.PlainIfTrue && w.proves(last, true, ret.Block(), param)
				p.PlainIfFalse = p.PlainIfFalse && w.proves(last, false, ret.Block(), param)
			}
		}
	}
}

// proves reports whether a Value is no reference if a condition comes out one way at the end of a block.
func (w *walker) proves(cond ssa.Value, holds bool, b *ssa.BasicBlock, subject ssa.Value) bool {
	if c, ok := cond.(*ssa.Const); ok && c.Value != nil && constant.BoolVal(c.Value) != holds || slices.Contains(w.cleared(cond, holds), subject) {
		return true
	}
	byEdge := func(from, to *ssa.BasicBlock) bool {
		branch, ok := from.Instrs[len(from.Instrs)-1].(*ssa.If)
		return ok && slices.Contains(w.cleared(branch.Cond, from.Succs[0] == to), subject)
	}
	for at := b; at != nil; at = at.Idom() {
		if len(at.Preds) > 0 && !slices.ContainsFunc(at.Preds, func(from *ssa.BasicBlock) bool { return !byEdge(from, at) }) {
			return true
		}
	}
	phi, ok := cond.(*ssa.Phi)
	if !ok {
		return false
	}
	for i, edge := range phi.Edges {
		from := phi.Block().Preds[i]
		if phi.Block().Dominates(from) || !byEdge(from, phi.Block()) && !w.proves(edge, holds, from, subject) {
			return false
		}
	}
	return true
}

// copiedOut returns what a copy of a slice holds. No collection updates the copy of a root.
func (w *walker) copiedOut(slice ssa.Value) ref {
	r := w.eval(slice)
	if isSlice(slice.Type()) && pointsIn(pointee(slice.Type())) && !r.heap {
		if owner := w.ownerOf(slice); owner == visited || owner == borrowed {
			return r.join(ref{heap: true}.behind(1))
		}
	}
	return r
}

// findWindows takes a field that is given part of a rooted slice, such as a frame's registers, to
// be rooted too.
func (p *program) findWindows() {
	for changed := true; changed; {
		changed = false
		for v, values := range p.assigned {
			if v.object == nil || p.rooted[v] || !isSlice(v.object.Type()) || !pointsIn(pointee(v.object.Type())) {
				continue
			}
			if slices.ContainsFunc(values, func(v ssa.Value) bool { return p.ownerOf(v) == visited }) {
				p.markRooted(v)
				changed = true
			}
		}
	}
}

// isArgumentField reports whether addr is a field of a struct that was passed by value.
func (p *program) isArgumentField(addr ssa.Value) bool {
	field, ok := addr.(*ssa.FieldAddr)
	if !ok {
		return false
	}
	copied, ok := p.captured(field.X).(*ssa.Alloc)
	return ok && givesMutator(pointee(copied.Type())) && slices.ContainsFunc(p.assigned[variable{local: copied}], func(v ssa.Value) bool {
		_, isParam := v.(*ssa.Parameter)
		return isParam
	})
}

// likeKnown adds what the package's functions of one type do to their slices of Values, since a
// call of some function of that type, as from a table of builtins, may well be of one of them.
func (p *program) likeKnown(s *summary, sig *types.Signature) *summary {
	for i, v := range paramsOf(sig) {
		if !isSlice(v.Type()) || !pointsIn(pointee(v.Type())) {
			continue
		}
		for _, fn := range p.funcs {
			if fn.Signature.Recv() == nil && s.Params[i].UsedPast == "" && types.Identical(fn.Signature, sig) {
				s.Params[i].UsedPast = p.summarize(fn).Params[i].UsedPast
			}
		}
	}
	return s
}

// callMethods allows for a function that knows nothing of Tenure, such as sort.Sort, calling the
// methods of an argument again and again.
func (w *walker) callMethods(call ssa.CallInstruction, arg ssa.Value) {
	boxed, ok := arg.(*ssa.MakeInterface)
	if !ok {
		return
	}
	for wanted := range boxed.Type().Underlying().(*types.Interface).Methods() {
		found, _, _ := types.LookupFieldOrMethod(boxed.X.Type(), true, wanted.Pkg(), wanted.Name())
		if method, ok := found.(*types.Func); ok && w.summaryOf(w.top.Prog, method).Safepoint != never {
			if w.eval(arg).heap {
				w.fail(call, staleUse, "%s holds a pointer into the heap, and %s goes on using it after its method %s, which may move objects; hold a handle there",
					w.nameOf(arg), w.calleeOf(call), method.Name())
			}
			w.safepoint(call, always)
			return
		}
	}
}

// raise checks what a panic carries past the deferred calls.
func (w *walker) raise(p *ssa.Panic) {
	if w.eval(p.X).points() {
		if w.runDeferred(p); w.state != nil {
			w.use(p, p.X)
		}
	}
}
