package reflection

import (
	"strings"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// The bits of MemberName.flags above the modifiers.
const (
	isMethod        = 0x10000
	isConstructor   = 0x20000
	isField         = 0x40000
	callerSensitive = 0x100000
	trustedFinal    = 0x200000
	hiddenMember    = 0x400000
	kindShift       = 24
)

func addHandles(n vm.Natives) {
	offset := func(t *vm.Thread, a vm.Args) vm.Value { return fieldNamed(t, a.Ref(0)).UnsafeOffset() }
	setTarget := vm.Do(func(t *vm.Thread, a vm.Args) {
		target := t.Class("java/lang/invoke/CallSite").DeclaredField("target", "")
		t.M.StoreRef(a.Ref(0), target.Offset, a.Ref(1))
	})
	n.Add("java/lang/invoke/MethodHandleNatives", vm.Natives{
		"init":              vm.Do(initMember),
		"expand":            vm.Do(expand),
		"resolve":           resolve,
		"objectFieldOffset": offset, "staticFieldOffset": offset,
		"staticFieldBase":         func(t *vm.Thread, a vm.Args) vm.Value { return vm.Object(fieldNamed(t, a.Ref(0)).Class.Mirror()) },
		"setCallSiteTargetNormal": setTarget, "setCallSiteTargetVolatile": setTarget,
		"getMemberVMInfo":      memberInfo,
		"getNamedCon":          vm.Nothing, // there are no constants for the library to compare with its own
		"clearCallSiteContext": vm.Nothing, // no code depends on a target
	})
	misuse := vm.Do(func(t *vm.Thread, _ vm.Args) {
		t.Throw("java/lang/UnsupportedOperationException", "cannot reflectively invoke MethodHandle")
	})
	n.Add("java/lang/invoke/MethodHandle", vm.Natives{"invoke": misuse, "invokeExact": misuse})
}

// fieldNamed returns the field of a resolved MemberName.
func fieldNamed(t *vm.Thread, member vm.Ref) *vm.Field {
	return &t.VM.Mirrored(t.Get(member, "clazz")).Fields[*vm.Scalar[int64](t, member, "vmRecord")]
}

func setField(t *vm.Thread, member vm.Ref, f *vm.Field, setter bool) {
	kind := classfile.RefGetField + classfile.RefKind(vm.Bool(f.IsStatic())+2*vm.Bool(setter))
	*vm.Scalar[int32](t, member, "flags") = int32(f.Flags&fieldModifiers) | isField | int32(kind)<<kindShift | trustedFinal*vm.Bool(isTrustedFinal(f)).Int()
	*vm.Scalar[int64](t, member, "vmRecord") = int64(f.Slot)
	t.Set(member, "clazz", f.Class.Mirror())
}

// setMethod resolves a MemberName to a method, found through some class. Unless dispatch is
// set, calls go to that very method.
func setMethod(t *vm.Thread, member vm.Ref, through *vm.Class, m *vm.Method, dispatch bool) {
	flags, kind, holder := int32(isMethod), classfile.RefInvokeSpecial, m.Class
	switch {
	case m.IsStatic():
		kind = classfile.RefInvokeStatic
	case m.Name == classfile.Constructor:
		flags = isConstructor
	case !dispatch || !m.IsVirtual():
	case !holder.IsInterface():
		kind = classfile.RefInvokeVirtual
	case through.IsInterface():
		kind = classfile.RefInvokeInterface
	default:
		kind, holder = classfile.RefInvokeVirtual, through
	}
	*vm.Scalar[int32](t, member, "flags") = methodFlags(m) | flags | int32(kind)<<kindShift
	t.Set(member, "clazz", holder.Mirror())
	t.VM.SetTarget(member, m)
}

func methodFlags(m *vm.Method) int32 {
	return int32(m.Flags&methodModifiers) | callerSensitive*vm.Bool(m.Annotated("Ljdk/internal/reflect/CallerSensitive;")).Int()
}

func initMember(t *vm.Thread, a vm.Args) {
	if t.ClassOf(a.Ref(1)).Name != fieldClass {
		// The library takes care of a signature polymorphic method that stays unresolved.
		if m := methodOf(t, a.Ref(1)); !m.IsPolymorphic() {
			setMethod(t, a.Ref(0), m.Class, m, true)
		}
		return
	}
	setField(t, a.Ref(0), FieldOf(t, a.Ref(1)), false)
}

// expand gives a resolved MemberName its name and type, if it lacks them.
func expand(t *vm.Thread, a vm.Args) {
	member := tenure.Keep(t.M, a.Ref(0))
	var described *classfile.Member
	if *vm.Scalar[int32](t, member.Get(), "flags")&isField != 0 {
		described = fieldNamed(t, member.Get()).Member
	} else if m := t.VM.Target(member.Get()); m != nil {
		described = m.Member
	} else {
		return
	}
	if t.Get(member.Get(), "name") == nil {
		t.SetSymbol(member, "name", described.Name)
	}
	if t.Get(member.Get(), "type") == nil {
		t.SetSymbol(member, "type", described.Descriptor)
	}
}

// memberInfo is for the library's assertions. It gives an offset and a class for a field. For a
// method it gives an index, which is negative unless calls dispatch, and the member itself.
func memberInfo(t *vm.Thread, a vm.Args) vm.Value {
	flags := *vm.Scalar[int32](t, a.NonNull(0), "flags")
	return vm.Object(t.ArrayOf(t.VM.ObjectClass, 2, func(i int) vm.Ref {
		switch kind := classfile.RefKind(flags >> kindShift & 0xF); {
		case flags&isField != 0 && i == 0:
			return t.Box(fieldNamed(t, a.Ref(0)).UnsafeOffset(), 'J')
		case flags&isField != 0:
			return t.Get(a.Ref(0), "clazz")
		case i == 1:
			return a.Ref(0)
		case kind == classfile.RefInvokeVirtual || kind == classfile.RefInvokeInterface:
			return t.Box(vm.Value(t.VM.Target(a.Ref(0)).Slot), 'J')
		}
		return t.Box(vm.Long(-1), 'J')
	}))
}

// descriptorOf spells a Class, a MethodType or a String.
func descriptorOf(t *vm.Thread, typ vm.Ref) string {
	switch t.ClassOf(typ) {
	case t.VM.ClassClass:
		return t.VM.Mirrored(typ).Descriptor()
	case t.VM.StringClass:
		return t.SymbolOf(typ)
	}
	var params strings.Builder
	types := t.Get(typ, "ptypes")
	for i := range vm.Length(types) {
		params.WriteString(descriptorOf(t, t.Element(types, i)))
	}
	return "(" + params.String() + ")" + descriptorOf(t, t.Get(typ, "rtype"))
}

func resolve(t *vm.Thread, a vm.Args) vm.Value {
	member, caller, speculative := a.Ref(0), t.VM.Mirrored(a.Ref(1)), a.Bool(3)
	c, flags := t.VM.Mirrored(t.Get(member, "clazz")), *vm.Scalar[int32](t, member, "flags")
	name, descriptor := t.SymbolOf(t.Get(member, "name")), descriptorOf(t, t.Get(member, "type"))
	kind := classfile.RefKind(flags >> kindShift & 0xF)
	if speculative && flags&isField == 0 && c.FindMethod(name, descriptor) == nil {
		return vm.Null // the usual miss, which is not worth an exception
	}
	failure := t.Catch(func() {
		t.Link(c)
		if flags&isField != 0 {
			f := t.LinkField(caller, c, name, descriptor)
			setField(t, a.Ref(0), f, kind >= classfile.RefPutField)
			return
		}
		m := t.LinkMethod(caller, c, name, descriptor)
		if m.IsStatic() != (kind == classfile.RefInvokeStatic) || m.Name == classfile.Initializer {
			t.Throw("java/lang/IncompatibleClassChangeError", m.String())
		}
		if kind == classfile.RefInvokeSpecial && caller != nil {
			m = t.Special(caller, c, m)
		}
		if kind == classfile.RefInvokeSpecial && m.Flags.Has(classfile.Abstract) {
			t.Throw("java/lang/AbstractMethodError", m.String())
		}
		setMethod(t, a.Ref(0), c, m, kind != classfile.RefInvokeSpecial)
	})
	if failure == nil {
		return a.Value(0)
	}
	if !speculative || !t.IsInstance(failure, "java/lang/LinkageError") {
		t.ThrowObject(failure)
	}
	return vm.Null
}
