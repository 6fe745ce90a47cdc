package vm

import (
	"sync/atomic"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/code"
)

// A Method is a method of a class.
type Method struct {
	// entry is nil until the method is translated, and always if it has no bytecode, or a leaf.
	entry atomic.Pointer[code.Instr]
	room  regs  // the stack that a call needs
	index int32 // in the vtable, or -1
	// heat is how many more calls are to be interpreted, or never. It stays zero while there is code.
	heat int32
	// address is where compiled code calls the method.
	address    atomic.Uintptr
	overridden atomic.Bool

	*classfile.Member
	Class *Class
	Slot  int // in Class.Methods

	prepared atomic.Pointer[prepared]
}

// prepared is what a method gets at its first call. It has a body, a native or a
// redirection.
type prepared struct {
	params []param // with the receiver
	slots  int
	result byte // see [Class.Kind]

	leaf   Leaf // tried first
	native Native
	// redirect returns the method to run in this one's place, on the same arguments. It
	// reaches no safepoint unless it throws.
	redirect func(t *Thread, args regs) *Method

	translation
	// hidden says that stack traces leave the method out.
	hidden func() bool

	history history
}

type param struct {
	slot  code.Reg
	isRef bool
	kind  byte
}

type signature struct{ name, descriptor string }

func (m *Method) IsStatic() bool { return m.Flags.Has(classfile.Static) }

// IsVirtual reports whether a call of m depends on the class of its receiver.
func (m *Method) IsVirtual() bool {
	return !m.Flags.Has(classfile.Static|classfile.Private|classfile.Final) && m.Name != classfile.Constructor &&
		!m.Class.Flags.Has(classfile.Final)
}

// String returns the method as HotSpot's linkage errors name it.
func (m *Method) String() string { return describe(m.Class, m.Name, m.Descriptor) }

func describe(c *Class, name, descriptor string) string {
	return "'" + classfile.SourceType(classfile.Result(descriptor)) + " " + c.String() + "." + name + classfile.SourceParams(descriptor) + "'"
}

// Annotated reports whether a method of the JDK has one of the annotations that
// instruct the VM.
func (m *Method) Annotated(descriptor string) bool {
	return m.Class.privileged && m.Class.File.Annotated(m.Attributes, descriptor)
}

// DeclaredMethod returns a method that c itself declares, or nil.
func (c *Class) DeclaredMethod(name, descriptor string) *Method {
	if len(c.Methods) > 0 {
		if i, found := c.File.Method(name, descriptor); found {
			return &c.Methods[i]
		}
	}
	return nil
}

// FindMethod looks a method up as JVMS 5.4.3.3 and 5.4.3.4 say, and returns nil if
// there is none.
func (c *Class) FindMethod(name, descriptor string) *Method {
	for k := c; k != nil; k = k.Super {
		m := k.DeclaredMethod(name, descriptor)
		if m != nil && (k == c || !c.IsInterface() || m.Flags.Has(classfile.Public) && !m.IsStatic()) {
			return m
		}
	}
	m, _ := c.mostSpecific(name, descriptor)
	return m
}

// mostSpecific returns a maximally specific method of the superinterfaces, which has
// a body if any does, and a second one with a body if there is that too.
func (c *Class) mostSpecific(name, descriptor string) (chosen, rival *Method) {
	var candidates []*Method
	for _, i := range c.allInterfaces {
		if m := i.DeclaredMethod(name, descriptor); m != nil && !m.Flags.Has(classfile.Static|classfile.Private) {
			candidates = append(candidates, m)
		}
	}
next:
	for _, m := range candidates {
		for _, other := range candidates {
			if other != m && other.Class.Is(m.Class) {
				continue next
			}
		}
		if chosen == nil || chosen.Flags.Has(classfile.Abstract) {
			chosen = m
		} else if !m.Flags.Has(classfile.Abstract) {
			rival = m
		}
	}
	return chosen, rival
}

// buildVtable gives each method that can be overridden an index. The methods of
// interfaces have none: they are found by search, however they are called.
func (t *Thread) buildVtable(c *Class) {
	t.VM.compiler.adoptAll(c)
	if c.Super != nil {
		c.vtable = append(make([]*Method, 0, len(c.Super.vtable)+len(c.Methods)), c.Super.vtable...)
	}
	if c.IsInterface() {
		return
	}
	const notVirtual = classfile.Static | classfile.Private
	for index, old := range c.vtable {
		m := c.DeclaredMethod(old.Name, old.Descriptor)
		if m == nil || m.Flags.Has(notVirtual) || !old.Flags.Has(classfile.Public|classfile.Protected) && !samePackage(c, old.Class) {
			continue
		}
		if old.Flags.Has(classfile.Final) {
			t.Throwf(incompatibleChange, "class %v overrides final method %v.%s%s", c, old.Class, m.Name, m.Descriptor)
		}
		t.VM.compiler.override(old)
		c.vtable[index], m.index = m, int32(index)
	}
	for i := range c.Methods {
		if m := &c.Methods[i]; m.index < 0 && !m.Flags.Has(notVirtual) && m.Name != classfile.Constructor {
			m.index, c.vtable = int32(len(c.vtable)), append(c.vtable, m)
		}
	}
}

// virtual has no bounds check: the verifier has proved the class of the receiver.
func (c *Class) virtual(index int32) *Method {
	return *(**Method)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(c.vtable)), int(index)*8))
}

// A selection is the method that a class runs for one of an interface. Compiled code reads it too.
type selection struct {
	declared, chosen *Method
	next             *selection
}

// bucket returns the list for a method of an interface. Neighbours in one interface do not share.
func (c *Class) bucket(m *Method) *atomic.Pointer[selection] {
	return &c.selected[uintptr(unsafe.Pointer(m))/unsafe.Sizeof(*m)%uintptr(len(c.selected))]
}

// chosen returns what a call of a method of an interface has chosen before, or nil.
func (c *Class) chosen(m *Method) *Method {
	for s := c.bucket(m).Load(); s != nil; s = s.next {
		if s.declared == m {
			return s.chosen
		}
	}
	return nil
}

// Select returns the method that a call of m runs for a receiver of class c (JVMS
// 5.4.6). It reaches no safepoint unless it throws.
func (t *Thread) Select(c *Class, m *Method) *Method {
	switch {
	case !m.IsVirtual():
		return m
	case m.index >= 0:
		return c.vtable[m.index]
	case !c.Is(m.Class):
		t.Throwf(incompatibleChange, "Class %v does not implement the requested interface %v", c, m.Class)
	}
	chosen := c.chosen(m)
	if chosen == nil {
		chosen = t.mustImplement(c, m)
		first := c.bucket(m).Load()
		c.bucket(m).CompareAndSwap(first, &selection{m, chosen, first}) // or else the next call adds it
	}
	return chosen
}

// implementation returns what [Class.mostSpecific] does, unless a class declares the method.
func (c *Class) implementation(m *Method) (chosen, rival *Method) {
	for k := c; k != nil && chosen == nil; k = k.Super {
		if own := k.DeclaredMethod(m.Name, m.Descriptor); own != nil && !own.Flags.Has(classfile.Static|classfile.Private) {
			chosen = own
		}
	}
	if chosen == nil {
		return c.mostSpecific(m.Name, m.Descriptor)
	}
	return chosen, nil
}

func (t *Thread) mustImplement(c *Class, m *Method) *Method {
	chosen, rival := c.implementation(m)
	switch {
	case rival != nil:
		t.Throwf(incompatibleChange, "Conflicting default methods: %s.%s %s.%s", chosen.Class.Name, m.Name, rival.Class.Name, m.Name)
	case chosen.Flags.Has(classfile.Abstract):
		t.Throwf(abstractMethod, "Receiver class %v does not define or inherit an implementation of the resolved method %v of interface %v.", c, m, m.Class)
	case !chosen.Flags.Has(classfile.Public):
		t.Throw(illegalAccess, chosen.String())
	}
	return chosen
}
