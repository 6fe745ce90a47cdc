package jit

// chooseKinds settles the kinds that depend on other values. The interpreter's code does not say
// whether an element is a long or a double, or whether a bitwise operation is on ints or longs.
func (g *graph) chooseKinds() {
	for _, b := range g.blocks {
		for _, v := range b.values {
			wanted := v.operandKind()
			for _, arg := range v.args {
				if wanted.isVector() && arg.op == opLoad && arg.kind == wanted-1 && g.machine.sizeOf(arg.cell) == wanted.size() {
					arg.kind = wanted
				}
			}
		}
	}
	for changed := true; changed; {
		changed = false
		raise := func(v *value, k kind) {
			if k > v.kind {
				v.kind, changed = k, true
			}
		}
		for _, b := range g.blocks {
			for _, phi := range b.phis {
				for _, arg := range phi.args {
					raise(phi, arg.kind)
				}
			}
			for _, v := range b.values {
				if v.has(flexible) && (!v.args[0].kind.isNarrow() || !v.args[1].kind.isNarrow()) {
					raise(v, long)
				}
			}
		}
	}
}

// operandKind returns float or double for a value whose arguments are those.
func (v *value) operandKind() kind {
	switch {
	case v.op == opFloat || v.op == opRound || v.op == opFloatRem:
		return v.kind
	case v.op == opConvert:
		return kindOf(v.cell)
	case v.test == floats:
		return float
	case v.test == doubles:
		return double
	}
	return void
}
