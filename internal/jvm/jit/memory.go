package jit

import "slices"

// A known is a load or a store, and what its field or element holds since.
type known struct{ access, contents *value }

// mostKnown bounds the time that each access takes to compile.
const mostKnown = 16

// address returns the arguments of an access that say where it goes.
func (v *value) address() []*value {
	switch v.op {
	case opStore:
		return v.args[:len(v.args)-1]
	case opSwap:
		return v.args[:len(v.args)-2]
	}
	return v.args
}

// ordersMemory reports whether no load may be moved from after v to before it.
func (v *value) ordersMemory() bool {
	switch v.op {
	case opLoad, opStore:
		return v.has(volatile | unsafely)
	case opSwap, opFence, opLock, opUnlock, opReferent, opAssist, opCall:
		return true
	}
	return false
}

// changes reports whether v may change what a plain load reads. Fields at different offsets never
// overlap, nor do arrays with different sizes of element.
func (v *value) changes(load *value) bool {
	return v.ordersMemory() || v.op == opStore && v.k == load.k && v.scale == load.scale && len(v.address()) == len(load.address())
}

func (l *loop) changes(load *value) bool {
	for _, b := range l.blocks {
		for _, v := range b.values {
			if v.op >= opLoad && v.changes(load) {
				return true
			}
		}
	}
	return false
}

// recall finds what is known of memory on every way into a block.
func (g *graph) recall(b *block) {
	first := true
	for _, pred := range b.preds {
		switch {
		case pred.index >= b.index:
		case first:
			b.known, first = g.knownArena.take(len(pred.known) + 2)[:0], false
			b.known = append(b.known, pred.known...)
		default:
			b.known = slices.DeleteFunc(b.known, func(k known) bool { return !slices.Contains(pred.known, k) })
		}
	}
	if b.headsLoop() {
		b.known = slices.DeleteFunc(b.known, func(k known) bool { return b.loop.tangled || b.loop.changes(k.access) })
	}
}

// remember notes what a value does to memory, and returns the result of a load if that is known.
func (g *graph) remember(b *block, v *value) *value {
	contents := v
	switch {
	case v.ordersMemory():
		b.known = b.known[:0]
		return nil
	case v.op == opLoad:
		for _, k := range b.known {
			if k.access.k == v.k && k.access.cell == v.cell && slices.Equal(k.access.address(), v.args) {
				return k.contents
			}
		}
	case v.op == opStore:
		b.known = slices.DeleteFunc(b.known, func(k known) bool { return v.changes(k.access) })
		if contents = v.args[len(v.args)-1]; g.machine.sizeOf(v.cell) < 4 {
			return nil // the store may have cut it short
		}
	default:
		return nil
	}
	if len(b.known) == mostKnown {
		b.known = slices.Delete(b.known, 0, 1)
	}
	b.known = append(b.known, known{v, contents})
	return nil
}
