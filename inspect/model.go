package inspect

import (
	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
)

// A Language adds its classes, threads and roots to a model. It runs inside the pause.
type Language func(*Model)

// A Model is what there is to know of a snapshot beyond its objects.
type Model struct {
	*Snapshot
	Classes []*Class
	Layouts map[tenure.LayoutID]Layout
	Threads []Thread
	// Arrays are made-up arrays of java.lang.Object.
	Arrays map[Address][]Address
	// IsRoot, if set, picks among the snapshot's roots. Those of Threads and of pinned
	// classes need not be among them.
	IsRoot func(Address) bool
	// HasSizes says that classes know their sizes. Analysers otherwise work out those that
	// HotSpot would have, for which they need Java's library.
	HasSizes bool

	madeUp Address
	boot   map[string]*Class
}

// A Layout says how some objects are counted and dumped.
type Layout struct {
	// Name and Module are for the histogram.
	Name, Module string
	// Class is nil for the helpers of a language, which are not dumped.
	Class *Class
	// PartOf, if set, returns the layout whose bytes should include a helper's, and
	// false for an object that is no helper. A helper is neither counted nor dumped.
	PartOf func(RawObject) (tenure.LayoutID, bool)
	// IsClass, if set, reports whether an object is dumped as a [Class] instead.
	IsClass func(Address) bool
}

// A Class describes instances or arrays.
type Class struct {
	// ID is zero for an array of primitives, which needs no class in a dump.
	ID                      Address
	Name                    string // as in a class file: java/lang/String, [I
	Super                   *Class
	Loader, Signers, Domain Address
	Pinned                  bool // it is a root
	Size                    int  // of an instance, if [Model.HasSizes]
	Fields                  []Field
	Statics                 []Static
	// Element is set for an array. Its offset is that of the first element.
	Element *Field
	Stride  int
}

// A Field is a field or an element.
type Field struct {
	Name   string
	Kind   Kind
	Offset int
	Size   int // in the heap; zero for a part that goes on to the end of the object
	// Part describes a field of kind Part, with offsets from the field's start.
	Part *Class
}

// A Static is a static field.
type Static struct {
	Name string
	Kind Kind
	Bits uint64 // a number's, or an Address
}

// A Kind says how a field is read.
type Kind uint8

// The kinds. Those from Boolean to Long have the numbers of the HPROF format.
const (
	// Reference is a reference of 4 or 8 bytes.
	Reference Kind = 2

	Boolean Kind = 3 + iota
	Char
	Float
	Double
	Byte
	Short
	Int
	Long

	// Value is a [tenure.Value]. One that is no reference is shown as a box.
	Value
	// Referent is a reference to a [tenure.Reference], and is shown as the referent of that.
	Referent
	// Part is a struct or an array within the object, and is shown as an object of its own.
	Part
)

// IsPrimitive reports whether k is a number or a boolean.
func (k Kind) IsPrimitive() bool { return k >= Boolean && k <= Long }

// A Thread is a Java thread.
type Thread struct {
	Object Address
	Frames []Frame // the innermost first
	Locked []Address
}

// A Frame is a call in progress.
type Frame struct {
	Class                   *Class
	Method, Signature, File string
	Line                    int // -1 if it is unknown, and -2 in a native method
	Locals                  []Address
}

// Describe makes the model of a snapshot. The language may be nil.
func Describe(s *Snapshot, language Language) *Model {
	m := &Model{Snapshot: s, Layouts: map[tenure.LayoutID]Layout{}, Arrays: map[Address][]Address{}, boot: map[string]*Class{}}
	if language != nil {
		language(m)
	}
	for _, c := range m.Classes {
		if c.Loader == 0 {
			m.boot[c.Name] = c
		}
	}
	m.HasSizes = len(m.Classes) == 0
	m.addExpectedClasses()
	// VisualVM takes this to be a header and a reference, and sizes arrays by it.
	m.boot[objectClass].Size = 8 + ReferenceSize(s.Heap)
	g := goTypes{Model: m, classes: map[classKey]*Class{}}
	for l := range s.Layouts() {
		if _, described := m.Layouts[l.ID]; !described {
			m.Layouts[l.ID] = Layout{Name: l.Name, Class: g.layoutClass(l)}
		}
	}
	return m
}

// ReferenceSize returns the bytes of a field of kind Reference in a heap.
func ReferenceSize(heap *tenure.Heap) int {
	if heap.Placement().Mode == event.Wide {
		return 8
	}
	return 4
}

// NewID makes up an id.
func (m *Model) NewID() Address {
	m.madeUp += 8
	return 1<<62 + m.madeUp
}

// PartID makes up the id of what lies at an offset in an object or a part of one.
func PartID(whole Address, offset int) Address { return whole + Address(offset) + 1<<48 }

// Follow returns the id that a field of kind Referent is shown as.
func (m *Model) Follow(field []byte) Address {
	const start, end = 8, 16 // a referent is the first field of its reference
	if reference := m.Object(m.Target(field)); reference != nil {
		return m.Target(reference[start:end])
	}
	return 0
}
