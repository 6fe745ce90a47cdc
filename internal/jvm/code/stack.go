package code

import "slices"

// An operand is a slot of the operand stack during translation. It stands for a
// constant or for a register, which need not be the slot's own: it may be a local, or
// a lower slot. Every operand is in its own register wherever paths join.
type operand struct {
	kind  operandKind
	reg   Reg
	value int64
}

type operandKind uint8

const (
	inRegister operandKind = iota
	constant
	padding // the second half of a long or a double
)

// lazySlots is how many slots [Site.Unwritten] can describe.
const lazySlots = 32

func (x *translator) own(slot int) Reg { return Reg(x.body.Stack + slot) }

func (x *translator) isWritten(slot int) bool {
	o := x.stack[slot]
	return o.kind == padding || o.kind == inRegister && o.reg == x.own(slot)
}

func (x *translator) push(o operand, slots int) {
	slot := x.depth
	x.stack[slot], x.stack[slot+1] = o, operand{kind: padding}
	if x.depth += slots; slot >= lazySlots {
		x.write(slot)
	}
}

func (x *translator) pushConstant(value int64, slots int) {
	x.push(operand{kind: constant, value: value}, slots)
}

// pop returns the slot of the top value, which stays readable until the next push.
func (x *translator) pop(slots int) int {
	x.depth -= slots
	return x.depth
}

// read returns a register that holds the value of a slot.
func (x *translator) read(slot int) Reg {
	if x.stack[slot].kind == constant {
		x.write(slot)
	}
	return x.stack[slot].reg
}

// immediate returns the value of a slot if it can be the K of an instruction.
func (x *translator) immediate(slot int) (k int32, ok bool) {
	o := x.stack[slot]
	return int32(o.value), o.kind == constant && int64(int32(o.value)) == o.value
}

// write puts the value of a slot in its own register.
func (x *translator) write(slot int) {
	if !x.isWritten(slot) {
		x.assign(x.own(slot), x.stack[slot])
		x.stack[slot] = operand{reg: x.own(slot)}
	}
}

func (x *translator) writeRange(from, to int) {
	for slot := from; slot < to; slot++ {
		x.write(slot)
	}
}

// assume records that the stack has that many slots, all in their own registers.
func (x *translator) assume(depth int) {
	x.depth = depth
	for slot := range depth {
		x.stack[slot] = operand{reg: x.own(slot)}
	}
}

func (x *translator) assign(to Reg, o operand) {
	if o.kind == constant {
		*x.emit(Instr{Op: Const, A: to}).Wide() = o.value
		return
	}
	last := x.last()
	if last == nil || last.Op < Move || last.Op >= Move4 || last.A+Reg(last.Op-Move)+1 != to {
		x.emit(Instr{Op: Move, A: to, B: o.reg})
		return
	}
	switch last.Op++; last.Op {
	case Move2:
		last.C = o.reg
	case Move3:
		last.K = int32(o.reg)
	default:
		last.L = int32(o.reg)
	}
}

// release writes out the slots that stand for some locals, which are about to change.
func (x *translator) release(local Reg, slots int) {
	for slot, o := range x.stack[:x.depth] {
		if o.kind == inRegister && o.reg+1 >= local && int(o.reg) < int(local)+slots {
			x.write(slot)
		}
	}
}

func (x *translator) store(local Reg, slots int) {
	slot := x.pop(slots)
	x.release(local, slots)
	x.move(local, slot)
}

// move copies a slot that is used for the last time. If the last instruction has just
// produced it, that is made to put it in the right place.
func (x *translator) move(to Reg, slot int) {
	if last := x.last(); last != nil && x.produced == len(x.body.Instrs) && x.isWritten(slot) && last.A == x.own(slot) {
		last.A, x.produced = to, -1
		return
	}
	x.assign(to, x.stack[slot])
}

// produce emits an instruction, and pushes its result.
func (x *translator) produce(in Instr, slots int) {
	in.A = x.own(x.depth)
	x.emit(in)
	if slots > 0 {
		x.produced = len(x.body.Instrs)
		x.push(operand{reg: x.own(x.depth)}, slots)
	}
}

// tuck is duplicate for a single value over slots that have nothing in their registers, as
// in a.count++. It reports whether that is the case.
func (x *translator) tuck(bottom, slots int) bool {
	from := x.depth - slots
	isStored := func(o operand) bool { return o.kind == inRegister && o.reg >= x.own(bottom) }
	if x.depth+slots > lazySlots || slots == 2 && x.stack[from+1].kind != padding || slices.ContainsFunc(x.stack[bottom:from], isStored) {
		return false
	}
	value := x.stack[from]
	if isStored(value) {
		x.move(x.own(bottom), from)
		value.reg = x.own(bottom)
	}
	copy(x.stack[bottom+slots:], x.stack[bottom:x.depth])
	copy(x.stack[bottom:bottom+slots], x.stack[x.depth:])
	x.stack[bottom], x.stack[x.depth] = value, value
	x.depth += slots
	return true
}

// duplicate copies the top slots to beneath that many more.
func (x *translator) duplicate(slots, beneath int) {
	top := x.depth
	if beneath == 0 {
		for slot := top - slots; slot < top; slot++ {
			x.push(x.stack[slot], 1)
		}
		return
	}
	bottom := top - slots - beneath
	if x.tuck(bottom, slots) {
		return
	}
	x.writeRange(0, top)
	for slot := top - 1; slot >= bottom; slot-- {
		x.assign(x.own(slot+slots), operand{reg: x.own(slot)})
	}
	for i := range slots {
		x.assign(x.own(bottom+i), operand{reg: x.own(top + i)})
	}
	x.assume(top + slots)
}
