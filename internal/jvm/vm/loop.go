package vm

import (
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/code"
)

// interpret runs the top frame, and those that it calls, until one returns to Go or
// an exception is pending there.
//
// It holds only the common cases of the common instructions. Anything else breaks
// out of the switch to [Thread.step]. Go stops inlining into a function of 5000
// nodes, which would halve the speed of this one: a test watches for that.
//
// No variable lives across a call. Go has no registers that a callee saves, so one
// that did would be spilled before every instruction.
func interpret[W tenure.Width](t *Thread) {
	var callee *Method
resume:
	pc, fp := t.top.get().pc.get().Previous(), t.top.get().fp
	for {
		pc = pc.Next() // here, it spares each instruction a jump
		switch pc.Load() {
		case code.Nop:
		case code.Move:
			fp.set(pc.A, fp.get(pc.B))
		case code.Move2:
			fp.set(pc.A, fp.get(pc.B))
			fp.set(pc.A+1, fp.get(pc.C))
		case code.Move3:
			fp.set(pc.A, fp.get(pc.B))
			fp.set(pc.A+1, fp.get(pc.C))
			fp.set(pc.A+2, fp.get(code.Reg(pc.K)))
		case code.Move4:
			fp.set(pc.A, fp.get(pc.B))
			fp.set(pc.A+1, fp.get(pc.C))
			fp.set(pc.A+2, fp.get(code.Reg(pc.K)))
			fp.set(pc.A+3, fp.get(code.Reg(pc.L)))
		case code.Const:
			fp.set(pc.A, Value(*pc.Wide()))

		case code.Add:
			fp.set(pc.A, Value(fp.int(pc.B)+fp.int(pc.C)))
		case code.AddK:
			fp.set(pc.A, Value(fp.int(pc.B)+pc.K))
		case code.Sub:
			fp.set(pc.A, Value(fp.int(pc.B)-fp.int(pc.C)))
		case code.Mul:
			fp.set(pc.A, Value(fp.int(pc.B)*fp.int(pc.C)))
		case code.MulK:
			fp.set(pc.A, Value(fp.int(pc.B)*pc.K))
		case code.Div:
			by := fp.int(pc.C)
			if by == 0 {
				goto slow
			}
			fp.set(pc.A, Value(fp.int(pc.B)/by))
		case code.Rem:
			by := fp.int(pc.C)
			if by == 0 {
				goto slow
			}
			fp.set(pc.A, Value(fp.int(pc.B)%by))
		case code.And:
			fp.set(pc.A, fp.get(pc.B)&fp.get(pc.C))
		case code.AndK:
			fp.set(pc.A, fp.get(pc.B)&Value(pc.K))
		case code.Or:
			fp.set(pc.A, fp.get(pc.B)|fp.get(pc.C))
		case code.Xor:
			fp.set(pc.A, fp.get(pc.B)^fp.get(pc.C))
		case code.Shl:
			fp.set(pc.A, Value(fp.int(pc.B)<<(fp.int(pc.C)&31)))
		case code.ShlK:
			fp.set(pc.A, Value(fp.int(pc.B)<<(pc.K&31)))
		case code.Shr:
			fp.set(pc.A, fp.get(pc.B)>>(fp.int(pc.C)&31))
		case code.ShrK:
			fp.set(pc.A, fp.get(pc.B)>>(pc.K&63))
		case code.Ushr:
			fp.set(pc.A, Value(int32(uint32(fp.int(pc.B))>>(fp.int(pc.C)&31))))
		case code.UshrK:
			fp.set(pc.A, Value(int32(uint32(fp.int(pc.B))>>(pc.K&31))))
		case code.LongAdd:
			fp.set(pc.A, fp.get(pc.B)+fp.get(pc.C))
		case code.LongAddK:
			fp.set(pc.A, fp.get(pc.B)+Value(pc.K))
		case code.LongSub:
			fp.set(pc.A, fp.get(pc.B)-fp.get(pc.C))
		case code.LongMul:
			fp.set(pc.A, fp.get(pc.B)*fp.get(pc.C))
		case code.LongDiv:
			by := fp.get(pc.C)
			if by == 0 {
				goto slow
			}
			fp.set(pc.A, fp.get(pc.B)/by)
		case code.LongRem:
			by := fp.get(pc.C)
			if by == 0 {
				goto slow
			}
			fp.set(pc.A, fp.get(pc.B)%by)
		case code.LongShl:
			fp.set(pc.A, fp.get(pc.B)<<(fp.int(pc.C)&63))
		case code.LongShlK:
			fp.set(pc.A, fp.get(pc.B)<<(pc.K&63))
		case code.LongShr:
			fp.set(pc.A, fp.get(pc.B)>>(fp.int(pc.C)&63))
		case code.LongUshr:
			fp.set(pc.A, Value(uint64(fp.get(pc.B))>>(fp.int(pc.C)&63)))
		case code.LongUshrK:
			fp.set(pc.A, Value(uint64(fp.get(pc.B))>>(pc.K&63)))
		case code.LongCompare:
			b, c := fp.get(pc.B), fp.get(pc.C)
			fp.set(pc.A, Bool(b > c)-Bool(b < c))
		case code.ToByte:
			fp.set(pc.A, Value(int8(fp.int(pc.B))))
		case code.ToShort:
			fp.set(pc.A, Value(int16(fp.int(pc.B))))
		case code.ToInt:
			fp.set(pc.A, Value(fp.int(pc.B)))
		case code.DoubleAdd:
			*fp.double(pc.A) = *fp.double(pc.B) + *fp.double(pc.C)
		case code.DoubleSub:
			*fp.double(pc.A) = *fp.double(pc.B) - *fp.double(pc.C)
		case code.DoubleMul:
			*fp.double(pc.A) = *fp.double(pc.B) * *fp.double(pc.C)
		case code.DoubleDiv:
			*fp.double(pc.A) = *fp.double(pc.B) / *fp.double(pc.C)
		case code.DoubleCompare:
			fp.set(pc.A, compare(*fp.double(pc.B), *fp.double(pc.C), pc.K))
		case code.ToDouble:
			*fp.double(pc.A) = float64(fp.get(pc.B))
		case code.FloatAdd:
			fp.set(pc.A, Float(fp.float(pc.B)+fp.float(pc.C)))
		case code.FloatSub:
			fp.set(pc.A, Float(fp.float(pc.B)-fp.float(pc.C)))
		case code.FloatMul:
			fp.set(pc.A, Float(fp.float(pc.B)*fp.float(pc.C)))
		case code.FloatDiv:
			fp.set(pc.A, Float(fp.float(pc.B)/fp.float(pc.C)))
		case code.FloatCompare:
			fp.set(pc.A, compare(float64(fp.float(pc.B)), float64(fp.float(pc.C)), pc.K))

		case code.IfEq:
			if fp.get(pc.B) == fp.get(pc.C) {
				goto jump
			}
			pc.Count(code.NotTaken)
		case code.IfNe:
			if fp.get(pc.B) != fp.get(pc.C) {
				goto jump
			}
			pc.Count(code.NotTaken)
		case code.IfLt:
			if fp.get(pc.B) < fp.get(pc.C) {
				goto jump
			}
			pc.Count(code.NotTaken)
		case code.IfGe:
			if fp.get(pc.B) >= fp.get(pc.C) {
				goto jump
			}
			pc.Count(code.NotTaken)
		case code.IfGt:
			if fp.get(pc.B) > fp.get(pc.C) {
				goto jump
			}
			pc.Count(code.NotTaken)
		case code.IfLe:
			if fp.get(pc.B) <= fp.get(pc.C) {
				goto jump
			}
			pc.Count(code.NotTaken)
		case code.IfEqK:
			if fp.get(pc.B) == Value(pc.K) {
				goto jump
			}
			pc.Count(code.NotTaken)
		case code.IfNeK:
			if fp.get(pc.B) != Value(pc.K) {
				goto jump
			}
			pc.Count(code.NotTaken)
		case code.IfLtK:
			if fp.get(pc.B) < Value(pc.K) {
				goto jump
			}
			pc.Count(code.NotTaken)
		case code.IfGeK:
			if fp.get(pc.B) >= Value(pc.K) {
				goto jump
			}
			pc.Count(code.NotTaken)
		case code.IfGtK:
			if fp.get(pc.B) > Value(pc.K) {
				goto jump
			}
			pc.Count(code.NotTaken)
		case code.IfLeK:
			if fp.get(pc.B) <= Value(pc.K) {
				goto jump
			}
			pc.Count(code.NotTaken)
		case code.Goto:
			goto jump
		case code.Loop:
			if t.turns--; t.turns < 0 || t.M.PollDue() {
				goto slow
			}
			goto jump
		case code.AddLoop:
			if t.turns--; t.turns < 0 || t.M.PollDue() {
				goto slow
			}
			fp.set(pc.A, Value(fp.int(pc.B)+pc.K))
			goto jump
		case code.TableSwitch:
			pc = pc.Skip(1 + int(min(uint32(fp.int(pc.B)-pc.K), uint32(pc.L))))
			goto jump
		case code.LookupSwitch:
			pc = lookup(pc, fp.int(pc.B))
			goto jump

		case code.Length:
			array := fp.ref(pc.B)
			if array == nil {
				goto slow
			}
			fp.set(pc.A, Value(Length(array)))
		case code.LoadByte:
			array, i := fp.ref(pc.B), fp.get(pc.C)
			if outside(array, i) {
				goto slow
			}
			fp.set(pc.A, Value(*element[int8](array, i)))
		case code.LoadChar:
			array, i := fp.ref(pc.B), fp.get(pc.C)
			if outside(array, i) {
				goto slow
			}
			fp.set(pc.A, Value(*element[uint16](array, i)))
		case code.LoadShort:
			array, i := fp.ref(pc.B), fp.get(pc.C)
			if outside(array, i) {
				goto slow
			}
			fp.set(pc.A, Value(*element[int16](array, i)))
		case code.Load32:
			array, i := fp.ref(pc.B), fp.get(pc.C)
			if outside(array, i) {
				goto slow
			}
			fp.set(pc.A, Value(*element[int32](array, i)))
		case code.Load64:
			array, i := fp.ref(pc.B), fp.get(pc.C)
			if outside(array, i) {
				goto slow
			}
			fp.set(pc.A, *element[Value](array, i))
		case code.LoadRef:
			array, i := fp.ref(pc.B), fp.get(pc.C)
			if outside(array, i) {
				goto slow
			}
			fp.set(pc.A, Object(element[tenure.Slot[tenure.Object, W]](array, i).Get(t.M)))
		case code.Store8:
			array, i := fp.ref(pc.B), fp.get(pc.C)
			if outside(array, i) {
				goto slow
			}
			*element[int8](array, i) = int8(fp.int(pc.A))
		case code.Store16:
			array, i := fp.ref(pc.B), fp.get(pc.C)
			if outside(array, i) {
				goto slow
			}
			*element[int16](array, i) = int16(fp.int(pc.A))
		case code.Store32:
			array, i := fp.ref(pc.B), fp.get(pc.C)
			if outside(array, i) {
				goto slow
			}
			*element[int32](array, i) = fp.int(pc.A)
		case code.Store64:
			array, i := fp.ref(pc.B), fp.get(pc.C)
			if outside(array, i) {
				goto slow
			}
			*element[Value](array, i) = fp.get(pc.A)
		case code.StoreRef:
			array, i, v := fp.ref(pc.B), fp.get(pc.C), fp.ref(pc.A)
			if outside(array, i) || v != nil && !t.ClassOf(v).displays(t.ClassOf(array).Component) {
				goto slow
			}
			t.top.get().pc.set(pc.Next())
			t.Publish()
			element[tenure.Slot[tenure.Object, W]](array, i).Set(t.M, v)
			goto resume

		case code.GetByte:
			obj := fp.ref(pc.B)
			if obj == nil {
				goto slow
			}
			fp.set(pc.A, Value(*(*int8)(inside(obj, pc.K))))
		case code.GetChar:
			obj := fp.ref(pc.B)
			if obj == nil {
				goto slow
			}
			fp.set(pc.A, Value(*(*uint16)(inside(obj, pc.K))))
		case code.GetShort:
			obj := fp.ref(pc.B)
			if obj == nil {
				goto slow
			}
			fp.set(pc.A, Value(*(*int16)(inside(obj, pc.K))))
		case code.Get32:
			obj := fp.ref(pc.B)
			if obj == nil {
				goto slow
			}
			fp.set(pc.A, Value(*(*int32)(inside(obj, pc.K))))
		case code.Get64:
			obj := fp.ref(pc.B)
			if obj == nil {
				goto slow
			}
			fp.set(pc.A, *(*Value)(inside(obj, pc.K)))
		case code.GetRef:
			obj := fp.ref(pc.B)
			if obj == nil {
				goto slow
			}
			fp.set(pc.A, Object((*tenure.Slot[tenure.Object, W])(inside(obj, pc.K)).Get(t.M)))
		case code.Put8:
			obj := fp.ref(pc.B)
			if obj == nil {
				goto slow
			}
			*(*int8)(inside(obj, pc.K)) = int8(fp.int(pc.A))
		case code.Put16:
			obj := fp.ref(pc.B)
			if obj == nil {
				goto slow
			}
			*(*int16)(inside(obj, pc.K)) = int16(fp.int(pc.A))
		case code.Put32:
			obj := fp.ref(pc.B)
			if obj == nil {
				goto slow
			}
			*(*int32)(inside(obj, pc.K)) = fp.int(pc.A)
		case code.Put64:
			obj := fp.ref(pc.B)
			if obj == nil {
				goto slow
			}
			*(*Value)(inside(obj, pc.K)) = fp.get(pc.A)
		case code.PutRef:
			obj := fp.ref(pc.B)
			if obj == nil {
				goto slow
			}
			t.top.get().pc.set(pc.Next())
			t.Publish()
			(*tenure.Slot[tenure.Object, W])(inside(obj, pc.K)).Set(t.M, fp.ref(pc.A))
			goto resume

		case code.GetStaticByte:
			fp.set(pc.A, Value(*(*int8)(static(pc))))
		case code.GetStatic32:
			fp.set(pc.A, Value(*(*int32)(static(pc))))
		case code.GetStatic64:
			fp.set(pc.A, *(*Value)(static(pc)))
		case code.GetStaticRef:
			fp.set(pc.A, Object((*tenure.Slot[tenure.Object, W])(static(pc)).Get(t.M)))
		case code.PutStatic8:
			*(*int8)(static(pc)) = int8(fp.int(pc.A))
		case code.PutStatic32:
			*(*int32)(static(pc)) = fp.int(pc.A)
		case code.PutStatic64:
			*(*Value)(static(pc)) = fp.get(pc.A)
		case code.PutStaticRef:
			t.top.get().pc.set(pc.Next())
			t.Publish()
			(*tenure.Slot[tenure.Object, W])(static(pc)).Set(t.M, fp.ref(pc.A))
			goto resume
		case code.LoadRoot:
			fp.set(pc.A, Object(*operand[Ref](pc).get()))

		case code.Allocate:
			t.top.get().pc.set(pc)
			t.finish(Object(operand[Class](pc).get().layout.New(t.M)))
			goto resume
		case code.AllocateArray:
			length := fp.get(pc.B)
			if length < 0 {
				goto slow
			}
			t.top.get().pc.set(pc)
			t.finish(Object(operand[Class](pc).get().layout.NewArray(t.M, int(length))))
			goto resume
		case code.Cast:
			if obj := fp.ref(pc.B); obj != nil && !t.ClassOf(obj).displays(operand[Class](pc).get()) {
				goto slow
			}
		case code.Is:
			obj, class := fp.ref(pc.B), operand[Class](pc).get()
			is := obj != nil && t.ClassOf(obj).displays(class)
			if !is && obj != nil && class.place >= primaries {
				goto slow
			}
			fp.set(pc.A, Bool(is))

		case code.CallStatic:
			callee = operand[Method](pc).get()
			goto call
		case code.CallDirect:
			if fp.ref(pc.B) == nil {
				goto slow
			}
			callee = operand[Method](pc).get()
			goto call
		case code.CallVirtual:
			obj := fp.ref(pc.B)
			if obj == nil {
				goto slow
			}
			pc.Receive(uint32(t.M.LayoutID(obj)))
			callee = t.ClassOf(obj).virtual(pc.K)
			goto call
		case code.CallInterface:
			obj := fp.ref(pc.B)
			if obj == nil {
				goto slow
			}
			pc.Receive(uint32(t.M.LayoutID(obj)))
			if callee = t.ClassOf(obj).chosen(operand[Method](pc).get()); callee == nil {
				goto slow
			}
			goto call
		case code.Constructed:
			if t.ClassOf(fp.ref(pc.B)).finalizable {
				goto slow
			}
		case code.Return:
			result := fp.get(pc.B)
			pc, fp = t.pop()
			fp.set(pc.A, result)
		case code.ReturnK:
			result := Value(pc.K)
			pc, fp = t.pop()
			fp.set(pc.A, result)
		case code.ReturnVoid:
			pc, fp = t.pop()
		default:
			goto slow
		}
		continue

	jump:
		pc.Count(code.Taken)
		pc = pc.Target().Previous()
		continue

	call:
		t.top.get().pc.set(pc)
		fp = passFirst(pc, fp)
		if pc = callee.entry.Load(); pc != nil && fp+callee.room <= regs(t.top) {
			if !t.M.PollDue() && callee.warm(1) {
				top := t.top - frameSize
				top.get().method.set(callee)
				top.get().fp, t.top, pc = fp, top, pc.Previous()
				continue
			}
		}
		t.call(callee, fp)
		goto resume

	slow:
		t.top.get().pc.set(pc)
		if !t.step(pc, fp) {
			return
		}
		goto resume
	}
}

// finish gives the current instruction its result, and moves on to the next.
func (t *Thread) finish(result Value) {
	top := t.top.get()
	top.fp.set(top.pc.get().A, result)
	top.pc += bare[code.Instr](code.Size)
}

// static returns the field that an instruction names.
func static(pc *code.Instr) unsafe.Pointer { return inside(*operand[Ref](pc).get(), int32(pc.C)) }

// lookup returns the jump that a LookupSwitch takes.
func lookup(pc *code.Instr, key int32) *code.Instr {
	for low, high := 1, int(pc.L); low <= high; {
		middle := (low + high) >> 1
		if entry := pc.Skip(middle); entry.K == key {
			return entry
		} else if entry.K < key {
			low = middle + 1
		} else {
			high = middle - 1
		}
	}
	return pc.Skip(int(pc.L) + 1)
}

func compare(a, b float64, unordered int32) Value {
	switch {
	case a < b:
		return -1
	case a > b:
		return 1
	case a == b:
		return 0
	}
	return Value(unordered)
}
