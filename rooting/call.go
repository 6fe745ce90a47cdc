package rooting

import (
	"cmp"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// call applies a call to the state, and defines its results.
func (w *walker) call(call ssa.CallInstruction) {
	c := call.Common()
	if builtin, ok := c.Value.(*ssa.Builtin); ok {
		w.builtin(call, builtin.Name())
		return
	}
	var callees []callee
	if c.IsInvoke() {
		callees = w.implementations(c)
	} else {
		callees = w.calleesOf(c.Value)
	}
	args := argsOf(call)
	if fn := calledObject(call); fn != nil && len(args) > 0 {
		if w.useLeaf(call, fn, args) {
			return
		}
		if v := call.Value(); v != nil && copyNames.MatchString(fullName(fn)) && pointsToGo(v.Type()) {
			w.define(v, w.copiedOut(args[0]))
			return
		}
		w.checkByName(call, fn, args)
	}
	results := w.either(callees, func(callee callee) []ref {
		if callee.summary == nil {
			refs := make([]ref, len(args))
			for i, arg := range args {
				refs[i] = w.use(call, arg)
			}
			return w.run(call, callee, param{}, refs)
		}
		if !c.IsInvoke() {
			w.use(call, c.Value)
		}
		return w.apply(call, callee, args)
	})
	if v := call.Value(); v != nil && w.state != nil {
		w.defineEach(v, func(i int, _ types.Type) ref {
			if i < len(results) {
				return results[i]
			}
			return ref{}
		})
	}
}

// checkByName checks the calls whose effect depends on their arguments.
func (w *walker) checkByName(call ssa.CallInstruction, fn *types.Func, args []ssa.Value) {
	switch name := fullName(fn); {
	case name == apiPath+".NewHost":
		w.checkHosted(call, args[1])
	case name == apiPath+".Mutator.GetValues" && w.ownerOf(args[3]) != borrowed && !isZero(args[3]): // the first is taken to be rooted
		w.storePart(call, args[3], "[]", args[1], ref{heap: true})
	case name == apiPath+".Image.WriteTo":
		if w.streamWaits(args[1]) {
			w.wait(call, w.calleeOf(call), "")
		}
	case streamNames.MatchString(name):
		if w.streamWaits(args[0]) || strings.HasPrefix(fn.Name(), "Copy") && w.streamWaits(args[1]) {
			w.wait(call, w.calleeOf(call), "")
		}
	case spawnNames.MatchString(name) && isFunc(args[len(args)-1].Type()):
		w.checkSpawned(call, args[len(args)-1])
	}
}

// either runs each callee from the present state, and joins the outcomes.
func (w *walker) either(callees []callee, run func(callee) []ref) (results []ref) {
	if len(callees) == 1 {
		return run(callees[0])
	}
	var end *state
	start := w.state
	for _, c := range callees {
		w.state = start.clone()
		for i, r := range run(c) {
			if i == len(results) {
				results = append(results, ref{})
			}
			results[i] = results[i].join(r)
		}
		end, _ = end.merge(w.state)
	}
	w.state = end
	return results
}

// apply does what a summary says, and returns the results.
func (w *walker) apply(call ssa.CallInstruction, c callee, args []ssa.Value) []ref {
	s, refs := c.summary, make([]ref, len(args))
	for i, arg := range args {
		refs[i] = w.handOver(call, s.param(i), arg)
	}
	for _, arg := range args {
		if s.foreign {
			w.callMethods(call, arg)
		}
	}
	w.checkInside(call, c, args)
	moves := w.effects(call, c)
	var returned []ref
	for i, arg := range args {
		if p := s.param(i); p.Called && w.state != nil {
			for held := range p.SpansArgs.all() {
				if held < len(refs) && refs[held].heap {
					p.Spans = cmp.Or(p.Spans, w.nameOf(args[held])+pointerHeld)
				}
			}
			if results := w.callBack(call, p, arg); p.Returned {
				returned = results
			}
		}
	}
	if w.state == nil {
		return nil
	}
	if moves && (s.Trailing || !slices.ContainsFunc(s.Params, func(p param) bool { return p.Called })) {
		w.safepoint(call, s.Safepoint)
	}
	if s.Reserves {
		w.state.reservation = reservation{held: true, by: call}
	}
	if returned != nil {
		return returned
	}
	var results []ref
	for i := range call.Common().Signature().Results().Len() {
		if i < len(s.Results) {
			results = append(results, w.receive(s.Results[i], call.Common().Signature().Results().At(i).Type(), refs))
		}
	}
	return results
}

// handOver checks an argument against what the callee does with it.
func (w *walker) handOver(call ssa.CallInstruction, p param, arg ssa.Value) ref {
	if p.Unread || p.Called && w.calleesOf(arg)[0].closure != nil {
		return ref{}
	}
	if p.Whole {
		w.needWhole(call, arg)
	}
	if p.Escapes {
		w.leak(call, arg, "is kept in Go memory by "+w.calleeOf(call))
	}
	r := w.use(call, arg)
	if p.UsedPast != "" && r.heap {
		w.fail(call, staleUse, "%s points into the heap, and %s uses it after %s, which may move objects; pass a copy or a handle", w.nameOf(arg), w.calleeOf(call), p.UsedPast)
	} else if p.UsedPast != "" {
		r.stale = call
		r = w.check(call, arg, r)
	}
	if pointsToGo(arg.Type()) && !isSlice(arg.Type()) {
		w.state.forget(w.locate(arg)) // the callee may bring it up to date
	}
	return r
}

// checkInside reports a use of the heap by a function that runs outside it.
func (w *walker) checkInside(call ssa.CallInstruction, c callee, args []ssa.Value) {
	f := w.enclosing(inDo, outside)
	if f == nil || f.where != outside || c.api && call.Common().Signature().Results().Len() == 1 && isHeap(call.Common().Signature().Results().At(0).Type()) {
		return
	}
	if slices.ContainsFunc(args, func(v ssa.Value) bool { return isMutator(v.Type()) || c.api && holdsHandle(v.Type()) }) {
		w.fail(call, blockingCall, "%s uses the heap under %s, while collections may run; do that before or after", w.calleeOf(call), w.mention(f.call))
	}
}

func isHeap(t types.Type) bool { return pointee(t) != nil && isAPI(pointee(t), "Heap") }

// effects checks and records what a callee does, and reports whether it may move objects.
func (w *walker) effects(call ssa.CallInstruction, c callee) (moves bool) {
	s := c.summary
	if s.InsideDo && w.enclosing(inDo) == nil {
		w.summary.InsideDo = true
	}
	if _, deferred := call.(*ssa.Defer); deferred && s.Recovers {
		w.recovers = true
	}
	w.summary.Throws = w.summary.Throws || s.Throws && w.enclosing(inDo) == nil
	if s.Waits != "" {
		w.wait(call, w.calleeOf(call), s.Waits)
	}
	if s.Keeps {
		w.keep(call)
	}
	if s.Reserved || s.Safepoint == unreserved {
		if w.covers(w.state.reservation, call) {
			w.state.reservation.used = true
			return s.Safepoint == always
		}
		w.uncovered[call] = w.uncovered[call] || w.state.reservation.held
		if s.Reserved {
			w.fail(call, staleUse, "%s is marked //tenure:reserved, but no reservation holds here; call m.Reserve first, with no safepoint in between", w.calleeOf(call))
		}
	}
	return s.Safepoint != never
}

// safepoint makes every pointer stale.
func (w *walker) safepoint(call ssa.CallInstruction, kind safepoint) {
	w.checkOrder(call)
	w.checkUnlocked(call, w.calleeOf(call), "reach a safepoint")
	w.state.update(func(r *ref) {
		if r.points() {
			r.stale = cmp.Or(r.stale, call)
		}
	})
	w.state.reservation, w.state.recent = reservation{}, true
	if w.enclosing(inDo) == nil { // or else it is not the caller's mutator that stops
		if kind == unreserved && w.repeats(call, func(*frame) bool { return false }, func(l loop) bool { return !l.fixed }) {
			kind = always // no caller could tell how much to reserve
		}
		w.state.passed, w.summary.Throws = max(w.state.passed, kind), true
	}
}

// receive returns what a value that a callee hands out is to its caller.
func (w *walker) receive(from result, t types.Type, args []ref) (r ref) {
	for i := range from.From.all() {
		if i < len(args) && args[i].points() && (!from.Guessed || mayCarry(t, args[i])) {
			r.heap, r.params, r.inside = r.heap || args[i].heap, r.params|args[i].params, r.inside || args[i].inside
		}
	}
	// The callee may be generic, and know less of the type than this call does.
	r.heap = r.heap || from.Heap || pointsIn(t) && (!has(t, isValue) || from.Generic && from.From == 0)
	r.inside = r.points() && (r.inside || from.Inside)
	if _, basic := t.Underlying().(*types.Basic); basic && !mayPointIn(t) && !isString(t) {
		return ref{}
	}
	if from.Handle {
		r.handle, r.scope = true, w.scope()
	}
	r.depths = from.Depths
	if pointsToGo(t) && r.depths <= 1 {
		r.depths = 0
		return r.behind(1)
	}
	return r
}

// mayCarry reports whether a t may be, or be made of, a pointer that an argument
// holds. A slice of the same type as a view is taken for a copy.
func mayCarry(t types.Type, arg ref) bool {
	match := func(t types.Type) bool {
		return isReference(t) || arg.typ != nil && !isSlice(t) && types.Identical(t, arg.typ)
	}
	return leadsTo(t, 0, match) || leadsTo(t, 1, match)
}

func (w *walker) builtin(call ssa.CallInstruction, name string) {
	args, v := call.Common().Args, call.Value()
	var r ref
	switch name {
	case "len", "cap":
		return
	case "append":
		r = w.eval(args[0])
		if pointsToGo(args[0].Type()) {
			if r = r.join(w.copiedOut(args[1])); r.tracked() && w.ownerOf(args[0]) == visited {
				w.use(call, args[1])
			}
		} else {
			w.use(call, args[0])
			w.use(call, args[1])
		}
	case "copy":
		if pointsToGo(args[0].Type()) {
			w.storePart(call, args[0], "[]", args[1], w.copiedOut(args[1]).behind(-1))
		} else {
			w.use(call, args[0])
			w.use(call, args[1])
		}
	case "recover":
		w.summary.Recovers = w.summary.Recovers || w.frame.parent == nil
		w.recovers = w.recovers || w.frame.parent != nil
	case "clear":
		w.usePointer(call, args[0])
		w.state.forget(w.locate(args[0]))
	case "Add", "Slice", "SliceData", "String", "StringData": // of package unsafe
		r = w.eval(args[0])
	}
	if v != nil {
		w.define(v, r)
	}
}
