package vm

import (
	"slices"
	"strings"

	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

// A constraint says that some loaders mean one class by a name (JVMS 5.3.4). The
// verifier compares names, so without it an object could pass for one of another layout.
type constraint struct {
	loaders []*Loader
	class   *Class // nil until one of them has loaded it
}

// constrain requires two classes to agree on the names in a descriptor.
func (t *Thread) constrain(a, b *Class, descriptor string) {
	if a.Loader == b.Loader || a.trusted && b.trusted || a.unchecked {
		return
	}
	check := func(field string) {
		field = field[classfile.Dimensions(field):]
		// Only the JDK's own loaders may define java.*.
		if field[0] == 'L' && !strings.HasPrefix(field, "Ljava/") && !t.VM.agree(a.Loader, b.Loader, classfile.ClassName(field)) {
			t.Throwf(linkageError, "loader constraint violation: the loaders of %v and %v have different Class objects for the type %s",
				a, b, classfile.SourceType(field))
		}
	}
	if descriptor[0] != '(' {
		check(descriptor)
		return
	}
	for p := range classfile.Params(descriptor) {
		check(p)
	}
	check(classfile.Result(descriptor))
}

func (vm *VM) agree(a, b *Loader, name string) bool {
	vm.mu.Lock()
	defer vm.mu.Unlock()
	x, y := vm.constraintOn(a, name), vm.constraintOn(b, name)
	if x == y {
		return true
	}
	if x.class == nil {
		x, y = y, x
	}
	if y.class != nil && y.class != x.class {
		return false
	}
	x.loaders = append(x.loaders, y.loaders...)
	vm.constraints[name] = slices.DeleteFunc(vm.constraints[name], func(c *constraint) bool { return c == y })
	return true
}

func (vm *VM) constraintOn(l *Loader, name string) *constraint {
	for _, c := range vm.constraints[name] {
		if slices.Contains(c.loaders, l) {
			return c
		}
	}
	c := &constraint{[]*Loader{l}, l.Find(name)}
	vm.constraints[name] = append(vm.constraints[name], c)
	return c
}

// satisfy reports whether a loader may answer with a class. The caller holds mu.
func (vm *VM) satisfy(l *Loader, class *Class) bool {
	for _, c := range vm.constraints[class.Name] {
		if slices.Contains(c.loaders, l) {
			if c.class == nil {
				c.class = class
			}
			return c.class == class
		}
	}
	return true
}

func (vm *VM) sweepConstraints() {
	for name, all := range vm.constraints {
		vm.constraints[name] = slices.DeleteFunc(all, func(c *constraint) bool {
			if c.class != nil && c.class.Loader.isDead() {
				c.class = nil
			}
			c.loaders = slices.DeleteFunc(c.loaders, (*Loader).isDead)
			return len(c.loaders) < 2
		})
		if len(vm.constraints[name]) == 0 {
			delete(vm.constraints, name)
		}
	}
}
