package jit

import "slices"

// removeDead removes the values that no effect needs, and has the rest name their final arguments.
func (g *graph) removeDead() {
	needed := make([]bool, g.count+1)
	var work []*value
	need := func(use **value) {
		*use = (*use).resolved()
		if v := *use; !needed[v.id] {
			needed[v.id], work = true, append(work, v)
		}
	}
	for _, b := range g.blocks {
		for i, v := range b.values {
			if v.op.hasEffect() {
				need(&b.values[i])
			}
		}
	}
	g.visit++
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		for i := range v.args {
			need(&v.args[i])
		}
		g.eachHeld(v.state, need)
	}
	isDead := func(v *value) bool { return !needed[v.id] }
	for _, b := range g.blocks {
		b.phis, b.values = slices.DeleteFunc(b.phis, isDead), slices.DeleteFunc(b.values, isDead)
	}
}
