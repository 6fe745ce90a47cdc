package vm

import (
	"unsafe"

	"github.com/tenure-gc/tenure"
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

// Address returns the place of what [VM.Locate] has found: a raw address if base is
// null. It is good until the next safepoint.
func Address(base Ref, offset int64) unsafe.Pointer {
	if base == nil {
		return unsafe.Add(nil, offset)
	}
	return unsafe.Add(unsafe.Pointer(base), offset-headerSize)
}

// StaticBit is set in the offset that Unsafe and method handles get for a static field. Their
// base for it is the mirror, as the library insists, though the field lies in [Class.Statics].
// No offset in an array is so large.
const StaticBit = 1 << 40

// UnsafeOffset returns where Unsafe finds a field, from an instance or from the mirror.
func (f *Field) UnsafeOffset() Value { return Value(f.Offset) | StaticBit*Bool(f.IsStatic()) }

// Locate turns a base and an offset that were given to Unsafe into those of the variable.
// Whatever stands in for a method of Unsafe must do likewise. It is not a safepoint.
func (vm *VM) Locate(base Ref, offset int64) (Ref, int64) {
	if offset&StaticBit != 0 && base != nil {
		return vm.Mirrored(base).Statics(), offset &^ StaticBit
	}
	return base, offset
}
