package jit

import "github.com/tenure-gc/tenure/internal/jvm/jit/amd64"

// These are the routines that make and copy objects.

// mostCopied is the most elements that are copied between two polls' counts.
const mostCopied = 1024

func (w *stubWriter) arraycopy(decline amd64.Label) {
	source, from, target, to, count := argRegs[0], argRegs[1], argRegs[2], argRegs[3], argRegs[4]
	const class, size = amd64.BX, amd64.R11
	alike, scalars := w.Label(), w.Label()
	w.branchIfZero(source, decline)
	w.branchIfZero(target, decline)
	w.Op(amd64.Load, 4, count, amd64.R(count))
	w.copyIfBytes(decline)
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
	w.Imm(amd64.Cmp, 4, amd64.R(count), mostCopied)
	w.Branch(amd64.Above, decline)
	for _, end := range [][2]amd64.Reg{{source, from}, {target, to}} {
		w.Op(amd64.Load, 4, end[1], amd64.R(end[1])) // a negative one is now beyond every length
		w.Op(amd64.Lea, 8, amd64.AX, amd64.Indexed(end[1], count, 0, 0))
		w.Op(amd64.Load, 4, amd64.CX, w.inObject(end[0], lengthOffset))
		w.branchIf(amd64.AX, amd64.Above, amd64.R(amd64.CX), decline)
	}
	w.load(amd64.AX, amd64.At(class, w.Shape))
	w.load(size, amd64.At(amd64.AX, int32(w.Heap.Layout.Element)))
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
	w.dirtyAll(target, count)
	w.Bind(done)
	w.Return()
}

// copyIfBytes is the short way for the commonest copy, which every string makes. It goes on for other arrays.
func (w *stubWriter) copyIfBytes(decline amd64.Label) {
	const most = 4 * mostCopied
	count, other, done := argRegs[4], w.Label(), w.Label()
	for _, array := range []amd64.Reg{argRegs[0], argRegs[2]} {
		w.loadLayout(amd64.AX, array)
		w.Imm(amd64.Cmp, 4, amd64.R(amd64.AX), int32(w.ByteArray))
		w.Branch(amd64.NotEqual, other)
	}
	w.Imm(amd64.Cmp, 4, amd64.R(count), most)
	w.Branch(amd64.Above, decline)
	w.locate(sourceReg, 0, 1, count, decline)
	w.locate(targetReg, 2, 1, count, decline)
	w.branchIfZero(count, done)
	w.copyBytes(targetReg, sourceReg, count)
	w.Bind(done)
	w.Return()
	w.Bind(other)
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

// dirtyAll dirties the cards of at least one byte, and leaves rubbish in both registers.
func (w *stubWriter) dirtyAll(start, count amd64.Reg) {
	w.Op(amd64.Lea, 8, count, amd64.Indexed(start, count, 0, -1))
	w.cardOf(start)
	w.cardOf(count)
	next := w.Here()
	w.dirty(start)
	w.Imm(amd64.Add, 8, amd64.R(start), 1)
	w.branchIf(start, amd64.BelowEqual, amd64.R(count), next)
}

// layoutReg holds a [tenure.DynamicLayout], and madeReg the address of an object that is made of it.
const layoutReg, madeReg = amd64.BX, amd64.R8

func inLayout(offset uintptr) amd64.Operand { return amd64.At(layoutReg, int32(offset)) }

// sizeArray puts the size of an array in DX.
func (w *stubWriter) sizeArray(length amd64.Operand, decline amd64.Label) {
	w.Op(amd64.Load, 4, amd64.DX, length)
	w.branchIf(amd64.DX, amd64.AboveEqual, inLayout(w.Heap.Layout.SlowLength), decline)
	w.Op(amd64.Mul, 8, amd64.DX, inLayout(w.Heap.Layout.Element))
	w.Op(amd64.Add, 8, amd64.DX, inLayout(w.Heap.Layout.Rounded))
	w.Op(amd64.And, 8, amd64.DX, inLayout(w.Heap.Layout.Mask))
}

// allocate takes the size from DX, and leaves the end of the object there.
func (w *stubWriter) allocate(decline amd64.Label) {
	w.load(madeReg, inContext(topAt))
	w.Op(amd64.Add, 8, amd64.DX, amd64.R(madeReg))
	w.bump(decline)
	w.load(amd64.AX, inLayout(w.Heap.Layout.Header))
	w.store(amd64.At(madeReg, 0), amd64.AX)
}

func (w *stubWriter) returnMade() {
	w.Move(amd64.AX, madeReg)
	w.fromAddress()
	w.Return()
}

func (w *stubWriter) newArray(decline amd64.Label) {
	w.branchIfZero(amd64.SI, decline)
	w.load(amd64.AX, w.inObject(amd64.SI, w.MirrorClass))
	w.load(amd64.AX, amd64.At(amd64.AX, w.Array))
	w.branchIfZero(amd64.AX, decline)
	w.load(layoutReg, amd64.At(amd64.AX, w.Shape))
	w.sizeArray(amd64.R(amd64.DI), decline)
	w.allocate(decline)
	w.Op(amd64.Store, 4, amd64.DI, amd64.At(madeReg, lengthOffset))
	w.returnMade()
}

// clone has nothing to tell a marker, since it overwrites only nulls.
func (w *stubWriter) clone(decline amd64.Label) {
	const from, to, count = amd64.SI, amd64.DI, amd64.R9
	array, sized := w.Label(), w.Label()
	w.loadClass(from)
	w.load(layoutReg, amd64.At(amd64.AX, w.Shape))
	w.Imm(amd64.Cmp, 8, amd64.At(amd64.AX, w.Element), 0)
	w.Branch(amd64.NotEqual, array)
	w.Imm(amd64.Cmp, 1, amd64.At(amd64.AX, w.Finalizable), 0)
	w.Branch(amd64.NotEqual, decline)
	w.Const(amd64.DX, int64(w.Cloneable))
	w.CallLabel(w.label(&w.subtype))
	w.Branch(amd64.NotEqual, decline)
	w.load(amd64.DX, inLayout(w.Heap.Layout.Size))
	w.Jump(sized)
	w.Bind(array)
	w.sizeArray(w.inObject(from, lengthOffset), decline)

	w.Bind(sized)
	header := int32(w.Heap.HeaderSize)
	w.Op(amd64.Lea, 8, count, amd64.At(amd64.DX, -header))
	w.allocate(decline)
	w.Op(amd64.Lea, 8, from, w.inObject(from, header))
	w.Op(amd64.Lea, 8, to, amd64.At(madeReg, header))
	w.copyBytes(to, from, count)
	w.dirtyAll(to, count)
	w.returnMade()
}
