package bytecode

import (
	"encoding/binary"
	"fmt"
	"iter"
	"slices"

	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

// An Instruction is in normal form: wide prefixes are folded in, and each short
// or long spelling becomes the general one. So iload_2 is Iload, iconst_m1 and
// bipush are Sipush, ldc_w is Ldc, goto_w is Goto and jsr_w is Jsr.
type Instruction struct {
	Op Op
	PC uint16 // where it starts in the method's bytes

	// A is a local's number, a pool index, Sipush's value, Newarray's element
	// type, a branch target, or a switch's position in [Body.Switches].
	A int32

	// B is Iinc's increment, Multianewarray's dimensions or Invokeinterface's count.
	B int32
}

// A Switch is the table of either kind of switch.
type Switch struct {
	Default int32
	Keys    []int32 // ascending; consecutive for Tableswitch
	Targets []int32
}

// A Body is a decoded method. Targets are positions in Instructions, not in bytes.
type Body struct {
	Instructions []Instruction
	Switches     []Switch
	Handlers     []classfile.Handler
	position     []int32 // by pc, plus one; nil once subroutines are inlined
}

// At returns the position of the instruction that starts at pc, the number of
// instructions for the end of the code, and otherwise -1.
func (b *Body) At(pc int) int {
	if uint(pc) >= uint(len(b.position)) {
		return -1
	}
	return int(b.position[pc]) - 1
}

// Branches reports whether the A of an instruction in normal form is a target.
func (op Op) Branches() bool { return Ifeq <= op && op <= Jsr || op == Ifnull || op == Ifnonnull }

// Switches reports whether op is one of the two switches.
func (op Op) Switches() bool { return op == Tableswitch || op == Lookupswitch }

// FallsThrough reports whether the next instruction can run directly after op.
func (op Op) FallsThrough() bool { return (op < Goto || op > Return) && op != Athrow }

// Targets yields where an instruction may jump, apart from handlers.
func (b *Body) Targets(in Instruction) iter.Seq[int] {
	return func(yield func(int) bool) {
		if in.Op.Branches() {
			yield(int(in.A))
		} else if in.Op.Switches() && yield(int(b.Switches[in.A].Default)) {
			for _, target := range b.Switches[in.A].Targets {
				if !yield(int(target)) {
					return
				}
			}
		}
	}
}

// An Error reports bytes that are not a sequence of instructions.
type Error struct {
	PC     int
	Reason string
}

func (e *Error) Error() string { return fmt.Sprintf("%s at offset %d", e.Reason, e.PC) }

// Load is [Decode], and then replaces subroutines by copies, so that the result
// has no Jsr or Ret. The copies of an instruction share its PC.
func Load(method *classfile.Code) (*Body, error) { return new(Body).Reload(method) }

// Reload is [Load] with the memory of b, which it overwrites.
func (b *Body) Reload(method *classfile.Code) (*Body, error) {
	b, err := b.decode(method)
	if err != nil || !b.HasSubroutines() {
		return b, err
	}
	return inline(b)
}

// Decode checks that every branch and handler lands on an instruction. The
// error is an [*Error].
func Decode(method *classfile.Code) (*Body, error) { return new(Body).decode(method) }

func (b *Body) decode(method *classfile.Code) (*Body, error) {
	code := method.Bytes
	*b = Body{Instructions: slices.Grow(b.Instructions[:0], len(code)/2+2), position: append(b.position[:0], make([]int32, len(code)+1)...)}
	d := decoder{code: code}
	for d.pc < len(code) {
		pc := d.pc
		in := d.instruction(b)
		if d.bad {
			return nil, &Error{pc, "Bad instruction"}
		}
		b.Instructions = append(b.Instructions, in)
		b.position[pc] = int32(len(b.Instructions))
	}
	for i := range b.Instructions {
		if in := &b.Instructions[i]; !b.resolve(in) {
			return nil, &Error{int(in.PC), "Illegal target of jump or branch"}
		}
	}
	b.position[len(code)] = int32(len(b.Instructions)) + 1 // only now: nothing may branch there
	for _, h := range method.Handlers {
		at := classfile.Handler{Start: b.At(h.Start), End: b.At(h.End), Target: b.At(h.Target), Class: h.Class}
		if min(at.Start, at.End, at.Target) < 0 {
			return nil, &Error{h.Start, "Illegal exception table range"}
		}
		b.Handlers = append(b.Handlers, at)
	}
	return b, nil
}

// resolve turns the byte distances of an instruction into positions.
func (b *Body) resolve(in *Instruction) bool {
	land := func(target *int32) bool {
		*target = int32(b.At(int(in.PC) + int(*target)))
		return *target >= 0
	}
	if !in.Op.Switches() {
		return !in.Op.Branches() || land(&in.A)
	}
	s := &b.Switches[in.A]
	for i := range s.Targets {
		if !land(&s.Targets[i]) {
			return false
		}
	}
	return land(&s.Default)
}

type decoder struct {
	code []byte
	pc   int
	bad  bool // once set, values read mean nothing
}

func (d *decoder) u1() int32 {
	if d.pc >= len(d.code) {
		d.bad = true
		return 0
	}
	d.pc++
	return int32(d.code[d.pc-1])
}

func (d *decoder) u2() int32 { return d.u1()<<8 | d.u1() }

func (d *decoder) s4() int32 {
	if d.pc+4 > len(d.code) {
		d.bad = true
		return 0
	}
	d.pc += 4
	return int32(binary.BigEndian.Uint32(d.code[d.pc-4:]))
}

func (d *decoder) require(ok bool) { d.bad = d.bad || !ok }

func takesLocal(op Op) bool {
	return Iload <= op && op <= Aload || Istore <= op && op <= Astore || op == Ret
}

func (d *decoder) instruction(b *Body) Instruction {
	in := Instruction{PC: uint16(d.pc)}
	in.Op = Op(d.u1())
	switch op := in.Op; op {
	case IconstM1, Iconst0, Iconst1, Iconst2, Iconst3, Iconst4, Iconst5:
		in.Op, in.A = Sipush, int32(op)-int32(Iconst0)
	case Bipush:
		in.Op, in.A = Sipush, int32(int8(d.u1()))
	case Sipush:
		in.A = int32(int16(d.u2()))
	case Ldc, Newarray:
		in.A = d.u1()
	case LdcW:
		in.Op, in.A = Ldc, d.u2()
	case Ldc2W, Getstatic, Putstatic, Getfield, Putfield, Invokevirtual, Invokespecial, Invokestatic,
		New, Anewarray, Checkcast, Instanceof:
		in.A = d.u2()
	case Invokeinterface:
		in.A, in.B = d.u2(), d.u1()
		d.require(d.u1() == 0)
	case Invokedynamic:
		in.A = d.u2()
		d.require(d.u2() == 0)
	case Multianewarray:
		in.A, in.B = d.u2(), d.u1()
	case Iinc:
		in.A, in.B = d.u1(), int32(int8(d.u1()))
	case GotoW, JsrW:
		in.Op, in.A = Goto+op-GotoW, d.s4()
	case Tableswitch, Lookupswitch:
		in.A = int32(len(b.Switches))
		b.Switches = append(b.Switches, d.table(op))
	case Wide:
		if in.Op, in.A = Op(d.u1()), d.u2(); in.Op == Iinc {
			in.B = int32(int16(d.u2()))
		} else {
			d.require(takesLocal(in.Op))
		}
	default:
		switch {
		case Iload0 <= op && op <= Aload3:
			in.Op, in.A = Iload+(op-Iload0)/4, int32(op-Iload0)%4
		case Istore0 <= op && op <= Astore3:
			in.Op, in.A = Istore+(op-Istore0)/4, int32(op-Istore0)%4
		case takesLocal(op):
			in.A = d.u1()
		case op.Branches():
			in.A = int32(int16(d.u2()))
		default:
			d.require(op <= JsrW)
		}
	}
	return in
}

func (d *decoder) table(op Op) Switch {
	d.pc = (d.pc + 3) &^ 3
	s := Switch{Default: d.s4()}
	low := d.s4()
	count := int64(low)
	if op == Tableswitch {
		count = int64(d.s4()) - int64(low) + 1
		d.require(count > 0)
	}
	if d.require(0 <= count && count <= int64(len(d.code)-d.pc)/4); d.bad {
		return s
	}
	s.Keys, s.Targets = make([]int32, count), make([]int32, count)
	for i := range s.Keys {
		if s.Keys[i] = low + int32(i); op == Lookupswitch {
			s.Keys[i] = d.s4()
			d.require(i == 0 || s.Keys[i-1] < s.Keys[i])
		}
		s.Targets[i] = d.s4()
	}
	return s
}
