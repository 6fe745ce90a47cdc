package rooting

import (
	"cmp"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// A ref is what is known of a value that is, or holds, a pointer into the heap or a
// handle. The zero ref is any other value.
type ref struct {
	heap   bool
	params paramSet // it points into the heap if one of these arguments does
	inside bool     // it points inside an object

	// These two find the pointer again among the parts of what holds it.
	typ    types.Type
	depths depths

	stale  ssa.CallInstruction // the safepoint that it has been held across
	across paramSet            // the function parameters that it has been held across

	handle bool
	scope  ssa.CallInstruction // that the handle was made in; nil is the caller's
	ended  bool

	origin ssa.Value
	stored ssa.Instruction // what put it in Go memory
}

func (r ref) points() bool  { return r.heap || r.params != 0 }
func (r ref) tracked() bool { return r.points() || r.handle }

func (r ref) join(s ref) ref {
	if r.stale == nil && s.stale != nil || !r.ended && s.ended {
		r.origin = s.origin
	}
	return ref{
		heap: r.heap || s.heap, params: r.params | s.params, inside: r.inside || s.inside,
		typ: cmp.Or(r.typ, s.typ), depths: r.allDepths() | s.allDepths(),
		stale: cmp.Or(r.stale, s.stale), across: r.across | s.across,
		handle: r.handle || s.handle, scope: cmp.Or(r.scope, s.scope), ended: r.ended || s.ended,
		origin: cmp.Or(r.origin, s.origin), stored: cmp.Or(r.stored, s.stored),
	}
}

// depths has bit n set if a pointer may lie n Go pointers away from a value. Zero
// stands for 1: in the value itself.
type depths uint8

const maxDepth = 3

func (r ref) allDepths() depths {
	if r.tracked() {
		return max(r.depths, 1)
	}
	return 0
}

// behind returns r as seen from n pointers further away, or nearer if n is negative.
func (r ref) behind(n int) ref {
	if r.depths = r.allDepths() << max(n, 0) >> max(-n, 0) & (2<<maxDepth - 1); r.depths == 0 {
		return ref{}
	}
	return r
}

// part returns what a piece of type t, of the value that r describes, may hold.
func (r ref) part(t types.Type) ref {
	finds := func(match func(types.Type) bool) bool {
		for n := range maxDepth + 1 {
			if r.allDepths()>>n&1 != 0 && leadsTo(t, n, match) {
				return true
			}
		}
		return false
	}
	if !finds(func(t types.Type) bool { return r.typ != nil && types.Identical(t, r.typ) }) {
		if r.inside = false; !finds(isReference) {
			r.heap, r.params, r.stale, r.across = false, 0, nil, 0
		}
	}
	if r.handle && !finds(holdsHandle) {
		r.handle, r.scope, r.ended = false, nil, false
	}
	if !r.tracked() {
		return ref{}
	}
	return r
}

// byType returns what a value is from its type alone.
func byType(t types.Type) ref { return ref{heap: pointsIn(t)} }

// A reservation is the promise of a Reserve, which holds on every path so far.
type reservation struct {
	held bool
	by   ssa.CallInstruction // nil if it is the caller's
	used bool
}

// A state is what holds at one point of a function. Nil means that none reaches it.
type state struct {
	values      map[ssa.Value]ref
	cells       map[place]ref
	reservation reservation
	locks       []types.Object // the leaf locks that may be held
	history
}

// A history is what may have happened on the way to a point. It is kept by path
// because a path that ends in a panic is of no concern to the caller.
type history struct {
	passed safepoint
	recent bool // set by a safepoint, and cleared by a call of a parameter
	kept   bool // a handle has been made in the caller's scope
}

func newState() *state { return &state{values: map[ssa.Value]ref{}, cells: map[place]ref{}} }

func (s *state) clone() *state {
	c := *s
	c.values, c.cells = maps.Clone(s.values), maps.Clone(s.cells)
	return &c
}

// merge adds the paths of another state, which it may take over, to s.
func (s *state) merge(other *state) (merged *state, changed bool) {
	if s == nil || other == nil {
		return cmp.Or(s, other), other != nil
	}
	before := *s
	s.locks, changed = withLocks(s.locks, other.locks...)
	changed = mergeRefs(s.values, other.values) || changed
	changed = mergeRefs(s.cells, other.cells) || changed
	s.history = history{max(s.passed, other.passed), s.recent || other.recent, s.kept || other.kept}
	s.reservation.used = s.reservation.used || other.reservation.used
	s.reservation.held = s.reservation.held && other.reservation.held
	return s, changed || s.history != before.history || s.reservation != before.reservation
}

func mergeRefs[K comparable](into, from map[K]ref) (changed bool) {
	for key, r := range from {
		if joined := into[key].join(r); joined != into[key] {
			into[key], changed = joined, true
		}
	}
	return changed
}

// update changes every ref.
func (s *state) update(change func(r *ref)) {
	updateRefs(s.values, change)
	updateRefs(s.cells, change)
}

func updateRefs[K comparable](refs map[K]ref, change func(r *ref)) {
	for key, r := range refs {
		change(&r)
		refs[key] = r
	}
}

// read returns what the memory at a place, which has type t, may hold.
func (s *state) read(at place, t types.Type) (r ref) {
	var cells []place
	for cell := range s.cells {
		if cell.within(at) || at.within(cell) {
			cells = append(cells, cell)
		}
	}
	slices.SortFunc(cells, func(a, b place) int { return cmp.Compare(a.path, b.path) })
	for _, cell := range cells {
		held := s.cells[cell].behind(strings.Count(cell.path, "*") - strings.Count(at.path, "*"))
		if !cell.within(at) {
			held = held.part(t)
		}
		r = r.join(held)
	}
	return r
}

// forget drops what is known of a place.
func (s *state) forget(at place) {
	maps.DeleteFunc(s.cells, func(cell place, _ ref) bool { return cell.within(at) })
}
