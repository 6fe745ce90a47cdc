package verifier

import (
	"strings"

	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

// A Kind says what a slot holds.
type Kind uint8

const (
	Top Kind = iota // nothing usable: never written, or of different kinds on different paths
	Int
	Float
	Long
	Double
	Half      // the second slot of a long or a double
	Reference // null and uninitialised objects included
)

// A vtype is a verification type: a tag, and above it a class's number in its
// universe or the position of a new instruction.
type vtype uint32

const (
	top     = vtype(Top)
	integer = vtype(Int)
	float   = vtype(Float)
	long    = vtype(Long)
	double  = vtype(Double)
	half    = vtype(Half)
	null    = vtype(Reference)
	object  = null + 1
	rawThis = null + 2 // the receiver of a constructor, until it has called another
	raw     = null + 3 // made by new and not yet constructed

	tagBits = 4
)

func (t vtype) tag() vtype   { return t & (1<<tagBits - 1) }
func (t vtype) payload() int { return int(t >> tagBits) }
func (t vtype) kind() Kind   { return Kind(min(t.tag(), null)) }
func (t vtype) wide() bool   { return t == long || t == double }

func rawAt(position int) vtype { return raw | vtype(position)<<tagBits }

// A universe numbers the classes that one class mentions. Without a loader it
// tells no references apart: all are null, which is assignable to any class.
type universe struct {
	class  *classfile.Class
	loader Hierarchy
	ids    map[string]vtype
	names  []string
}

func (u *universe) kindsOnly() bool { return u.loader == nil }

func (u *universe) named(class string) vtype {
	if u.kindsOnly() {
		return null
	}
	t, ok := u.ids[class]
	if !ok {
		t = object | vtype(len(u.names))<<tagBits
		u.ids[class], u.names = t, append(u.names, class)
	}
	return t
}

func (u *universe) this() vtype { return u.named(u.class.Name) }

func (u *universe) described(field string) vtype {
	switch field[0] {
	case 'L', '[':
		return u.named(classfile.ClassName(field))
	case 'J':
		return long
	case 'F':
		return float
	case 'D':
		return double
	}
	return integer
}

// name is empty unless t is a class or an array.
func (u *universe) name(t vtype) string {
	if t.tag() != object {
		return ""
	}
	return u.names[t.payload()]
}

func (u *universe) show(t vtype) string {
	return [...]string{
		"top", "integer", "float", "long", "double", "half of a long or double", "null",
		"'" + u.name(t) + "'", "uninitializedThis", "uninitialized",
	}[t.tag()]
}

// A loaded is a class with its defining loader; the zero value is above Object.
type loaded struct {
	*classfile.Class
	loader Hierarchy
}

func (u *universe) load(name string) loaded {
	if name == u.class.Name { // a hidden class cannot be looked up
		return loaded{u.class, u.loader}
	}
	return mustLoad(u.loader, name)
}

func mustLoad(loader Hierarchy, name string) loaded {
	class, definer, err := loader.Load(name)
	if err != nil {
		panic(loadFailure{err})
	}
	return loaded{class, definer}
}

func (c loaded) super() loaded {
	if c.Super == "" {
		return loaded{}
	}
	return mustLoad(c.loader, c.Super)
}

func (c loaded) extends(ancestor loaded) bool {
	for c.Class != nil && c.Class != ancestor.Class {
		c = c.super()
	}
	return c.Class != nil
}

func (c loaded) samePackage(other loaded) bool {
	pkg := func(name string) string { return name[:strings.LastIndexByte(name, '/')+1] }
	return c.loader == other.loader && pkg(c.Name) == pkg(other.Name)
}

func (u *universe) assignable(from, to vtype) bool {
	if from == to || to == top {
		return true
	}
	return to.tag() == object && (from == null || from.tag() == object && u.subtype(u.name(from), u.name(to)))
}

func isArray(class string) bool { return strings.HasPrefix(class, "[") }

// element returns the element class of an array of references, or else "".
func element(class string) string {
	if !isArray(class) || !classfile.IsReference(class[1:]) {
		return ""
	}
	return classfile.ClassName(class[1:])
}

// subtype loads as little as it can, and in HotSpot's order: programs rely on
// classes that they never use being allowed to be absent.
func (u *universe) subtype(from, to string) bool {
	switch {
	case from == to || to == classfile.Object:
		return true
	case isArray(to):
		from, to = element(from), element(to)
		return from != "" && to != "" && u.subtype(from, to)
	case isArray(from):
		return to == "java/lang/Cloneable" || to == "java/io/Serializable"
	}
	target := u.load(to)
	return target.Flags.Has(classfile.Interface) || u.load(from).extends(target)
}

// join returns the most exact type to which both are assignable.
func (u *universe) join(a, b vtype) vtype {
	switch {
	case a == b, a.tag() == object && b == null:
		return a
	case a == null && b.tag() == object:
		return b
	case a.tag() == object && b.tag() == object:
		return u.named(u.ancestor(u.name(a), u.name(b)))
	}
	return top
}

func (u *universe) ancestor(a, b string) string {
	switch {
	case element(a) != "" && element(b) != "":
		return classfile.ArrayOf(u.ancestor(element(a), element(b)))
	case a == b:
		return a
	case isArray(a) || isArray(b) || a == classfile.Object || b == classfile.Object:
		return classfile.Object
	}
	other := u.load(b)
	for c := u.load(a); c.Class != nil; c = c.super() {
		// This loader might mean another class by the ancestor's name.
		if other.extends(c) && u.load(c.Name).Class == c.Class {
			return c.Name
		}
	}
	return classfile.Object
}
