package inspect

import "slices"

// The classes that a dump refers to whatever the language.
const (
	objectClass = "java/lang/Object"
	ObjectArray = "[Ljava/lang/Object;"

	IntBox      = "tenure.Int"
	FloatBox    = "tenure.Float"
	ConstantBox = "tenure.Constant"

	referenceClass = "java/lang/ref/Reference"
	weakClass      = "java/lang/ref/WeakReference"
	softClass      = "java/lang/ref/SoftReference"
	finalClass     = "java/lang/ref/FinalReference"
	phantomClass   = "java/lang/ref/PhantomReference"
)

// referent is at the start of a tenure.Reference. Analysers know weak references by it.
var referent = Field{Name: "referent", Kind: Reference, Offset: 8, Size: 8}

// addExpectedClasses adds those that analysers look up by name, unless the language has.
func (m *Model) addExpectedClasses() {
	m.expect(objectClass, "")
	for _, name := range []string{"java/lang/Class", "java/lang/ClassLoader", "java/lang/String", "java/lang/Thread",
		ObjectArray, "[Z", "[C", "[F", "[D", "[B", "[S", "[I", "[J"} {
		m.expect(name, objectClass)
	}
	m.expect(referenceClass, objectClass, referent)
	for _, name := range []string{softClass, weakClass, finalClass, phantomClass} {
		m.expect(name, referenceClass)
	}
}

func (m *Model) addBoxes() {
	m.expect(IntBox, objectClass, Field{Name: "value", Kind: Long, Size: 8})
	m.expect(FloatBox, objectClass, Field{Name: "value", Kind: Double, Size: 8})
	m.expect(ConstantBox, objectClass, Field{Name: "value", Kind: Int, Size: 4})
}

func (m *Model) expect(name, super string, fields ...Field) {
	if m.boot[name] == nil {
		m.boot[name] = m.add(&Class{Name: name, Super: m.boot[super], Fields: fields})
	}
}

func (m *Model) add(c *Class) *Class {
	c.ID, c.Pinned = m.NewID(), len(c.Statics) == 0
	m.Classes = append(m.Classes, c)
	return c
}

// Boot returns the id of one of the classes that are named above. It is zero for a box if
// no layout has a Value.
func (m *Model) Boot(name string) Address {
	if c := m.boot[name]; c != nil {
		return c.ID
	}
	return 0
}

// hasOwnReferences reports whether the reference classes are the made-up ones.
func (m *Model) hasOwnReferences() bool {
	return slices.Equal(m.boot[referenceClass].Fields, []Field{referent})
}
