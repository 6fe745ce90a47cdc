package rooting

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// step applies one instruction to the state.
func (w *walker) step(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.Alloc, *ssa.MakeSlice, *ssa.MakeMap:
		w.state.forget(place{instr.(ssa.Value), "*"})
	case *ssa.FieldAddr:
		w.derive(instr, instr.X, !startsObject(instr))
	case *ssa.IndexAddr:
		w.derive(instr, instr.X, true)
	case *ssa.Slice:
		w.derive(instr, instr.X, true)
	case *ssa.ChangeType:
		w.define(instr, w.eval(instr.X))
	case *ssa.ChangeInterface:
		w.define(instr, w.eval(instr.X))
	case *ssa.MakeInterface:
		w.define(instr, w.eval(instr.X))
	case *ssa.SliceToArrayPointer:
		w.define(instr, w.eval(instr.X))
	case *ssa.Convert:
		w.convert(instr, instr.X)
	case *ssa.MultiConvert:
		w.convert(instr, instr.X)
	case *ssa.Field:
		w.define(instr, w.eval(instr.X).part(instr.Type()))
	case *ssa.Index:
		if isString(instr.X.Type()) {
			w.use(instr, instr.X)
		}
		w.define(instr, w.eval(instr.X).part(instr.Type()))
	case *ssa.TypeAssert:
		w.defineEach(instr, func(_ int, t types.Type) ref { return w.eval(instr.X).part(t) })
	case *ssa.Lookup:
		w.use(instr, instr.Index)
		w.defineEach(instr, func(_ int, t types.Type) ref { return w.load(instr, instr.X, "[]", t) })
	case *ssa.Next:
		w.defineEach(instr, func(_ int, t types.Type) ref { return w.load(instr, instr.Iter.(*ssa.Range).X, "[]", t) })
	case *ssa.UnOp:
		w.unary(instr)
	case *ssa.BinOp:
		// Whether a pointer is nil, or a Value some number, outlasts a move.
		if isString(instr.X.Type()) || w.eval(instr.X).points() && w.eval(instr.Y).points() {
			w.use(instr, instr.X)
			w.use(instr, instr.Y)
		}
	case *ssa.Store:
		w.usePointer(instr, instr.Addr)
		w.store(instr, instr.Addr, "", instr.Val)
	case *ssa.MapUpdate:
		w.store(instr, instr.Map, "[]", instr.Key)
		w.store(instr, instr.Map, "[]", instr.Value)
	case *ssa.MakeClosure:
		w.define(instr, w.capturedBy(instr))
	case *ssa.Send:
		w.leak(instr, instr.X, "is sent on a channel")
		w.wait(instr, "a send on "+w.nameOf(instr.Chan), "")
	case *ssa.Select:
		w.choose(instr)
	case *ssa.Call:
		w.call(instr)
	case *ssa.Go:
		w.spawn(instr)
	case *ssa.RunDefers:
		w.runDeferred(instr)
	case *ssa.Panic:
		w.raise(instr)
	case *ssa.Return:
		w.leave(instr)
	}
}

// defineEach defines a value, or each part of a tuple.
func (w *walker) defineEach(v ssa.Value, part func(i int, t types.Type) ref) {
	if _, isTuple := v.Type().(*types.Tuple); !isTuple {
		w.define(v, part(0, v.Type()))
		return
	}
	for _, user := range *v.Referrers() {
		if extract, ok := user.(*ssa.Extract); ok {
			w.define(extract, part(extract.Index, extract.Type()))
		}
	}
}

// derive defines a pointer into what another points at.
func (w *walker) derive(v, from ssa.Value, inside bool) {
	r := w.state.values[from]
	r.inside = r.points() && (r.inside || inside)
	w.define(v, r)
}

func (w *walker) convert(v, from ssa.Value) {
	switch t := v.Type(); {
	case isString(from.Type()):
		w.use(v.(ssa.Instruction), from)
	case mayPointIn(t), isTypeParam(t):
		w.define(v, w.eval(from))
	case !isInteger(t): // an address as a number is the program's own business
		w.use(v.(ssa.Instruction), from)
	}
}

func (w *walker) unary(op *ssa.UnOp) {
	switch op.Op {
	case token.ARROW:
		w.wait(op, "a receive from "+w.nameOf(op.X), "")
	case token.MUL:
		if w.usePointer(op, op.X); !pointsToGo(op.Type()) {
			w.define(op, w.load(op, op.X, "", op.Type()))
		}
	}
}

// load returns what is read from the Go memory one step on from a pointer.
func (w *walker) load(at ssa.Instruction, from ssa.Value, step string, t types.Type) ref {
	r := w.state.read(w.locate(from).then(step), t)
	if step != "" {
		r = r.part(t) // a map's keys and values share a place
	}
	if _, isParam := w.locate(from).root.(*ssa.Parameter); isParam && r.points() && !r.heap && pointsIn(t) {
		w.check(at, from, r) // the slice is out of date unless it is a root, which only the caller knows
	} else if r.tracked() {
		return r
	}
	if !mayPointIn(t) && !pointsIn(t) {
		return ref{}
	}
	switch owner := w.ownerOf(from); {
	case owner == visited && !isSlice(t):
		return ref{heap: true}
	case owner == borrowed:
		return ref{heap: isReference(t) || w.holdsRoot(t)}
	case owner == visited:
		return byType(t)
	}
	// Storing a reference here is a mistake of its own, so a Value holds none.
	return ref{heap: isReference(t) && !isValue(t)}
}

// store puts a value in the Go memory one step on from a pointer.
func (w *walker) store(instr ssa.Instruction, to ssa.Value, step string, v ssa.Value) {
	w.storePart(instr, to, step, v, w.eval(v))
}

// storePart is store for what r describes, which was read from v.
func (w *walker) storePart(instr ssa.Instruction, to ssa.Value, step string, v ssa.Value, r ref) {
	at := w.locate(to).then(step)
	if !strings.Contains(at.path, "[]") {
		w.state.forget(at)
	}
	if !r.tracked() {
		return
	}
	switch owner, do := w.ownerOf(to), w.enclosing(inDo); {
	case owner == borrowed && r.heap && !isValue(v.Type()) && do != nil && !encloses(do.fn, at.root.Parent()):
		w.carriedOut(instr, at, do.call)
		return
	case owner == visited, owner == borrowed && r.points():
		w.use(instr, v)
		return
	case owner == shared && r.points():
		w.leak(instr, v, "is stored in "+w.nameOf(to))
		return
	case r.handle && isGlobal(at.root):
		w.fail(instr, scopeMisuse, "the handle in %s outlives its scope; use a Global", w.nameOf(to))
		return
	}
	r.stored = instr
	w.state.cells[at] = r.join(w.state.cells[at])
}

func isGlobal(v ssa.Value) bool {
	_, ok := v.(*ssa.Global)
	return ok
}

// capturedBy returns what a closure holds. Of a struct, only the fields that it
// mentions count.
func (w *walker) capturedBy(closure *ssa.MakeClosure) (r ref) {
	fn := closure.Fn.(*ssa.Function)
	if fn.Parent() == nil { // a method value
		return w.eval(closure.Bindings[0])
	}
	for _, free := range fn.FreeVars {
		for _, user := range *free.Referrers() {
			addr := ssa.Value(free)
			if field, ok := user.(*ssa.FieldAddr); ok {
				addr = field
			} else if _, ok := user.(*ssa.DebugRef); ok {
				continue
			}
			if t := pointee(addr.Type()); t != nil {
				r = r.join(w.state.read(w.locate(addr), t))
			}
		}
	}
	return r
}

func (w *walker) choose(sel *ssa.Select) {
	for _, c := range sel.States {
		if c.Send != nil {
			w.leak(sel, c.Send, "is sent on a channel")
		}
	}
	if sel.Blocking {
		w.wait(sel, "a select with no default", "")
	}
}

func (w *walker) spawn(start *ssa.Go) {
	for _, v := range append([]ssa.Value{start.Call.Value}, start.Call.Args...) {
		w.leak(start, v, "is passed to another goroutine")
		w.checkSpawned(start, v)
	}
}

// checkSpawned reports a mutator, or a closure with one, that another goroutine gets.
func (w *walker) checkSpawned(at ssa.Instruction, v ssa.Value) {
	closure, ok := v.(*ssa.MakeClosure)
	if isMutator(v.Type()) || ok && slices.ContainsFunc(closure.Bindings, func(v ssa.Value) bool {
		return isMutator(v.Type()) || pointee(v.Type()) != nil && isMutator(pointee(v.Type()))
	}) {
		w.fail(at, escape, "a Mutator is passed to another goroutine, but works only on its own; call Do there")
	}
}

// runDeferred makes the calls that are sure to have been deferred, last first.
func (w *walker) runDeferred(at ssa.Instruction) {
	for _, instr := range slices.Backward(slices.Collect(instructions(at.Parent()))) {
		if deferred, ok := instr.(*ssa.Defer); ok && w.state != nil && deferred.Block().Dominates(at.Block()) {
			w.call(deferred)
		}
	}
}

func (w *walker) leave(ret *ssa.Return) {
	for i, v := range ret.Results {
		r := w.use(ret, v)
		if r.handle && r.scope != nil && r.scope == w.frame.call && !r.ended {
			w.fail(ret, scopeMisuse, "the handle %s is returned from the scope that releases it; return the pointer, and Keep it outside", w.nameOf(v))
			r = ref{}
		}
		if w.frame.where == inDo && r.heap && w.frame.retained&only(i) != 0 {
			w.leak(ret, v, "is returned from "+w.mention(w.frame.call))
		}
		w.frame.results[i] = w.frame.results[i].join(r)
		if w.frame.parent == nil && isFunc(v.Type()) {
			w.returnFunc(&w.summary.Results[i], v)
		}
	}
}
