package object

import (
	"reflect"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// A Type describes the contents of an object, or a part of them, for tools. The
// collectors need only the [Shape].
type Type struct {
	Name string
	// Package is the import path of a Go type that has a name, or of the one that is referred to.
	Package string
	// Kind is that of a number or a boolean, or Struct, Array, Slice for an array object,
	// Pointer for a reference, or Interface for a tagged value. The scalars of a layout
	// that was made at run time are signed integers.
	Kind reflect.Kind
	// Size is zero for a Slice. For a reference it is the bytes that are in use.
	Size   mem.Bytes
	Fields []Field // of a Struct
	// The elements of an Array or a Slice are Stride bytes apart.
	Element *Type
	Stride  mem.Bytes
}

// A Field describes a field of a struct. Names need not be unique.
type Field struct {
	Name   string
	Offset mem.Bytes // from the start of the struct
	Type   *Type
}
