package verifier

import (
	"slices"

	op "github.com/tenure-gc/tenure/internal/jvm/bytecode"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

func (m *machine) access(o op.Op, i classfile.Index) {
	m.wantConstant(i, m.pool.Tag(i) == classfile.TagFieldref)
	ref := m.pool.Ref(i)
	m.wantConstant(i, !isArray(ref.Class))
	t := m.described(ref.Descriptor)
	if o == op.Putstatic || o == op.Putfield {
		m.pop(t)
	}
	switch {
	case o == op.Putfield && m.peek(1)[0] == rawThis && ref.Class == m.class.Name && declared(m.class, ref) != nil:
		m.popSlot() // inner classes store their outer instance before they call super()
	case o == op.Putfield || o == op.Getfield:
		m.checkProtected(ref, m.pop(m.named(ref.Class)))
	}
	if o == op.Getstatic || o == op.Getfield {
		m.push(t)
	}
}

func declared(c *classfile.Class, ref classfile.Ref) *classfile.Member {
	members, find := c.Fields, c.Field
	if ref.Descriptor[0] == '(' {
		members, find = c.Methods, c.Method
	}
	if i, found := find(ref.Name, ref.Descriptor); found {
		return &members[i]
	}
	return nil
}

// callee checks that a call names the right kind of constant.
func (m *machine) callee(o op.Op, i classfile.Index) (ref classfile.Ref) {
	switch tag := m.pool.Tag(i); o {
	case op.Invokedynamic:
		m.wantConstant(i, tag == classfile.TagInvokeDynamic)
		_, ref.Name, ref.Descriptor = m.pool.Dynamic(i)
		return ref
	case op.Invokeinterface:
		m.wantConstant(i, tag == classfile.TagInterfaceMethodref)
	default:
		m.wantConstant(i, tag == classfile.TagMethodref ||
			tag == classfile.TagInterfaceMethodref && o != op.Invokevirtual && m.class.Major >= classfile.Java8)
	}
	return m.pool.Ref(i)
}

func (m *machine) invoke(in op.Instruction) {
	ref := m.callee(in.Op, classfile.Index(in.A))
	if ref.Name == classfile.Constructor && in.Op != op.Invokespecial {
		reject("Illegal call to internal method")
	}
	params := make([]vtype, 0, 16)
	for param := range classfile.Params(ref.Descriptor) {
		params = append(params, m.described(param))
	}
	for _, t := range slices.Backward(params) {
		m.pop(t)
	}
	switch {
	case in.Op == op.Invokestatic, in.Op == op.Invokedynamic:
	case m.kindsOnly():
		m.popReference()
	case ref.Name == classfile.Constructor:
		m.construct(ref)
	case in.Op == op.Invokespecial:
		if !m.isSuper(ref.Class, m.pool.Tag(classfile.Index(in.A))) {
			reject("Bad invokespecial instruction: %s is neither a superclass nor a direct superinterface", ref.Class)
		}
		m.pop(m.this())
	case in.Op == op.Invokevirtual:
		m.checkProtected(ref, m.pop(m.named(ref.Class)))
	default:
		if int(in.B) != classfile.ParamSlots(ref.Descriptor)+1 {
			reject("Inconsistent args count operand in invokeinterface")
		}
		m.pop(m.named(ref.Class))
	}
	if result := classfile.Result(ref.Descriptor); result != "V" {
		m.push(m.described(result))
	}
}

func (m *machine) isSuper(name string, tag classfile.Tag) bool {
	c := m.class
	return name == c.Name || name == c.Super || c.Implements(name) ||
		tag == classfile.TagMethodref && m.subtype(c.Name, name)
}

func (m *machine) construct(ref classfile.Ref) {
	switch t := m.popSlot(); t.tag() {
	case rawThis:
		if ref.Class != m.class.Name && ref.Class != m.class.Super {
			reject("Bad <init> method call")
		}
		m.replace(t, m.this())
		m.unconstructed = false
	case raw:
		if ref.Class != m.className(classfile.Index(m.body.Instructions[t.payload()].A)) {
			reject("Call to wrong <init> method")
		}
		m.checkProtected(ref, m.named(ref.Class))
		m.replace(t, m.named(ref.Class))
	default:
		reject("Bad operand type when invoking <init>")
	}
}

// checkProtected lets a class use a protected member that it inherits from
// another package only on objects of its own class (JVMS 4.10.1.8).
func (m *machine) checkProtected(ref classfile.Ref, receiver vtype) {
	if receiver == null || receiver == m.this() {
		return
	}
	this := m.load(m.class.Name)
	c := this.super()
	for c.Class != nil && c.Name != ref.Class {
		c = c.super()
	}
	for ; c.Class != nil; c = c.super() {
		member := declared(c.Class, ref)
		if member == nil {
			continue
		}
		arrayClone := ref.Name == "clone" && isArray(m.name(receiver))
		if member.Flags.Has(classfile.Protected) && !c.samePackage(this) && !arrayClone && !m.assignable(receiver, m.this()) {
			reject("Bad access to protected data")
		}
		return
	}
}
