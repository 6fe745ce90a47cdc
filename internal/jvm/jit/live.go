package jit

import (
	"slices"

	"github.com/tenure-gc/tenure/internal/jvm/code"
	"github.com/tenure-gc/tenure/internal/jvm/jit/amd64"
)

// A position numbers the values in the order of the blocks.

// liveness is what the allocator keeps in a block.
type liveness struct {
	start, end int32    // positions
	liveIn     code.Set // of ids, without the block's phis
	cold       bool
	label      amd64.Label
	// in and out are the registers at the two ends, once the block has been emitted.
	in, out registers
	emitted bool
	rank    int32
	edge    amd64.Label // where the moves go that come before its jump
}

// A placement is what the allocator keeps in a value.
type placement struct {
	first, last int32   // it is live at no position outside these
	uses        []int32 // the positions that want it in a register
	useCount    int32
	reg         amd64.Reg
	slot        int32 // plus one
	// feeds is a phi that the value would like to share a register with, and wish a register.
	feeds *value
	wish  amd64.Reg
}

// findLive gives new ids to the values that need a place, and finds where each is live.
func (g *graph) findLive() {
	var position int32
	for _, b := range g.blocks {
		b.start = position
		for _, list := range [][]*value{b.phis, b.values} {
			for _, v := range list {
				if v.op != opPhi {
					position++
				}
				v.id, v.first, v.last, v.reg, v.wish = int32(len(g.held)), position, position, amd64.NoReg, amd64.NoReg
				if v.kind != void && v.op != opReturn {
					g.held = append(g.held, v)
				}
			}
		}
		position++
		b.end = position
		for l := b.loop; l != nil; l = l.outer {
			l.end = position
		}
	}
	for _, b := range g.blocks {
		b.liveIn = g.wordArena.take(code.SetWords(len(g.held)))
	}
	g.eachUse(func(v *value, _ *block, _ int32) { v.useCount++ }, nil)
	g.eachUse(func(v *value, b *block, at int32) {
		if v.uses == nil {
			v.uses = g.useArena.take(int(v.useCount))[:0]
		}
		v.uses = append(v.uses, at)
		v.liveAt(b, at)
	}, (*value).liveAt)
}

// eachUse passes used the arguments, and held the values of states, in order of position.
func (g *graph) eachUse(used, held func(v *value, b *block, at int32)) {
	for _, b := range g.blocks {
		g.visit++
		for i, v := range b.values {
			at := b.start + 1 + int32(i)
			for n, arg := range v.args {
				if arg.isRemade() {
					continue
				}
				if used(arg, b, at); v.op == opCall && n < len(argRegs) && arg.wish == amd64.NoReg {
					arg.wish = argRegs[n]
				}
			}
			if held != nil {
				g.eachHeld(v.state, func(use **value) {
					if !(*use).isRemade() {
						held(*use, b, b.end)
					}
				})
			}
		}
		b.eachPhiArgument(func(phi, arg *value) {
			phi.first, phi.last = min(phi.first, b.end-1), max(phi.last, b.end) // it is written here
			if !arg.isRemade() {
				arg.feeds = phi
				used(arg, b, b.end)
			}
		})
	}
}

// eachPhiArgument passes f what the block brings to the phis that it jumps to.
func (b *block) eachPhiArgument(f func(phi, arg *value)) {
	if len(b.succs) == 1 && len(b.succs[0].phis) > 0 {
		way := slices.Index(b.succs[0].preds, b)
		for _, phi := range b.succs[0].phis {
			f(phi, phi.args[way])
		}
	}
}

// liveAt makes a value live on every path from where it is made to a position in a block.
func (v *value) liveAt(b *block, at int32) {
	v.last = max(v.last, at)
	if b == v.block || b.liveIn.Has(int(v.id)) {
		return
	}
	b.liveIn.Add(int(v.id))
	v.first = min(v.first, b.start)
	for _, pred := range b.preds {
		v.liveAt(pred, pred.end)
	}
}
