package jit

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tenure-gc/tenure/internal/jvm/code"
	"github.com/tenure-gc/tenure/internal/jvm/jit/amd64"
)

// Registers are given out in one pass, as the code is written. A value stays in its register
// until that is needed, and the one that is wanted last gives way. It is stored only then, so a
// path that seldom runs costs the others nothing. Calls preserve no register.
//
// Invariant jit.placed: a live value that has no register is in its slot.

// The registers with fixed jobs. AX, CX, DX, X14 and X15 are scratch within an instruction.
const (
	contextReg   = amd64.R15
	countdownReg = amd64.R14 // polls until the next that looks at anything
	baseReg      = amd64.R13 // of the heap, unless that is zero
)

var argRegs = [...]amd64.Reg{amd64.SI, amd64.DI, amd64.R8, amd64.R9, amd64.R10, amd64.R11}

// A regSet has a bit for each register.
type regSet uint32

const (
	generalRegs regSet = 1<<amd64.BX | 1<<countdownReg - 1<<amd64.BP
	vectorRegs  regSet = 1<<amd64.X14 - 1<<amd64.X0
)

func (s regSet) has(r amd64.Reg) bool { return s>>r&1 != 0 }
func (s regSet) first() amd64.Reg     { return amd64.Reg(bits.TrailingZeros32(uint32(s))) }
func (s regSet) rest() regSet         { return s & (s - 1) }

// registers says which values are in registers at the end of a block, or at its start.
type registers struct {
	ids         [amd64.NumRegs]uint16
	used, clean regSet // the value of a clean one is in its slot too
}

func (rs *registers) find(v *value) amd64.Reg {
	for s := rs.used; s != 0; s = s.rest() {
		if int32(rs.ids[s.first()]) == v.id {
			return s.first()
		}
	}
	return amd64.NoReg
}

func (rs *registers) isStored(v *value) bool {
	r := rs.find(v)
	return r == amd64.NoReg || rs.clean.has(r)
}

type allocator struct {
	registers
	usable   regSet
	locked   regSet // the operands of the present instruction
	live     code.Set
	block    *block
	position int32
	// slots has the positions between which each slot of the frame is in use.
	slots [][2]int32
}

func (e *emitter) holder(r amd64.Reg) *value { return e.held[e.ids[r]] }

func (e *emitter) assign(v *value, r amd64.Reg) {
	v.reg, e.ids[r] = r, uint16(v.id)
	e.used, e.clean = e.used|1<<r, e.clean&^(1<<r)
}

// vacate forgets what is in some registers.
func (e *emitter) vacate(s regSet) {
	for s &= e.used; s != 0; s = s.rest() {
		e.holder(s.first()).reg = amd64.NoReg
		e.used &^= 1 << s.first()
	}
}

// spill makes sure that the values in some registers are in their slots too.
func (e *emitter) spill(s regSet) {
	for s &= e.used &^ e.clean; s != 0; s = s.rest() {
		v := e.holder(s.first())
		e.transfer(e.slotOf(v), v.kind, place(v.reg), v)
		e.clean |= 1 << v.reg
	}
}

func (e *emitter) slotOf(v *value) place {
	if v.slot == 0 {
		i := slices.IndexFunc(e.slots, func(s [2]int32) bool { return s[1] < v.first || v.last < s[0] })
		if i < 0 {
			i, e.slots = len(e.slots), append(e.slots, [2]int32{v.first, v.last})
		}
		v.slot, e.slots[i] = int32(i+1), [2]int32{min(e.slots[i][0], v.first), max(e.slots[i][1], v.last)}
	}
	return firstSlot + place(v.slot-1)
}

func (e *emitter) suited(v *value) regSet {
	if v.kind.isVector() {
		return vectorRegs
	}
	return e.usable
}

// nextUse returns the position at which a value is next wanted, as if loops went on for ever.
func (e *emitter) nextUse(v *value) int32 {
	i, _ := slices.BinarySearch(v.uses, e.position+1)
	l := e.block.loop
	switch {
	case i < len(v.uses) && (l == nil || v.uses[i] <= l.end):
		return v.uses[i]
	case l != nil && i > 0 && v.uses[i-1] >= l.head.start && v.block.start < l.head.start:
		return l.end + v.uses[i-1] - l.head.start
	case i < len(v.uses):
		return v.uses[i] + mostValues
	}
	return math.MaxInt32
}

// freeFor returns a free register, which is the one preferred if it can be, or else NoReg.
func (e *emitter) freeFor(v *value, preferred amd64.Reg) amd64.Reg {
	free := e.suited(v) &^ e.used
	switch {
	case v.feeds != nil && free.has(v.feeds.wish):
		return v.feeds.wish
	case free.has(preferred):
		return preferred
	case free.has(v.wish):
		return v.wish
	}
	return free.first()
}

// leastWanted returns the register, of some that are in use, whose value is wanted last.
func (e *emitter) leastWanted(s regSet) amd64.Reg {
	worst, latest := amd64.NoReg, int32(-1)
	for ; s != 0; s = s.rest() {
		if next := e.nextUse(e.holder(s.first())); next > latest {
			worst, latest = s.first(), next
		}
	}
	return worst
}

// take gives a value a register. It may emit a store, so it must not come after a branch within
// an instruction.
func (e *emitter) take(v *value, preferred amd64.Reg) amd64.Reg {
	r := e.freeFor(v, preferred)
	if r == amd64.NoReg {
		r = e.leastWanted(e.suited(v) &^ e.locked)
		e.spill(1 << r)
		e.vacate(1 << r)
	}
	e.assign(v, r)
	return r
}

// placeOf returns where a value is now.
func (e *emitter) placeOf(v *value) place {
	switch {
	case v.isRemade():
		return nowhere
	case v.reg != amd64.NoReg:
		return place(v.reg)
	}
	return e.slotOf(v)
}

// locate is placeOf for an operand, which it first loads if that will be wanted again.
func (e *emitter) locate(v *value) place {
	if !v.isRemade() && v.reg == amd64.NoReg && e.nextUse(v) < mostValues {
		r := e.take(v, amd64.NoReg)
		e.transfer(place(r), v.kind, e.slotOf(v), v)
		e.clean |= 1 << r
	}
	at := e.placeOf(v)
	if at.isReg() {
		e.locked |= 1 << at
	}
	return at
}

var integerKinds = [...]kind{1: narrow, 2: narrow, 4: narrow, 8: long}

// operand returns a general register or memory in which that many bytes of a value are right.
func (e *emitter) operand(v *value, size amd64.Size, scratch amd64.Reg) amd64.Operand {
	at := e.locate(v)
	if at == nowhere || at.isVector() || size > v.kind.size() {
		e.transfer(place(scratch), integerKinds[size], at, v)
		at = place(scratch)
	}
	return at.operand()
}

// general is operand for a register.
func (e *emitter) general(v *value, size amd64.Size, scratch amd64.Reg) amd64.Reg {
	m := e.operand(v, size, scratch)
	if !m.Direct {
		e.Op(amd64.Load, max(size, 4), scratch, m)
		return scratch
	}
	return m.Base
}

// vector returns a vector register with a value as a float or a double. It may use AX.
func (e *emitter) vector(v *value, k kind, scratch amd64.Reg) amd64.Reg {
	at := e.locate(v)
	if at.isVector() && k.size() <= v.kind.size() {
		return amd64.Reg(at)
	}
	e.transfer(place(scratch), k, at, v)
	return scratch
}

// release frees the registers of the last n values to die.
func (e *emitter) release(n int) {
	for _, v := range e.dying[len(e.dying)-n:] {
		e.kill(v)
	}
	e.dying = e.dying[:len(e.dying)-n]
	e.mortal -= n
}

func (e *emitter) kill(v *value) {
	if e.live.Remove(int(v.id)); v.reg != amd64.NoReg {
		e.locked &^= 1 << v.reg
		e.vacate(1 << v.reg)
	}
}

// define returns the register for the result of the present instruction. That may be the
// register of an operand that it uses for the last time.
func (e *emitter) define(v *value, preferred amd64.Reg) amd64.Reg {
	e.release(e.mortal)
	e.live.Add(int(v.id))
	return e.take(v, preferred)
}

// result is define for a result that is in a scratch register.
func (e *emitter) result(v *value, scratch amd64.Reg) {
	e.transfer(place(e.define(v, amd64.NoReg)), v.kind, place(scratch), v)
}

func (e *emitter) restore(rs *registers) {
	e.vacate(e.used)
	e.registers = *rs
	for s := e.used; s != 0; s = s.rest() {
		e.holder(s.first()).reg = s.first()
	}
}

// arrange decides where the values are at the start of a block. It follows the likeliest way
// there, and the others get moves.
func (e *emitter) arrange(b *block) {
	way := -1
	for i, pred := range b.preds {
		if pred.emitted && (way < 0 || pred.frequency > b.preds[way].frequency) {
			way = i
		}
	}
	e.restore(&b.preds[way].out)
	for _, phi := range b.phis {
		if arg := phi.args[way]; !arg.isRemade() && arg.reg != amd64.NoReg {
			phi.wish = arg.reg
		}
	}
	for s := e.used; s != 0; s = s.rest() {
		r := s.first()
		switch v := e.holder(r); {
		case !b.liveIn.Has(int(v.id)), b.headsLoop() && (b.loop.calls || e.nextUse(v) > b.loop.end):
			e.vacate(1 << r)
		case b.headsLoop(): // so that it is not stored at every turn
			e.clean |= 1 << r
		case len(b.preds) > 1 && slices.ContainsFunc(b.preds, func(pred *block) bool { return pred.emitted && !pred.out.isStored(v) }):
			e.clean &^= 1 << r
		}
	}
	e.arrangePhis(b)
	if !b.headsLoop() || b.loop.calls {
		return
	}
	const forTemporaries = 2
	for id := range b.liveIn.All() {
		v := e.held[id]
		if v.reg == amd64.NoReg && e.nextUse(v) <= b.loop.end && bits.OnesCount32(uint32(e.suited(v)&^e.used)) > forTemporaries {
			e.assign(v, e.freeFor(v, amd64.NoReg))
			e.clean |= 1 << v.reg
		}
	}
}

func (e *emitter) arrangePhis(b *block) {
	others := e.used
	for _, phi := range b.phis {
		if (e.suited(phi) &^ e.used).has(phi.wish) {
			e.assign(phi, phi.wish)
		}
	}
	for _, phi := range b.phis {
		if phi.reg != amd64.NoReg {
			continue
		}
		r := e.freeFor(phi, amd64.NoReg)
		if r == amd64.NoReg && b.headsLoop() && e.nextUse(phi) < b.loop.end {
			r = e.leastWanted(others & e.suited(phi))
			others &^= 1 << r
		}
		if phi.wish = r; r != amd64.NoReg {
			e.vacate(1 << r)
			e.assign(phi, r)
		}
	}
}
