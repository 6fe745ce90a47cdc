package jit

import "github.com/tenure-gc/tenure/internal/jvm/jit/amd64"

// A shortcut is a routine for a method that has bytecode, and loops over an array. Compiled code calls it
// in the method's place. If it declines, it goes on to the method.

// shortcutFor returns zero for a method that has none.
func (c *Cache) shortcutFor(m Method) uintptr {
	class := m.Holder().BootName()
	if class == "" || !isStatic(m) {
		return 0
	}
	return c.Routine(class, m.Declaration().Name+m.Declaration().Descriptor)
}

func (w *stubWriter) addShortcuts() {
	for _, c := range []cell{'B', 'C', 'I', 'J'} {
		w.shortcut(func(decline amd64.Label) { w.fill(w.sizeOf(c), decline) }, "java/util/Arrays.fill(["+string(c)+string(c)+")V")
	}
	w.shortcut(w.equals, "java/lang/StringLatin1.equals([B[B)Z", "java/util/Arrays.equals([B[B)Z")
	w.shortcut(func(decline amd64.Label) {
		w.allPositive(decline)
		w.Const(amd64.AX, 0)
		w.Return()
	}, "java/lang/StringCoding.hasNegatives([BII)Z")
	w.shortcut(func(decline amd64.Label) {
		w.allPositive(decline)
		w.Move(amd64.AX, argRegs[2])
		w.Return()
	}, "java/lang/StringCoding.countPositives([BII)I")
	w.shortcut(w.widen, "java/lang/StringLatin1.inflate([BI[CII)V")
	w.shortcut(func(decline amd64.Label) { w.narrow(0xFF, decline) }, "java/lang/StringUTF16.compress([CI[BII)I")
	w.shortcut(func(decline amd64.Label) { w.narrow(0x7F, decline) }, "java/lang/StringCoding.implEncodeAsciiArray([CI[BII)I")
}

func (w *stubWriter) shortcut(body func(decline amd64.Label), names ...string) {
	w.attempt(body, names)
	w.Unary(amd64.JumpIndirect, 4, amd64.At(amd64.AX, w.Entry))
	w.End()
}

// charge brings the next poll nearer, for the work on some bytes. It uses DX.
func (w *stubWriter) charge(bytes amd64.Reg) {
	const bytesPerPoll = 6 // as a shift
	w.Move(amd64.DX, bytes)
	w.Shift(amd64.ShiftUnsigned, 8, amd64.DX, bytesPerPoll)
	w.Op(amd64.Sub, 4, countdownReg, amd64.R(amd64.DX))
	w.Const(amd64.DX, 0)
	w.Op(amd64.MoveIf(amd64.Negative), 4, countdownReg, amd64.R(amd64.DX))
}

func (w *stubWriter) fill(size amd64.Size, decline amd64.Label) {
	const array, with, left = amd64.SI, amd64.DI, amd64.CX
	w.branchIfZero(array, decline)
	w.Op(amd64.Load, 4, left, w.inObject(array, lengthOffset))
	w.Shift(amd64.ShiftLeft, 8, left, scaleOf(size))
	w.Imm(amd64.Cmp, 8, amd64.R(left), 32)
	w.Branch(amd64.Below, decline)
	w.charge(left)
	w.Op(amd64.Lea, 8, array, w.inObject(array, int32(firstElement(size))))
	w.Shift(amd64.ShiftLeft, 8, with, 64-8*uint8(size))
	w.Shift(amd64.ShiftUnsigned, 8, with, 64-8*uint8(size))
	w.Const(amd64.AX, [...]int64{1: 0x0101010101010101, 2: 0x0001000100010001, 4: 0x0000000100000001, 8: 1}[size])
	w.Op(amd64.Mul, 8, amd64.AX, amd64.R(with))
	w.Op(amd64.ToVector, 8, amd64.X0, amd64.R(amd64.AX))
	w.Op(amd64.RepeatLow, 4, amd64.X0, amd64.R(amd64.X0))
	next := w.Here()
	w.Op(amd64.StoreVector, 4, amd64.X0, amd64.Indexed(array, left, 0, -16))
	w.Op(amd64.StoreVector, 4, amd64.X0, amd64.Indexed(array, left, 0, -32))
	w.Imm(amd64.Sub, 8, amd64.R(left), 32)
	w.Imm(amd64.Cmp, 8, amd64.R(left), 32)
	w.Branch(amd64.Above, next)
	w.Op(amd64.StoreVector, 4, amd64.X0, amd64.At(array, 0))
	w.Op(amd64.StoreVector, 4, amd64.X0, amd64.At(array, 16))
	w.Return()
}

// equals goes backwards a word at a time. The last word may take in some of the length, which is equal.
func (w *stubWriter) equals(decline amd64.Label) {
	const x, y, left = amd64.SI, amd64.DI, amd64.CX
	rest, done, same := w.Label(), w.Label(), w.Label()
	compare := func(size amd64.Size, index amd64.Reg, offset int32) {
		w.Op(amd64.Load, size, amd64.AX, amd64.Indexed(x, index, 0, offset))
		w.Op(amd64.Cmp, size, amd64.AX, amd64.Indexed(y, index, 0, offset))
		w.Branch(amd64.NotEqual, done)
	}
	w.branchIfZero(x, decline)
	w.branchIfZero(y, decline)
	w.Op(amd64.Lea, 8, x, w.inObject(x, lengthOffset))
	w.Op(amd64.Lea, 8, y, w.inObject(y, lengthOffset))
	compare(4, amd64.NoReg, 0)
	w.Move(left, amd64.AX)
	w.charge(left)
	next := w.Here()
	w.Imm(amd64.Cmp, 4, amd64.R(left), 4)
	w.Branch(amd64.Less, rest)
	compare(8, left, -4)
	w.Imm(amd64.Sub, 4, amd64.R(left), 8)
	w.Choose(amd64.Greater, next, same)
	w.Bind(rest)
	compare(4, left, 0)
	w.Bind(done)
	w.answer(amd64.Equal)
	w.Bind(same)
	w.Const(amd64.AX, 1)
	w.Return()
}

// allPositive takes an array, an index and a count. It declines unless none of those bytes is negative.
func (w *stubWriter) allPositive(decline amd64.Label) {
	const first, left = amd64.BX, amd64.CX
	w.Op(amd64.Load, 4, left, amd64.R(argRegs[2]))
	w.Imm(amd64.Cmp, 4, amd64.R(left), 8)
	w.Branch(amd64.Below, decline)
	w.locate(first, 0, 1, left, decline)
	w.charge(left)
	w.load(amd64.AX, amd64.At(first, 0))
	next := w.Here()
	w.Op(amd64.Or, 8, amd64.AX, amd64.Indexed(first, left, 0, -8))
	w.Imm(amd64.Sub, 4, amd64.R(left), 8)
	w.Imm(amd64.Cmp, 4, amd64.R(left), 8)
	w.Branch(amd64.Greater, next)
	w.Const(amd64.DX, ^0x7F7F7F7F7F7F7F7F)
	w.Op(amd64.Test, 8, amd64.AX, amd64.R(amd64.DX))
	w.Branch(amd64.NotEqual, decline)
}

// locate takes an array and an index from the arguments at i and after, and finds that element. It declines
// unless there are as many from there on as a register says, whose upper half is zero. It uses AX and DX.
func (w *stubWriter) locate(address amd64.Reg, i int, size amd64.Size, count amd64.Reg, decline amd64.Label) {
	array := argRegs[i]
	w.branchIfZero(array, decline)
	w.Op(amd64.Load, 4, address, amd64.R(argRegs[i+1])) // a negative one is now beyond every length
	w.Op(amd64.Lea, 8, amd64.AX, amd64.Indexed(address, count, 0, 0))
	w.Op(amd64.Load, 4, amd64.DX, w.inObject(array, lengthOffset))
	w.branchIf(amd64.AX, amd64.Above, amd64.R(amd64.DX), decline)
	w.Op(amd64.Lea, 8, amd64.AX, w.inObject(array, int32(firstElement(size))))
	w.Op(amd64.Lea, 8, address, amd64.Indexed(amd64.AX, address, scaleOf(size), 0))
}

// sourceReg and targetReg have the first elements of a copy.
const sourceReg, targetReg = amd64.BX, amd64.R11

// inEights takes the arguments of System.arraycopy. It repeats a step with the index of eight elements in CX. The
// last eight may overlap those before.
func (w *stubWriter) inEights(from, to amd64.Size, decline amd64.Label, step func()) {
	count, done := argRegs[4], w.Label()
	w.Op(amd64.Load, 4, count, amd64.R(count))
	w.Imm(amd64.Cmp, 4, amd64.R(count), 8)
	w.Branch(amd64.Below, decline)
	w.locate(sourceReg, 0, from, count, decline)
	w.locate(targetReg, 2, to, count, decline)
	w.charge(count)
	w.Const(amd64.CX, 0)
	next := w.Here()
	step()
	w.Imm(amd64.Add, 8, amd64.R(amd64.CX), 8)
	w.Op(amd64.Lea, 8, amd64.AX, amd64.At(count, -8))
	w.branchIf(amd64.CX, amd64.BelowEqual, amd64.R(amd64.AX), next)
	w.branchIf(amd64.CX, amd64.Equal, amd64.R(count), done)
	w.Move(amd64.CX, amd64.AX)
	w.Jump(next)
	w.Bind(done)
	w.Move(amd64.AX, count)
	w.Return()
}

// widen copies bytes to chars.
func (w *stubWriter) widen(decline amd64.Label) {
	w.Op(amd64.XorVector, 4, amd64.X15, amd64.R(amd64.X15))
	w.inEights(1, 2, decline, func() {
		w.Op(amd64.ToVector, 8, amd64.X0, amd64.Indexed(sourceReg, amd64.CX, 0, 0))
		w.Op(amd64.Interleave, 4, amd64.X0, amd64.R(amd64.X15))
		w.Op(amd64.StoreVector, 4, amd64.X0, amd64.Indexed(targetReg, amd64.CX, 1, 0))
	})
}

// narrow copies chars to bytes. If one is above the greatest, it has written only what the method will write again.
func (w *stubWriter) narrow(greatest int64, decline amd64.Label) {
	w.inEights(2, 1, decline, func() {
		w.load(amd64.AX, amd64.Indexed(sourceReg, amd64.CX, 1, 0))
		w.Op(amd64.Or, 8, amd64.AX, amd64.Indexed(sourceReg, amd64.CX, 1, 8))
		w.Const(amd64.DX, ^(greatest * 0x0001000100010001))
		w.Op(amd64.Test, 8, amd64.AX, amd64.R(amd64.DX))
		w.Branch(amd64.NotEqual, decline)
		w.Op(amd64.LoadVector, 4, amd64.X0, amd64.Indexed(sourceReg, amd64.CX, 1, 0))
		w.Op(amd64.Pack, 4, amd64.X0, amd64.R(amd64.X0))
		w.Op(amd64.FromVector, 8, amd64.X0, amd64.Indexed(targetReg, amd64.CX, 0, 0))
	})
}
