// Package code translates bytecode into the form that the interpreter runs.
//
// That form has registers where bytecode has a stack. Loads of locals and
// constants, dup, pop and most stores vanish into the operands of the instruction
// that uses them, which leaves fewer than half as many to dispatch.
//
// A register is 64 bits. A frame has the method's locals, then its hidden
// registers, then a register for each slot of the operand stack. A long or a double
// lies in the first of its two.
//
// Invariant code.extended: a register that holds an int or a float holds it sign
// extended. So one instruction compares ints, longs and references, and a move never
// reads more than the last store wrote, which would stall the processor.
package code

import (
	"sync/atomic"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/verifier"
)

// A Reg is a register of a frame.
type Reg = uint16

// An Instr is an instruction. Unless its Op says otherwise, A is the result, B and C
// are the operands, K is a constant, and L is the distance of a jump in bytes.
type Instr struct {
	Op      Op
	A, B, C Reg
	K, L    int32
	Profile
}

// Size is the bytes that an instruction takes.
const Size = int(unsafe.Sizeof(Instr{}))

// Load returns Op. It pairs with [Instr.Become].
func (in *Instr) Load() Op { return Op(atomic.LoadUint32((*uint32)(unsafe.Pointer(in)))) }

// Become replaces an unresolved instruction with a quick one, whose other operands the
// caller has set. The unresolved one reads none of those, so threads that
// are running it meanwhile do no harm.
func (in *Instr) Become(op Op) {
	atomic.StoreUint32((*uint32)(unsafe.Pointer(in)), uint32(op)|uint32(in.A)<<16)
}

// Wide returns K and L as one word.
func (in *Instr) Wide() *int64 { return (*int64)(unsafe.Pointer(&in.K)) }

// Next returns the instruction after in.
func (in *Instr) Next() *Instr { return (*Instr)(unsafe.Add(unsafe.Pointer(in), Size)) }

// Previous returns the instruction before in. Even the first of a body has one, which is
// never run.
func (in *Instr) Previous() *Instr { return (*Instr)(unsafe.Add(unsafe.Pointer(in), -Size)) }

// Skip returns the nth instruction after in.
func (in *Instr) Skip(n int) *Instr { return (*Instr)(unsafe.Add(unsafe.Pointer(in), n*Size)) }

// Target returns where a jump goes.
func (in *Instr) Target() *Instr { return (*Instr)(unsafe.Add(unsafe.Pointer(in), in.L)) }

// A Site ties an instruction to the bytecode that it came from.
type Site struct {
	Position int32 // among the decoded instructions
	PC       uint16
	Index    uint16 // in the constant pool
	// Unwritten has a bit for each slot of the operand stack whose value is still
	// only in a local or a constant. Its register holds rubbish, and is no root.
	Unwritten uint32
}

// A Handler is an entry of the exception table.
type Handler struct {
	Start, End int    // positions
	Class      uint16 // in the constant pool, or zero for any
	Entry      *Instr
}

// A Body is a translated method.
type Body struct {
	Instrs   []Instr
	Sites    []Site // one for each instruction
	Handlers []Handler
	// Locals and Stack are the first hidden register and the first of the stack.
	// Instruction i sets hidden register i to a reference.
	Locals, Stack int
	Registers     int
	// Synchronized says that the last hidden register is locked by the instruction
	// after the one that sets it.
	Synchronized bool

	class *classfile.Class
	bytes []byte
	flow  *Flow
}

// Index returns the position of an instruction.
func (b *Body) Index(in *Instr) int {
	return int(uintptr(unsafe.Pointer(in))-uintptr(unsafe.Pointer(&b.Instrs[0]))) / Size
}

// Site returns the origin of an instruction.
func (b *Body) Site(in *Instr) Site { return b.Sites[b.Index(in)] }

// Lock returns the register of the object that a synchronized method has locked by
// the time that it runs in.
func (b *Body) Lock(in *Instr) (r Reg, held bool) {
	return Reg(b.Stack - 1), b.Synchronized && b.Index(in) > b.Stack-b.Locals
}

// Roots passes visit the registers that hold references before in runs, given what the
// locals and the operand stack hold at its place in the bytecode.
func (b *Body) Roots(in *Instr, slots []verifier.Kind, visit func(Reg)) {
	index := b.Index(in)
	for i := range min(index, b.Stack-b.Locals) {
		visit(Reg(b.Locals + i))
	}
	for slot, kind := range slots {
		switch depth := slot - b.Locals; {
		case kind != verifier.Reference:
		case depth < 0:
			visit(Reg(slot))
		case b.Sites[index].Unwritten>>depth&1 == 0:
			visit(Reg(b.Stack + depth))
		}
	}
}
