package rooting

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// checkHosted reports a Global in the Go value that a Host is given. Neither collector
// sees the other's references, so a cycle through the two would never be freed.
func (w *walker) checkHosted(call ssa.CallInstruction, v ssa.Value) {
	if w.holdsGlobal(v, map[ssa.Value]bool{}) {
		w.fail(call, escape, "%s holds a Global, so a cycle through its Host is never collected; hold an Owned or a WeakGlobal instead", w.nameOf(v))
	}
}

// holdsGlobal goes by types, and by what interfaces and closures are seen to be made of.
func (p *program) holdsGlobal(v ssa.Value, seen map[ssa.Value]bool) bool {
	if seen[v] {
		return false
	}
	seen[v] = true
	holds := func(v ssa.Value) bool { return p.holdsGlobal(v, seen) }
	return leadsToGlobal(v.Type(), map[types.Type]bool{}) || slices.ContainsFunc(p.sources(v, false), func(source ssa.Value) bool {
		switch source := source.(type) {
		case *ssa.MakeInterface:
			return holds(source.X)
		case *ssa.MakeClosure:
			return slices.ContainsFunc(source.Bindings, holds)
		case *ssa.Alloc:
			return slices.ContainsFunc(p.assigned[variable{local: source}], holds)
		}
		return false
	})
}

func leadsToGlobal(t types.Type, seen map[types.Type]bool) bool {
	return has(t, func(t types.Type) bool {
		if isAPI(t, "Global") {
			return true
		}
		if seen[t] || !pointsToGo(t) || isAPI(contents(t), "Heap", "Mutator", "Image") {
			return false
		}
		seen[t] = true
		return leadsToGlobal(contents(t), seen)
	})
}
