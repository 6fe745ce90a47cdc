package vm

import (
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

// Verified code has proved its offsets, so nothing here checks them again.

// headerSize is how far an object's body lies from where offsets count.
const headerSize = 8

func inside(obj Ref, distance int32) unsafe.Pointer { return unsafe.Add(unsafe.Pointer(obj), distance) }

func at[T any](obj Ref, offset tenure.Offset) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(obj), offset-headerSize))
}

// Reach reads a reference at an offset that is known to hold one. It is not a safepoint.
func (t *Thread) Reach(obj Ref, offset tenure.Offset) Ref {
	if t.VM.wide {
		return at[tenure.WideField[tenure.Object]](obj, offset).Get(t.M)
	}
	return at[tenure.Field[tenure.Object]](obj, offset).Get(t.M)
}

// Length returns the length of an array.
func Length(array Ref) int { return int(*(*uint32)(unsafe.Pointer(array))) }

func outside(array Ref, i Value) bool {
	return array == nil || uint(i) >= uint(*(*uint32)(unsafe.Pointer(array)))
}

func element[T any](array Ref, i Value) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(array), max(4, unsafe.Sizeof(*new(T)))+uintptr(i)*unsafe.Sizeof(*new(T))))
}

// A Primitive is the Go type of the elements of an array.
type Primitive interface {
	byte | uint16 | int16 | int32 | int64 | float32 | float64
}

// Elements returns a view of an array, which is good until the next safepoint.
func Elements[E Primitive](array Ref) []E { return unsafe.Slice(element[E](array, 0), Length(array)) }

// ElementOffset returns where an element of an array of this class lies.
func (c *Class) ElementOffset(i int) tenure.Offset { return c.layout.Index(i) }

// Element reads an array of references. It is not a safepoint.
func (t *Thread) Element(array Ref, i int) Ref {
	return t.M.GetRef(array, t.ClassOf(array).layout.Index(i))
}

// SetElement writes one, with no check of the value's class. It is not a safepoint.
func (t *Thread) SetElement(array Ref, i int, v Ref) {
	t.Publish()
	t.M.SetRef(array, t.ClassOf(array).layout.Index(i), v)
}

// New returns an instance on which no constructor has run.
func (t *Thread) New(c *Class) Ref { return c.layout.New(t.M) }

// RegisterFinalizer has finalize called on a new object, if its class needs that.
func (t *Thread) RegisterFinalizer(obj Ref) Ref {
	if !t.ClassOf(obj).finalizable {
		return obj
	}
	return tenure.Scope(t.M, func() Ref {
		kept := tenure.Keep(t.M, obj)
		t.CallStatic("java/lang/ref/Finalizer", "register", "(Ljava/lang/Object;)V", Object(obj))
		return kept.Get()
	})
}

// NewArray returns a zeroed array of an array class.
func (t *Thread) NewArray(c *Class, length int) Ref {
	if length < 0 {
		t.Throwf("java/lang/NegativeArraySizeException", "%d", length)
	}
	return c.layout.NewArray(t.M, length)
}

// NewMultiArray returns arrays within arrays, as deep as there are lengths.
func (t *Thread) NewMultiArray(c *Class, lengths []int32) Ref {
	for _, length := range lengths {
		if length < 0 {
			return t.NewArray(c, int(length))
		}
	}
	if len(lengths) == 1 {
		return t.NewArray(c, int(lengths[0]))
	}
	return t.ArrayOf(c.Component, int(lengths[0]), func(int) Ref { return t.NewMultiArray(c.Component, lengths[1:]) })
}

// NewArrayOf returns a copy of some elements, which must lie outside the heap.
func NewArrayOf[E Primitive](t *Thread, elements []E) Ref {
	var kind byte
	switch any(*new(E)).(type) {
	case byte:
		kind = 'B'
	case uint16:
		kind = 'C'
	case int16:
		kind = 'S'
	case int32:
		kind = 'I'
	case int64:
		kind = 'J'
	case float32:
		kind = 'F'
	case float64:
		kind = 'D'
	}
	array := t.NewArray(t.ArrayClass(t.VM.primitives[kind]), len(elements))
	copy(Elements[E](array), elements)
	return array
}

// ArrayOf returns an array of the results of a function, which may reach safepoints.
func (t *Thread) ArrayOf(component *Class, length int, element func(i int) Ref) Ref {
	return tenure.Scope(t.M, func() Ref {
		array := tenure.Keep(t.M, t.NewArray(t.ArrayClass(component), length))
		for i := range length {
			v := tenure.Scope(t.M, func() Ref { return element(i) })
			t.SetElement(array.Get(), i, v)
		}
		return array.Get()
	})
}

// Mirrors returns an array of java.lang.Class.
func (t *Thread) Mirrors(classes []*Class) Ref {
	return t.ArrayOf(t.VM.ClassClass, len(classes), func(i int) Ref { return classes[i].Mirror() })
}

// offsetOf finds a field in the layout of an object, which may hold statics. If
// several classes declare the name, it is that of the one nearest to Object, so that a
// program cannot hide a field of the library's.
func (t *Thread) offsetOf(obj Ref, name string) tenure.Offset {
	c := t.ClassOf(obj)
	if c == t.VM.ObjectClass {
		t.VM.mu.Lock()
		defer t.VM.mu.Unlock()
		return t.VM.staticsOf[t.M.LayoutID(obj)].DeclaredField(name, "").Offset
	}
	var offset tenure.Offset
	for k := c; k != nil; k = k.Super {
		if f := k.DeclaredField(name, ""); f != nil && !f.IsStatic() {
			offset = f.Offset
		}
	}
	if offset == 0 {
		return c.layout.Offset(name) // an injected field
	}
	return offset
}

// Scalar returns a field of a class of the JDK, by name. It is not a safepoint.
func Scalar[T tenure.Scalar](t *Thread, obj Ref, name string) *T {
	return tenure.ScalarAt[T](t.M, obj, t.offsetOf(obj, name))
}

// Get is [Scalar] for reading a reference. It is not a safepoint.
func (t *Thread) Get(obj Ref, name string) Ref { return t.M.GetRef(obj, t.offsetOf(obj, name)) }

// Set is [Scalar] for writing a reference. It is not a safepoint.
func (t *Thread) Set(obj Ref, name string, v Ref) {
	t.Publish()
	t.M.SetRef(obj, t.offsetOf(obj, name), v)
}

// Load is a volatile read of a field or an element of the given kind. It is not a
// safepoint.
func (t *Thread) Load(obj Ref, offset tenure.Offset, kind byte) Value {
	switch kind {
	case 'Z', 'B':
		return Value(tenure.LoadScalar(at[int8](obj, offset)))
	case 'C':
		return Value(tenure.LoadScalar(at[uint16](obj, offset)))
	case 'S':
		return Value(tenure.LoadScalar(at[int16](obj, offset)))
	case 'I', 'F':
		return Value(tenure.LoadScalar(at[int32](obj, offset)))
	case 'J', 'D':
		return tenure.LoadScalar(at[Value](obj, offset))
	}
	return Object(t.M.LoadRef(obj, offset))
}

// Store is a volatile write. It is not a safepoint.
func (t *Thread) Store(obj Ref, offset tenure.Offset, kind byte, v Value) {
	switch kind {
	case 'Z':
		tenure.StoreScalar(at[int8](obj, offset), int8(v&1))
	case 'B':
		tenure.StoreScalar(at[int8](obj, offset), int8(v))
	case 'C', 'S':
		tenure.StoreScalar(at[int16](obj, offset), int16(v))
	case 'I', 'F':
		tenure.StoreScalar(at[int32](obj, offset), int32(v))
	case 'J', 'D':
		tenure.StoreScalar(at[Value](obj, offset), v)
	default:
		t.M.StoreRef(obj, offset, v.Ref())
	}
}

var boxes = map[byte]string{
	'Z': "java/lang/Boolean", 'B': "java/lang/Byte", 'C': "java/lang/Character", 'S': "java/lang/Short",
	'I': "java/lang/Integer", 'J': "java/lang/Long", 'F': "java/lang/Float", 'D': "java/lang/Double",
}

// Box returns a value of the given kind as an object, which is null for void.
func (t *Thread) Box(v Value, kind byte) Ref {
	switch kind {
	case 'V':
		return nil
	case 'L':
		return v.Ref()
	}
	c := t.Class(boxes[kind])
	box := t.New(c)
	t.Store(box, c.DeclaredField("value", "").Offset, kind, v)
	return box
}

// Unbox returns the primitive value in an object and its kind, which is L if the
// object is not a box. It is not a safepoint.
func (t *Thread) Unbox(obj Ref) (Value, byte) {
	if c := t.ClassOf(obj); c.Loader == t.VM.Boot && c.Flags.Has(classfile.Final) {
		if f := c.DeclaredField("value", ""); f != nil && boxes[f.Kind()] == c.Name {
			return t.Load(obj, f.Offset, f.Kind()), f.Kind()
		}
	}
	return Object(obj), 'L'
}

// Address returns what Unsafe means by a base and an offset: a raw address if base is
// null. It is good until the next safepoint.
func Address(base Ref, offset int64) unsafe.Pointer {
	if base == nil {
		return unsafe.Add(nil, offset)
	}
	return unsafe.Add(unsafe.Pointer(base), offset-headerSize)
}
