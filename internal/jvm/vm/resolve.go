package vm

import (
	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

// A resolution is what an entry of a constant pool has turned out to mean.
type resolution struct {
	class   *Class
	field   *Field
	method  *Method
	site    *callSite // of a signature polymorphic method
	root    *Ref      // of a constant that is an object
	value   Value     // of any other
	failure *Ref      // a LinkageError, instead of all those
}

// resolve returns the first result that any thread's f has given for an entry. If that
// was a LinkageError, every attempt fails in the same way (JVMS 5.4.3).
func (t *Thread) resolve(c *Class, index classfile.Index, f func() resolution) *resolution {
	entry := &c.resolved[index]
	if entry.Load() == nil {
		var r resolution
		r.failure = t.tryLinking(c, func() { r = f() })
		if entry.CompareAndSwap(nil, &r) && r.failure != nil {
			t.ThrowObject(*r.failure)
		}
	}
	r := entry.Load()
	if r.failure != nil {
		t.throwAgain(r.failure)
	}
	return r
}

// tryLinking runs f, and returns a root of c's for the LinkageError that it throws, or nil.
// Anything else, such as an OutOfMemoryError, is not final and is thrown on.
func (t *Thread) tryLinking(c *Class, f func()) *Ref {
	failure := t.Catch(f)
	if failure == nil {
		return nil
	}
	if !t.IsInstance(failure, linkageError) {
		t.ThrowObject(failure)
	}
	return t.constant(c, failure)
}

// throwAgain throws an error with the class, message and cause of an earlier one, and
// with the present stack.
func (t *Thread) throwAgain(earlier *Ref) {
	constructor := t.ClassOf(*earlier).DeclaredMethod(classfile.Constructor, "("+stringType+")V")
	if constructor == nil {
		t.ThrowObject(*earlier)
	}
	again := t.Instantiate(constructor, Object(t.Get(*earlier, "detailMessage")))
	if cause := t.Get(*earlier, "cause"); cause != *earlier { // which means that it has none
		t.Set(again, "cause", cause)
	}
	t.ThrowObject(again)
}

// ResolveClass returns the class that an entry of c's constant pool names.
func (t *Thread) ResolveClass(c *Class, index classfile.Index) *Class {
	return t.resolve(c, index, func() resolution {
		class := t.loadFor(c, c.File.Pool.Text(index))
		if !t.VM.canSee(c, class) {
			t.Throwf(illegalAccess, "failed to access class %v from class %v", class, c)
		}
		return resolution{class: class, root: class.mirror}
	}).class
}

func (t *Thread) resolveField(c *Class, index classfile.Index) *Field {
	return t.resolve(c, index, func() resolution {
		ref := c.File.Pool.Ref(index)
		return resolution{field: t.LinkField(c, t.ResolveClass(c, ref.ClassIndex), ref.Name, ref.Descriptor)}
	}).field
}

// LinkField finds a field for the code of a class, or with no checks if from is nil.
func (t *Thread) LinkField(from, c *Class, name, descriptor string) *Field {
	f := c.FindField(name, descriptor)
	if f == nil {
		t.Throw("java/lang/NoSuchFieldError", name)
	}
	if from != nil && !from.trusted {
		if !t.CanUse(from, c, f.Class, f.Member) {
			t.Throwf(illegalAccess, "class %v tried to access %sfield %v.%s", from, visibility(f.Flags), f.Class, name)
		}
		t.constrain(from, f.Class, descriptor)
	}
	return f
}

func (t *Thread) resolveMethod(c *Class, index classfile.Index) *resolution {
	return t.resolve(c, index, func() resolution {
		ref := c.File.Pool.Ref(index)
		class := t.ResolveClass(c, ref.ClassIndex)
		if wanted := c.File.Pool.Tag(index) == classfile.TagInterfaceMethodref; wanted && !class.IsInterface() {
			t.Throwf(incompatibleChange, "Found class %v, but interface was expected", class)
		} else if !wanted && class.IsInterface() {
			t.Throwf(incompatibleChange, "Found interface %v, but class was expected", class)
		}
		if m := class.polymorphic(ref.Name); m != nil && m.Flags.Has(classfile.Public) {
			return resolution{class: class, method: m, site: t.linkPolymorphic(c, class, ref)}
		}
		return resolution{class: class, method: t.LinkMethod(c, class, ref.Name, ref.Descriptor)}
	})
}

// LinkMethod is [Thread.LinkField] for a method.
func (t *Thread) LinkMethod(from, c *Class, name, descriptor string) *Method {
	m := c.FindMethod(name, descriptor)
	if declared := c.polymorphic(name); declared != nil && redirects[name] != nil {
		m = t.VM.intrinsic(declared, descriptor)
	}
	if m == nil || name == classfile.Constructor && m.Class != c {
		t.Throw(noSuchMethod, describe(c, name, descriptor))
	}
	if from != nil && !from.trusted {
		if !t.CanUse(from, c, m.Class, m.Member) {
			t.Throwf(illegalAccess, "class %v tried to access %smethod %v", from, visibility(m.Flags), m)
		}
		t.constrain(from, m.Class, descriptor)
	}
	return m
}

// Special returns what invokespecial calls in the code of from, given the class and the
// method that it names.
func (t *Thread) Special(from, named *Class, m *Method) *Method {
	if m.Name == classfile.Constructor || named.IsInterface() || from == named || !from.Is(named) || from.unchecked || m.IsStatic() {
		return m
	}
	for c := from.Super; c != nil; c = c.Super {
		if own := c.DeclaredMethod(m.Name, m.Descriptor); own != nil && !own.IsStatic() {
			return own
		}
	}
	inherited, _ := from.Super.mostSpecific(m.Name, m.Descriptor)
	return inherited
}

// Constant returns a loadable entry of c's constant pool.
func (t *Thread) Constant(c *Class, index classfile.Index) Value {
	switch pool := &c.File.Pool; pool.Tag(index) {
	case classfile.TagInteger, classfile.TagFloat:
		return Int(int32(pool.Bits32(index)))
	case classfile.TagLong, classfile.TagDouble:
		return Value(pool.Bits64(index))
	}
	r := t.resolveConstant(c, index)
	if r.root == nil {
		return r.value
	}
	return Object(*r.root)
}

func (t *Thread) resolveConstant(c *Class, index classfile.Index) *resolution {
	pool := &c.File.Pool
	if pool.Tag(index) == classfile.TagClass {
		t.ResolveClass(c, index)
	}
	return t.resolve(c, index, func() resolution {
		obj := tenure.Scope(t.M, func() Ref {
			switch pool.Tag(index) {
			case classfile.TagString:
				return t.Symbol(pool.Text(index))
			case classfile.TagMethodType:
				return t.MethodType(c, pool.Text(index))
			case classfile.TagMethodHandle:
				return t.methodHandle(c, index)
			default:
				return t.dynamicConstant(c, index)
			}
		})
		if constantKind(pool, index) != 'L' {
			v, _ := t.Unbox(obj)
			return resolution{value: v}
		}
		return resolution{root: t.constant(c, obj)}
	})
}

func constantKind(pool *classfile.Pool, index classfile.Index) byte {
	switch pool.Tag(index) {
	case classfile.TagInteger:
		return 'I'
	case classfile.TagFloat:
		return 'F'
	case classfile.TagLong:
		return 'J'
	case classfile.TagDouble:
		return 'D'
	case classfile.TagDynamic:
		return kindOf(pool.Descriptor(index))
	default:
		return 'L'
	}
}
