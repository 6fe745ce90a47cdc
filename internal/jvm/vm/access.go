package vm

import (
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

// The access rules of JVMS 5.4.4. The JDK's own classes are known to keep them.

func samePackage(a, b *Class) bool { return a.Loader == b.Loader && a.Package() == b.Package() }

func (vm *VM) canSee(from, c *Class) bool {
	switch c = c.element(); {
	case from.trusted || from.unchecked || c.Primitive != 0:
		return true
	case c.Flags.Has(classfile.Public):
		return c.Module == from.Module || vm.isExported(c, from.Module)
	}
	return samePackage(from, c)
}

// CanUse reports whether code in one class may use a member of holder, which it has
// named as a member of through.
func (t *Thread) CanUse(from, through, holder *Class, member *classfile.Member) bool {
	switch flags := member.Flags; {
	case flags.Has(classfile.Public) || from == holder || from.unchecked:
		return true
	case flags.Has(classfile.Private):
		return t.NestHost(from) == t.NestHost(holder)
	case samePackage(from, holder) || through.IsArray() && member.Name == "clone":
		return true
	default:
		return flags.Has(classfile.Protected) && from.Is(holder) && (flags.Has(classfile.Static) || through.Is(from) || from.Is(through))
	}
}

// NestHost returns the class that c claims for its host, if that agrees, and otherwise c.
func (t *Thread) NestHost(c *Class) *Class {
	if host := c.nestHost.Load(); host != nil {
		return host
	}
	host := c
	if c.File != nil && c.File.NestHost() != 0 {
		failure := t.Catch(func() {
			claimed := t.ResolveClass(c, c.File.NestHost())
			if claimed.File != nil && samePackage(c, claimed) && claimed.File.Hosts(c.Name) {
				host = claimed
			}
		})
		if t.IsInstance(failure, "java/lang/VirtualMachineError") {
			t.ThrowObject(failure)
		}
	}
	c.nestHost.Store(host)
	return host
}

func visibility(flags classfile.Flags) string {
	switch {
	case flags.Has(classfile.Private):
		return "private "
	case flags.Has(classfile.Protected):
		return "protected "
	}
	return ""
}
