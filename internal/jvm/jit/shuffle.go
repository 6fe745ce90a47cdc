package jit

import (
	"slices"

	"github.com/tenure-gc/tenure/internal/jvm/jit/amd64"
)

// A place is a register, a slot of the frame, or one of [Context.Args].
type place int32

const (
	nowhere   place = -1 // for a value that is made again
	firstSlot       = place(amd64.NumRegs)
	firstArg  place = 1 << 20
)

func (p place) isReg() bool     { return 0 <= p && p < firstSlot }
func (p place) isVector() bool  { return p.isReg() && amd64.Reg(p).IsVector() }
func (p place) isGeneral() bool { return p.isReg() && !p.isVector() }

func (p place) operand() amd64.Operand {
	switch {
	case p >= firstArg:
		return inContext(argsAt + 8*uintptr(p-firstArg))
	case p >= firstSlot:
		return amd64.At(amd64.SP, 8*int32(p-firstSlot))
	}
	return amd64.R(amd64.Reg(p))
}

// transfer copies a value to where it is held as a kind. It may use AX, unless it is to or from a
// general register and needs no other. A narrow value in a general register has a zero upper half.
func (e *emitter) transfer(to place, k kind, from place, v *value) {
	const scratch = place(amd64.AX)
	size := min(k.size(), v.kind.size())
	widens := size < k.size()
	switch {
	case from == nowhere && to.isGeneral():
		e.remake(amd64.Reg(to), v, k)
	case from == nowhere && to.isVector() && v.is(0):
		e.Op(amd64.XorVector, 4, amd64.Reg(to), to.operand())
	case from == nowhere && !to.isReg() && v.kind == narrow:
		e.Imm(amd64.Store, 8, to.operand(), int32(v.k))
	case from == to && !widens:
	case to.isGeneral() && from.isVector():
		if e.Op(amd64.FromVector, size, amd64.Reg(from), to.operand()); widens {
			e.Op(amd64.LoadInt32, 8, amd64.Reg(to), to.operand())
		}
	case to.isGeneral() && widens:
		e.Op(amd64.LoadInt32, 8, amd64.Reg(to), from.operand())
	case to.isGeneral():
		e.Op(amd64.Load, size, amd64.Reg(to), from.operand())
	case from == nowhere || widens || !from.isReg() && !to.isReg():
		e.transfer(scratch, k, from, v)
		e.transfer(to, k, scratch, &value{kind: k})
	case to.isVector() && from.isVector():
		e.Op(amd64.LoadVector, 4, amd64.Reg(to), from.operand())
	case to.isVector():
		e.Op(amd64.ToVector, size, amd64.Reg(to), from.operand())
	case from.isVector():
		e.Op(amd64.FromVector, size, amd64.Reg(from), to.operand())
	default:
		e.Op(amd64.Store, size, amd64.Reg(from), to.operand())
	}
}

func (e *emitter) remake(r amd64.Reg, v *value, k kind) {
	switch {
	case v.op == opObject:
		e.LoadAbsolute(r, rootOf(v))
		e.Op(amd64.Sub, 8, r, inContext(bodyAt))
	case k.isNarrow():
		e.Const(r, int64(uint32(v.k)))
	default:
		e.Const(r, v.k)
	}
}

// A move is a transfer that is to happen at the same time as others.
type move struct {
	to, from place
	kind     kind
	value    *value
}

func (e *emitter) plan(to place, k kind, from place, v *value) {
	if to != from || k.size() > v.kind.size() {
		e.moves = append(e.moves, move{to, from, k, v})
	}
}

// shuffle does the moves that are planned. It uses AX and DX.
func (e *emitter) shuffle() {
	for len(e.moves) > 0 {
		ready := slices.IndexFunc(e.moves, func(m move) bool {
			return !slices.ContainsFunc(e.moves, func(other move) bool { return other.from == m.to && other.to != m.to })
		})
		if ready >= 0 {
			m := e.moves[ready]
			e.transfer(m.to, m.kind, m.from, m.value)
			e.moves = slices.Delete(e.moves, ready, ready+1)
			continue
		}
		// Only cycles are left.
		blocked := e.moves[0].to
		for i, saved := 0, false; i < len(e.moves); i++ {
			if m := &e.moves[i]; m.from == blocked {
				if !saved {
					e.transfer(place(amd64.DX), m.value.kind, blocked, m.value)
				}
				m.from, saved = place(amd64.DX), true
			}
		}
	}
}

// cross moves the values from where one block leaves them to where the next expects them.
func (e *emitter) cross(from, to *block) {
	out, in := &from.out, &to.in
	source := func(v *value) place {
		if v.isRemade() {
			return nowhere
		}
		if r := out.find(v); r != amd64.NoReg {
			return place(r)
		}
		return e.slotOf(v)
	}
	for s := in.used; s != 0; s = s.rest() {
		if v := e.held[in.ids[s.first()]]; to.liveIn.Has(int(v.id)) {
			e.plan(place(s.first()), v.kind, source(v), v)
		}
	}
	for s := out.used &^ out.clean; s != 0; s = s.rest() {
		if v := e.held[out.ids[s.first()]]; to.liveIn.Has(int(v.id)) && in.isStored(v) {
			e.plan(e.slotOf(v), v.kind, place(s.first()), v)
		}
	}
	from.eachPhiArgument(func(phi, arg *value) {
		if r := in.find(phi); r != amd64.NoReg {
			e.plan(place(r), phi.kind, source(arg), arg)
		} else {
			e.plan(e.slotOf(phi), phi.kind, source(arg), arg)
		}
	})
	e.shuffle()
	e.Jump(to.label)
}
