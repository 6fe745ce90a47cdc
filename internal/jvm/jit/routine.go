package jit

import "github.com/tenure-gc/tenure/internal/jvm/jit/amd64"

// A routine is the common case of a native method, which compiled code calls as it does any other.
// For the rest, it goes on to Go with its arguments as they were.

// Routine returns the address of the routine for a native method of a boot class, or zero.
func (c *Cache) Routine(class, name string) uintptr {
	if address := c.stubs.routines[class+"."+name]; address != nil {
		return *address
	}
	return 0
}

// routine keeps the method in BP, for when it declines.
func (w *stubWriter) routine(body func(decline amd64.Label), names ...string) {
	address, decline := new(uintptr), w.Label()
	for _, name := range names {
		w.routines[name] = address
	}
	w.begin(address)
	w.Move(amd64.BP, amd64.AX)
	body(decline)
	w.Bind(decline)
	w.Move(amd64.AX, amd64.BP)
	w.Jump(w.label(&w.interpret))
}

func (w *stubWriter) addRoutines() {
	w.routine(w.hashCode, "java/lang/Object.hashCode", "java/lang/System.identityHashCode")
	w.routine(w.arraycopy, "java/lang/System.arraycopy")
	w.routine(w.refersTo, "java/lang/ref/Reference.refersTo0")
	w.routine(w.isInstance, "java/lang/Class.isInstance")
	w.routine(w.isAssignableFrom, "java/lang/Class.isAssignableFrom")
	w.routine(func(amd64.Label) { w.classHas(8, w.Element) }, "java/lang/Class.isArray")
	w.routine(func(amd64.Label) { w.classHas(1, w.Primitive) }, "java/lang/Class.isPrimitive")
}

func (w *stubWriter) answer(c amd64.Cond) {
	w.Set(c, amd64.AX)
	w.Return()
}

func (w *stubWriter) hashCode(decline amd64.Label) {
	w.branchIfZero(amd64.SI, decline)
	w.load(amd64.AX, w.inObject(amd64.SI, 0))
	w.Shift(amd64.ShiftUnsigned, 8, amd64.AX, w.Heap.HashShift)
	w.Imm(amd64.And, 4, amd64.R(amd64.AX), 1<<31-1)
	w.Branch(amd64.Equal, decline)
	w.Return()
}

func (w *stubWriter) refersTo(amd64.Label) {
	compare := w.Label()
	w.loadRef(amd64.AX, w.inObject(amd64.SI, w.Referent))
	w.branchIfZero(amd64.AX, compare)
	w.load(amd64.AX, w.inObject(amd64.AX, int32(w.Heap.Referent)))
	w.branchIfZero(amd64.AX, compare)
	w.fromAddress(amd64.AX)
	w.Bind(compare)
	w.Op(amd64.Cmp, 8, amd64.AX, amd64.R(amd64.DI))
	w.answer(amd64.Equal)
}

func (w *stubWriter) classHas(size amd64.Size, field int32) {
	w.load(amd64.AX, w.inObject(amd64.SI, w.MirrorClass))
	w.Imm(amd64.Cmp, size, amd64.At(amd64.AX, field), 0)
	w.answer(amd64.NotEqual)
}

func (w *stubWriter) isInstance(amd64.Label) {
	null := w.Label()
	w.branchIfZero(amd64.DI, null)
	w.loadClass(amd64.DI)
	w.isSubtypeOfReceiver()
	w.Bind(null)
	w.answer(amd64.NotEqual)
}

func (w *stubWriter) isAssignableFrom(decline amd64.Label) {
	w.branchIfZero(amd64.DI, decline)
	w.load(amd64.AX, w.inObject(amd64.DI, w.MirrorClass))
	w.isSubtypeOfReceiver()
}

func (w *stubWriter) isSubtypeOfReceiver() {
	w.load(amd64.DX, w.inObject(amd64.SI, w.MirrorClass))
	w.CallLabel(w.label(&w.subtype))
	w.answer(amd64.Equal)
}

// mostCopied is the most elements that are copied between two polls' counts.
const mostCopied = 1024

func (w *stubWriter) arraycopy(decline amd64.Label) {
	source, from, target, to, count := argRegs[0], argRegs[1], argRegs[2], argRegs[3], argRegs[4]
	const class, size = amd64.BX, amd64.R11
	alike, scalars := w.Label(), w.Label()
	w.branchIfZero(source, decline)
	w.branchIfZero(target, decline)
	w.loadClass(target)
	w.Move(class, amd64.AX)
	w.Imm(amd64.Cmp, 8, amd64.At(class, w.Element), 0)
	w.Branch(amd64.Equal, decline)
	w.loadClass(source)
	w.branchIf(amd64.AX, amd64.Equal, amd64.R(class), alike)
	w.Move(amd64.DX, class)
	w.CallLabel(w.label(&w.subtype))
	w.Branch(amd64.NotEqual, decline)

	w.Bind(alike)
	w.Op(amd64.Load, 4, count, amd64.R(count))
	w.Imm(amd64.Cmp, 4, amd64.R(count), mostCopied)
	w.Branch(amd64.Above, decline)
	for _, end := range [][2]amd64.Reg{{source, from}, {target, to}} {
		w.Op(amd64.Load, 4, end[1], amd64.R(end[1])) // a negative one is now beyond every length
		w.Op(amd64.Lea, 8, amd64.AX, amd64.Indexed(end[1], count, 0, 0))
		w.Op(amd64.Load, 4, amd64.CX, w.inObject(end[0], lengthOffset))
		w.branchIf(amd64.AX, amd64.Above, amd64.R(amd64.CX), decline)
	}
	w.load(amd64.AX, amd64.At(class, w.Shape))
	w.load(size, amd64.At(amd64.AX, int32(w.Heap.ElementSize)))
	w.load(class, amd64.At(class, w.Element))
	w.Op(amd64.LoadUint8, 4, class, amd64.At(class, w.Primitive))
	w.Op(amd64.Test, 4, class, amd64.R(class))
	w.Branch(amd64.NotEqual, scalars)
	w.Imm(amd64.Cmp, 1, inContext(markingAt), 0)
	w.Branch(amd64.NotEqual, decline)

	w.Bind(scalars)
	w.Op(amd64.Mul, 8, count, amd64.R(size))
	w.Move(amd64.CX, size)
	w.Imm(amd64.And, 4, amd64.R(amd64.CX), 8) // elements of eight bytes start four bytes later
	w.Shift(amd64.ShiftUnsigned, 4, amd64.CX, 1)
	for _, end := range [][2]amd64.Reg{{source, from}, {target, to}} {
		w.Op(amd64.Mul, 8, end[1], amd64.R(size))
		w.Op(amd64.Add, 8, end[1], amd64.R(amd64.CX))
		w.Op(amd64.Lea, 8, end[0], w.inObject(end[0], int32(firstElement(1))))
		w.Op(amd64.Add, 8, end[0], amd64.R(end[1]))
	}
	done := w.Label()
	w.branchIfZero(count, done)
	w.copyBytes(target, source, count)
	w.Op(amd64.Test, 4, class, amd64.R(class))
	w.Branch(amd64.NotEqual, done)
	w.Op(amd64.Lea, 8, count, amd64.Indexed(target, count, 0, -1))
	w.cardOf(target)
	w.cardOf(count)
	next := w.Here()
	w.dirty(target)
	w.Imm(amd64.Add, 8, amd64.R(target), 1)
	w.branchIf(target, amd64.BelowEqual, amd64.R(count), next)
	w.Bind(done)
	w.Return()
}

// copyBytes copies at least one byte, between places that may overlap. It never splits an element,
// since each access starts and ends a whole number of them from one end.
func (w *stubWriter) copyBytes(to, from, count amd64.Reg) {
	done, few, backwards, ends := w.Label(), w.Label(), w.Label(), w.Label()
	last := func(r amd64.Reg, size int32) amd64.Operand { return amd64.Indexed(r, count, 0, -size) }
	step := func() {
		w.Op(amd64.LoadVector, 4, amd64.X0, amd64.Indexed(from, amd64.AX, 0, 0))
		w.Op(amd64.StoreVector, 4, amd64.X0, amd64.Indexed(to, amd64.AX, 0, 0))
	}
	w.Imm(amd64.Cmp, 8, amd64.R(count), 16)
	w.Branch(amd64.Below, few)
	w.Op(amd64.LoadVector, 4, amd64.X14, amd64.At(from, 0))
	w.Op(amd64.LoadVector, 4, amd64.X15, last(from, 16))
	w.Imm(amd64.Cmp, 8, amd64.R(count), 32)
	w.Branch(amd64.BelowEqual, ends)
	w.Op(amd64.Lea, 8, amd64.CX, amd64.At(count, -16))
	w.Move(amd64.AX, to)
	w.Op(amd64.Sub, 8, amd64.AX, amd64.R(from))
	w.branchIf(amd64.AX, amd64.Below, amd64.R(count), backwards)
	w.Const(amd64.AX, 16)
	forwards := w.Here()
	step()
	w.Imm(amd64.Add, 8, amd64.R(amd64.AX), 16)
	w.branchIf(amd64.AX, amd64.Below, amd64.R(amd64.CX), forwards)
	w.Jump(ends)
	w.Bind(backwards)
	w.Op(amd64.Lea, 8, amd64.AX, amd64.At(count, -32))
	again := w.Here()
	step()
	w.Imm(amd64.Sub, 8, amd64.R(amd64.AX), 16)
	w.Branch(amd64.Greater, again)
	w.Bind(ends)
	w.Op(amd64.StoreVector, 4, amd64.X14, amd64.At(to, 0))
	w.Op(amd64.StoreVector, 4, amd64.X15, last(to, 16))
	w.Jump(done)

	w.Bind(few)
	for size := amd64.Size(8); size > 0; size /= 2 {
		fewer := w.Label()
		w.Imm(amd64.Cmp, 8, amd64.R(count), int32(size))
		w.Branch(amd64.Below, fewer)
		w.Op(amd64.Load, size, amd64.AX, amd64.At(from, 0))
		w.Op(amd64.Load, size, amd64.CX, last(from, int32(size)))
		w.Op(amd64.Store, size, amd64.AX, amd64.At(to, 0))
		w.Op(amd64.Store, size, amd64.CX, last(to, int32(size)))
		w.Jump(done)
		w.Bind(fewer)
	}
	w.Bind(done)
}
