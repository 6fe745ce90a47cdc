package vm

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/archive"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

// A Definition is a class file, with the circumstances in which it is loaded.
type Definition struct {
	Loader *Loader
	Name   string // internal, or empty to take the file's
	Bytes  []byte // must never change
	// FromImage says that Bytes lie in the JDK's runtime image.
	FromImage bool
	fromPath  bool           // the user has given them to the boot loader
	archived  *archive.Class // if that is where they lie
	// Source is what the log says of their origin.
	Source string

	Hidden     bool
	Strong     bool   // a hidden class lives as long as its loader
	Privileged bool   // see [Method.Annotated]
	NestHost   *Class // of a hidden class
}

type loading struct {
	loader *Loader
	name   string
}

// derive makes a class (JVMS 5.3.5). It leaves a handle for the mirror in the caller's
// scope, which is all that holds a class that can be unloaded.
func (t *Thread) derive(d Definition) *Class {
	vm, l := t.VM, d.Loader
	// What the library generates for itself is in a named module, and -Xbootclasspath in none.
	trusted := d.FromImage && l.permanent || l == vm.Boot && d.Name != "" && vm.moduleOf(l, packageOf(d.Name)).Name != ""
	file, ahead := t.parseOnce(d, trusted && !d.fromPath || d.archived != nil)
	c := &Class{
		Name: file.Name, Flags: file.Flags, File: file, Loader: l, Module: vm.moduleOf(l, packageOf(file.Name)),
		Hidden: d.Hidden, trusted: trusted, patch: trusted && d.fromPath, privileged: l == vm.Boot || l.platform || d.Privileged || trusted,
		resolved: make([]atomic.Pointer[resolution], file.Pool.Len()), archived: d.archived, ahead: ahead,
	}
	if d.Hidden {
		c.Name = fmt.Sprintf("%s+0x%016x", d.Name, vm.hiddenCount.Add(1))
		file.Rename(c.Name)
		if c.nestHost.Store(c); d.NestHost != nil {
			c.nestHost.Store(d.NestHost)
		}
	}
	t.loadSupertypes(c)
	c.Fields, c.Methods = make([]Field, len(file.Fields)), make([]Method, len(file.Methods))
	for i := range c.Fields {
		c.Fields[i] = Field{Member: &file.Fields[i], Class: c, Slot: i}
	}
	for i := range c.Methods {
		m := &c.Methods[i]
		m.Member, m.Class, m.Slot, m.index = &file.Methods[i], c, i, -1
	}
	t.register(c, !l.permanent || d.Hidden && !d.Strong)
	if m := c.DeclaredMethod("finalize", "()V"); m != nil && !m.Flags.Has(classfile.Abstract|classfile.Static) {
		body := file.Code(m.Member)
		c.finalizable = !vm.NoFinalization && (body == nil || len(body.Bytes) > 1)
	}
	if strength, ok := strengths[c.Name]; ok && l == vm.Boot {
		c.strength = strength
	}
	if d.NestHost != nil && d.NestHost.Hidden && d.NestHost.own != nil {
		t.constant(c, d.NestHost.Mirror()) // no loader holds it
	}
	t.buildVtable(c)
	t.charge(c, d)
	t.layOut(c)
	t.logLoaded(c, d)
	vm.program.noteLoaded(c, d)
	return c
}

func (t *Thread) parse(d Definition, trusted bool) *classfile.Class {
	var file *classfile.Class
	var err error
	if trusted {
		file, err = classfile.ParseTrusted(d.Bytes, d.Name)
	} else {
		file, err = classfile.Parse(d.Bytes, d.Name, classfile.Versions{Newest: t.VM.Release.ClassVersion(), Preview: t.VM.Preview})
	}
	t.check(err)
	if d.Name != "" && !d.Hidden && file.Name != d.Name {
		t.Throwf(noClassDef, "%s (wrong name: %s)", d.Name, file.Name)
	}
	if pkg := packageOf(file.Name); d.Loader != t.VM.Boot && !d.Loader.platform && strings.HasPrefix(file.Name, "java/") {
		t.Throwf("java/lang/SecurityException", "Prohibited package name: %s", strings.ReplaceAll(pkg, "/", "."))
	}
	return file
}

// check throws the error of the parser or the verifier.
func (t *Thread) check(err error) {
	if refusal, ok := errors.AsType[*classfile.Error](err); ok {
		t.Throw(refusal.Throwable, refusal.Message)
	} else if err != nil {
		t.Throw(linkageError, err.Error())
	}
}

func (t *Thread) loadSupertypes(c *Class) {
	self := loading{c.Loader, c.Name}
	if slices.Contains(t.loading, self) {
		t.Throw("java/lang/ClassCircularityError", c.Name)
	}
	t.loading = append(t.loading, self)
	defer func() { t.loading = t.loading[:len(t.loading)-1] }()

	c.unchecked = c.Loader != t.VM.Boot && t.IsInstance(c.Loader.Object(), "jdk/internal/reflect/DelegatingClassLoader")
	if c.File.Super != "" {
		switch c.Super = t.LoadClass(c.Loader, c.File.Super); {
		case c.Super.IsInterface():
			t.Throwf(incompatibleChange, "class %v has interface %v as super class", c, c.Super)
		case c.Super.Flags.Has(classfile.Final):
			t.Throwf(incompatibleChange, "class %v cannot inherit from final class %v", c, c.Super)
		}
		t.checkSupertype(c, c.Super, "superclass")
	}
	for _, name := range c.File.Interfaces {
		i := t.LoadClass(c.Loader, name)
		if !i.IsInterface() {
			t.Throwf(incompatibleChange, "class %v can not implement %v, because it is not an interface", c, i)
		}
		t.checkSupertype(c, i, "superinterface")
		c.Interfaces = append(c.Interfaces, i)
	}
}

func (t *Thread) checkSupertype(c, super *Class, role string) {
	if c.trusted {
		return
	}
	if !t.VM.canSee(c, super) {
		t.Throwf(illegalAccess, "class %v cannot access its %s %v", c, role, super)
	}
	if sealed, named := super.File.Permits(c.Name); sealed && (c.Module != super.Module || !named) {
		t.Throwf(incompatibleChange, "class %v cannot inherit from sealed class %v", c, super)
	}
}

// register gives a class its supertypes, its mirror and its roots.
func (t *Thread) register(c *Class, mortal bool) {
	vm := t.VM
	mirror := tenure.Keep(t.M, t.newMirror(c))
	vm.mu.Lock()
	defer vm.mu.Unlock()
	c.inherit(len(vm.classes) + len(vm.mortals))
	group := &vm.dictionary
	switch {
	case mortal:
		vm.sweepIfDue()
		c.own = new(roots)
		group, vm.mortals = c.own, append(vm.mortals, c)
	case c.File == nil:
		group = &vm.universe
		fallthrough
	default:
		vm.classes = append(vm.classes, c)
	}
	c.mirror, c.statics = group.add(mirror.Get()), group.add(nil)
}

// newMirror returns nil until java.lang.Class is loaded.
func (t *Thread) newMirror(c *Class) Ref {
	vm := t.VM
	if vm.ClassClass == nil {
		return nil
	}
	mirror := vm.ClassClass.layout.New(t.M)
	at[bare[Class]](mirror, vm.mirrorClass).set(c)
	t.M.SetRef(mirror, vm.mirrorModule, t.moduleObject(c.Module))
	if c.Loader != vm.Boot {
		t.Set(mirror, "classLoader", c.Loader.Object())
	}
	if c.IsArray() {
		t.Set(mirror, "componentType", c.Component.Mirror())
	}
	if vm.Release.MirrorHoldsModifiers {
		*Scalar[uint16](t, mirror, "modifiers"), *Scalar[bool](t, mirror, "primitive") = uint16(c.Modifiers()), c.Primitive != 0
	}
	return mirror
}

// ArrayClass returns the class of arrays of a type.
func (t *Thread) ArrayClass(component *Class) *Class {
	if c := component.array.Load(); c != nil {
		return c
	}
	vm := t.VM
	c := &Class{
		Name: "[" + component.Descriptor(), Flags: component.Flags&classfile.Public | classfile.Abstract | classfile.Final,
		Loader: component.Loader, Module: component.Module, Super: vm.ObjectClass, Component: component,
		Interfaces: []*Class{vm.Cloneable, vm.serializable}, vtable: vm.ObjectClass.vtable, trusted: true,
	}
	if component.Primitive == 'V' || classfile.Dimensions(c.Name) > classfile.MaxDimensions {
		t.Throw("java/lang/IllegalArgumentException", "")
	}
	c.markReady()
	t.M.Scope(func() {
		if t.register(c, component.own != nil); c.own != nil {
			t.hold(component.Mirror(), c.Mirror())
		}
		c.layout = t.newLayout(c, c, tenure.Spec{Name: c.String(), Element: fieldKinds[component.Kind()]})
	})
	component.array.CompareAndSwap(nil, c)
	return component.array.Load()
}
