package inspect

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// Java has no values within objects. So a nested struct, or a small array, becomes fields
// with names such as Pos.X and Kids[1]. A larger array, or a struct that is an element of
// one, becomes an object of its own.
const largestFlatArray = 64

// goTypes makes up classes for Go's types.
type goTypes struct {
	*Model
	classes map[classKey]*Class
}

// A classKey tells apart the classes that must be: two types may have one name.
type classKey struct{ name, fields string }

var scalars = map[reflect.Kind]Kind{
	reflect.Bool: Boolean, reflect.Float32: Float, reflect.Float64: Double,
	reflect.Int8: Byte, reflect.Uint8: Byte, reflect.Int16: Short, reflect.Uint16: Short, reflect.Int32: Int, reflect.Uint32: Int,
	reflect.Int64: Long, reflect.Uint64: Long, reflect.Int: Long, reflect.Uint: Long, reflect.Uintptr: Long,
	reflect.Pointer: Reference, reflect.Interface: Value,
}

var referenceClasses = map[tenure.Strength]string{
	tenure.Soft: softClass, tenure.Weak: weakClass, tenure.Final: finalClass, tenure.Phantom: phantomClass,
}

func (g *goTypes) layoutClass(l LayoutInfo) *Class {
	c := g.describe(g.view.Layouts.WithID(object.ID(l.ID)).Contents(), int(l.Offset))
	c.Size = int(l.Size)
	if l.Strength != 0 && g.hasOwnReferences() {
		c.Super, c.Fields = g.boot[referenceClasses[l.Strength]], c.Fields[1:]
	}
	if l.Owner != 0 {
		c.Statics = []Static{{"<owner>", Reference, uint64(l.Owner)}}
	}
	return g.enter(c)
}

// describe returns a class without an id.
func (g *goTypes) describe(t *object.Type, offset int) *Class {
	c := &Class{Name: className(t.Name), Super: g.boot[objectClass], Size: int(t.Size)}
	if t.Kind != reflect.Slice {
		c.Fields = g.flatten(nil, "", t, offset)
		return c
	}
	if len(t.Fields) > 0 {
		// A head and a tail are shown as an instance and an array, which starts at the length.
		const body = object.HeaderSize
		tail := &object.Type{Name: "[]", Kind: reflect.Slice, Element: t.Element, Stride: t.Stride}
		c.Fields = g.flatten(nil, "", t.Fields[0].Type, body+int(t.Fields[0].Offset))
		c.Fields, c.Size = append(c.Fields, Field{"tail", Part, body, 0, g.enter(g.describe(tail, offset-body))}), offset-body
		return c
	}
	name := t.Element.Name
	if !strings.HasPrefix(t.Name, "[]") {
		name = t.Name // of a dynamic layout
	}
	c.Name, c.Stride = "[L"+className(name)+";", int(t.Stride)
	if fields := g.flatten(nil, "", t.Element, offset); len(fields) == 1 {
		c.Element = &fields[0]
	} else {
		c.Element = &Field{Kind: Part, Offset: offset, Size: c.Stride, Part: g.enter(g.describe(t.Element, 0))}
	}
	return c
}

// className keeps readers from taking a type such as [4]int for an array class.
func className(name string) string {
	if name == "" || name[0] == '[' {
		return "struct{" + name + "}"
	}
	return name
}

// enter gives c an id. Classes that differ only in their offsets share one.
func (g *goTypes) enter(c *Class) *Class {
	if c.Element != nil && c.Element.Kind.IsPrimitive() {
		return c
	}
	var fields strings.Builder
	fmt.Fprint(&fields, c.Super.ID, c.Size, c.Statics)
	for _, f := range c.Fields {
		fmt.Fprintf(&fields, "%q%d", f.Name, f.Kind)
	}
	if key := (classKey{c.Name, fields.String()}); g.classes[key] == nil {
		g.classes[key] = g.add(c)
	} else {
		c.ID = g.classes[key].ID
	}
	return c
}

func (g *goTypes) flatten(fields []Field, path string, t *object.Type, offset int) []Field {
	size, member := int(t.Size), func(name string) string { return strings.TrimPrefix(path+"."+name, ".") }
	if path == "" && t.Kind != reflect.Struct {
		path = "value"
	}
	switch {
	case size == 0:
	case t.Kind == reflect.Struct:
		for _, f := range t.Fields {
			fields = g.flatten(fields, member(f.Name), f.Type, offset+int(f.Offset))
		}
	case t.Kind == reflect.Array && size <= largestFlatArray:
		for i := range size / int(t.Stride) {
			fields = g.flatten(fields, fmt.Sprintf("%s[%d]", path, i), t.Element, offset+i*int(t.Stride))
		}
	case t.Kind == reflect.Array:
		elements := &object.Type{Name: "[]", Kind: reflect.Slice, Element: t.Element, Stride: t.Stride}
		fields = append(fields, Field{path, Part, offset, size, g.enter(g.describe(elements, 0))})
	case t.Kind == reflect.Complex64 || t.Kind == reflect.Complex128:
		half := map[int]Kind{8: Float, 16: Double}[size]
		fields = append(fields, Field{member("real"), half, offset, size / 2, nil}, Field{member("imag"), half, offset + size/2, size / 2, nil})
	default:
		if t.Kind == reflect.Interface {
			g.addBoxes()
		}
		fields = append(fields, Field{path, scalars[t.Kind], offset, size, nil})
	}
	return fields
}
