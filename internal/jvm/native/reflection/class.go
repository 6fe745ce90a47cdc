// Package reflection holds the native methods with which Java code looks at classes and
// calls their members: those of java.lang.Class, java.lang.reflect and java.lang.invoke.
package reflection

import (
	"slices"

	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

const illegalArgument = "java/lang/IllegalArgumentException"

// Natives returns the natives for one VM.
func Natives() vm.Natives {
	n := vm.Natives{}
	for _, add := range []func(vm.Natives){addClass, addNesting, addMembers, addPool, addCalls, addArrays, addHandles, addCallers} {
		add(n)
	}
	return n
}

// is makes a native of a question about the class that is its first argument.
func is(f func(*vm.Class) bool) vm.Native {
	return func(_ *vm.Thread, a vm.Args) vm.Value { return vm.Bool(f(a.Class(0))) }
}

// fromFile makes a native that reads a class's file, and is null where there is none.
func fromFile(f func(t *vm.Thread, c *vm.Class) vm.Ref) vm.Native {
	return func(t *vm.Thread, a vm.Args) vm.Value {
		if c := a.Class(0); c.File != nil {
			return vm.Object(f(t, c))
		}
		return vm.Null
	}
}

func field(name string) vm.Native {
	return func(t *vm.Thread, a vm.Args) vm.Value { return vm.Object(t.Get(a.NonNull(0), name)) }
}

func addClass(n vm.Natives) {
	n.Add("java/lang/Class", vm.Natives{
		"isInterface": is((*vm.Class).IsInterface),
		"isArray":     is((*vm.Class).IsArray),
		"isPrimitive": is(func(c *vm.Class) bool { return c.Primitive != 0 }),
		"isHidden":    is(func(c *vm.Class) bool { return c.Hidden }),
		"isRecord0":   is(isRecord),
		"isInstance": func(t *vm.Thread, a vm.Args) vm.Value {
			return vm.Bool(a.Ref(1) != nil && t.ClassOf(a.Ref(1)).Is(t.VM.Mirrored(a.Ref(0))))
		},
		"isAssignableFrom": func(_ *vm.Thread, a vm.Args) vm.Value { return vm.Bool(a.Class(1).Is(a.Class(0))) },
		"initClassName": func(t *vm.Thread, a vm.Args) vm.Value {
			name := t.Symbol(a.Class(0).String())
			t.Set(a.Ref(0), "name", name)
			return vm.Object(name)
		},
		"getSuperclass": func(_ *vm.Thread, a vm.Args) vm.Value {
			if c := a.Class(0); !c.IsInterface() {
				return vm.MirrorOf(c.Super)
			}
			return vm.Null
		},
		"getInterfaces0":       func(t *vm.Thread, a vm.Args) vm.Value { return vm.Object(t.Mirrors(a.Class(0).Interfaces)) },
		"getModifiers":         func(_ *vm.Thread, a vm.Args) vm.Value { return vm.Value(a.Class(0).Modifiers()) },
		"getPrimitiveClass":    func(t *vm.Thread, a vm.Args) vm.Value { return vm.MirrorOf(t.VM.PrimitiveClass(a.String(0))) },
		"getProtectionDomain0": field("protectionDomain"),
		"setSigners":           vm.Do(func(t *vm.Thread, a vm.Args) { t.Set(a.Ref(0), "signers", a.Ref(1)) }),
		"getSigners": func(t *vm.Thread, a vm.Args) vm.Value {
			if signers := t.Get(a.Ref(0), "signers"); signers != nil {
				return t.CallVirtual("clone", "()Ljava/lang/Object;", vm.Object(signers))
			}
			return vm.Null
		},
		"getGenericSignature0":  fromFile(func(t *vm.Thread, c *vm.Class) vm.Ref { return signature(t, c, c.File.Attributes) }),
		"getRawAnnotations":     fromFile(func(t *vm.Thread, c *vm.Class) vm.Ref { return attribute(t, c, c.File.Attributes, annotations) }),
		"getRawTypeAnnotations": fromFile(func(t *vm.Thread, c *vm.Class) vm.Ref { return attribute(t, c, c.File.Attributes, typeAnnotations) }),
	})
	n["java/security/AccessController.getProtectionDomain"] = field("protectionDomain")
	n["jdk/internal/reflect/Reflection.getClassAccessFlags"] = func(_ *vm.Thread, a vm.Args) vm.Value { return vm.Value(a.Class(0).Flags) }
	n["java/lang/Class.getClassAccessFlagsRaw0"] = n["jdk/internal/reflect/Reflection.getClassAccessFlags"]
	n["java/lang/Class.getClassFileVersion0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		if file := a.Class(0).File; file != nil {
			return vm.Int(int32(file.Minor)<<16 | int32(file.Major))
		}
		return vm.Value(t.VM.Release.ClassVersion())
	}
	n["java/io/ObjectStreamClass.initNative"] = vm.Nothing
	n["java/io/ObjectStreamClass.hasStaticInitializer"] = is(func(c *vm.Class) bool { return c.DeclaredMethod(classfile.Initializer, "()V") != nil })
}

func isRecord(c *vm.Class) bool {
	return c.Super != nil && c.Super.Name == "java/lang/Record" && c.File.RecordComponents() != nil
}

func addNesting(n vm.Natives) {
	n.Add("java/lang/Class", vm.Natives{
		"getDeclaringClass0": fromFile(func(t *vm.Thread, c *vm.Class) vm.Ref {
			if entry, _ := c.Nesting(); entry.Outer != 0 {
				return t.TypeOf(c, "L"+c.File.Pool.Text(entry.Outer)+";").Mirror()
			}
			return nil
		}),
		"getSimpleBinaryName0": fromFile(func(t *vm.Thread, c *vm.Class) vm.Ref {
			if entry, _ := c.Nesting(); entry.Name != 0 {
				return t.Symbol(c.File.Pool.UTF8(entry.Name))
			}
			return nil
		}),
		"getEnclosingMethod0": fromFile(enclosingMethod),
		"getDeclaredClasses0": declaredClasses,
		"getNestHost0":        func(t *vm.Thread, a vm.Args) vm.Value { return vm.MirrorOf(t.NestHost(a.Class(0))) },
		"getNestMembers0": fromFile(func(t *vm.Thread, c *vm.Class) vm.Ref {
			host := t.NestHost(c)
			members := slices.DeleteFunc(loadable(t, host, host.File.NestMembers()), func(m *vm.Class) bool { return t.NestHost(m) != host })
			return t.Mirrors(append([]*vm.Class{host}, members...))
		}),
		"getPermittedSubclasses0": fromFile(func(t *vm.Thread, c *vm.Class) vm.Ref {
			if permitted := c.File.PermittedSubclasses(); permitted != nil {
				return t.Mirrors(loadable(t, c, permitted))
			}
			return nil
		}),
	})
	n["jdk/internal/reflect/Reflection.areNestMates"] = func(t *vm.Thread, a vm.Args) vm.Value {
		return vm.Bool(t.NestHost(a.Class(0)) == t.NestHost(a.Class(1)))
	}
}

// loadable leaves out the classes that cannot be loaded.
func loadable(t *vm.Thread, c *vm.Class, entries []classfile.Index) (classes []*vm.Class) {
	for _, index := range entries {
		failure := t.Catch(func() { classes = append(classes, t.ResolveClass(c, index)) })
		if t.IsInstance(failure, "java/lang/VirtualMachineError") {
			t.ThrowObject(failure)
		}
	}
	return classes
}

func declaredClasses(t *vm.Thread, a vm.Args) vm.Value {
	var classes []*vm.Class
	if c := a.Class(0); c.File != nil {
		for _, entry := range c.File.InnerClasses() {
			if entry.Outer != 0 && c.File.Pool.Text(entry.Outer) == c.Name {
				classes = append(classes, t.ResolveClass(c, entry.Inner))
			}
		}
	}
	return vm.Object(t.Mirrors(classes))
}

func enclosingMethod(t *vm.Thread, c *vm.Class) vm.Ref {
	class, method := c.File.EnclosingMethod()
	if class == 0 {
		return nil
	}
	return t.ArrayOf(t.VM.ObjectClass, 3, func(i int) vm.Ref {
		switch {
		case i == 0:
			return t.ResolveClass(c, class).Mirror()
		case method == 0:
			return nil
		}
		name, descriptor := c.File.Pool.NameAndType(method)
		return t.Symbol([]string{name, descriptor}[i-1])
	})
}
