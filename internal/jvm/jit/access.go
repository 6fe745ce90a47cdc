package jit

import (
	"unsafe"

	"github.com/tenure-gc/tenure/internal/jvm/jit/amd64"
)

// A writer writes the sequences that methods, stubs and routines share.
type writer struct {
	*amd64.Assembler
	*Machine
}

func inContext(offset uintptr) amd64.Operand { return amd64.At(contextReg, int32(offset)) }

// inObject returns the memory at an offset from an object's header.
func (w writer) inObject(obj amd64.Reg, offset int32) amd64.Operand {
	if w.Heap.Base != 0 {
		return amd64.Indexed(baseReg, obj, 0, offset)
	}
	return amd64.At(obj, offset)
}

func (w writer) loadLayout(to, obj amd64.Reg) {
	w.Op(amd64.Load, 4, to, w.inObject(obj, 4))
	w.Shift(amd64.ShiftUnsigned, 4, to, w.Heap.IDShift-32)
}

// loadClass puts the class of an object in AX. It uses DX.
func (w writer) loadClass(obj amd64.Reg) {
	w.loadLayout(amd64.DX, obj)
	w.LoadAbsolute(amd64.AX, w.Classes)
	w.Op(amd64.Load, 8, amd64.AX, amd64.Indexed(amd64.AX, amd64.DX, 3, 0))
}

func (w writer) loadRef(to amd64.Reg, slot amd64.Operand) {
	w.Op(amd64.Load, amd64.Size(w.Heap.SlotSize), to, slot)
	w.Shift(amd64.ShiftLeft, 8, to, w.Heap.Shift)
}

// fromGo turns a [tenure.Ref] into a reference.
func (w writer) fromGo(r amd64.Reg) {
	done := w.Label()
	w.Op(amd64.Test, 8, r, amd64.R(r))
	w.Branch(amd64.Equal, done)
	w.Op(amd64.Sub, 8, r, inContext(bodyAt))
	w.Bind(done)
}

// cardOf turns an address into that of its card.
func (w writer) cardOf(r amd64.Reg) {
	w.Shift(amd64.ShiftUnsigned, 8, r, w.Heap.CardShift)
	w.Op(amd64.Add, 8, r, inContext(cardsAt))
}

func (w writer) dirty(card amd64.Reg) { w.Imm(amd64.Store, 1, amd64.At(card, 0), int32(w.Heap.Dirty)) }

// bump allocates up to the address in DX, unless that is beyond the buffer.
func (w writer) bump(full amd64.Label) {
	w.Op(amd64.Cmp, 8, amd64.DX, inContext(limitAt))
	w.Branch(amd64.Above, full)
	w.Op(amd64.Store, 8, amd64.DX, inContext(topAt))
}

// fromAddress turns the address of a header in AX into a reference.
func (w writer) fromAddress() {
	if w.Heap.Base != 0 {
		w.Op(amd64.Sub, 8, amd64.AX, amd64.R(baseReg))
	}
}

func rootOf(v *value) uintptr { return uintptr(unsafe.Pointer(v.object.Root)) }

// address returns the memory that an access is to. It uses AX and CX.
func (e *emitter) address(v *value) amd64.Operand {
	args, offset := v.address(), int32(v.k)
	if v.op == opLength {
		offset = lengthOffset
	}
	if v.has(outside) {
		return amd64.At(e.general(args[0], 8, amd64.AX), 0)
	}
	index := amd64.NoReg
	switch i := args[len(args)-1]; {
	case len(args) == 1:
	case i.isConst() && 0 <= i.k && i.k < 1<<24:
		offset += int32(i.k) << v.scale
	case v.has(unsafely):
		index = e.general(i, 8, amd64.CX)
	default: // it is not negative
		index = e.general(i, 4, amd64.CX)
	}
	if args[0].op == opObject {
		e.LoadAbsolute(amd64.AX, rootOf(args[0]))
		return amd64.Indexed(amd64.AX, index, v.scale, offset-int32(e.Heap.HeaderSize))
	}
	obj := e.general(args[0], 8, amd64.AX)
	switch {
	case index == amd64.NoReg:
		return e.inObject(obj, offset)
	case e.Heap.Base != 0:
		e.Op(amd64.Lea, 8, amd64.AX, e.inObject(obj, 0))
		obj = amd64.AX
	}
	return amd64.Indexed(obj, index, v.scale, offset)
}

func loadOpcode(c cell) amd64.Opcode {
	switch c {
	case 'B', 'Z':
		return amd64.LoadInt8
	case 'C':
		return amd64.LoadUint16
	case 'S':
		return amd64.LoadInt16
	}
	return amd64.Load
}

func (e *emitter) emitLoad(v *value) {
	from := e.address(v)
	if v.has(outside) { // its register may hold what the trap needs
		e.touch(v, func() { e.Op(loadOpcode(v.cell), v.kind.size(), amd64.AX, from) })
		e.result(v, amd64.AX)
		return
	}
	switch r := e.define(v, amd64.NoReg); {
	case v.kind == ref:
		e.loadRef(r, from)
	case r.IsVector():
		e.Op(amd64.ToVector, v.kind.size(), r, from)
	default:
		e.Op(loadOpcode(v.cell), v.kind.size(), r, from)
	}
}

func (e *emitter) emitStore(v *value) {
	size, stored := e.sizeOf(v.cell), v.args[len(v.args)-1]
	to := e.address(v)
	if v.cell == 'L' {
		to = e.beforeStore(to)
	}
	switch {
	case stored.isConst() && stored.kind == narrow:
		e.touch(v, func() { e.Imm(amd64.Store, size, to, int32(stored.k)) })
	case v.cell == 'L':
		e.Op(amd64.Store, size, e.compress(stored, amd64.DX), to)
		e.cardOf(amd64.AX)
		e.dirty(amd64.AX)
	case size == stored.kind.size() && e.placeOf(stored).isVector():
		e.touch(v, func() { e.Op(amd64.FromVector, size, stored.reg, to) })
	default:
		r := e.general(stored, size, amd64.DX)
		e.touch(v, func() { e.Op(amd64.Store, size, r, to) })
	}
	if v.has(volatile) {
		e.Fence()
	}
}

// beforeStore puts the address of a slot in AX, and tells a concurrent marker what is there.
func (e *emitter) beforeStore(slot amd64.Operand) amd64.Operand {
	marking := e.Label()
	e.Op(amd64.Lea, 8, amd64.AX, slot)
	e.Imm(amd64.Cmp, 1, inContext(markingAt), 0)
	e.Branch(amd64.NotEqual, marking)
	e.Aside(marking, func() { e.Call(e.stubs.shade) })
	return amd64.At(amd64.AX, 0)
}

// compress returns a register with a reference as a slot holds it.
func (e *emitter) compress(v *value, scratch amd64.Reg) amd64.Reg {
	r := e.general(v, 8, scratch)
	if e.Heap.Shift == 0 {
		return r
	}
	e.Move(scratch, r)
	e.Shift(amd64.ShiftUnsigned, 8, scratch, e.Heap.Shift)
	return scratch
}

func (e *emitter) emitSwap(v *value) {
	size, old, stored := e.sizeOf(v.cell), v.args[len(v.args)-2], v.args[len(v.args)-1]
	fetch := func(v *value, scratch amd64.Reg) amd64.Reg { return e.general(v, size, scratch) }
	to := e.address(v)
	if v.cell == 'L' {
		to, fetch = e.beforeStore(to), e.compress
	}
	e.Op(amd64.Lea, 8, amd64.DX, to)
	r := fetch(stored, amd64.CX)
	e.Move(amd64.AX, fetch(old, amd64.AX))
	e.touch(v, func() { e.Op(amd64.CompareExchange, size, r, amd64.At(amd64.DX, 0)) })
	if v.has(succeeds) {
		e.Set(amd64.Equal, amd64.AX)
	} else if v.cell == 'L' {
		e.Shift(amd64.ShiftLeft, 8, amd64.AX, e.Heap.Shift)
	}
	if v.cell == 'L' {
		e.cardOf(amd64.DX)
		e.dirty(amd64.DX)
	}
	e.result(v, amd64.AX)
}

// emitNew is [inspect.FastPaths]' way to allocate.
func (e *emitter) emitNew(v *value) {
	how, mortal, slow := v.class.Allocation(), v.class.Facts().Mortal, e.Label()
	length := amd64.NoReg
	if len(v.args) > 0 {
		length = e.general(v.args[0], 4, amd64.CX)
		if mortal {
			e.LoadAbsolute(amd64.AX, uintptr(unsafe.Pointer(how.SlowLength)))
			e.Op(amd64.Cmp, 4, length, amd64.R(amd64.AX))
		} else {
			e.Imm(amd64.Cmp, 4, amd64.R(length), int32(*how.SlowLength))
		}
		e.Branch(amd64.AboveEqual, slow)
	}
	e.Op(amd64.Load, 8, amd64.AX, inContext(topAt))
	switch {
	case length != amd64.NoReg: // Top is aligned, so the mask can be applied to the sum
		e.Op(amd64.Lea, 8, amd64.DX, amd64.Indexed(amd64.AX, length, scaleOf(amd64.Size(how.Element)), int32(how.Rounded)))
		e.Imm(amd64.And, 8, amd64.R(amd64.DX), int32(how.Mask))
	case mortal || *how.Size >= 1<<30:
		e.LoadAbsolute(amd64.DX, uintptr(unsafe.Pointer(how.Size)))
		e.Op(amd64.Add, 8, amd64.DX, amd64.R(amd64.AX))
	default:
		e.Op(amd64.Lea, 8, amd64.DX, amd64.At(amd64.AX, int32(*how.Size)))
	}
	e.bump(slow)
	e.Const(amd64.DX, int64(how.Header))
	e.Op(amd64.Store, 8, amd64.DX, amd64.At(amd64.AX, 0))
	if length != amd64.NoReg {
		e.Op(amd64.Store, 4, length, amd64.At(amd64.AX, lengthOffset))
	}
	e.fromAddress()
	e.Aside(slow, func() {
		e.Const(amd64.AX, int64(v.class.Facts().Address))
		e.store((firstArg + 1).operand(), amd64.AX)
		e.assist(v)
	})
	e.result(v, amd64.AX)
}

// emitAttempt is for what a stub usually does, and otherwise Go.
func (e *emitter) emitAttempt(v *value) {
	slow := e.Label()
	e.Move(amd64.AX, e.general(v.args[0], 8, amd64.AX))
	switch v.op {
	case opLock:
		e.locks = true
		e.Op(amd64.Lea, 8, amd64.DX, amd64.At(amd64.SP, int32(e.code.Scopes[v.state.scope].key())))
		e.Call(e.stubs.lock)
	case opUnlock:
		e.Call(e.stubs.unlock)
	default:
		e.Call(e.stubs.referent)
	}
	e.Branch(amd64.NotEqual, slow)
	if e.Aside(slow, func() { e.assist(v) }); v.kind != void {
		e.result(v, amd64.AX)
	}
}
