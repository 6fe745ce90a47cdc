package reflection

import (
	"slices"
	"strings"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

func addCalls(n vm.Natives) {
	n["jdk/internal/reflect/NativeMethodAccessorImpl.invoke0"] = invoke
	n["jdk/internal/reflect/NativeConstructorAccessorImpl.newInstance0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		m := methodOf(t, a.Ref(0))
		t.Initialize(m.Class)
		args := arguments(t, a.Ref(0), a.Ref(1))
		return wrapped(t, func() vm.Value { return vm.Object(t.Instantiate(m, args...)) })
	}
}

func invoke(t *vm.Thread, a vm.Args) vm.Value {
	m := methodOf(t, a.Ref(0))
	t.Initialize(m.Class)
	if !m.IsStatic() && !t.ClassOf(a.NonNull(1)).Is(m.Class) {
		t.Throw(illegalArgument, "object is not an instance of declaring class")
	}
	args := arguments(t, a.Ref(0), a.Ref(2))
	result := wrapped(t, func() vm.Value {
		if m.IsStatic() {
			return t.Call(m, args...)
		}
		return t.Call(t.Select(t.ClassOf(a.Ref(1)), m), slices.Insert(args, 0, a.Value(1))...)
	})
	return vm.Object(t.Box(result, t.VM.Mirrored(t.Get(a.Ref(0), "returnType")).Kind()))
}

func wrapped(t *vm.Thread, call func() vm.Value) (result vm.Value) {
	if failure := t.Catch(func() { result = call() }); failure != nil {
		t.ThrowObject(t.Construct("java/lang/reflect/InvocationTargetException", "(Ljava/lang/Throwable;)V", vm.Object(failure)))
	}
	return result
}

// arguments checks and unboxes those of a reflective call. It reaches no safepoint unless
// it throws.
func arguments(t *vm.Thread, executable, given vm.Ref) []vm.Value {
	types := t.Get(executable, "parameterTypes")
	args := make([]vm.Value, vm.Length(types), vm.Length(types)+1)
	if given == nil && len(args) > 0 || given != nil && vm.Length(given) != len(args) {
		t.Throw(illegalArgument, "wrong number of arguments")
	}
	for i := range args {
		args[i] = convert(t, t.Element(given, i), t.VM.Mirrored(t.Element(types, i)), "argument type mismatch")
	}
	return args
}

func convert(t *vm.Thread, obj vm.Ref, to *vm.Class, mismatch string) vm.Value {
	if to.Primitive == 0 {
		if obj != nil && !t.ClassOf(obj).Is(to) {
			t.Throw(illegalArgument, mismatch)
		}
		return vm.Object(obj)
	}
	if obj == nil {
		t.Throw(illegalArgument, "")
	}
	v, kind := t.Unbox(obj)
	return widen(t, v, kind, to.Primitive)
}

// widen applies a widening primitive conversion, or throws.
func widen(t *vm.Thread, v vm.Value, from, to byte) vm.Value {
	const order = "BSIJFD"
	rank := strings.IndexByte(order, from)
	if from == 'C' {
		rank = strings.IndexByte(order, 'S')
	}
	switch {
	case from == to:
	case rank < 0 || strings.IndexByte(order, to) <= rank:
		t.Throw(illegalArgument, "argument type mismatch")
	case from == 'F':
		return vm.Double(float64(v.Float()))
	case to == 'F':
		return vm.Float(float32(v))
	case to == 'D':
		return vm.Double(float64(v))
	}
	return v
}

func addArrays(n vm.Natives) {
	natives := vm.Natives{
		"getLength": func(t *vm.Thread, a vm.Args) vm.Value {
			arrayClass(t, a)
			return vm.Value(vm.Length(a.Ref(0)))
		},
		"get": func(t *vm.Thread, a vm.Args) vm.Value {
			offset, c := locate(t, a)
			return vm.Object(t.Box(t.Load(a.Ref(0), offset, c.Kind()), c.Kind()))
		},
		"set": vm.Do(func(t *vm.Thread, a vm.Args) {
			offset, c := locate(t, a)
			v := convert(t, a.Ref(2), c, "array element type mismatch")
			t.Store(a.Ref(0), offset, c.Kind(), v)
		}),
		"newArray": func(t *vm.Thread, a vm.Args) vm.Value {
			return vm.Object(t.NewArray(t.ArrayClass(a.Class(0)), int(a.Int(1))))
		},
		"multiNewArray": func(t *vm.Thread, a vm.Args) vm.Value {
			c, lengths := a.Class(0), slices.Clone(vm.Elements[int32](a.NonNull(1)))
			if len(lengths) == 0 || len(lengths) > classfile.MaxDimensions {
				t.Throw(illegalArgument, "Wrong number of dimensions")
			}
			for range lengths {
				c = t.ArrayClass(c)
			}
			return vm.Object(t.NewMultiArray(c, lengths))
		},
	}
	for name, kind := range map[string]byte{"Boolean": 'Z', "Byte": 'B', "Char": 'C', "Short": 'S', "Int": 'I', "Long": 'J', "Float": 'F', "Double": 'D'} {
		natives["get"+name] = func(t *vm.Thread, a vm.Args) vm.Value {
			offset, c := locate(t, a)
			return widen(t, t.Load(a.Ref(0), offset, c.Kind()), c.Kind(), kind)
		}
		natives["set"+name] = vm.Do(func(t *vm.Thread, a vm.Args) {
			offset, c := locate(t, a)
			v := widen(t, a.Value(2), kind, c.Kind())
			t.Store(a.Ref(0), offset, c.Kind(), v)
		})
	}
	n.Add("java/lang/reflect/Array", natives)
}

func arrayClass(t *vm.Thread, a vm.Args) *vm.Class {
	c := t.ClassOf(a.NonNull(0))
	if !c.IsArray() {
		t.Throw(illegalArgument, "Argument is not an array")
	}
	return c
}

// locate returns the place and the type of the element that the arguments name.
func locate(t *vm.Thread, a vm.Args) (tenure.Offset, *vm.Class) {
	c, i := arrayClass(t, a), int(a.Int(1))
	if i < 0 || i >= vm.Length(a.Ref(0)) {
		t.Throw("java/lang/ArrayIndexOutOfBoundsException", "")
	}
	return c.ElementOffset(i), c.Component
}
