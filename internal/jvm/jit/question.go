package jit

import (
	"unsafe"

	"github.com/tenure-gc/tenure/internal/jvm/jit/amd64"
)

// emitQuestion is for a guard, a branch, or an answer as a value.
func (e *emitter) emitQuestion(v *value) {
	if v.op == opIf {
		e.ask(v, e.block.succs[0].label, e.block.succs[1].label)
		return
	}
	yes, no := e.Label(), e.Label()
	e.ask(v, yes, no)
	if v.op == opGuard {
		e.Aside(no, func() { e.trap(v) })
		e.Bind(yes)
		return
	}
	done := e.Label()
	e.Bind(yes)
	e.Const(amd64.AX, 1)
	e.Jump(done)
	e.Bind(no)
	e.Const(amd64.AX, 0)
	e.Bind(done)
	e.result(v, amd64.AX)
}

// ask goes on at one of two labels.
func (e *emitter) ask(v *value, yes, no amd64.Label) {
	if v.test > doubles && v.cond == amd64.NotEqual {
		yes, no = no, yes
	}
	cond := amd64.Equal
	switch v.test {
	case integers:
		e.compareIntegers(v.args[0], v.args[1])
		cond = v.cond
	case floats, doubles:
		e.compareFloats(v, v.args[0], v.args[1])
		cond = v.cond
	case instance, castable, exactly:
		e.askClass(v, yes, no)
		return
	case storable:
		e.askStorable(v, yes, no)
		return
	case plain:
		e.loadClass(e.general(v.args[0], 8, amd64.DX))
		e.Imm(amd64.Cmp, 1, amd64.At(amd64.AX, int32(v.k)), 0)
	case assumed:
		e.LoadAbsolute(amd64.AX, uintptr(unsafe.Pointer(&e.code.invalid)))
		e.Op(amd64.Test, 4, amd64.AX, amd64.R(amd64.AX))
	case lucky: // a linear congruential generator, of which one result in 128 is unlucky
		e.MulImm(4, amd64.AX, inContext(seedAt), 1664525)
		e.Imm(amd64.Add, 4, amd64.R(amd64.AX), 1013904223)
		e.Op(amd64.Store, 4, amd64.AX, inContext(seedAt))
		e.Imm(amd64.Cmp, 4, amd64.R(amd64.AX), 1<<25)
		cond = amd64.Above
	}
	e.Choose(cond, yes, no)
}

func (e *emitter) compareIntegers(x, y *value) {
	size := max(x.kind.size(), y.kind.size())
	if !y.isConst() || y.kind != narrow {
		r := e.general(x, size, amd64.AX)
		e.Op(amd64.Cmp, size, r, e.operand(y, size, amd64.CX))
		return
	}
	m := e.operand(x, size, amd64.AX)
	if m.Direct && y.k == 0 {
		e.Op(amd64.Test, size, m.Base, m)
	} else {
		e.Imm(amd64.Cmp, size, m, int32(y.k))
	}
}

func (e *emitter) askClass(v *value, yes, no amd64.Label) {
	obj, class := e.general(v.args[0], 8, amd64.DX), v.class.Facts()
	if v.test != exactly && !v.has(checked) {
		e.Op(amd64.Test, 8, obj, amd64.R(obj))
		if v.test == castable {
			e.Branch(amd64.Equal, yes)
		} else {
			e.Branch(amd64.Equal, no)
		}
	}
	isExact := v.test == exactly || class.Leaf
	if isExact && !class.Mortal {
		e.loadLayout(amd64.AX, obj)
		e.Imm(amd64.Cmp, 4, amd64.R(amd64.AX), int32(class.Layout))
		e.Choose(amd64.Equal, yes, no)
		return
	}
	e.loadClass(obj)
	e.Const(amd64.DX, int64(class.Address))
	if isExact {
		e.Op(amd64.Cmp, 8, amd64.DX, amd64.R(amd64.AX))
	} else {
		e.Op(amd64.Cmp, 8, amd64.DX, amd64.At(amd64.AX, e.Display+8*class.Place))
	}
	if isExact || class.Primary {
		e.Choose(amd64.Equal, yes, no)
	} else {
		e.orSearch(yes, no)
	}
}

// orSearch follows a look in the display of the class in AX for that in DX.
func (e *emitter) orSearch(yes, no amd64.Label) {
	search := e.Label()
	e.Choose(amd64.Equal, yes, search)
	e.Aside(search, func() {
		e.Call(e.stubs.subtype)
		e.Choose(amd64.Equal, yes, no)
	})
	e.Jump(no) // which nothing reaches
}

func (e *emitter) askStorable(v *value, yes, no amd64.Label) {
	array, obj := e.general(v.args[0], 8, amd64.DX), e.general(v.args[1], 8, amd64.CX)
	e.Op(amd64.Test, 8, obj, amd64.R(obj))
	e.Branch(amd64.Equal, yes)
	e.loadLayout(amd64.DX, array)
	e.loadLayout(amd64.CX, obj)
	e.LoadAbsolute(amd64.AX, e.Classes)
	e.Op(amd64.Load, 8, amd64.DX, amd64.Indexed(amd64.AX, amd64.DX, 3, 0))
	e.Op(amd64.Load, 8, amd64.AX, amd64.Indexed(amd64.AX, amd64.CX, 3, 0))
	e.Op(amd64.Load, 8, amd64.DX, amd64.At(amd64.DX, e.Element))
	e.lookInDisplay()
	e.orSearch(yes, no)
}

// lookInDisplay compares the class in DX with what the one in AX has at its place, which it
// leaves in CX.
func (w writer) lookInDisplay() {
	w.Op(amd64.LoadUint8, 4, amd64.CX, amd64.At(amd64.DX, w.Place))
	w.Op(amd64.Cmp, 8, amd64.DX, amd64.Indexed(amd64.AX, amd64.CX, 3, w.Display))
}
