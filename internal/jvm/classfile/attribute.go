package classfile

import "iter"

// Attributes is the undecoded attribute table of a class, member or body.
type Attributes []byte

// All yields the name and body of each attribute.
func (c *Class) All(table Attributes) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for r := reader(table); len(r) > 0; {
			name := c.Pool.UTF8(r.index())
			if body := r.take(r.u4()); c.defines(name) && !yield(name, body) {
				return
			}
		}
	}
}

// defines is false for an attribute that is newer than the file. Such a name
// has no meaning there, so the attribute is neither checked nor used.
func (c *Class) defines(attribute string) bool {
	switch attribute {
	case "Signature", "EnclosingMethod":
		return c.Major >= Java5
	case "StackMapTable":
		return c.Major >= Java6
	case "BootstrapMethods":
		return c.Major >= Java7
	case "NestHost", "NestMembers":
		return c.Major >= Java11
	case "Record":
		return c.Major >= Java16
	case "PermittedSubclasses":
		return c.Major >= Java17
	}
	return true
}

// Attribute returns the body of the first attribute of that name, or nil.
func (c *Class) Attribute(table Attributes, name string) []byte {
	for n, body := range c.All(table) {
		if n == name {
			return body
		}
	}
	return nil
}

func (c *Class) indexIn(table Attributes, name string) Index {
	if r := reader(c.Attribute(table, name)); r != nil {
		return r.index()
	}
	return 0
}

func (c *Class) indexesIn(table Attributes, name string) []Index {
	if r := reader(c.Attribute(table, name)); r != nil {
		return r.indexes()
	}
	return nil
}

func (c *Class) textIn(table Attributes, name string) string {
	if i := c.indexIn(table, name); i != 0 {
		return c.Pool.UTF8(i)
	}
	return ""
}

// SourceFile is empty if the class does not say.
func (c *Class) SourceFile() string { return c.textIn(c.Attributes, "SourceFile") }

// Signature returns the generic signature in a table, or "".
func (c *Class) Signature(table Attributes) string { return c.textIn(table, "Signature") }

// NestHost is zero for a class that is its own host.
func (c *Class) NestHost() Index { return c.indexIn(c.Attributes, "NestHost") }

func (c *Class) NestMembers() []Index { return c.indexesIn(c.Attributes, "NestMembers") }

// PermittedSubclasses is nil unless the class is sealed.
func (c *Class) PermittedSubclasses() []Index {
	return c.indexesIn(c.Attributes, "PermittedSubclasses")
}

// Exceptions returns the classes in a method's throws clause.
func (c *Class) Exceptions(m *Member) []Index { return c.indexesIn(m.Attributes, "Exceptions") }

// EnclosingMethod returns the class around a local or anonymous class, and the
// name and type of the method. Either is zero if there is none.
func (c *Class) EnclosingMethod() (class, method Index) {
	if r := reader(c.Attribute(c.Attributes, "EnclosingMethod")); r != nil {
		return r.index(), r.index()
	}
	return 0, 0
}

// An InnerClass describes a nested class that the file mentions.
type InnerClass struct {
	Inner, Outer Index // Outer is zero unless Inner is a member
	Name         Index // zero if it is anonymous
	Flags        Flags
}

func (c *Class) InnerClasses() []InnerClass {
	r := reader(c.Attribute(c.Attributes, "InnerClasses"))
	if r == nil {
		return nil
	}
	list := make([]InnerClass, r.count(8))
	for i := range list {
		list[i] = InnerClass{r.index(), r.index(), r.index(), Flags(r.u2())}
	}
	return list
}

// RecordComponents returns members without flags, or nil for a class that has
// no Record attribute.
func (c *Class) RecordComponents() []Member {
	r := reader(c.Attribute(c.Attributes, "Record"))
	if r == nil {
		return nil
	}
	p := parser{Class: c}
	return p.components(&r)
}

func (p *parser) components(r *reader) []Member {
	list := make([]Member, r.count(6))
	for i := range list {
		list[i] = Member{Name: p.utf8(r.index()), Descriptor: p.utf8(r.index()), Attributes: p.attributesOf(r)}
	}
	return list
}

// A Parameter is an entry of MethodParameters. The format leaves it to
// reflection to check Name, which may be any number.
type Parameter struct {
	Name  Index
	Flags Flags
}

// Parameters is nil if the method does not name them.
func (c *Class) Parameters(m *Member) []Parameter {
	r := reader(c.Attribute(m.Attributes, "MethodParameters"))
	if r == nil {
		return nil
	}
	list := make([]Parameter, r.u1())
	for i := range list {
		list[i] = Parameter{r.index(), Flags(r.u2())}
	}
	return list
}
