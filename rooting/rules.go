package rooting

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// The rules are here. Each reports a mistake if it is certain, and otherwise notes
// in the summary what would make it one, for the callers to judge.

// use checks a value that is about to be used, and returns what it is.
func (w *walker) use(at ssa.Instruction, v ssa.Value) ref { return w.check(at, v, w.eval(v)) }

// usePointer is use for an address that is followed, and not for what lies there.
func (w *walker) usePointer(at ssa.Instruction, addr ssa.Value) {
	w.check(at, addr, w.state.values[addr])
}

func (w *walker) check(at ssa.Instruction, v ssa.Value, r ref) ref {
	switch {
	case r.stale != nil && r.heap:
		name, fix := w.culprit(v, r)
		if w.uncovered[r.stale] {
			fix = "the Reserve does not cover a loop with no constant bound, unless its size grows with the count; or " + fix
		}
		w.failFor(cause{r.origin.Pos(), r.stale.Pos()}, at, staleUse, "%s is used after %s, which may move objects; %s", name, w.mention(r.stale), fix)
	case r.stale != nil && !w.report.ignores(w.posOf(at)):
		for i := range r.params.all() {
			p := &w.summary.Params[i]
			p.UsedPast = cmp.Or(p.UsedPast, w.calleeOf(r.stale))
		}
	case r.across != 0 && !w.report.ignores(w.posOf(at)):
		for i := range r.across.all() {
			p := &w.summary.Params[i]
			if p.SpansArgs |= r.params; r.heap && p.Spans == "" {
				name, _ := w.culprit(v, r)
				p.Spans = name + pointerHeld
			}
		}
	}
	if r.ended {
		w.failFor(cause{r.origin.Pos(), r.scope.Pos()}, at, scopeMisuse,
			"the handle %s is used after %s released it; Keep it outside that scope and Set it inside, or use a Global", w.nameOf(v), w.mention(r.scope))
	}
	r.stale, r.across, r.ended = nil, 0, false // one report is enough
	return r
}

// culprit names the pointer that a stale value was derived from, and the remedy.
func (w *walker) culprit(v ssa.Value, r ref) (name, fix string) {
	for derived := true; derived; {
		switch d := v.(type) {
		case *ssa.FieldAddr:
			if derived = !w.isNamed(d); derived {
				v = d.X
			}
		case *ssa.IndexAddr:
			if derived = !w.isNamed(d); derived {
				v = d.X
			}
		default:
			derived = false
		}
	}
	_, isCall := v.(*ssa.Call)
	switch name = w.nameOf(v); {
	case isCall && !w.isNamed(v):
		return name, "it is evaluated first, so make that call in a statement before this one"
	case isValue(v.Type()):
		return name, "hold it with KeepValue, or read it again afterwards"
	case r.inside && mayPointIn(v.Type()) && (isSlice(v.Type()) || w.state.values[v].inside):
		return name, "Keep the whole object, and derive this again afterwards"
	}
	return name, "hold it with Keep, and Get it afterwards"
}

// leak checks a value that goes where no collection will find it.
func (w *walker) leak(at ssa.Instruction, v ssa.Value, how string) {
	r := w.eval(v)
	if r.heap {
		verb := "points"
		if !mayPointIn(v.Type()) {
			verb = "holds a pointer"
		}
		w.fail(at, escape, "%s %s into the heap and %s, where no collection updates it; use a Global, a copy or a root provider", w.nameOf(v), verb, how)
	} else if !w.report.ignores(w.posOf(at)) {
		for i := range r.params.all() {
			w.summary.Params[i].Escapes = true
		}
	}
}

// needWhole checks a pointer that is about to be made a reference.
func (w *walker) needWhole(call ssa.CallInstruction, v ssa.Value) {
	r := w.state.values[v]
	if r.inside && mayPointIn(v.Type()) {
		w.fail(call, staleUse, "%s points inside an object, but %s needs a whole one; pass the object, and derive the pointer again", w.nameOf(v), w.calleeOf(call))
		return
	}
	for i := range r.params.all() {
		w.summary.Params[i].Whole = mayPointIn(w.top.Params[i].Type())
	}
	if r.stale != nil && !r.heap {
		r.heap = true // or it could not be passed here
		w.check(call, v, r)
	}
}

// leaveDo checks the variables that a Do has left pointers in.
func (w *walker) leaveDo(call ssa.CallInstruction, fn *ssa.Function) {
	for at, r := range w.state.cells {
		if !r.heap || r.stored == nil || !encloses(fn, r.stored.Parent()) {
			continue
		}
		if !encloses(fn, at.root.Parent()) {
			w.carriedOut(r.stored, at, call)
		}
		delete(w.state.cells, at)
	}
}

func (w *walker) carriedOut(store ssa.Instruction, in place, do ssa.CallInstruction) {
	w.fail(store, escape, "%s carries a pointer into the heap out of %s; use a Global, or copy the data out", w.nameOf(in.root), w.mention(do))
}

func encloses(outer, fn *ssa.Function) bool {
	for fn != nil && fn != outer {
		fn = fn.Parent()
	}
	return fn != nil
}

// A wait is something that may wait. If it is a call, cause is what the callee waits in.
type wait struct {
	at          ssa.Instruction
	what, cause string
}

// wait checks something that may wait.
func (w *walker) wait(at ssa.Instruction, what, cause string) {
	w.checkUnlocked(at, what, "wait")
	switch f := w.enclosing(inDo, outside); {
	case w.report.ignores(w.posOf(at)):
	case f == nil:
		w.waits = append(w.waits, wait{at, what, cause})
	case f.where == inDo:
		w.failWait(wait{at, what, cause})
	}
}

// settleWaits reports the top function's own waits if it runs inside Do, and otherwise
// leaves them to its callers. So each is reported once, as near its cause as can be.
func (w *walker) settleWaits() {
	if w.summary.InsideDo {
		w.summary.Waits = ""
		for _, wait := range w.waits {
			w.failWait(wait)
		}
	} else if len(w.waits) > 0 {
		w.summary.Waits = cmp.Or(w.summary.Waits, w.waits[0].cause, w.waits[0].what)
	}
}

func (w *walker) failWait(wait wait) {
	last := func(name string) string { return name[strings.LastIndex(name, ".")+1:] }
	what, fix := wait.what, "move it under m.Blocking"
	if lockNames.MatchString(wait.cause) {
		fix = "use m." + last(wait.cause)
	} else if strings.HasPrefix(wait.cause, "Heap.Do") {
		fix = "pass the Mutator down, or " + fix
	}
	if wait.cause != "" && last(wait.cause) != last(what) {
		what += ", through " + wait.cause + ","
	}
	w.fail(wait.at, blockingCall, "%s may wait inside Do, and every collection would wait for it; %s", what, fix)
}

// keep checks a call that makes a handle in the present scope.
func (w *walker) keep(call ssa.CallInstruction) {
	if w.report.ignores(w.posOf(call)) {
		return
	}
	w.state.kept = w.state.kept || w.scope() == nil
	isScope := func(f *frame) bool { return f.where == inScope || f.where == inDo }
	if w.repeats(call, isScope, func(loop) bool { return true }) && (call.Value() == nil || !isCollected(call.Value(), 3)) {
		w.fail(call, scopeMisuse, "%s makes a handle each time round the loop, and none is released; wrap the body in m.Scope, or Set one handle", w.calleeOf(call))
	}
}

// isCollected reports whether a value goes into a slice or map within a few steps,
// in which case a loop makes many on purpose.
func isCollected(v ssa.Value, steps int) bool {
	return steps > 0 && slices.ContainsFunc(*v.Referrers(), func(user ssa.Instruction) bool {
		switch user := user.(type) {
		case *ssa.MapUpdate:
			return true
		case *ssa.Store:
			switch addr := user.Addr.(type) {
			case *ssa.IndexAddr, *ssa.FieldAddr:
				return true
			case *ssa.Alloc:
				return isCollected(addr, steps-1)
			}
		case *ssa.UnOp:
			return isCollected(user, steps-1)
		case *ssa.Extract:
			return isCollected(user, steps)
		}
		return false
	})
}
