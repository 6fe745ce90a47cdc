package vm

import (
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/archive"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/code"
)

// A Class is a class, an interface, an array class or a primitive type.
type Class struct {
	// display holds the class and its superclasses, each at its place, and then a cache
	// of the supertypes that have no fixed place.
	display [primaries + cached]uintptr
	place   uint8
	layout  *tenure.DynamicLayout
	vtable  []*Method
	// selected is a hash table of the methods that interface calls have chosen.
	selected [64]atomic.Pointer[selection]

	Name       string // internal: java/lang/String, [I, int
	Flags      classfile.Flags
	File       *classfile.Class // nil for an array or a primitive type
	Loader     *Loader
	Module     *Module
	Super      *Class
	Interfaces []*Class
	Component  *Class // of an array
	Primitive  byte   // the descriptor of a primitive type
	Fields     []Field
	Methods    []Method
	Hidden     bool

	allInterfaces []*Class
	offsets       atomic.Pointer[map[string]tenure.Offset] // of the fields that natives have named
	array         atomic.Pointer[Class]
	nestHost      atomic.Pointer[Class]
	privileged    bool           // the annotations of the JDK's own methods count
	unchecked     bool           // a reflection accessor, which is neither verified nor denied access
	trusted       bool           // it comes from the JDK, and is not verified
	patch         bool           // it stands in for a class of the JDK, and is verified all the same
	archived      *archive.Class // if it comes from there
	ahead         *ahead         // or nil
	finalizable   bool
	strength      tenure.Strength // of a java.lang.ref.Reference

	mirror, statics *Ref
	// own holds the roots of a class that can be unloaded. They are weak: its mirror
	// holds the same objects, and its instances and frames hold its mirror.
	own *roots

	resolved []atomic.Pointer[resolution] // by index in the constant pool
	sites    map[*code.Instr]*callSite    // guarded by VM.mu
	linked   atomic.Bool
	init     initialization
}

const (
	primaries = 8
	cached    = 8
)

// A Field is a field of a class.
type Field struct {
	*classfile.Member
	Class  *Class
	Offset tenure.Offset // in an instance, or in [Class.Statics]
	Slot   int           // in Class.Fields
}

// Mirror returns the java.lang.Class.
func (c *Class) Mirror() Ref { return *c.mirror }

// Statics returns the object that holds the static fields, if there are any.
func (c *Class) Statics() Ref { return *c.statics }

func (c *Class) IsInterface() bool { return c.Flags.Has(classfile.Interface) }
func (c *Class) IsArray() bool     { return c.Component != nil }

// String returns the name as Class.getName does.
func (c *Class) String() string {
	name := strings.ReplaceAll(c.Name, "/", ".")
	if plus := strings.LastIndexByte(name, '+'); c.element().Hidden {
		return name[:plus] + "/" + name[plus+1:]
	}
	return name
}

// Modifiers is Class.getModifiers.
func (c *Class) Modifiers() classfile.Flags {
	if c.IsArray() {
		return c.Component.Modifiers()&(classfile.Public|classfile.Private|classfile.Protected) | classfile.Abstract | classfile.Final
	}
	flags := c.Flags
	if entry, nested := c.Nesting(); nested {
		flags = entry.Flags
	}
	return flags &^ (classfile.Super | classfile.Module)
}

// Nesting returns what a nested class says of itself.
func (c *Class) Nesting() (entry classfile.InnerClass, nested bool) {
	if c.File != nil {
		for _, entry := range c.File.InnerClasses() {
			if c.File.Pool.Text(entry.Inner) == c.Name {
				return entry, true
			}
		}
	}
	return classfile.InnerClass{}, false
}

// Descriptor returns the class as the type of a field.
func (c *Class) Descriptor() string {
	switch {
	case c.Primitive != 0:
		return string(rune(c.Primitive))
	case c.IsArray():
		return c.Name
	}
	return "L" + c.Name + ";"
}

// Kind returns the first letter of the descriptor, which is L for an array too.
func (c *Class) Kind() byte {
	if c.Primitive != 0 {
		return c.Primitive
	}
	return 'L'
}

func (c *Class) element() *Class {
	for c.IsArray() {
		c = c.Component
	}
	return c
}

// Package returns the internal name of the class's package.
func (c *Class) Package() string { return packageOf(c.element().Name) }

func packageOf(name string) string { return name[:max(0, strings.LastIndexByte(name, '/'))] }

// displays reports whether c is known to be a subtype of other. False is final only
// for a class with a fixed place.
func (c *Class) displays(other *Class) bool {
	return atomic.LoadUintptr(&c.display[other.place%(primaries+cached)]) == uintptr(unsafe.Pointer(other))
}

// Is reports whether c is other or one of its subtypes.
func (c *Class) Is(other *Class) bool {
	if c.displays(other) {
		return true
	}
	if other.place < primaries || !c.searchFor(other) {
		return false
	}
	atomic.StoreUintptr(&c.display[other.place], uintptr(unsafe.Pointer(other))) // a race can only lose an entry
	return true
}

func (c *Class) searchFor(other *Class) bool {
	switch {
	case other.IsArray():
		return c.IsArray() && c.Component.Is(other.Component)
	case other.IsInterface():
		for _, i := range c.allInterfaces {
			if i == other {
				return true
			}
		}
	}
	for ; c != nil; c = c.Super {
		if c == other {
			return true
		}
	}
	return false
}

// inherit records the supertypes, given a number that spreads classes over the cache.
func (c *Class) inherit(spread int) {
	if s := c.Super; s != nil {
		copy(c.display[:primaries], s.display[:primaries])
		c.place, c.allInterfaces = s.place+1, s.allInterfaces[:len(s.allInterfaces):len(s.allInterfaces)]
		c.finalizable, c.strength = s.finalizable, s.strength
	}
	if c.place >= primaries || c.IsInterface() || c.IsArray() {
		c.place = uint8(primaries + spread%cached)
	}
	c.display[c.place] = uintptr(unsafe.Pointer(c))
	if len(c.Interfaces) == 0 {
		return
	}
	known := make(map[*Class]bool, 8)
	for _, i := range c.allInterfaces {
		known[i] = true
	}
	add := func(i *Class) {
		if !known[i] {
			known[i], c.allInterfaces = true, append(c.allInterfaces, i)
		}
	}
	for _, i := range c.Interfaces {
		add(i)
		for _, inherited := range i.allInterfaces {
			add(inherited)
		}
	}
}

// ClassOf returns the class of an object. It is not a safepoint.
func (t *Thread) ClassOf(obj Ref) *Class {
	return *(**Class)(unsafe.Add(unsafe.Pointer(t.VM.byLayout.Load()), uintptr(t.M.LayoutID(obj))*8))
}

// Mirrored returns the class that a java.lang.Class stands for, or nil for null.
func (vm *VM) Mirrored(mirror Ref) *Class {
	if mirror == nil {
		return nil
	}
	return at[bare[Class]](mirror, vm.mirrorClass).get()
}

// DeclaredField returns a field that c itself declares, or nil. An empty descriptor
// matches any.
func (c *Class) DeclaredField(name, descriptor string) *Field {
	if len(c.Fields) > 0 {
		if i, found := c.File.Field(name, descriptor); found {
			return &c.Fields[i]
		}
	}
	return nil
}

// FindField looks a field up as JVMS 5.4.3.2 says, and returns nil if there is none.
func (c *Class) FindField(name, descriptor string) *Field {
	for ; c != nil; c = c.Super {
		if f := c.DeclaredField(name, descriptor); f != nil {
			return f
		}
		for _, i := range c.Interfaces {
			if f := i.DeclaredField(name, descriptor); f != nil {
				return f
			}
			for _, inherited := range i.allInterfaces { // recursion would meet one once for each path to it
				if f := inherited.DeclaredField(name, descriptor); f != nil {
					return f
				}
			}
		}
	}
	return nil
}

func (f *Field) IsStatic() bool { return f.Flags.Has(classfile.Static) }

// Kind is [Class.Kind] for the field's type.
func (f *Field) Kind() byte { return kindOf(f.Descriptor) }

func kindOf(descriptor string) byte {
	if descriptor[0] == '[' {
		return 'L'
	}
	return descriptor[0]
}

// MirrorOf returns the java.lang.Class of c, or null if that is nil.
func MirrorOf(c *Class) Value {
	if c == nil {
		return Null
	}
	return Object(c.Mirror())
}
