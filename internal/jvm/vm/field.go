package vm

import (
	"maps"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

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
	var known map[string]tenure.Offset
	if p := c.offsets.Load(); p != nil {
		known = *p
	}
	offset, ok := known[name]
	if !ok {
		offset = c.searchOffset(name)
		more := map[string]tenure.Offset{name: offset}
		maps.Copy(more, known)
		c.offsets.Store(&more) // a race only loses an entry
	}
	return offset
}

func (c *Class) searchOffset(name string) (offset tenure.Offset) {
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

// Static reads a static field of a class of the JDK, by name. It is not a safepoint.
func (t *Thread) Static(c *Class, name string) Value {
	f := c.DeclaredField(name, "")
	return t.Load(c.Statics(), f.Offset, f.Kind())
}
