package jit

import (
	"cmp"
	"slices"

	"github.com/tenure-gc/tenure/internal/jvm/code"
	"github.com/tenure-gc/tenure/internal/jvm/jit/amd64"
)

// A Reason says why compiled code has stopped at a site.
type Reason uint8

// The reasons. All but the first are traps.
const (
	Assisted  Reason = iota // for a call, or for Go to do one instruction
	Thrown                  // the instruction throws, or is too rare for compiling again to help
	Unreached               // it had not happened when the method was compiled
	Hoisted                 // a guard failed before its loop
)

// A site is a return address in compiled code, with what is in the frame there.
type site struct {
	offset          int32
	scope, at       uint16
	why             Reason
	catches         bool
	refs, variables uint16 // how many
	first           int32  // in Code.records: the references, and then the variables
}

// A record is where a reference is, or where a register of the interpreter's gets its value.
type record struct {
	place place // or a narrow constant, or an index in Code.constants or Code.objects
	reg   code.Reg
	depth uint8 // of the scope
	form  form
}

// A form is a kind, or says that a value is not in the frame.
type form uint8

const (
	smallConstant = form(void) + 1 + iota
	largeConstant
	knownObject
)

// site describes the frame as it is during the call that was last emitted.
func (e *emitter) site(v *value, why Reason) {
	c := e.code
	s := site{scope: uint16(v.state.scope), at: uint16(v.state.at), why: why, catches: v.state.catches, first: int32(len(c.records))}
	for i := 0; i < len(e.live) && why == Assisted; i++ {
		for bit := range (code.Set{e.live[i] & e.refs[i]}).All() {
			held := e.held[i*64+bit]
			if held.reg != amd64.NoReg {
				c.records = append(c.records, record{place: place(held.reg)})
			}
			if held.reg == amd64.NoReg || e.clean.has(held.reg) {
				c.records = append(c.records, record{place: e.slotOf(held)})
			}
		}
	}
	s.refs = uint16(len(c.records) - int(s.first))
	for frame := v.state; frame != nil && (why != Assisted || s.catches); frame = frame.caller {
		for i, held := range frame.values {
			r := e.describe(held)
			r.reg, r.depth = frame.regs[i], uint8(c.Scopes[frame.scope].depth)
			c.records = append(c.records, r)
			s.variables++
		}
	}
	c.sites, e.marks = append(c.sites, s), append(e.marks, e.Mark())
}

func (e *emitter) describe(v *value) record {
	c := e.code
	switch {
	case !v.isRemade():
		return record{place: e.placeOf(v), form: form(v.kind)}
	case v.kind == narrow:
		return record{place: place(v.k), form: smallConstant}
	case v.slot != 0:
	case v.op == opObject:
		c.objects = append(c.objects, v.object.Root)
		v.slot = int32(len(c.objects))
	default:
		c.constants = append(c.constants, v.k)
		v.slot = int32(len(c.constants))
	}
	if v.op == opObject {
		return record{place: place(v.slot - 1), form: knownObject}
	}
	return record{place: place(v.slot - 1), form: largeConstant}
}

// stopAt calls a stub that may save the registers and go to Go.
func (e *emitter) stopAt(stub uintptr, v *value) {
	e.Call(stub)
	e.site(v, Assisted)
}

// assist has Go do the instruction, with the result in AX. It leaves the registers as they are.
func (e *emitter) assist(v *value) {
	for i, arg := range v.args {
		e.transfer(firstArg+place(i), long, e.placeOf(arg), arg)
	}
	e.stopAt(e.stubs.stop, v)
}

func (e *emitter) trap(v *value) {
	e.Call(e.stubs.stop)
	e.site(v, v.why)
	e.End()
}

func (e *emitter) finishSites() {
	c := e.code
	for i, m := range e.marks {
		c.sites[i].offset = e.Offset(m)
	}
	slices.SortFunc(c.sites, func(x, y site) int { return cmp.Compare(x.offset, y.offset) })
}
