package code

import (
	"math"

	bc "github.com/tenure-gc/tenure/internal/jvm/bytecode"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

// A form translates a bytecode that turns one or two values into another.
type form struct {
	op, withK           Op   // withK is Nop if the right operand cannot be a constant
	left, right, result int8 // in slots
}

var forms = [256]form{
	bc.Iaload: {Load32, Nop, 1, 1, 1}, bc.Laload: {Load64, Nop, 1, 1, 2}, bc.Faload: {Load32, Nop, 1, 1, 1},
	bc.Daload: {Load64, Nop, 1, 1, 2}, bc.Aaload: {LoadRef, Nop, 1, 1, 1}, bc.Baload: {LoadByte, Nop, 1, 1, 1},
	bc.Caload: {LoadChar, Nop, 1, 1, 1}, bc.Saload: {LoadShort, Nop, 1, 1, 1}, bc.Arraylength: {Length, Nop, 1, 0, 1},

	bc.Iadd: {Add, AddK, 1, 1, 1}, bc.Isub: {Sub, AddK, 1, 1, 1}, bc.Imul: {Mul, MulK, 1, 1, 1},
	bc.Idiv: {Div, Nop, 1, 1, 1}, bc.Irem: {Rem, Nop, 1, 1, 1},
	bc.Ishl: {Shl, ShlK, 1, 1, 1}, bc.Ishr: {Shr, ShrK, 1, 1, 1}, bc.Iushr: {Ushr, UshrK, 1, 1, 1},
	bc.Iand: {And, AndK, 1, 1, 1}, bc.Ior: {Or, Nop, 1, 1, 1}, bc.Ixor: {Xor, Nop, 1, 1, 1},

	bc.Ladd: {LongAdd, LongAddK, 2, 2, 2}, bc.Lsub: {LongSub, Nop, 2, 2, 2}, bc.Lmul: {LongMul, Nop, 2, 2, 2},
	bc.Ldiv: {LongDiv, Nop, 2, 2, 2}, bc.Lrem: {LongRem, Nop, 2, 2, 2}, bc.Lneg: {Math, Nop, 2, 0, 2},
	bc.Lshl: {LongShl, LongShlK, 2, 1, 2}, bc.Lshr: {LongShr, ShrK, 2, 1, 2}, bc.Lushr: {LongUshr, LongUshrK, 2, 1, 2},
	bc.Land: {And, AndK, 2, 2, 2}, bc.Lor: {Or, Nop, 2, 2, 2}, bc.Lxor: {Xor, Nop, 2, 2, 2}, bc.Lcmp: {LongCompare, Nop, 2, 2, 1},

	bc.Fadd: {FloatAdd, Nop, 1, 1, 1}, bc.Fsub: {FloatSub, Nop, 1, 1, 1}, bc.Fmul: {FloatMul, Nop, 1, 1, 1}, bc.Fdiv: {FloatDiv, Nop, 1, 1, 1},
	bc.Frem: {Math, Nop, 1, 1, 1}, bc.Fneg: {Math, Nop, 1, 0, 1}, bc.Fcmpl: {FloatCompare, Nop, 1, 1, 1}, bc.Fcmpg: {FloatCompare, Nop, 1, 1, 1},

	bc.Dadd: {DoubleAdd, Nop, 2, 2, 2}, bc.Dsub: {DoubleSub, Nop, 2, 2, 2}, bc.Dmul: {DoubleMul, Nop, 2, 2, 2},
	bc.Ddiv: {DoubleDiv, Nop, 2, 2, 2}, bc.Drem: {Math, Nop, 2, 2, 2}, bc.Dneg: {Math, Nop, 2, 0, 2},
	bc.Dcmpl: {DoubleCompare, Nop, 2, 2, 1}, bc.Dcmpg: {DoubleCompare, Nop, 2, 2, 1},

	bc.I2f: {Math, Nop, 1, 0, 1}, bc.I2d: {ToDouble, Nop, 1, 0, 2}, bc.I2b: {ToByte, Nop, 1, 0, 1}, bc.I2s: {ToShort, Nop, 1, 0, 1},
	bc.L2i: {ToInt, Nop, 2, 0, 1}, bc.L2f: {Math, Nop, 2, 0, 1}, bc.L2d: {ToDouble, Nop, 2, 0, 2},
	bc.F2i: {Math, Nop, 1, 0, 1}, bc.F2l: {Math, Nop, 1, 0, 2}, bc.F2d: {Math, Nop, 1, 0, 2},
	bc.D2i: {Math, Nop, 2, 0, 1}, bc.D2l: {Math, Nop, 2, 0, 2}, bc.D2f: {Math, Nop, 2, 0, 1},

	bc.Newarray: {NewPrimitiveArray, Nop, 1, 0, 1}, bc.Anewarray: {NewArray, Nop, 1, 0, 1}, bc.Instanceof: {InstanceOf, Nop, 1, 0, 1},
}

var arrayStores = [...]Op{Store32, Store64, Store32, Store64, StoreRef, Store8, Store16, Store16}

// slotsOf takes the position of a bytecode in a family that starts int, long, float, double.
func slotsOf(position bc.Op) int {
	if position == 1 || position == 3 {
		return 2
	}
	return 1
}

func (x *translator) instruction(in bc.Instruction) {
	switch op := in.Op; {
	case op == bc.Lcmp && x.comparesLongs():
	case forms[op].left != 0:
		x.compute(op, forms[op])
	case op <= bc.Ldc2W:
		x.load(in)
	case op <= bc.Aload:
		x.push(operand{reg: Reg(in.A)}, slotsOf(op-bc.Iload))
	case op <= bc.Astore:
		x.store(Reg(in.A), slotsOf(op-bc.Istore))
	case op <= bc.Sastore:
		value, index, array := x.pop(slotsOf(op-bc.Iastore)), x.pop(1), x.pop(1)
		x.emit(Instr{Op: arrayStores[op-bc.Iastore], A: x.read(value), B: x.read(array), C: x.read(index)})
	case op <= bc.Pop2:
		x.pop(int(op-bc.Pop) + 1)
	case op <= bc.Dup2X2:
		x.duplicate(int(op-bc.Dup)/3+1, int(op-bc.Dup)%3)
	case bc.Ifeq <= op && op <= bc.Ifle:
		slot := x.pop(1)
		x.branch(IfEq+Op(op-bc.Ifeq), slot, slot, in.A)
	case bc.IfIcmpeq <= op && op <= bc.IfAcmpne:
		right, left := x.pop(1), x.pop(1)
		x.branch(IfEq+Op(op-bc.IfIcmpeq)%6, left, right, in.A)
	case bc.Ireturn <= op && op <= bc.Return:
		x.leave(op)
	case bc.Getstatic <= op && op <= bc.Putfield:
		x.field(op, classfile.Slots(x.Class.Pool.Descriptor(classfile.Index(in.A))))
	case bc.Invokevirtual <= op && op <= bc.Invokedynamic:
		x.invoke(op, x.Class.Pool.Descriptor(classfile.Index(in.A)))
	default:
		x.other(in)
	}
}

func (x *translator) other(in bc.Instruction) {
	switch in.Op {
	case bc.Swap:
		x.duplicate(1, 1)
		x.pop(1)
	case bc.Iinc:
		x.release(Reg(in.A), 1)
		x.emit(Instr{Op: AddK, A: Reg(in.A), B: Reg(in.A), K: in.B})
	case bc.I2l: // code.extended
		x.push(x.stack[x.pop(1)], 2)
	case bc.Ineg:
		x.produce(Instr{Op: MulK, B: x.read(x.pop(1)), K: -1}, 1)
	case bc.I2c:
		x.produce(Instr{Op: AndK, B: x.read(x.pop(1)), K: math.MaxUint16}, 1)
	case bc.Ifnull, bc.Ifnonnull:
		slot := x.pop(1)
		x.branch(IfEq+Op(in.Op-bc.Ifnull), slot, slot, in.A)
	case bc.Goto:
		if next := x.decoded.Instructions[in.A].Op; bc.Ireturn <= next && next <= bc.Return {
			x.leave(next)
		} else {
			x.jump(in.A)
		}
	case bc.Tableswitch, bc.Lookupswitch:
		x.choose(in.Op, x.decoded.Switches[in.A])
	case bc.New:
		x.produce(Instr{Op: New}, 1)
	case bc.Multianewarray:
		x.writeRange(x.depth-int(in.B), x.depth)
		x.produce(Instr{Op: NewMultiArray, B: x.own(x.pop(int(in.B))), C: Reg(in.B)}, 1)
	case bc.Checkcast:
		x.emit(Instr{Op: CheckCast, B: x.read(x.depth - 1)})
	case bc.Athrow:
		x.emit(Instr{Op: Throw, B: x.read(x.pop(1))})
	case bc.Monitorenter, bc.Monitorexit:
		x.emit(Instr{Op: MonitorEnter + Op(in.Op-bc.Monitorenter), B: x.read(x.pop(1))})
	default:
		panic("code: cannot translate " + in.Op.String())
	}
}

// comparesLongs makes one instruction of lcmp and the branch after it, if it can.
func (x *translator) comparesLongs() bool {
	next := x.decoded.Instructions[x.at+1]
	if next.Op < bc.Ifeq || next.Op > bc.Ifle || x.labels[x.at+1].isTarget {
		return false
	}
	x.at++
	right, left := x.pop(2), x.pop(2)
	x.branch(IfEq+Op(next.Op-bc.Ifeq), left, right, next.A)
	return true
}

func (x *translator) compute(op bc.Op, f form) {
	right, left := x.pop(int(f.right)), x.pop(int(f.left))
	if (op == bc.Iadd || op == bc.Imul || op == bc.Iand) && x.stack[left].kind == constant {
		left, right = right, left
	}
	in := Instr{Op: f.op, B: x.read(left), K: int32(op)}
	if k, ok := x.immediate(right); ok && f.withK != Nop {
		in.Op, in.K = f.withK, k
	} else if f.right != 0 {
		in.C = x.read(right)
	}
	switch op {
	case bc.Isub:
		in.K = -in.K
	case bc.Ishr:
		in.K &= 31
	case bc.Fcmpl, bc.Dcmpl:
		in.K = -1
	case bc.Fcmpg, bc.Dcmpg:
		in.K = 1
	}
	x.produce(in, int(f.result))
}

func (x *translator) load(in bc.Instruction) {
	switch op := in.Op; op {
	case bc.Nop:
	case bc.AconstNull:
		x.pushConstant(0, 1)
	case bc.Sipush:
		x.pushConstant(int64(in.A), 1)
	case bc.Lconst0, bc.Lconst1:
		x.pushConstant(int64(op-bc.Lconst0), 2)
	case bc.Fconst0, bc.Fconst1, bc.Fconst2:
		x.pushConstant(int64(math.Float32bits(float32(op-bc.Fconst0))), 1)
	case bc.Dconst0, bc.Dconst1:
		x.pushConstant(int64(math.Float64bits(float64(op-bc.Dconst0))), 2)
	default:
		switch pool, i := &x.Class.Pool, classfile.Index(in.A); pool.Tag(i) {
		case classfile.TagInteger, classfile.TagFloat:
			x.pushConstant(int64(int32(pool.Bits32(i))), 1)
		case classfile.TagLong, classfile.TagDouble:
			x.pushConstant(int64(pool.Bits64(i)), 2)
		case classfile.TagDynamic:
			x.produce(Instr{Op: Ldc}, classfile.Slots(pool.Descriptor(i)))
		default:
			x.produce(Instr{Op: Ldc}, 1)
		}
	}
}

func (x *translator) field(op bc.Op, slots int) {
	switch op {
	case bc.Getstatic:
		x.produce(Instr{Op: GetStatic}, slots)
	case bc.Putstatic:
		x.emit(Instr{Op: PutStatic, A: x.read(x.pop(slots))})
	case bc.Getfield:
		x.produce(Instr{Op: GetField, B: x.read(x.pop(1))}, slots)
	default:
		value, obj := x.pop(slots), x.pop(1)
		x.emit(Instr{Op: PutField, A: x.read(value), B: x.read(obj)})
	}
}

var invokes = [...]Op{InvokeVirtual, InvokeSpecial, InvokeStatic, InvokeInterface, InvokeDynamic}

// invoke leaves the arguments where the callee's frame is to start.
func (x *translator) invoke(op bc.Op, descriptor string) {
	slots := classfile.ParamSlots(descriptor)
	if op != bc.Invokestatic && op != bc.Invokedynamic {
		slots++
	}
	first := x.pop(slots)
	in := Instr{Op: invokes[op-bc.Invokevirtual], B: x.own(first), C: x.own(first)}
	if slots > 0 {
		in.B = x.read(first)
		x.writeRange(first+1, first+slots)
	}
	x.produce(in, classfile.Slots(classfile.Result(descriptor)))
}

func (x *translator) leave(op bc.Op) {
	in := Instr{Op: ReturnVoid}
	if op != bc.Return {
		slot := x.pop(slotsOf(op - bc.Ireturn))
		if k, ok := x.immediate(slot); ok {
			in = Instr{Op: ReturnK, K: k}
		} else {
			in = Instr{Op: Return, B: x.read(slot)}
		}
	}
	if x.body.Synchronized {
		x.emit(Instr{Op: MonitorExit, B: Reg(x.body.Stack - 1)})
	}
	x.emit(in)
}
