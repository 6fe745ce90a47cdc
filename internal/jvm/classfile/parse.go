package classfile

import (
	"fmt"
	"math"
)

// Versions are those of the class files that a VM accepts.
type Versions struct {
	Newest  uint16 // major
	Preview bool   // the newest may use preview features
}

// Parse reads a class file and applies the format checks of JVMS 4.8. The
// error is an [*Error]. The class keeps data, which must never change.
// Messages call the class name, if it is given, until the file has named itself.
func Parse(data []byte, name string, accepted Versions) (*Class, error) {
	return parser{strict: true, accepted: accepted}.parse(data, name)
}

// ParseTrusted is [Parse] without the checks of names, flags and attributes,
// which take most of its time. It is for the JDK's own classes.
func ParseTrusted(data []byte, name string) (*Class, error) { return parser{}.parse(data, name) }

func (p parser) parse(data []byte, name string) (c *Class, err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *Error:
			c, err = nil, failure
		default:
			panic(failure)
		}
	}()
	if name == "" {
		name = "<Unknown>"
	}
	p.reader, p.Class = data, &Class{Name: name}
	p.header()
	p.constants(data)
	if p.strict {
		p.checkPool()
	}
	p.identity()
	p.Fields = p.members()
	p.Methods = p.members()
	p.Attributes = p.attributes()
	if len(p.reader) != 0 {
		fail("Extra bytes at the end of class file %s", p.Name)
	}
	p.bootstraps()
	if p.strict {
		p.checkClass()
	}
	return p.Class, nil
}

// A parser reports bad input by panicking with an *Error.
type parser struct {
	reader
	*Class
	accepted Versions
	strict   bool
}

func fail(format string, args ...any) { panic(&Error{formatError, fmt.Sprintf(format, args...)}) }

func (p *parser) bad(format string, args ...any) {
	fail("%s in class file %s", fmt.Sprintf(format, args...), p.Name)
}

// A reader is the bytes not yet consumed.
type reader []byte

var errTruncated = &Error{formatError, "Truncated class file"}

func (r *reader) take(n int) []byte {
	if uint(n) > uint(len(*r)) {
		panic(errTruncated)
	}
	b := (*r)[:n]
	*r = (*r)[n:]
	return b
}

func (r *reader) u1() int      { return int(r.take(1)[0]) }
func (r *reader) u2() int      { return int(be.Uint16(r.take(2))) }
func (r *reader) u4() int      { return int(be.Uint32(r.take(4))) }
func (r *reader) index() Index { return Index(r.u2()) }

// count reads the length of a table and makes sure that the table can be
// there, so that a short file cannot ask for a large allocation.
func (r *reader) count(leastEntryBytes int) int {
	n := r.u2()
	if n*leastEntryBytes > len(*r) {
		panic(errTruncated)
	}
	return n
}

func (p *parser) header() {
	if len(p.reader) > math.MaxInt32 {
		p.bad("Too many bytes")
	}
	if magic := be.Uint32(p.take(4)); magic != 0xCAFEBABE {
		p.bad("Incompatible magic value %d", magic)
	}
	p.Minor, p.Major = uint16(p.u2()), uint16(p.u2())
	var format string
	newest := p.accepted.Newest
	switch {
	case !p.strict:
		return
	case p.Major < Java1:
		format = "%s (class file version %d.%d) was compiled with an invalid major version"
	case p.Major > newest:
		format = "%s has been compiled by a more recent version of the Java Runtime (class file version %d.%d), " +
			"this version of the Java Runtime only recognizes class file versions up to " + fmt.Sprint(newest) + ".0"
	case p.Major < Java12 || p.Minor == 0 || p.accepted.Preview && p.Major == newest && p.Minor == math.MaxUint16:
		return
	case p.Minor == math.MaxUint16 && p.Major != newest:
		format = "%s (class file version %d.%d) was compiled with preview features that are unsupported. " +
			"This version of the Java Runtime only recognizes preview features for class file version " + fmt.Sprint(newest) + ".65535"
	case p.Minor == math.MaxUint16:
		format = "Preview features are not enabled for %s (class file version %d.%d). Try running with '--enable-preview'"
	default:
		format = "%s (class file version %d.%d) was compiled with an invalid non-zero minor version"
	}
	panic(&Error{versionError, fmt.Sprintf(format, p.Name, p.Major, p.Minor)})
}

var constantBytes = [256]uint8{
	TagInteger: 4, TagFloat: 4, TagLong: 8, TagDouble: 8, TagClass: 2, TagString: 2,
	TagFieldref: 4, TagMethodref: 4, TagInterfaceMethodref: 4, TagNameAndType: 4,
	TagMethodHandle: 3, TagMethodType: 2, TagDynamic: 4, TagInvokeDynamic: 4, tagModule: 2, tagPackage: 2,
}

func (p *parser) constants(data []byte) {
	at := make([]uint32, p.count(1))
	if len(at) == 0 {
		p.bad("Illegal constant pool size 0")
	}
	r := p.reader
	for i := 1; i < len(at); i++ {
		at[i] = uint32(len(data) - len(r))
		switch tag := Tag(r.u1()); {
		case tag == TagUTF8:
			r.take(r.u2())
		case constantBytes[tag] == 0:
			p.bad("Unknown constant tag %d", tag)
		default:
			r.take(int(constantBytes[tag]))
			if tag == TagLong || tag == TagDouble {
				if i++; i == len(at) {
					p.bad("Invalid constant pool entry %d", i-1)
				}
			}
		}
	}
	p.reader, p.Pool = r, Pool{data: data, at: at}
}

// want returns i if it names a constant with the tag.
func (p *parser) want(i Index, tag Tag) Index {
	if p.Pool.Tag(i) != tag {
		p.bad("Invalid constant pool index %d", i)
	}
	return i
}

func (p *parser) utf8(i Index) string { return p.Pool.UTF8(p.want(i, TagUTF8)) }

// plainClass returns the name of a class that is not an array.
func (p *parser) plainClass(i Index) string {
	name := p.utf8(p.Pool.link(p.want(i, TagClass), 1))
	if name == "" || name[0] == '[' {
		p.bad("Bad class name %q", name)
	}
	return name
}

func (p *parser) identity() {
	p.Flags = Flags(p.u2())
	if p.Major >= Java9 && p.Flags.Has(Module) {
		panic(&Error{noClassError, p.Name + " is not a class because access_flag ACC_MODULE is set"})
	}
	p.Flags &= Public | Final | Super | Interface | Abstract | Synthetic | Annotation | Enum
	if p.Major < Java6 && p.Flags.Has(Interface) {
		p.Flags |= Abstract // early compilers left it out
	}
	p.This = p.index()
	p.Name = p.plainClass(p.This)
	if super := p.index(); super != 0 {
		p.Super = p.plainClass(super)
	} else if p.Name != Object {
		p.bad("Invalid superclass index 0")
	}
	p.Interfaces = make([]string, p.count(2))
	for i := range p.Interfaces {
		p.Interfaces[i] = p.plainClass(p.index())
	}
}

func (p *parser) members() []Member {
	members := make([]Member, p.count(8))
	for i := range members {
		m := &members[i]
		m.Flags = Flags(p.u2())
		m.Name, m.Descriptor = p.utf8(p.index()), p.utf8(p.index())
		if m.Name == Initializer && len(m.Descriptor) > 0 && m.Descriptor[0] == '(' {
			if p.Major >= Java7 && !m.Flags.Has(Static) {
				p.bad("Method <clinit> is not static")
			}
			m.Flags = m.Flags&Strict | Static // the others are to be ignored
		}
		m.Attributes = p.attributes()
		for name, body := range p.All(m.Attributes) {
			switch {
			case name == "Code":
				m.code = body
			case name == "ConstantValue" && m.Flags.Has(Static) && len(body) == 2:
				m.ConstantValue = Index(be.Uint16(body))
			}
		}
	}
	return members
}

func (p *parser) attributes() Attributes { return p.attributesOf(&p.reader) }

func (p *parser) attributesOf(r *reader) Attributes {
	n := r.u2()
	start := *r
	for range n {
		p.want(r.index(), TagUTF8)
		r.take(r.u4())
	}
	return Attributes(start[:len(start)-len(*r)])
}

func (p *parser) bootstraps() {
	r := reader(p.Attribute(p.Attributes, "BootstrapMethods"))
	if r == nil || p.Major < Java7 {
		return
	}
	p.Bootstraps = make([]Bootstrap, r.count(4))
	for i := range p.Bootstraps {
		p.Bootstraps[i] = Bootstrap{p.want(r.index(), TagMethodHandle), r.indexes()}
	}
	if len(r) != 0 {
		p.bad("Bad length on BootstrapMethods")
	}
}

func (r *reader) indexes() []Index {
	list := make([]Index, r.count(2))
	for i := range list {
		list[i] = r.index()
	}
	return list
}
