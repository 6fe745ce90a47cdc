package rooting

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A walker follows one function, and the closures that run during it.
type walker struct {
	*program
	top      *ssa.Function
	summary  *summary // of top
	findings []finding
	recovers bool   // top defers a call of recover
	waits    []wait // outside any Do that top calls
	frame    *frame
	state    *state
	// calledAt holds the first call of each of top's parameters.
	calledAt map[int]ssa.Instruction
	// called holds those that the present callback has called.
	called paramSet
	// uncovered holds the allocations that a reservation was too small for.
	uncovered map[ssa.CallInstruction]bool
}

// A frame is a function that is being followed.
type frame struct {
	fn       *ssa.Function
	parent   *frame
	call     ssa.CallInstruction // in the parent
	where    context
	repeated bool
	retained paramSet // the results that may outlast the call
	results  []ref
	jumps    []jump // out of the present block
}

// analyze adds what a function does to its summary, and returns its mistakes.
func analyze(p *program, fn *ssa.Function, s *summary) []finding {
	w := &walker{program: p, top: fn, summary: s, state: newState(), calledAt: map[int]ssa.Instruction{}, uncovered: map[ssa.CallInstruction]bool{}}
	w.state.reservation.held = s.Reserved
	args := make([]ref, len(fn.Params))
	for i, param := range fn.Params {
		t := param.Type()
		args[i] = byType(t)
		switch {
		case args[i].heap:
			args[i].params = only(i)
		case mayPointIn(t), types.IsInterface(t), isFunc(t), isString(t):
			args[i].params, args[i].typ = only(i), t
		case isSlice(t) && pointsIn(pointee(t)):
			args[i] = ref{params: only(i)}.behind(1)
		}
		args[i].handle = holdsHandle(t)
	}
	for _, free := range fn.FreeVars {
		if t := pointee(free.Type()); t != nil && pointsIn(t) && !isValue(t) && w.ownerOf(free) != visited {
			w.state.cells[w.locate(free)] = ref{heap: true, origin: free}
		}
	}
	f := &frame{fn: fn}
	w.follow(f, args)
	w.finish(f)
	w.findTests()
	w.settleWaits()
	return w.findings
}

// finish records what the top function leaves behind.
func (w *walker) finish(f *frame) {
	s := w.summary
	if s.Throws && w.recovers {
		s.Safepoint, s.Trailing = always, true
	}
	if w.state == nil {
		return
	}
	reservation := w.state.reservation
	s.Safepoint, s.Keeps = max(s.Safepoint, w.state.passed), s.Keeps || w.state.kept
	s.Trailing = s.Trailing || w.state.recent
	s.Reserves = s.Reserves || reservation.held && reservation.by != nil && !reservation.used
	for i, r := range f.results {
		s.Results[i] = s.Results[i].with(r)
	}
	for _, r := range w.state.cells {
		if store, ok := r.stored.(*ssa.Store); ok && r.ended && w.ownerOf(store.Addr) == shared {
			w.fail(store, scopeMisuse, "the handle in %s outlives %s, which ends its scope; use a Global", w.nameOf(store.Addr), w.mention(r.scope))
		}
	}
}

func (r result) with(v ref) result {
	r.Heap, r.Inside, r.Handle, r.From = r.Heap || v.heap, r.Inside || v.inside, r.Handle || v.handle, r.From|v.params
	r.Depths |= v.allDepths()
	return r
}

// follow runs a function from the present state to a fixed point, and leaves the
// state in which it returns.
func (w *walker) follow(f *frame, args []ref) {
	f.parent, w.frame = w.frame, f
	f.results = make([]ref, f.fn.Signature.Results().Len())
	for i, param := range f.fn.Params {
		w.define(param, args[i])
	}
	entry, pending := map[*ssa.BasicBlock]*state{}, map[*ssa.BasicBlock]bool{}
	arrive := func(j jump) {
		var changed bool
		if entry[j.to], changed = entry[j.to].merge(j.state); changed {
			pending[j.to] = true
		}
	}
	arrive(jump{f.fn.Blocks[0], w.state})
	var exit *state
	for order := f.fn.DomPreorder(); len(pending) > 0; {
		for _, b := range order {
			if !pending[b] {
				continue
			}
			delete(pending, b)
			w.state, f.jumps = entry[b].clone(), nil
			exit, _ = exit.merge(w.block(b))
			for _, j := range f.jumps {
				arrive(j)
			}
		}
	}
	w.frame, w.state = f.parent, exit
}

// block runs a block, and adds the ways out of it to the frame's jumps. If it
// returns from the function, the result is the state in which it does.
func (w *walker) block(b *ssa.BasicBlock) *state {
	for _, instr := range b.Instrs {
		if w.step(instr); w.state == nil {
			return nil
		}
	}
	end, f := w.state, w.frame
	for i, next := range b.Succs {
		w.state = end.clone()
		w.cross(b, i)
		f.jumps = append(f.jumps, jump{next, w.state})
	}
	if to := w.exitOf(b); to != nil && f.parent != nil && f.parent.fn == to.Parent() {
		f.parent.jumps = append(f.parent.jumps, jump{to, end})
	} else if _, returns := b.Instrs[len(b.Instrs)-1].(*ssa.Return); returns {
		return end
	}
	return nil
}

// cross follows the edge from a block to one of its successors.
func (w *walker) cross(b *ssa.BasicBlock, successor int) {
	if branch, ok := b.Instrs[len(b.Instrs)-1].(*ssa.If); ok {
		w.assume(branch.Cond, successor == 0)
	}
	next := b.Succs[successor]
	edge, incoming := slices.Index(next.Preds, b), map[*ssa.Phi]ref{}
	for _, instr := range next.Instrs {
		if phi, ok := instr.(*ssa.Phi); ok {
			incoming[phi] = w.eval(phi.Edges[edge])
		}
	}
	// Dropping what no other block uses keeps the states of a large function small.
	for _, instr := range b.Instrs {
		if v, ok := instr.(ssa.Value); ok && w.state.values[v].tracked() && !outlivesBlock(v, b) {
			delete(w.state.values, v)
		}
	}
	for phi, r := range incoming {
		w.define(phi, r)
	}
}

func outlivesBlock(v ssa.Value, b *ssa.BasicBlock) bool {
	return slices.ContainsFunc(*v.Referrers(), func(user ssa.Instruction) bool {
		_, deferred := user.(*ssa.Defer)
		return deferred || user.Block() != b
	})
}

// eval returns what a value is or holds now.
func (w *walker) eval(v ssa.Value) ref {
	if !pointsToGo(v.Type()) {
		return w.state.values[v]
	}
	if r := w.state.read(w.locate(v), contents(v.Type())); r.tracked() && w.ownerOf(v) != visited {
		return r.behind(1)
	}
	return ref{}
}

// define gives a value its meaning.
func (w *walker) define(v ssa.Value, r ref) {
	if r.tracked() {
		r.origin = cmp.Or(r.origin, v)
		if mayPointIn(v.Type()) {
			r.typ, r.depths = v.Type(), 0
		}
	}
	switch own := (place{v, "*"}); {
	case !pointsToGo(v.Type()) && r.tracked():
		w.state.values[v] = r
	case !pointsToGo(v.Type()):
		delete(w.state.values, v)
	case w.locate(v) == own: // and not an alias of some other place
		if w.state.forget(own); r.behind(-1).tracked() {
			w.state.cells[own] = r.behind(-1)
		}
	}
}

// enclosing returns the innermost frame that runs in one of the contexts, or nil.
func (w *walker) enclosing(contexts ...context) *frame {
	f := w.frame
	for f != nil && !slices.Contains(contexts, f.where) {
		f = f.parent
	}
	return f
}

// scope returns the call whose end releases the handles that are made now, or nil
// if they are the caller's.
func (w *walker) scope() ssa.CallInstruction {
	if f := w.enclosing(inScope, inDo); f != nil {
		return f.call
	}
	return nil
}

func (w *walker) fail(at ssa.Instruction, c category, format string, args ...any) {
	w.failFor(cause{}, at, c, format, args...)
}

func (w *walker) failFor(why cause, at ssa.Instruction, c category, format string, args ...any) {
	w.findings = append(w.findings, finding{w.posOf(at), c, fmt.Sprintf(format, args...), why})
}
