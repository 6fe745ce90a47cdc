package reflection

import (
	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

const (
	annotations     = "RuntimeVisibleAnnotations"
	typeAnnotations = "RuntimeVisibleTypeAnnotations"

	fieldClass       = "java/lang/reflect/Field"
	methodClass      = "java/lang/reflect/Method"
	constructorClass = "java/lang/reflect/Constructor"

	fieldModifiers  = 0x50DF
	methodModifiers = 0x1DFF
)

func addMembers(n vm.Natives) {
	n.Add("java/lang/Class", vm.Natives{
		"getDeclaredFields0": func(t *vm.Thread, a vm.Args) vm.Value {
			c := a.Class(0)
			t.Link(c)
			var fields []*vm.Field
			for i := range c.Fields {
				if f := &c.Fields[i]; !a.Bool(1) || f.Flags.Has(classfile.Public) {
					fields = append(fields, f)
				}
			}
			return vm.Object(t.ArrayOf(t.Class(fieldClass), len(fields), func(i int) vm.Ref { return newField(t, fields[i]) }))
		},
		"getDeclaredMethods0":      declared(methodClass),
		"getDeclaredConstructors0": declared(constructorClass),
		"getRecordComponents0":     fromFile(recordComponents),
	})
	n["java/lang/reflect/Executable.getParameters0"] = parameters
	n["java/lang/reflect/Executable.getTypeAnnotationBytes0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		m := methodOf(t, a.Ref(0))
		return vm.Object(attribute(t, m.Class, m.Attributes, typeAnnotations))
	}
	n[fieldClass+".getTypeAnnotationBytes0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		f := FieldOf(t, a.Ref(0))
		return vm.Object(attribute(t, f.Class, f.Attributes, typeAnnotations))
	}
}

// FieldOf returns what a java.lang.reflect.Field stands for. It is not a safepoint.
func FieldOf(t *vm.Thread, obj vm.Ref) *vm.Field {
	return &t.VM.Mirrored(t.Get(obj, "clazz")).Fields[*vm.Scalar[int32](t, obj, "slot")]
}

func methodOf(t *vm.Thread, obj vm.Ref) *vm.Method {
	return &t.VM.Mirrored(t.Get(obj, "clazz")).Methods[*vm.Scalar[int32](t, obj, "slot")]
}

func attribute(t *vm.Thread, c *vm.Class, table classfile.Attributes, name string) vm.Ref {
	if body := c.File.Attribute(table, name); body != nil {
		return vm.NewArrayOf(t, body)
	}
	return nil
}

func signature(t *vm.Thread, c *vm.Class, table classfile.Attributes) vm.Ref {
	if s := c.File.Signature(table); s != "" {
		return t.Symbol(s)
	}
	return nil
}

// A builder fills in the fields of a reflection object, which stays in the current scope.
type builder struct {
	t *vm.Thread
	tenure.Handle[tenure.Object]
}

func build(t *vm.Thread, class string, c *vm.Class, member *classfile.Member) builder {
	b := builder{t, tenure.Keep(t.M, t.New(t.Class(class)))}
	b.set("clazz", c.Mirror())
	b.set("signature", signature(t, c, member.Attributes))
	b.set("annotations", attribute(t, c, member.Attributes, annotations))
	if class != constructorClass {
		b.set("name", t.Symbol(member.Name))
	}
	return b
}

func (b builder) set(field string, v vm.Ref) { b.t.Set(b.Get(), field, v) }

func (b builder) place(slot int, modifiers classfile.Flags) vm.Ref {
	*vm.Scalar[int32](b.t, b.Get(), "slot"), *vm.Scalar[int32](b.t, b.Get(), "modifiers") = int32(slot), int32(modifiers)
	return b.Get()
}

// isTrustedFinal reports whether not even reflection may change a field.
func isTrustedFinal(f *vm.Field) bool {
	return f.Flags.Has(classfile.Final) && (f.IsStatic() || f.Class.Hidden || isRecord(f.Class))
}

func newField(t *vm.Thread, f *vm.Field) vm.Ref {
	b := build(t, fieldClass, f.Class, f.Member)
	b.set("type", t.TypeOf(f.Class, f.Descriptor).Mirror())
	*vm.Scalar[bool](t, b.Get(), "trustedFinal") = isTrustedFinal(f)
	return b.place(f.Slot, f.Flags&fieldModifiers)
}

func classFor(m *vm.Method) string {
	switch m.Name {
	case classfile.Constructor:
		return constructorClass
	case classfile.Initializer:
		return ""
	}
	return methodClass
}

func newMethod(t *vm.Thread, m *vm.Method) vm.Ref {
	c := m.Class
	b := build(t, classFor(m), c, m.Member)
	b.set("parameterTypes", t.Mirrors(t.ParamTypes(c, m.Descriptor)))
	thrown := c.File.Exceptions(m.Member)
	b.set("exceptionTypes", t.ArrayOf(t.VM.ClassClass, len(thrown), func(i int) vm.Ref { return t.ResolveClass(c, thrown[i]).Mirror() }))
	b.set("parameterAnnotations", attribute(t, c, m.Attributes, "RuntimeVisibleParameterAnnotations"))
	if m.Name != classfile.Constructor {
		b.set("returnType", t.TypeOf(c, classfile.Result(m.Descriptor)).Mirror())
		b.set("annotationDefault", attribute(t, c, m.Attributes, "AnnotationDefault"))
	}
	return b.place(m.Slot, m.Flags&methodModifiers)
}

func declared(class string) vm.Native {
	return func(t *vm.Thread, a vm.Args) vm.Value {
		c := a.Class(0)
		t.Link(c)
		var methods []*vm.Method
		for i := range c.Methods {
			if m := &c.Methods[i]; classFor(m) == class && (!a.Bool(1) || m.Flags.Has(classfile.Public)) {
				methods = append(methods, m)
			}
		}
		return vm.Object(t.ArrayOf(t.Class(class), len(methods), func(i int) vm.Ref { return newMethod(t, methods[i]) }))
	}
}

func recordComponents(t *vm.Thread, c *vm.Class) vm.Ref {
	const class = "java/lang/reflect/RecordComponent"
	components := c.File.RecordComponents()
	return t.ArrayOf(t.Class(class), len(components), func(i int) vm.Ref {
		component := &components[i]
		b := build(t, class, c, component)
		b.set("type", t.TypeOf(c, component.Descriptor).Mirror())
		b.set("typeAnnotations", attribute(t, c, component.Attributes, typeAnnotations))
		if accessor := c.DeclaredMethod(component.Name, "()"+component.Descriptor); accessor != nil {
			b.set("accessor", newMethod(t, accessor))
		}
		return b.Get()
	})
}

func parameters(t *vm.Thread, a vm.Args) vm.Value {
	const class = "java/lang/reflect/Parameter"
	m := methodOf(t, a.Ref(0))
	all, pool := m.Class.File.Parameters(m.Member), &m.Class.File.Pool
	if all == nil {
		return vm.Null
	}
	return vm.Object(t.ArrayOf(t.Class(class), len(all), func(i int) vm.Ref {
		var name vm.Ref
		if index := all[i].Name; index != 0 {
			name = t.Symbol(pool.UTF8(entry(t, pool, int32(index), classfile.TagUTF8)))
		}
		return t.Construct(class, "(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V", vm.Object(name), vm.Value(all[i].Flags), a.Value(0), vm.Value(i))
	}))
}

// entry checks an index that comes from an annotation, which the parser has not read.
func entry(t *vm.Thread, pool *classfile.Pool, index int32, tag classfile.Tag) classfile.Index {
	if index <= 0 || int(index) >= pool.Len() {
		t.Throw(illegalArgument, "Constant pool index out of bounds")
	}
	if pool.Tag(classfile.Index(index)) != tag {
		t.Throw(illegalArgument, "Wrong type at constant pool index")
	}
	return classfile.Index(index)
}

// addPool supplies the part of ConstantPool that annotations need.
func addPool(n vm.Natives) {
	const class = "jdk/internal/reflect/ConstantPool"
	n["java/lang/Class.getConstantPool"] = fromFile(func(t *vm.Thread, c *vm.Class) vm.Ref {
		pool := t.New(t.Class(class))
		t.Set(pool, "constantPoolOop", c.Mirror())
		return pool
	})
	constant := func(tag classfile.Tag) vm.Native {
		return func(t *vm.Thread, a vm.Args) vm.Value {
			c := a.Class(1)
			index := entry(t, &c.File.Pool, a.Int(2), tag)
			if tag == classfile.TagUTF8 {
				return vm.Object(t.Symbol(c.File.Pool.UTF8(index)))
			}
			return t.Constant(c, index)
		}
	}
	n.Add(class, vm.Natives{
		"getSize0":   func(_ *vm.Thread, a vm.Args) vm.Value { return vm.Value(a.Class(1).File.Pool.Len()) },
		"getUTF8At0": constant(classfile.TagUTF8), "getStringAt0": constant(classfile.TagString), "getClassAt0": constant(classfile.TagClass),
		"getIntAt0": constant(classfile.TagInteger), "getLongAt0": constant(classfile.TagLong),
		"getFloatAt0": constant(classfile.TagFloat), "getDoubleAt0": constant(classfile.TagDouble),
	})
}
