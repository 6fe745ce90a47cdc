package jit

import "slices"

// removePhis replaces each phi that has only one argument other than itself.
func (g *graph) removePhis() {
	for changed := true; changed; {
		changed = false
		for _, b := range g.blocks {
			b.phis = slices.DeleteFunc(b.phis, func(phi *value) bool {
				phi.same = onlyArgument(phi)
				changed = changed || phi.same != nil
				return phi.same != nil
			})
		}
	}
}

func onlyArgument(phi *value) (only *value) {
	for _, arg := range phi.args {
		switch arg = arg.resolved(); {
		case arg == phi || arg == only:
		case only != nil:
			return nil
		default:
			only = arg
		}
	}
	return only
}
