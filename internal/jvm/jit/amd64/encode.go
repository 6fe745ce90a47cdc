// Package amd64 encodes the instructions that the compiler uses, and lays them out.
package amd64

import "encoding/binary"

// A Reg is a general register, or one of SSE's from X0 on.
type Reg uint8

// The registers.
const (
	AX Reg = iota
	CX
	DX
	BX
	SP
	BP
	SI
	DI
	R8
	R9
	R10
	R11
	R12
	R13
	R14
	R15
	X0
	X14     = X0 + 14
	X15     = X0 + 15
	NoReg   = X0 + 16
	NumRegs = int(NoReg)
)

// IsVector reports whether r is one of SSE's.
func (r Reg) IsVector() bool { return r >= X0 }

// A Size is the bytes in an operand: 1, 2, 4 or 8.
type Size uint8

// An Operand is a register, or the memory at Base + Index<<Scale + Disp.
type Operand struct {
	Base, Index Reg
	Scale       uint8
	Direct      bool // it is Base itself
	Disp        int32
}

// R returns a register as an operand.
func R(r Reg) Operand { return Operand{Base: r, Index: NoReg, Direct: true} }

// At returns the memory at base + disp.
func At(base Reg, disp int32) Operand { return Operand{Base: base, Index: NoReg, Disp: disp} }

// Indexed returns the memory at base + index<<scale + disp.
func Indexed(base, index Reg, scale uint8, disp int32) Operand {
	return Operand{Base: base, Index: index, Scale: scale, Disp: disp}
}

// An Opcode has a prefix, or zero, in its top byte. The rest is one to three bytes of opcode.
type Opcode uint32

// The opcodes whose first operand is the register.
const (
	Add  Opcode = 0x03
	Or   Opcode = 0x0B
	And  Opcode = 0x23
	Sub  Opcode = 0x2B
	Xor  Opcode = 0x33
	Cmp  Opcode = 0x3B
	Test Opcode = 0x85
	Load Opcode = 0x8B
	Lea  Opcode = 0x8D
	Mul  Opcode = 0x0FAF

	LoadInt8   Opcode = 0x0FBE
	LoadInt16  Opcode = 0x0FBF
	LoadInt32  Opcode = 0x63
	LoadUint8  Opcode = 0x0FB6
	LoadUint16 Opcode = 0x0FB7

	OnesCount     Opcode = 0xF3000FB8
	TrailingZeros Opcode = 0xF3000FBC
	LeadingZeros  Opcode = 0xF3000FBD

	ToVector   Opcode = 0x66000F6E
	LoadVector Opcode = 0x0F10
	RepeatLow  Opcode = 0x66000F6C // of one register, the low word in both
	Interleave Opcode = 0x66000F60 // the low eight bytes of each
	Pack       Opcode = 0x66000F67 // sixteen bits into eight
	XorVector  Opcode = 0x0F57
)

// The opcodes whose first operand is the other one.
const (
	Store           Opcode = 0x89
	CompareExchange Opcode = 0xF0000FB1 // with its lock prefix
	FromVector      Opcode = 0x66000F7E
	StoreVector     Opcode = 0x0F11
)

// The opcodes of floating point, which [Opcode.Of] gives a precision.
const (
	FromInteger  Opcode = 0x0F2A
	Truncate     Opcode = 0x0F2C
	FloatCompare Opcode = 0x0F2E
	Sqrt         Opcode = 0x0F51
	FloatAdd     Opcode = 0x0F58
	FloatMul     Opcode = 0x0F59
	ToOther      Opcode = 0x0F5A // precision
	FloatSub     Opcode = 0x0F5C
	FloatDiv     Opcode = 0x0F5E
)

// Of returns the form of an opcode for one float of 4 or 8 bytes.
func (op Opcode) Of(size Size) Opcode {
	switch {
	case op == FloatCompare && size == 8:
		return op | 0x66<<24
	case op == FloatCompare:
		return op
	case size == 8:
		return op | 0xF2<<24
	}
	return op | 0xF3<<24
}

// A Cond is a condition on the flags.
type Cond uint8

// The conditions. Below and Above are unsigned, and are also what a comparison of floats sets.
const (
	Below        Cond = 2
	AboveEqual   Cond = 3
	Equal        Cond = 4
	NotEqual     Cond = 5
	BelowEqual   Cond = 6
	Above        Cond = 7
	Negative     Cond = 8
	Unordered    Cond = 10
	Less         Cond = 12
	GreaterEqual Cond = 13
	LessEqual    Cond = 14
	Greater      Cond = 15
	NoOverflow   Cond = 1
)

// Not returns the opposite condition.
func (c Cond) Not() Cond { return c ^ 1 }

// MoveIf returns the opcode of a conditional load.
func MoveIf(c Cond) Opcode { return 0x0F40 + Opcode(c) }

// A Unary is an instruction with one operand: an opcode, and three more bits of it.
type Unary uint16

// The instructions with one operand, and the shifts.
const (
	Not          Unary = 0xF7<<3 | 2
	Negate       Unary = 0xF7<<3 | 3
	Divide       Unary = 0xF7<<3 | 7
	Decrement    Unary = 0xFF<<3 | 1
	CallIndirect Unary = 0xFF<<3 | 2
	JumpIndirect Unary = 0xFF<<3 | 4

	// These shift by CX, unless they are given to [Assembler.Shift].
	ShiftLeft     Unary = 0xD3<<3 | 4
	ShiftUnsigned Unary = 0xD3<<3 | 5
	ShiftSigned   Unary = 0xD3<<3 | 7
)

func (a *Assembler) emit(b ...byte)  { a.code = append(a.code, b...) }
func (a *Assembler) emit32(v uint32) { a.code = binary.LittleEndian.AppendUint32(a.code, v) }
func (a *Assembler) emit64(v uint64) { a.code = binary.LittleEndian.AppendUint64(a.code, v) }

func isByte(v int32) bool { return v == int32(int8(v)) }

// Op emits an instruction on a register and another operand.
func (a *Assembler) Op(op Opcode, size Size, r Reg, m Operand) {
	if size == 2 {
		a.emit(0x66)
	}
	if op>>24 != 0 {
		a.emit(byte(op >> 24))
	}
	rex := byte(r)&8>>1 | byte(m.Index)&8>>2 | byte(m.Base)&8>>3
	if size == 8 {
		rex |= 8
	}
	if rex != 0 || size == 1 || m.Direct && (op == LoadInt8 || op == LoadUint8) { // without it, SI would mean DH
		a.emit(0x40 | rex)
	}
	if op>>8&0xFF != 0 {
		a.emit(byte(op >> 8))
	}
	if size == 1 {
		op &^= 1
	}
	a.emit(byte(op))
	a.operand(byte(r)&7<<3, m)
}

func (a *Assembler) operand(reg byte, m Operand) {
	base, mode := byte(m.Base)&7, byte(0x80)
	switch {
	case m.Direct:
		a.emit(0xC0 | reg | base)
		return
	case m.Disp == 0 && base != byte(BP):
		mode = 0
	case isByte(m.Disp):
		mode = 0x40
	}
	switch {
	case m.Index != NoReg:
		a.emit(mode|reg|4, m.Scale<<6|byte(m.Index)&7<<3|base)
	case base == byte(SP):
		a.emit(mode|reg|4, 0x24)
	default:
		a.emit(mode | reg | base)
	}
	switch mode {
	case 0x40:
		a.emit(byte(m.Disp))
	case 0x80:
		a.emit32(uint32(m.Disp))
	}
}

// Imm emits one of Add to Cmp, Test or Store, with a constant for its second operand.
func (a *Assembler) Imm(op Opcode, size Size, m Operand, k int32) {
	switch {
	case op == Store:
		a.Op(0xC7, size, 0, m)
	case op == Test:
		a.Op(0xF7, size, 0, m)
	case isByte(k) && size > 1:
		a.Op(0x83, size, Reg(op>>3), m)
		size = 1
	default:
		a.Op(0x81, size, Reg(op>>3), m)
	}
	for i := range min(size, 4) {
		a.emit(byte(k >> (8 * i)))
	}
}

// MulImm sets r to m times k.
func (a *Assembler) MulImm(size Size, r Reg, m Operand, k int32) {
	a.Op(0x69, size, r, m)
	a.emit32(uint32(k))
}

// Unary emits an instruction with one operand. Calls and jumps take a size of 4.
func (a *Assembler) Unary(op Unary, size Size, m Operand) { a.Op(Opcode(op>>3), size, Reg(op&7), m) }

// Shift shifts by a constant, unless that is zero.
func (a *Assembler) Shift(op Unary, size Size, r Reg, by uint8) {
	if by != 0 {
		a.Op(0xC1, size, Reg(op&7), R(r))
		a.emit(by)
	}
}

// Move copies all of one general register to another, unless they are the same.
func (a *Assembler) Move(to, from Reg) {
	if to != from {
		a.Op(Load, 8, to, R(from))
	}
}

// Const loads a constant, and leaves the flags alone.
func (a *Assembler) Const(r Reg, k int64) {
	switch k {
	case int64(uint32(k)):
		a.short(0xB8, r)
		a.emit32(uint32(k))
	case int64(int32(k)):
		a.Imm(Store, 8, R(r), int32(k))
	default:
		a.emit(0x48|byte(r)>>3, 0xB8|byte(r)&7)
		a.emit64(uint64(k))
	}
}

// LoadAbsolute loads the word at an address.
func (a *Assembler) LoadAbsolute(r Reg, address uintptr) {
	if r == AX {
		a.emit(0x48, 0xA1)
		a.emit64(uint64(address))
		return
	}
	a.Const(r, int64(address))
	a.Op(Load, 8, r, At(r, 0))
}

func (a *Assembler) short(op byte, r Reg) {
	if r >= R8 {
		a.emit(0x41)
	}
	a.emit(op | byte(r)&7)
}

func (a *Assembler) Push(r Reg) { a.short(0x50, r) }
func (a *Assembler) Pop(r Reg)  { a.short(0x58, r) }

// Set makes r one if a condition holds, and otherwise zero.
func (a *Assembler) Set(c Cond, r Reg) {
	a.emit(0x40|byte(r)>>3, 0x0F, 0x90|byte(c), 0xC0|byte(r)&7)
	a.Op(LoadUint8, 4, r, R(r))
}

// SpreadSign fills DX with the sign of AX.
func (a *Assembler) SpreadSign(size Size) {
	if size == 8 {
		a.emit(0x48)
	}
	a.emit(0x99)
}

// Round rounds a double: to even if mode is 0, down if it is 1, and up if it is 2.
func (a *Assembler) Round(to, from Reg, mode byte) {
	a.emit(0x66, 0x40|byte(to)&8>>1|byte(from)&8>>3, 0x0F, 0x3A, 0x0B)
	a.operand(byte(to)&7<<3, R(from))
	a.emit(8 | mode)
}

// Remainder replaces the double at x with what is left of it by that at y. Only the x87 can. It uses AX.
func (a *Assembler) Remainder(x, y Operand) {
	const access, load, storeAndPop, unfinished = 0xDD, 0, 3, 1 << 10
	a.Op(access, 4, load, y)
	a.Op(access, 4, load, x)
	again := a.Here()
	a.emit(0xD9, 0xF8, 0xDF, 0xE0) // fprem; fnstsw ax
	a.Imm(Test, 4, R(AX), unfinished)
	a.Branch(NotEqual, again)
	a.Op(access, 4, storeAndPop, x)
	a.emit(0xDD, 0xD8) // fstp st0
}

// Fence keeps later loads behind earlier stores. A locked addition is quicker than mfence.
func (a *Assembler) Fence() {
	a.emit(0xF0)
	a.Imm(Add, 4, At(SP, -64), 0)
}

// Pause tells the processor that this is a loop that waits.
func (a *Assembler) Pause() { a.emit(0xF3, 0x90) }
