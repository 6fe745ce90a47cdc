package jit

import (
	"math"
	"slices"

	bc "github.com/tenure-gc/tenure/internal/jvm/bytecode"
	"github.com/tenure-gc/tenure/internal/jvm/code"
	"github.com/tenure-gc/tenure/internal/jvm/jit/amd64"
)

// An arithmetic is an instruction on two integers. A kind of void is [flexible].
type arithmetic struct {
	op    op
	kind  kind
	withK bool
}

var arithmetics = [...]arithmetic{
	code.Add: {opAdd, narrow, false}, code.AddK: {opAdd, narrow, true}, code.Sub: {opSub, narrow, false},
	code.Mul: {opMul, narrow, false}, code.MulK: {opMul, narrow, true}, code.Div: {opDiv, narrow, false}, code.Rem: {opRem, narrow, false},
	code.And: {opAnd, void, false}, code.AndK: {opAnd, void, true}, code.Or: {opOr, void, false}, code.Xor: {opXor, void, false},
	code.Shl: {opShl, narrow, false}, code.ShlK: {opShl, narrow, true}, code.Shr: {opShr, narrow, false}, code.ShrK: {opShr, void, true},
	code.Ushr: {opUshr, narrow, false}, code.UshrK: {opUshr, narrow, true},
	code.LongAdd: {opAdd, long, false}, code.LongAddK: {opAdd, long, true}, code.LongSub: {opSub, long, false},
	code.LongMul: {opMul, long, false}, code.LongDiv: {opDiv, long, false}, code.LongRem: {opRem, long, false},
	code.LongShl: {opShl, long, false}, code.LongShlK: {opShl, long, true}, code.LongShr: {opShr, long, false},
	code.LongUshr: {opUshr, long, false}, code.LongUshrK: {opUshr, long, true},
}

var (
	floatOpcodes = [...]amd64.Opcode{amd64.FloatAdd, amd64.FloatSub, amd64.FloatMul, amd64.FloatDiv}
	conditions   = [...]amd64.Cond{amd64.Equal, amd64.NotEqual, amd64.Less, amd64.GreaterEqual, amd64.Greater, amd64.LessEqual}
)

// The cells that the loads and the stores are for, in their order.
const loadCells, storeCells = "BCSIJL", "BSIJL"

// translate adds the values for an instruction.
func (b *builder) translate(in *code.Instr) {
	switch op := in.Op; {
	case op == code.Nop:
	case op <= code.Move4:
		sources, n := in.Sources()
		for i, source := range sources[:n] {
			b.regs[int(in.A)+i] = b.get(source)
		}
	case op <= code.FloatCompare:
		b.regs[in.A] = b.compute(in)
	case op <= code.LookupSwitch:
		b.translateJump(in)
	case op == code.Length:
		b.regs[in.A] = b.length(b.needObject(b.get(in.B)))
	case op <= code.LoadRef:
		b.regs[in.A] = b.loadElement(loadCells[op-code.LoadByte], b.get(in.B), b.get(in.C))
	case op <= code.StoreRef:
		b.storeElement(storeCells[op-code.Store8], b.get(in.B), b.get(in.C), b.get(in.A))
	case op <= code.PutStaticRef, op == code.ReadField, op == code.WriteField:
		b.accessField(in, b.method.Link(b.at, in))
	case code.CallStatic <= op && op <= code.CallInterface, op == code.CallLinked:
		b.translateCall(in, b.method.Link(b.at, in))
	case code.Return <= op && op <= code.ReturnVoid:
		b.leave(in)
	default:
		b.translateOther(in)
	}
}

func (b *builder) compute(in *code.Instr) *value {
	if in.Op == code.Const {
		return b.constant(*in.Wide())
	}
	switch op, x := in.Op, b.get(in.B); op {
	case code.LongCompare:
		return b.add(opCompare, narrow, x, b.get(in.C))
	case code.ToByte, code.ToShort, code.ToInt:
		return b.extend("BSI"[op-code.ToByte], x)
	case code.ToDouble:
		return b.convert('J', double, x)
	case code.DoubleAdd, code.DoubleSub, code.DoubleMul, code.DoubleDiv:
		return b.floating(floatOpcodes[op-code.DoubleAdd], double, x, b.get(in.C))
	case code.FloatAdd, code.FloatSub, code.FloatMul, code.FloatDiv:
		return b.floating(floatOpcodes[op-code.FloatAdd], float, x, b.get(in.C))
	case code.DoubleCompare, code.FloatCompare:
		v := b.add(opFloatCompare, narrow, x, b.get(in.C))
		if v.k, v.test = int64(in.K), floats; op == code.DoubleCompare {
			v.test = doubles
		}
		return v
	default:
		a := arithmetics[op]
		if a.withK {
			return b.binary(a.op, a.kind, x, b.constant(int64(in.K)))
		}
		if a.op == opDiv || a.op == opRem {
			b.guard(b.compare(amd64.NotEqual, b.get(in.C), b.constant(0)), Thrown)
		}
		return b.binary(a.op, a.kind, x, b.get(in.C))
	}
}

func (b *builder) floating(opcode amd64.Opcode, k kind, args ...*value) *value {
	v := b.add(opFloat, k, args...)
	v.k = int64(opcode)
	return v
}

func (b *builder) convert(from cell, to kind, x *value) *value {
	v := b.add(opConvert, to, x)
	v.cell = from
	return v
}

func (b *builder) calculate(in *code.Instr) *value {
	switch x := b.get(in.B); bc.Op(in.K) {
	case bc.Lneg:
		return b.binary(opSub, long, b.constant(0), x)
	case bc.Fneg:
		return b.binary(opXor, narrow, x, b.constant(math.MinInt32))
	case bc.Dneg:
		return b.binary(opXor, long, x, b.constant(math.MinInt64))
	case bc.I2f, bc.L2f:
		return b.convert('J', float, x)
	case bc.F2d:
		return b.convert('F', double, x)
	case bc.F2i:
		return b.convert('F', narrow, x)
	case bc.F2l:
		return b.convert('F', long, x)
	case bc.D2f:
		return b.convert('D', float, x)
	case bc.D2i:
		return b.convert('D', narrow, x)
	case bc.D2l:
		return b.convert('D', long, x)
	case bc.Frem:
		return b.convert('D', float, b.add(opFloatRem, double, b.convert('F', double, x), b.convert('F', double, b.get(in.C))))
	default:
		return b.add(opFloatRem, double, x, b.get(in.C))
	}
}

// trusted is how often a branch must have gone one way for the other to be left out.
const trusted = 40

func (b *builder) translateJump(in *code.Instr) {
	switch op := in.Op; op {
	case code.TableSwitch, code.LookupSwitch:
		b.translateSwitch(in)
		return
	case code.Loop, code.AddLoop:
		if b.safepoint(opPoll, void); op == code.AddLoop {
			b.regs[in.A] = b.binary(opAdd, narrow, b.get(in.B), b.constant(int64(in.K)))
		}
		fallthrough
	case code.Goto:
		b.goTo(b.body.Target(b.at))
		return
	}
	var question *value
	if in.Op <= code.IfLe {
		question = b.compare(conditions[in.Op-code.IfEq], b.get(in.B), b.get(in.C))
	} else {
		question = b.compare(conditions[in.Op-code.IfEqK], b.get(in.B), b.constant(int64(in.K)))
	}
	yes, no := b.body.Target(b.at), b.at+1
	often, seldom := float32(in.Counts[code.Taken]), float32(in.Counts[code.NotTaken])
	if often <= seldom {
		question.cond, yes, no, often, seldom = question.cond.Not(), no, yes, seldom, often
	}
	if _, known := decide(question); !known && seldom == 0 && often >= trusted && !b.request.Wary {
		b.guard(question, Unreached)
		b.goTo(yes)
		return
	}
	other := b.branch(question, (often+0.5)/(often+seldom+1))
	b.goTo(yes)
	b.block = other
	b.goTo(no)
}

func (b *builder) translateSwitch(in *code.Instr) {
	key, from := b.get(in.B), b.block
	entries := make([]code.Instr, in.L+1)
	counts, total := map[int]float32{}, float32(0)
	for i := range entries {
		entries[i] = b.body.Read(b.at + 1 + i)
		if key.is(int64(entries[i].K)) || key.isConst() && i == int(in.L) {
			b.goTo(b.body.Target(b.at + 1 + i))
			return
		}
		n := float32(entries[i].Counts[code.Taken])
		counts[b.body.Target(b.at+1+i)] += n
		total += n
	}
	const never = -1
	var targets []int
	b.add(opSwitch, void, key)
	for i, entry := range entries {
		target := b.body.Target(b.at + 1 + i)
		if counts[target] == 0 && total >= 4*trusted && !b.request.Wary {
			target = never
		}
		if !slices.Contains(targets, target) {
			targets = append(targets, target)
			connect(from, b.newBlock(from.frequency*(counts[target]+0.5)/(total+1)))
		}
		from.keys, from.cases = append(from.keys, entry.K), append(from.cases, int32(slices.Index(targets, target)))
	}
	from.keys = from.keys[:in.L]
	if i := slices.Index(targets, never); i >= 0 { // first, since goTo may move on
		b.block = from.succs[i]
		b.trap(Unreached)
	}
	for i, target := range targets {
		if b.block = from.succs[i]; target != never {
			b.goTo(target)
		}
	}
	b.stop()
}

func (b *builder) leave(in *code.Instr) {
	result := b.constant(int64(in.K))
	if in.Op == code.Return {
		result = b.get(in.B)
	}
	if b.caller != nil {
		b.returns = b.arrive(b.returns, result)
		return
	}
	b.add(opReturn, resultKind(b.method), result)
	b.stop()
}

func (b *builder) translateOther(in *code.Instr) {
	switch link := b.method.Link(b.at, in); in.Op {
	case code.Math:
		b.regs[in.A] = b.calculate(in)
	case code.LoadRoot:
		b.regs[in.A] = b.known(link.Object)
	case code.Mirror:
		b.regs[in.A] = b.mirror()
	case code.Allocate:
		b.regs[in.A] = b.allocate(link.Class)
	case code.AllocateArray:
		b.regs[in.A] = b.allocate(link.Class, b.get(in.B))
	case code.Cast:
		b.guard(b.ask(castable, amd64.Equal, link.Class, b.get(in.B)), Thrown)
	case code.Is:
		b.regs[in.A] = b.answer(b.ask(instance, amd64.Equal, link.Class, b.get(in.B)))
	case code.CheckCast, code.InstanceOf: // which have seen only null, if anything
		b.guard(b.compare(amd64.Equal, b.get(in.B), b.constant(0)), Unreached)
		if in.Op == code.InstanceOf {
			b.regs[in.A] = b.constant(0)
		}
	case code.Constructed:
		if c := b.get(in.B).exactClass(); c == nil || c.Facts().Finalizable {
			b.guard(b.isPlain(b.get(in.B), b.machine.Finalizable), Thrown)
		}
	case code.Poll:
		b.safepoint(opPoll, void)
	case code.MonitorEnter:
		b.safepoint(opLock, void, b.needObject(b.get(in.B)))
	case code.MonitorExit:
		b.safepoint(opUnlock, void, b.needObject(b.get(in.B)))
	case code.Throw:
		b.trap(Thrown)
	case code.NewMultiArray:
		if link.Class == nil || in.C > MaxArgs {
			b.trap(Unreached)
			return
		}
		b.regs[in.A] = b.safepoint(opAssist, ref, b.regs[in.B:][:in.C]...)
	default:
		b.trap(Unreached)
	}
}

func (b *builder) isPlain(obj *value, offset int32) *value {
	question := b.ask(plain, amd64.Equal, nil, obj)
	question.k = int64(offset)
	return question
}

// answer returns the answer to a question as a value.
func (b *builder) answer(question *value) *value {
	switch yes, known := decide(question); {
	case !known:
		return b.place(question)
	case yes:
		return b.constant(1)
	}
	return b.constant(0)
}

// mirror returns that of the frame's class, which the frame must hold if nothing else does.
func (b *builder) mirror() *value {
	holder := b.method.Holder()
	mirror := b.known(holder.MirrorObject())
	for f := b.caller; f != nil; f = f.caller {
		if f.method.Holder() == holder {
			return mirror
		}
	}
	if !holder.Facts().Mortal {
		return mirror
	}
	pin := b.add(opPin, ref, mirror)
	pin.flags = nonNull
	return pin
}

func (b *builder) allocate(c Class, length ...*value) *value {
	v := b.safepoint(opNew, ref, length...)
	v.class, v.flags = c, nonNull|exact
	b.uses(c)
	return v
}

// lengthOffset is where an array has its length.
const lengthOffset = 8

func (b *builder) length(array *value) *value {
	if array.op == opNew && len(array.args) == 1 {
		return array.args[0]
	}
	if v := b.constantAt(array, lengthOffset, 'I'); v != nil {
		return v
	}
	return b.add(opLength, narrow, array)
}

// constantAt returns nil unless the contents of a field or an element are known.
func (b *builder) constantAt(obj *value, offset int64, c cell) *value {
	if obj.op != opObject {
		return nil
	}
	switch bits, found, ok := b.runtime.Constant(obj.object, offset, c); {
	case !ok:
		return nil
	case found != nil:
		return b.known(found)
	default:
		return b.constant(bits)
	}
}

func (m *Machine) sizeOf(c cell) amd64.Size {
	switch c {
	case 'B', 'Z':
		return 1
	case 'C', 'S':
		return 2
	case 'I', 'F':
		return 4
	case 'L':
		return amd64.Size(m.Heap.SlotSize)
	}
	return 8
}

// access adds a load, a store or a swap.
func (b *builder) access(o op, c cell, offset int64, args ...*value) *value {
	v := b.add(o, void, args...)
	if v.cell, v.k = c, offset; o != opStore {
		v.kind = kindOf(c)
	}
	return v
}

func (b *builder) element(o op, c cell, args ...*value) *value {
	size := b.machine.sizeOf(c)
	v := b.access(o, c, firstElement(size), args...)
	v.scale = scaleOf(size)
	return v
}

func firstElement(size amd64.Size) int64 { return lengthOffset + int64(max(4, size)) }
func scaleOf(size amd64.Size) uint8      { return [...]uint8{1: 0, 2: 1, 4: 2, 8: 3}[size] }

func (b *builder) checkIndex(array, i *value) {
	b.guard(b.compare(amd64.Below, i, b.length(b.needObject(array))), Thrown)
}

func (b *builder) loadElement(c cell, array, i *value) *value {
	b.checkIndex(array, i)
	if size := b.machine.sizeOf(c); i.isConst() && !b.block.dead {
		if v := b.constantAt(array, firstElement(size)+i.k*int64(size), c); v != nil {
			return v
		}
	}
	return b.element(opLoad, c, array, i)
}

func (b *builder) storeElement(c cell, array, i, v *value) {
	b.checkIndex(array, i)
	switch class := array.exactClass(); {
	case c != 'L' || v.is(0):
	case class != nil && class.Element() != nil:
		b.guard(b.ask(castable, amd64.Equal, class.Element(), v), Thrown)
	default:
		b.guard(b.ask(storable, amd64.Equal, nil, array, v), Thrown)
	}
	b.element(opStore, c, array, i, v)
}

func (b *builder) accessField(in *code.Instr, field Link) {
	op := in.Op
	writes := code.Put8 <= op && op <= code.PutRef || code.PutStatic8 <= op && op <= code.PutStaticRef || op == code.WriteField
	obj := b.known(field.Object)
	if field.Object == nil {
		obj = b.needObject(b.get(in.B))
	}
	var v *value
	switch offset := int64(field.Offset); {
	case field.Referent && writes:
		b.safepoint(opAssist, void, obj, b.get(in.A))
		return
	case field.Referent:
		b.regs[in.A] = b.safepoint(opReferent, ref, obj)
		return
	case writes:
		stored := b.get(in.A)
		if op == code.WriteField && field.Kind == 'Z' {
			stored = b.binary(opAnd, narrow, stored, b.constant(1))
		}
		v = b.access(opStore, field.Kind, offset, obj, stored)
	default:
		if b.regs[in.A] = b.constantAt(obj, offset, field.Kind); b.regs[in.A] != nil {
			return
		}
		v = b.access(opLoad, field.Kind, offset, obj)
		b.regs[in.A] = v
	}
	if field.Volatile {
		v.flags |= volatile
	}
}
