package vm

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/tenure-gc/tenure/internal/jvm/bytecode"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/code"
)

// quicken replaces an unresolved instruction, after set has given it the operands of the
// quick one. Of threads that race, only the first writes: others may be running its work.
func (t *Thread) quicken(pc *code.Instr, op code.Op, set func()) {
	t.VM.quickening.Lock()
	defer t.VM.quickening.Unlock()
	if pc.Load() >= code.Ldc {
		set()
		pc.Become(op)
	}
}

// become is quicken for an operand that is a pointer.
func become[T any](t *Thread, pc *code.Instr, op code.Op, p *T) {
	t.quicken(pc, op, func() { operand[T](pc).set(p) })
}

// becomeWith is quicken for an operand K.
func (t *Thread) becomeWith(pc *code.Instr, op code.Op, k int32) {
	t.quicken(pc, op, func() { pc.K = k })
}

func (t *Thread) becomeConstant(pc *code.Instr, v Value) {
	t.quicken(pc, code.Const, func() { *pc.Wide() = int64(v) })
}

// link resolves what an instruction names, and replaces it with a quick one. While the
// class in question is still being initialized, link runs the instruction instead, so
// that other threads do not get past it.
func (t *Thread) link(op code.Op, pc *code.Instr, fp regs) {
	top := t.top.get()
	c, index := top.method.get().Class, top.index()
	switch op {
	case code.Ldc:
		if r := t.resolveConstant(c, index); r.root != nil {
			become(t, pc, code.LoadRoot, r.root)
		} else {
			t.becomeConstant(pc, r.value)
		}
	case code.GetField, code.PutField, code.GetStatic, code.PutStatic:
		t.linkField(op, pc, fp, t.resolveField(c, index))
	case code.New:
		class := t.ResolveClass(c, index)
		if class.Flags.Has(classfile.Abstract | classfile.Interface) {
			t.Throw("java/lang/InstantiationError", class.String())
		}
		if t.Initialize(class); class.IsInitialized() {
			become(t, pc, code.Allocate, class)
		} else {
			t.finish(Object(t.New(class)))
		}
	case code.NewArray:
		become(t, pc, code.AllocateArray, t.ArrayClass(t.ResolveClass(c, index)))
	case code.NewPrimitiveArray:
		become(t, pc, code.AllocateArray, t.ArrayClass(t.VM.primitives["ZCFDBSIJ"[index-4]]))
	case code.NewMultiArray:
		t.finish(Object(t.newMultiArray(pc, fp, t.ResolveClass(c, index))))
	case code.CheckCast, code.InstanceOf:
		switch {
		case fp.ref(pc.B) != nil: // null needs no class, which may be missing
			become(t, pc, code.Cast+op-code.CheckCast, t.ResolveClass(c, index))
		case op == code.InstanceOf:
			t.finish(Bool(false))
		default:
			top.pc.set(pc.Next())
		}
	case code.InvokeDynamic:
		become(t, pc, code.CallLinked, t.linkDynamic(c, pc, index))
	default:
		t.linkCall(op, pc, fp, t.resolveMethod(c, index))
	}
}

func (t *Thread) linkCall(op code.Op, pc *code.Instr, fp regs, r *resolution) {
	m := r.method
	if m.IsStatic() && op != code.InvokeStatic {
		t.Throwf(incompatibleChange, "Expecting non-static method %v", m)
	} else if !m.IsStatic() && op == code.InvokeStatic {
		t.Throwf(incompatibleChange, "Expected static method %v", m)
	}
	switch {
	case r.site != nil:
		become(t, pc, code.CallLinked, r.site)
	case op == code.InvokeStatic:
		switch t.Initialize(m.Class); {
		case !m.Class.IsInitialized():
			t.call(m, passFirst(pc, fp))
		case len(m.plainCode()) == 1 && m.plainCode()[0] == byte(bytecode.Return) && !m.isForCompilers():
			t.becomeWith(pc, code.Nop, 0)
		default:
			become(t, pc, code.CallStatic, m)
		}
	case m.Class == t.VM.ObjectClass && m.Name == classfile.Constructor:
		t.becomeWith(pc, code.Constructed, 0)
	case op == code.InvokeSpecial:
		if m = t.Special(t.top.get().method.get().Class, r.class, m); m.IsStatic() {
			t.Throwf(incompatibleChange, "Expecting non-static method %v", m)
		}
		t.linkDirect(pc, m)
	case !m.IsVirtual():
		t.linkDirect(pc, m)
	case m.index >= 0:
		t.becomeWith(pc, code.CallVirtual, m.index)
	default:
		become(t, pc, code.CallInterface, m)
	}
}

// isForCompilers reports whether an empty method is there to be seen by the compiler.
func (m *Method) isForCompilers() bool {
	return m.Name == "reachabilityFence" || m.Name == "onSpinWait"
}

// linkDirect makes a field access of a call of a getter.
func (t *Thread) linkDirect(pc *code.Instr, m *Method) {
	if f := m.gets(); f != nil && f != t.VM.referent {
		t.becomeWith(pc, quickFields[code.GetField][strings.IndexByte(kinds, f.Kind())], int32(f.Offset-headerSize))
		return
	}
	become(t, pc, code.CallDirect, m)
}

// plainCode returns the bytecode of a method, if running that is all that a call does.
func (m *Method) plainCode() []byte {
	if m.Flags.Has(classfile.Synchronized | classfile.Native | classfile.Abstract) {
		return nil
	}
	return m.Class.File.Code(m.Member).Bytes
}

// gets returns the plain field of its own class that m returns, if that is all it does.
func (m *Method) gets() *Field {
	file, body := m.Class.File, m.plainCode()
	if len(body) != 5 || bytecode.Op(body[0]) != bytecode.Aload0 || bytecode.Op(body[1]) != bytecode.Getfield ||
		bytecode.Op(body[4]) < bytecode.Ireturn || bytecode.Op(body[4]) > bytecode.Areturn {
		return nil
	}
	ref := file.Pool.Ref(classfile.Index(binary.BigEndian.Uint16(body[2:])))
	f := m.Class.DeclaredField(ref.Name, ref.Descriptor)
	if f == nil || !strings.HasPrefix(m.Descriptor, "()") || ref.Class != file.Name || f.Flags.Has(classfile.Static|classfile.Volatile) {
		return nil
	}
	return f
}

// The quick instructions for each kind of field, or Nop where there is none.
const kinds = "ZBCSIFJDL"

var quickFields = map[code.Op][len(kinds)]code.Op{
	code.GetField:  {code.GetByte, code.GetByte, code.GetChar, code.GetShort, code.Get32, code.Get32, code.Get64, code.Get64, code.GetRef},
	code.PutField:  {code.Put8, code.Put8, code.Put16, code.Put16, code.Put32, code.Put32, code.Put64, code.Put64, code.PutRef},
	code.GetStatic: {code.GetStaticByte, code.GetStaticByte, 4: code.GetStatic32, code.GetStatic32, code.GetStatic64, code.GetStatic64, code.GetStaticRef},
	code.PutStatic: {code.PutStatic8, code.PutStatic8, 4: code.PutStatic32, code.PutStatic32, code.PutStatic64, code.PutStatic64, code.PutStaticRef},
}

func (t *Thread) linkField(op code.Op, pc *code.Instr, fp regs, f *Field) {
	write := op == code.PutField || op == code.PutStatic
	t.checkField(f, op >= code.GetStatic, write)
	if f.IsStatic() {
		if t.Initialize(f.Class); !f.Class.IsInitialized() {
			t.access(pc, fp, f, write)
			t.top.get().pc.set(pc.Next())
			return
		}
	}
	quick, distance := quickFields[op][strings.IndexByte(kinds, f.Kind())], int32(f.Offset-headerSize)
	switch {
	case op == code.GetStatic && f.Flags.Has(classfile.Final) && f.Kind() != 'L' && f.Class.File.Major >= classfile.Java9:
		t.becomeConstant(pc, t.Load(f.Class.Statics(), f.Offset, f.Kind()))
	case quick == code.Nop || distance > math.MaxUint16 || f == t.VM.referent || f.Flags.Has(classfile.Volatile) && (write || !ordered):
		become(t, pc, code.ReadField+code.Op(Bool(write)), f)
	case f.IsStatic():
		t.quicken(pc, quick, func() {
			pc.C = code.Reg(distance)
			operand[Ref](pc).set(f.Class.statics)
		})
	default:
		t.becomeWith(pc, quick, distance)
	}
}

func (t *Thread) checkField(f *Field, static, write bool) {
	kind, initializer := "non-static", classfile.Constructor
	if static {
		kind, initializer = "static", classfile.Initializer
	}
	switch m := t.top.get().method.get(); {
	case f.IsStatic() != static:
		t.Throwf(incompatibleChange, "Expected %s field %v.%s", kind, f.Class, f.Name)
	case !write || !f.Flags.Has(classfile.Final):
	case m.Class != f.Class:
		t.Throwf(illegalAccess, "Update to %s final field %v.%s attempted from a different class (%v) than the field's declaring class",
			kind, f.Class, f.Name, m.Class)
	case m.Name != initializer && f.Class.File.Major >= classfile.Java9:
		t.Throwf(illegalAccess, "Update to %s final field %v.%s attempted from a different method (%s) than the initializer method %s ",
			kind, f.Class, f.Name, m.Name, initializer)
	}
}
