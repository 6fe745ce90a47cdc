package jit

import (
	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/inspect"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/code"
)

// A Runtime answers the compiler's questions about a running program.
type Runtime interface {
	// ClassWith returns the class that has a layout now, or nil.
	ClassWith(layout uint32) Class
	// ClassOf returns nil for an object that has died with its owner.
	ClassOf(obj *Object) Class
	// Constant returns the field, element or length at an offset from an object's header,
	// if that will not change. A reference other than null is the second result.
	Constant(obj *Object, offset int64, kind byte) (bits int64, ref *Object, ok bool)
	// Target returns the method that a MemberName stands for, or nil.
	Target(member *Object) Method
	// Mirrored returns what a java.lang.Class stands for, or nil for any other object.
	Mirrored(mirror *Object) Class
}

// A Method is a method of the VM's. Equal values are the same method.
type Method interface {
	Declaration() *classfile.Member
	Holder() Class
	Address() uintptr
	// Body returns nil if the method has no bytecode, or has never run.
	Body() *code.Body
	// Link returns what a resolved instruction of the body names.
	Link(at int, in *code.Instr) Link
	// Dispatch returns the method's index in the tables of virtual methods. If that is
	// negative, bucket is where a class has the list with its choice for the method.
	Dispatch() (index, bucket int32)
	// IsOverridden is about the classes that are loaded now. See [Code.Assumes].
	IsOverridden() bool
	Advice() Advice
	// IsDoubted reports whether a guard has failed after being moved out of one of its loops.
	IsDoubted() bool
	// CodeSize returns the bytes of the method's present code, or zero.
	CodeSize() int
}

// Advice is what the class library, or experience, says about inlining a method.
type Advice uint8

// The kinds of advice.
const (
	NoAdvice Advice = iota
	Always
	Never
)

// A Link is what an instruction names. What does not apply, or is not resolved, is zero.
type Link struct {
	Class  Class
	Method Method
	// Object is a constant, the holder of a static field, or the last argument of a call.
	Object *Object
	// The rest describe a field. Kind is the first letter of its descriptor.
	Offset             int32
	Kind               byte
	Volatile, Referent bool
}

// A Class is a class of the VM's. Equal values are the same class.
type Class interface {
	Facts() ClassFacts
	// BootName returns the name of a class of the boot loader, and is otherwise empty.
	BootName() string
	IsThrowable() bool
	Allocation() inspect.Allocation
	IsSubtype(of Class) bool
	// Element returns nil unless this is the class of an array.
	Element() Class
	// Choose returns the method that a call of m runs for an instance, or nil if it would throw.
	Choose(m Method) Method
	MirrorObject() *Object
}

// ClassFacts are what never changes about a class.
type ClassFacts struct {
	Address uintptr
	Layout  uint32
	// Place is the class's index in the displays of its subtypes. Unless it is Primary, that
	// entry is only a cache.
	Place   int32
	Primary bool
	Leaf    bool // it can have no subtype
	Root    bool // it is java.lang.Object
	// Mortal says that it can be unloaded, after which another class may get its layout id.
	Mortal                 bool
	Finalizable, Reference bool
	// Instantiable says that it is initialized, and that a program may make instances. Only this can
	// change, and only to true.
	Instantiable bool
}

// An Object is an object that the compiler knows. Code reads it from its root, which the
// collectors keep up to date.
type Object struct {
	Root *tenure.Ref
	// Owner is the class that the root lasts as long as.
	Owner Class
	// Statics says that the object holds Owner's static fields.
	Statics bool
	// Stable says that this is an array whose elements never change once they are not zero.
	Stable bool
}

// A Machine says where compiled code finds things in the VM's own structures.
type Machine struct {
	Heap inspect.FastPaths
	// Classes is the address of a pointer to the table of classes by layout id.
	Classes uintptr
	// Cloneable is the address of that class.
	Cloneable uintptr
	// ByteArray is the layout id of that class.
	ByteArray uint32
	// StaticBit is set in an offset for Unsafe that does not count from its base, which is a Class.
	StaticBit int64

	// Offsets in a class. Display is an array of addresses, and Vtable and Interfaces are
	// slices of them. Place, Primitive, Finalizable and Strength are bytes, and Flags is two.
	Display, Place, Shape, Vtable, Super, Element, Interfaces, Mirror int32
	Array, Flags, Primitive, Finalizable, Strength                    int32
	// Primaries is the first place in a display that is a cache.
	Primaries int32

	// Entry is the offset in a method of the address at which it is called.
	Entry int32

	// Offsets from a thread's [Context]: of its java.lang.Thread, of the slice of objects that
	// it has locked, and of a slice with two words for each, a [Frame.Key] and whether the lock
	// was already held.
	Thread, Locks, LockEntries int32

	// Offsets in objects.
	MirrorClass, MemberTarget, HandleForm, FormEntry, Referent int32
}
