package vm

import (
	"cmp"
	"strings"

	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

// A constraint says that some loaders mean one class by a name (JVMS 5.3.4). The
// verifier compares names, so without it an object could pass for one of another layout.
//
// Each loader has its own for a name, so nothing is left of it when the loader dies. Those
// that must agree form a tree, whose root speaks for all. VM.mu guards them.
type constraint struct {
	parent *constraint
	rank   int    // bounds the height of the tree
	class  *Class // nil until one of the loaders has loaded it
}

func (c *constraint) root() *constraint {
	for c.parent != nil {
		c = c.parent
	}
	if c.class != nil && c.class.Loader.isDead() {
		c.class = nil
	}
	return c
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
	x, y := a.constraintOn(name), b.constraintOn(name)
	if x == y {
		return true
	}
	if x.class != nil && y.class != nil && x.class != y.class {
		return false
	}
	if x.rank < y.rank {
		x, y = y, x
	}
	x.rank, x.class = max(x.rank, y.rank+1), cmp.Or(x.class, y.class)
	y.parent, y.class = x, nil
	return true
}

func (l *Loader) constraintOn(name string) *constraint {
	if l.constraints[name] == nil {
		// The name may be part of a class file that lives less long.
		l.constraints[strings.Clone(name)] = &constraint{class: l.Find(name)}
	}
	return l.constraints[name].root()
}

// satisfy reports whether a loader may answer with a class. The caller holds VM.mu.
func (l *Loader) satisfy(class *Class) bool {
	c := l.constraints[class.Name]
	if c == nil {
		return true
	}
	c = c.root()
	c.class = cmp.Or(c.class, class)
	return c.class == class
}
