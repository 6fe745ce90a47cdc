package vm

import (
	"errors"
	"strings"
	"sync"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/jimage"
)

// A Loader is the VM's record of a class loader.
type Loader struct {
	object      *Ref // weak, unless the loader is permanent
	permanent   bool
	platform    bool
	application bool
	unnamed     *Module
	constraints map[string]*constraint // guarded by VM.mu

	mu       sync.Mutex //tenure:leaf
	classes  map[string]*Class
	packages map[string]*Module
	used     map[string]bool // the packages of the classes, for the boot loader only
	modules  []*Module       // keeps the records alive
}

func newLoader(object *Ref, permanent bool) *Loader {
	l := &Loader{object: object, permanent: permanent, classes: map[string]*Class{}, packages: map[string]*Module{}}
	l.unnamed, l.constraints = &Module{Loader: l}, map[string]*constraint{}
	return l
}

// Object returns the java.lang.ClassLoader, which is nil for the boot loader.
func (l *Loader) Object() Ref { return *l.object }

func (l *Loader) isDead() bool { return !l.permanent && l.Object() == nil }

// Find returns a class that the loader has loaded, or nil.
func (l *Loader) Find(name string) *Class {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.classes[name]
}

// LoaderOf returns the record of a java.lang.ClassLoader, or of null. It is not a
// safepoint.
func (t *Thread) LoaderOf(obj Ref) *Loader {
	vm := t.VM
	if obj == nil {
		return vm.Boot
	}
	record := at[bare[Loader]](obj, t.offsetOf(obj, "vmRecord"))
	vm.mu.Lock()
	defer vm.mu.Unlock()
	if record.get() == nil {
		c := t.ClassOf(obj)
		l := newLoader(nil, c.Loader == vm.Boot && strings.HasPrefix(c.Name, "jdk/internal/loader/ClassLoaders$"))
		l.platform = l.permanent && strings.HasSuffix(c.Name, "PlatformClassLoader")
		l.application = l.permanent && strings.HasSuffix(c.Name, "AppClassLoader")
		if l.permanent {
			l.object = vm.dictionary.add(obj)
		} else {
			vm.sweepIfDue()
			l.object = new(obj)
		}
		vm.loaders = append(vm.loaders, l)
		record.set(l)
	}
	return record.get()
}

// Class returns a boot class, initialized.
func (t *Thread) Class(name string) *Class {
	c := t.LoadClass(t.VM.Boot, name)
	t.Initialize(c)
	return c
}

// LoadClass returns a class as a loader sees it, or throws NoClassDefFoundError.
func (t *Thread) LoadClass(l *Loader, name string) *Class {
	c := l.Find(name)
	if c != nil {
		return c
	}
	failure := t.Catch(func() { c = t.FindClass(l, name) })
	switch {
	case t.IsInstance(failure, "java/lang/ClassNotFoundException"):
		t.throwCaused(noClassDef, name, failure)
	case failure != nil:
		t.ThrowObject(failure)
	case c == nil:
		t.Throw(noClassDef, name)
	}
	return c
}

// FindClass is LoadClass, except that it passes on whatever the loader throws, and
// returns nil if that has no such class and throws nothing.
func (t *Thread) FindClass(l *Loader, name string) *Class {
	if c := l.Find(name); c != nil {
		return c
	}
	switch {
	case strings.HasPrefix(name, "["):
		return t.findArrayClass(l, name[1:])
	case l == t.VM.Boot:
		return t.findBootClass(name)
	}
	// A loader that is not parallel capable may count on this lock, and have none of its own.
	if t.Get(l.Object(), "parallelLockMap") == nil {
		t.Lock(l.Object())
		defer func() { t.tryUnlock(l.Object()) }()
		if c := l.Find(name); c != nil {
			return c
		}
	}
	binaryName := t.newText(strings.ReplaceAll(name, "/", "."))
	c := t.VM.Mirrored(t.CallVirtual("loadClass", "(Ljava/lang/String;)Ljava/lang/Class;", Object(l.Object()), Object(binaryName)).Ref())
	if c == nil || c.Name != name || c.Hidden || c.Primitive != 0 {
		return nil
	}
	return t.record(l, c)
}

func (t *Thread) findArrayClass(l *Loader, descriptor string) *Class {
	component := t.VM.primitives[descriptor[0]]
	if component == nil {
		component = t.FindClass(l, classfile.ClassName(descriptor))
	}
	if component == nil {
		return nil
	}
	return t.ArrayClass(component)
}

// TypeOf returns the class that a descriptor names in the code of c.
func (t *Thread) TypeOf(c *Class, descriptor string) *Class {
	if primitive := t.VM.primitives[descriptor[0]]; primitive != nil {
		return primitive
	}
	return t.loadFor(c, classfile.ClassName(descriptor))
}

// loadFor lets a hidden class, which no loader knows, name itself.
func (t *Thread) loadFor(c *Class, name string) *Class {
	if c.Hidden && name[0] == '[' && strings.TrimLeft(name, "[") == c.Descriptor() {
		return t.ArrayClass(t.loadFor(c, classfile.ClassName(name[1:])))
	}
	if c.Hidden && name == c.Name {
		return c
	}
	class := t.LoadClass(c.Loader, name)
	t.CheckPackage(c.Loader, c, class)
	return class
}

// ParamTypes is TypeOf for each parameter in the descriptor of a method.
func (t *Thread) ParamTypes(c *Class, descriptor string) []*Class {
	var types []*Class
	for p := range classfile.Params(descriptor) {
		types = append(types, t.TypeOf(c, p))
	}
	return types
}

func (t *Thread) findBootClass(name string) *Class {
	vm := t.VM
	module := vm.moduleOf(vm.Boot, packageOf(name))
	if module.Name == "" {
		return t.findOn(&vm.appended, name)
	}
	if patched := t.findOn(vm.patches[module.Name], name); patched != nil {
		return patched
	}
	data, err := vm.Image.Resource(module.Name, name+".class")
	if errors.Is(err, jimage.ErrNotFound) {
		return nil
	} else if err != nil {
		t.Throwf(noClassDef, "%s: %v", name, err)
	}
	return t.record(vm.Boot, t.derive(Definition{Loader: vm.Boot, Name: name, Bytes: data, FromImage: true}))
}

// record notes what a loader has answered for a name, and returns its first answer.
func (t *Thread) record(l *Loader, c *Class) *Class {
	if first := l.Find(c.Name); first != nil {
		return first
	}
	if c.own != nil {
		t.hold(l.Object(), c.Mirror())
	}
	first := t.VM.enter(l, c)
	if first == nil {
		t.Throwf(linkageError, "loader constraint violation: a loader wants to load class %v, and another class of that name is in use", c)
	}
	return first
}

// enter returns nil if c would break a constraint.
func (vm *VM) enter(l *Loader, c *Class) *Class {
	vm.mu.Lock()
	defer vm.mu.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.classes[c.Name] == nil && l.satisfy(c) {
		l.classes[c.Name] = c
		if l == vm.Boot {
			l.used[c.Package()] = true
		}
	}
	return l.classes[c.Name]
}

// Define adds a class to a loader, unless it is hidden.
func (t *Thread) Define(d Definition) *Class {
	return tenure.Scope(t.M, func() *Class {
		c := t.derive(d)
		switch {
		case !d.Hidden && (!t.VM.program.allows(c, d) || t.record(d.Loader, c) != c):
			t.Throwf(linkageError, "loader attempted duplicate class definition for %v.", c)
		case d.Hidden && d.Strong && c.own != nil:
			t.hold(d.Loader.Object(), c.Mirror())
		}
		return c
	})
}

// IsJDK reports whether l is the boot loader or the platform loader.
func (l *Loader) IsJDK() bool { return l.platform || l.permanent && l.Object() == nil }
