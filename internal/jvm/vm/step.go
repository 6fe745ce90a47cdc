package vm

import (
	"unsafe"

	"github.com/tenure-gc/tenure/internal/jvm/bytecode"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/code"
	"github.com/tenure-gc/tenure/internal/jvm/jit"
)

// step does what the interpreter's loop has declined to, and reports whether that should
// go on. It may leave the instruction to be run again: another thread may have replaced
// it meanwhile, so its coming here proves nothing.
func (t *Thread) step(pc *code.Instr, fp regs) bool {
	top := t.top.get()
	switch op := pc.Load(); op {
	case code.Exit:
		return false
	case code.Throw:
		t.exception = t.nonNull(fp.ref(pc.B))
		return false
	case code.Loop, code.AddLoop:
		t.loop(pc, fp)
		return true
	case code.Resume:
		t.resumeIfReturned()
		t.runCompiled()
		return true
	case code.CallLinked:
		site := operand[callSite](pc).get()
		t.poll()
		args := passFirst(pc, fp)
		args.set(site.slots, Object(*site.appendix))
		t.enter(site.target, args)
		return true
	case code.CallInterface:
		m := operand[Method](pc).get()
		t.call(t.Select(t.ClassOf(t.nonNull(fp.ref(pc.B))), m), passFirst(pc, fp))
		return true
	case code.Constructed:
		t.RegisterFinalizer(fp.ref(pc.B))
	case code.Poll:
		t.poll()
	case code.Mirror:
		fp.set(pc.A, Object(top.method.get().Class.Mirror()))
	case code.Math:
		fp.set(pc.A, calculate(bytecode.Op(pc.K), fp.get(pc.B), fp.get(pc.C)))
	case code.MonitorEnter:
		t.Lock(t.nonNull(fp.ref(pc.B)))
	case code.MonitorExit:
		t.Unlock(t.nonNull(fp.ref(pc.B)))
	case code.ReadField, code.WriteField:
		t.access(pc, fp, operand[Field](pc).get(), op == code.WriteField)
	case code.Is:
		obj := fp.ref(pc.B)
		fp.set(pc.A, Bool(obj != nil && t.ClassOf(obj).Is(operand[Class](pc).get())))
	case code.Cast:
		t.cast(fp.ref(pc.B), operand[Class](pc).get())
	case code.StoreRef:
		t.checkIndex(fp.ref(pc.B), fp.get(pc.C))
		t.StoreElement(fp.ref(pc.B), int(fp.int(pc.C)), fp.ref(pc.A))
	default:
		if op >= code.Ldc {
			t.link(op, pc, fp)
		} else {
			t.fault(op, pc, fp)
		}
		return true
	}
	top.pc.set(pc.Next())
	return true
}

// loop is a jump backwards that polls, or is a sample of the thread's loops.
func (t *Thread) loop(pc *code.Instr, fp regs) {
	top := t.top.get()
	var compiled *jit.Code
	if t.poll(); t.turns < 0 {
		m := top.method.get()
		compiled = t.codeForLoop(m, m.prepared.Load().body.Index(pc.Target()))
	}
	if pc.Count(code.Taken); pc.Load() == code.AddLoop {
		fp.set(pc.A, Int(fp.int(pc.B)+pc.K))
	}
	if top.pc.set(pc.Target()); compiled != nil {
		t.takeOver(compiled)
	}
}

// index returns the entry of the constant pool that the current instruction names.
func (f *frame) index() classfile.Index {
	return classfile.Index(f.method.get().prepared.Load().body.Site(f.pc.get()).Index)
}

// fault throws if an instruction's operands are not fit for it.
func (t *Thread) fault(op code.Op, pc *code.Instr, fp regs) {
	switch {
	case op == code.Div || op == code.Rem || op == code.LongDiv || op == code.LongRem:
		t.Throw("java/lang/ArithmeticException", "/ by zero")
	case code.LoadByte <= op && op <= code.Store64:
		t.checkIndex(fp.ref(pc.B), fp.get(pc.C))
	case op == code.Length || code.GetByte <= op && op <= code.PutRef || op == code.CallDirect || op == code.CallVirtual:
		t.nonNull(fp.ref(pc.B))
	case op == code.AllocateArray && fp.get(pc.B) < 0:
		t.NewArray(operand[Class](pc).get(), int(fp.get(pc.B)))
	}
}

func (t *Thread) nonNull(obj Ref) Ref {
	if obj == nil {
		t.ThrowNull()
	}
	return obj
}

func (t *Thread) checkIndex(array Ref, i Value) {
	if outside(t.nonNull(array), i) {
		t.Throwf("java/lang/ArrayIndexOutOfBoundsException", "Index %d out of bounds for length %d", i, Length(array))
	}
}

// StoreElement is [Thread.SetElement], or throws an ArrayStoreException.
func (t *Thread) StoreElement(array Ref, i int, v Ref) {
	if v != nil && !t.ClassOf(v).Is(t.ClassOf(array).Component) {
		t.Throw("java/lang/ArrayStoreException", t.ClassOf(v).String())
	}
	t.SetElement(array, i, v)
}

func (t *Thread) cast(obj Ref, to *Class) {
	if obj == nil || t.ClassOf(obj).Is(to) {
		return
	}
	from := t.ClassOf(obj)
	where := from.String() + " is in " + t.whereIs(from) + "; " + to.String() + " is in " + t.whereIs(to)
	if from.Module == to.Module {
		where = from.String() + " and " + to.String() + " are in " + t.whereIs(from)
	}
	t.Throwf("java/lang/ClassCastException", "class %v cannot be cast to class %v (%s)", from, to, where)
}

func (t *Thread) whereIs(c *Class) string {
	module, loader := "unnamed module", "'bootstrap'"
	if c.Module.Name != "" {
		module = "module " + c.Module.Name
	}
	if obj := c.Loader.Object(); obj != nil {
		loader = t.GoString(t.Get(obj, "nameAndId"))
	}
	return module + " of loader " + loader
}

// access reads or writes any field, as if it were volatile.
func (t *Thread) access(pc *code.Instr, fp regs, f *Field, write bool) {
	var obj Ref
	if f.IsStatic() {
		obj = f.Class.Statics()
	} else {
		obj = t.nonNull(fp.ref(pc.B))
	}
	switch {
	case f == t.VM.referent && write:
		t.SetReferent(obj, fp.ref(pc.A))
	case f == t.VM.referent:
		fp.set(pc.A, Object(t.Referent(obj)))
	case write:
		t.Store(obj, f.Offset, f.Kind(), fp.get(pc.A))
	default:
		fp.set(pc.A, t.Load(obj, f.Offset, f.Kind()))
	}
}

func (t *Thread) newMultiArray(pc *code.Instr, fp regs, c *Class) Ref {
	lengths := make([]int32, pc.C)
	for i, length := range unsafe.Slice((*Value)(unsafe.Add(nil, fp.from(int(pc.B)))), pc.C) {
		lengths[i] = length.Int()
	}
	return t.NewMultiArray(c, lengths)
}
