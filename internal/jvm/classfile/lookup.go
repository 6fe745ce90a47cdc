package classfile

// The tables in which something is looked up by name.
const (
	fields = iota
	methods
	interfaces
	nestMembers
	permitted
	tables
)

type key struct{ name, descriptor string }

// An index gives the first place of each key in a table, and of each name alone.
type index map[key]int

// longestScanned is the longest table that gets no index. Few of the JDK's are longer, and a
// table may have 65,535 entries, each of which linking looks up.
const longestScanned = 256

// indexed returns the index of a table of n entries.
func (c *Class) indexed(table, n int, at func(int) key) index {
	if known := c.indexes[table].Load(); known != nil {
		return *known
	}
	places := make(index, n)
	for i := n - 1; i >= 0; i-- {
		k := at(i)
		places[k], places[key{name: k.name}] = i, i
	}
	c.indexes[table].Store(&places)
	return places
}

func (c *Class) member(table int, all []Member, name, descriptor string) (place int, found bool) {
	if len(all) > longestScanned {
		place, found = c.indexed(table, len(all), func(i int) key { return key{all[i].Name, all[i].Descriptor} })[key{name, descriptor}]
		return place, found
	}
	for i := range all {
		if m := &all[i]; m.Name == name && (descriptor == "" || m.Descriptor == descriptor) {
			return i, true
		}
	}
	return 0, false
}

// Field returns the place of a field in c.Fields. An empty descriptor matches the first of any.
func (c *Class) Field(name, descriptor string) (place int, found bool) {
	return c.member(fields, c.Fields, name, descriptor)
}

// Method is [Class.Field] for c.Methods.
func (c *Class) Method(name, descriptor string) (place int, found bool) {
	return c.member(methods, c.Methods, name, descriptor)
}

func (c *Class) lists(table, n int, at func(int) key, name string) bool {
	if n > longestScanned {
		_, found := c.indexed(table, n, at)[key{name: name}]
		return found
	}
	for i := range n {
		if at(i).name == name {
			return true
		}
	}
	return false
}

// Implements reports whether c names an interface as a direct one.
func (c *Class) Implements(name string) bool {
	return c.lists(interfaces, len(c.Interfaces), func(i int) key { return key{name: c.Interfaces[i]} }, name)
}

// listsClass searches the body of an attribute that is a count and that many classes.
func (c *Class) listsClass(table int, body []byte, name string) bool {
	return c.lists(table, len(body)/2-1, func(i int) key { return key{name: c.Pool.Text(Index(be.Uint16(body[2+2*i:])))} }, name)
}

// Hosts reports whether c names a class as a member of its nest.
func (c *Class) Hosts(name string) bool {
	return c.listsClass(nestMembers, c.Attribute(c.Attributes, "NestMembers"), name)
}

// Permits reports whether c is sealed, and if so whether it names a class as a subclass.
func (c *Class) Permits(name string) (sealed, named bool) {
	body := c.Attribute(c.Attributes, "PermittedSubclasses")
	return body != nil, c.listsClass(permitted, body, name)
}
