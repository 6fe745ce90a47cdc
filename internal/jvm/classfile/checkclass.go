package classfile

import (
	"math"
	"math/bits"
	"slices"
)

const (
	visibility    = Public | Private | Protected
	maxParamSlots = 255
)

func (p *parser) checkClassFlags(f Flags) {
	modern := p.Major >= Java5
	if f.Has(Abstract) && f.Has(Final) ||
		f.Has(Interface) && (p.Major >= Java6 && !f.Has(Abstract) || modern && f.Has(Super|Enum)) ||
		!f.Has(Interface) && modern && f.Has(Annotation) {
		fail("Illegal class modifiers in class %s: 0x%X", p.Name, f)
	}
}

func (p *parser) checkClass() {
	p.checkLate()
	f := p.Flags
	p.checkClassFlags(f)
	if f.Has(Interface) && p.Super != Object {
		p.bad("Interfaces must have java.lang.Object as superclass")
	}
	seen := make(map[key]bool, len(p.Interfaces)+len(p.Fields)+len(p.Methods))
	unique := func(kind, name, descriptor string) {
		if seen[key{name, descriptor}] {
			p.bad("Duplicate %s name %q with signature %q", kind, name, descriptor)
		}
		seen[key{name, descriptor}] = true
	}
	for _, name := range p.Interfaces {
		unique("interface", name, "")
	}
	for i := range p.Fields {
		p.checkField(&p.Fields[i])
		unique("field", p.Fields[i].Name, p.Fields[i].Descriptor)
	}
	for i := range p.Methods {
		p.checkMethod(&p.Methods[i])
		unique("method", p.Methods[i].Name, p.Methods[i].Descriptor)
	}
	p.checkAttributes(p.Attributes, p.classAttribute)
	if p.NestHost() != 0 && p.NestMembers() != nil {
		p.bad("Conflicting NestHost and NestMembers attributes")
	}
	if f.Has(Final) && p.PermittedSubclasses() != nil {
		p.bad("PermittedSubclasses attribute in final class")
	}
}

// An attributeCheck consumes the body of an attribute that it knows, which may
// then appear only once in its table.
type attributeCheck func(name string, body *reader) (known bool)

func (p *parser) checkAttributes(table Attributes, check attributeCheck) {
	var seen []string
	for name, body := range p.All(table) {
		r := reader(body)
		if !check(name, &r) {
			continue
		}
		if len(r) != 0 {
			p.bad("Wrong %s attribute length %d", name, len(body))
		}
		if slices.Contains(seen, name) {
			p.bad("Multiple %s attributes", name)
		}
		seen = append(seen, name)
	}
}

func (p *parser) wantOptional(i Index, tag Tag) {
	if i != 0 {
		p.want(i, tag)
	}
}

func (p *parser) wantClasses(r *reader) {
	for range r.u2() {
		p.want(r.index(), TagClass)
	}
}

func (p *parser) commonAttribute(name string, r *reader) bool {
	if name == "Signature" {
		p.want(r.index(), TagUTF8)
	}
	return name == "Signature"
}

func (p *parser) classAttribute(name string, r *reader) bool {
	switch name {
	case "SourceFile":
		p.want(r.index(), TagUTF8)
	case "NestHost":
		p.want(r.index(), TagClass)
	case "NestMembers", "PermittedSubclasses":
		p.wantClasses(r)
	case "EnclosingMethod":
		p.want(r.index(), TagClass)
		p.wantOptional(r.index(), TagNameAndType)
	case "BootstrapMethods":
		*r = nil // already decoded
	case "InnerClasses":
		for range r.u2() {
			inner, outer := p.want(r.index(), TagClass), r.index()
			if inner == outer {
				p.bad("Class is both outer and inner class")
			}
			p.wantOptional(outer, TagClass)
			p.wantOptional(r.index(), TagUTF8)
			p.checkClassFlags(Flags(r.u2()))
		}
	case "Record":
		for _, c := range p.components(r) {
			p.checkFieldType(c.Name, c.Descriptor)
			p.checkAttributes(c.Attributes, p.commonAttribute)
		}
	default:
		return p.commonAttribute(name, r)
	}
	return true
}

func (p *parser) checkField(m *Member) {
	p.checkFieldType(m.Name, m.Descriptor)
	f := m.Flags
	if bits.OnesCount16(uint16(f&visibility)) > 1 || f.Has(Final) && f.Has(Volatile) ||
		p.Flags.Has(Interface) && f&(visibility|Static|Final|Transient) != Public|Static|Final {
		fail("Illegal field modifiers in class %s: 0x%X", p.Name, f)
	}
	m.code = nil
	p.checkAttributes(m.Attributes, func(name string, r *reader) bool {
		if name != "ConstantValue" || !f.Has(Static) {
			return p.commonAttribute(name, r)
		}
		if tag := p.Pool.Tag(r.index()); tag == TagNone || tag != constantTag(m.Descriptor) {
			p.bad("Inconsistent constant value type")
		}
		return true
	})
}

func constantTag(descriptor string) Tag {
	switch descriptor {
	case "B", "C", "I", "S", "Z":
		return TagInteger
	case "J":
		return TagLong
	case "F":
		return TagFloat
	case "D":
		return TagDouble
	case "Ljava/lang/String;":
		return TagString
	}
	return TagNone
}

func (p *parser) legalMethodFlags(m *Member) bool {
	f := m.Flags
	notWithAbstract := Private | Static | Final | Native
	if p.Major >= Java5 {
		notWithAbstract |= Synchronized
		if p.Major < Java17 {
			notWithAbstract |= Strict
		}
	}
	switch {
	case m.Name == Initializer:
		return true
	case bits.OnesCount16(uint16(f&visibility)) > 1, f.Has(Abstract) && f.Has(notWithAbstract):
		return false
	case m.Name == Constructor:
		return !p.Flags.Has(Interface) && !f.Has(Static|Final|Synchronized|Native|Abstract) &&
			(p.Major < Java5 || !f.Has(Bridge))
	case !p.Flags.Has(Interface):
		return true
	case p.Major < Java8:
		return f.Has(Public) && f.Has(Abstract)
	}
	return f.Has(Public|Private) && !f.Has(Final|Synchronized|Native)
}

// ArgumentSlots returns the size of a method's arguments, receiver included.
func (m *Member) ArgumentSlots() int {
	if m.Flags.Has(Static) {
		return ParamSlots(m.Descriptor)
	}
	return ParamSlots(m.Descriptor) + 1
}

func (p *parser) checkMethod(m *Member) {
	if !validMethodName(m.Name) {
		fail("Illegal method name %q in class %s", m.Name, p.Name)
	}
	p.checkMethodType(m.Name, m.Descriptor)
	switch bodiless := m.Flags.Has(Abstract | Native); {
	case !p.legalMethodFlags(m):
		fail("Method %s in class %s has illegal modifiers: 0x%X", m.Name, p.Name, m.Flags)
	case m.ArgumentSlots() > maxParamSlots:
		p.bad("Too many arguments in method signature")
	case bodiless && m.code != nil:
		p.bad("Code attribute in native or abstract methods")
	case !bodiless && m.code == nil:
		p.bad("Absent Code attribute in method that is not native or abstract")
	}
	p.checkAttributes(m.Attributes, func(name string, r *reader) bool {
		switch name {
		case "Code":
			p.checkCode(m, p.code(r.take(len(*r))))
		case "Exceptions":
			p.wantClasses(r)
		case "MethodParameters":
			r.take(4 * r.u1())
		default:
			return p.commonAttribute(name, r)
		}
		return true
	})
}

func (p *parser) checkCode(m *Member, code *Code) {
	size := len(code.Bytes)
	if size == 0 || size > math.MaxUint16 {
		p.bad("Invalid method Code length %d", size)
	}
	if m.ArgumentSlots() > code.MaxLocals {
		p.bad("Arguments can't fit into locals")
	}
	for _, h := range code.Handlers {
		if h.Start >= h.End || h.End > size || h.Target >= size {
			p.bad("Illegal exception table range")
		}
		p.wantOptional(h.Class, TagClass)
	}
	p.checkAttributes(code.Attributes, func(name string, r *reader) bool {
		switch name {
		case "StackMapTable":
			*r = nil // the verifier's business
			return true
		case "LineNumberTable": // may be repeated
			if n := r.u2(); len(*r) != 4*n {
				p.bad("LineNumberTable attribute has wrong length")
			}
			for ; len(*r) > 0; r.u2() {
				if r.u2() >= size {
					p.bad("Invalid pc in LineNumberTable")
				}
			}
		}
		return false
	})
}
