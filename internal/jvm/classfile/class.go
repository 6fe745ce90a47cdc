// Package classfile reads Java class files up to version 69 (JVMS 25, chapter 4).
//
// Nothing is copied: every string and byte slice of a [Class] is a view of the
// bytes it was parsed from, and constants and debugging tables are decoded
// when asked for. Strings stay in the file's modified UTF-8; see [Decode].
package classfile

import "sync/atomic"

// Flags are the access flags of a class, field or method.
type Flags uint16

const (
	Public       Flags = 0x0001
	Private      Flags = 0x0002
	Protected    Flags = 0x0004
	Static       Flags = 0x0008
	Final        Flags = 0x0010
	Super        Flags = 0x0020
	Synchronized Flags = 0x0020
	Volatile     Flags = 0x0040
	Bridge       Flags = 0x0040
	Transient    Flags = 0x0080
	Varargs      Flags = 0x0080
	Native       Flags = 0x0100
	Interface    Flags = 0x0200
	Abstract     Flags = 0x0400
	Strict       Flags = 0x0800
	Synthetic    Flags = 0x1000
	Annotation   Flags = 0x2000
	Enum         Flags = 0x4000
	Module       Flags = 0x8000
)

// Has reports whether any flag of mask is set.
func (f Flags) Has(mask Flags) bool { return f&mask != 0 }

// Major versions at which the rules changed.
const (
	Java1  = 45
	Java5  = 49
	Java6  = 50
	Java7  = 51
	Java8  = 52
	Java9  = 53
	Java11 = 55
	Java12 = 56
	Java16 = 60
	Java17 = 61
)

// Names that the format gives a meaning.
const (
	Object      = "java/lang/Object"
	Constructor = "<init>"
	Initializer = "<clinit>"
)

// A Class is a parsed class file. Class names are internal: java/lang/String.
type Class struct {
	Major, Minor uint16
	Flags        Flags
	This         Index // the pool's entry for Name
	Name         string
	Super        string // empty only for java/lang/Object
	Interfaces   []string
	Pool         Pool
	Fields       []Member
	Methods      []Member
	Bootstraps   []Bootstrap
	Attributes   Attributes

	indexes [tables]atomic.Pointer[index]
}

// A Member is a field or a method.
type Member struct {
	Flags            Flags
	ConstantValue    Index // of a static field; zero if it has none
	Name, Descriptor string
	Attributes       Attributes
	code             []byte
}

// A Bootstrap is the recipe of a dynamic call site or constant.
type Bootstrap struct {
	Method    Index // a method handle
	Arguments []Index
}

// An Error says why bytes are not a class that this VM can load.
type Error struct {
	Throwable string // the internal name of the error that Java code should see
	Message   string
}

func (e *Error) Error() string { return e.Message }

const (
	formatError  = "java/lang/ClassFormatError"
	versionError = "java/lang/UnsupportedClassVersionError"
	noClassError = "java/lang/NoClassDefFoundError"
)
