package tenure

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/tenure-gc/tenure/internal/heap/image"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// A typeName is how a Go type is known from one program to the next.
type typeName struct{ name, pkg image.Text }

func nameOf(t *image.Type) typeName { return typeName{t.Name, t.Package} }

// savedTypes is the Go types that the objects of an image are made of.
//
// Nothing checks the layout of the object that a [Field] yields. So before a type may be
// used on an image's objects, every type that its fields lead to must match as well.
type savedTypes struct {
	byName  map[typeName][]*image.Type // types that are local to functions can share a name
	checked sync.Map                   // from a reflect.Type to its error, or nil
}

// add fails for a type that could not have been stored.
func (s *savedTypes) add(t *image.Type) bool {
	if t == nil {
		return false
	}
	switch kindNamed(t.Kind) {
	case reflect.Invalid:
		return false
	case reflect.Pointer, reflect.Interface:
		return true
	case reflect.Array, reflect.Slice:
		if !s.add(t.Element) {
			return false
		}
	default:
	}
	known := s.byName[nameOf(t)]
	if !slices.ContainsFunc(known, func(other *image.Type) bool { return difference(other, t, "") == "" }) {
		s.byName[nameOf(t)] = append(known, t)
	}
	return !slices.ContainsFunc(t.Fields, func(f image.Field) bool { return !s.add(f.Type) })
}

func kindNamed(name string) reflect.Kind {
	for kind := reflect.Bool; kind <= reflect.Struct; kind++ {
		if kind.String() == name {
			return kind
		}
	}
	return reflect.Invalid
}

// check fails unless t, and all that it leads to, is as the image has it or is not in the image.
func (s *savedTypes) check(t reflect.Type) error {
	result, ok := s.checked.Load(t)
	if !ok {
		result = s.walk(t, map[reflect.Type]bool{})
		s.checked.Store(t, result)
	}
	err, _ := result.(error)
	return err
}

func (s *savedTypes) walk(t reflect.Type, seen map[reflect.Type]bool) error {
	if seen[t] {
		return nil
	}
	seen[t] = true
	if known := s.byName[typeName{image.Text(t.String()), image.Text(t.PkgPath())}]; known != nil {
		now := storedType(typeOf(t, false))
		if !slices.ContainsFunc(known, func(saved *image.Type) bool { return difference(saved, now, "") == "" }) {
			return fmt.Errorf("%w: %s", ErrImageMismatch, difference(known[0], now, t.String()))
		}
	}
	for _, next := range leadsTo(t) {
		if err := s.walk(next, seen); err != nil {
			return err
		}
	}
	return nil
}

// leadsTo returns the types that t holds or refers to.
func leadsTo(t reflect.Type) (types []reflect.Type) {
	if t.Kind() == reflect.Array {
		return []reflect.Type{t.Elem()}
	} else if t.Kind() != reflect.Struct {
		return nil
	}
	if slot, ok := markerOf(t).(slotMarker); ok {
		return []reflect.Type{slot.target()}
	}
	if ref, ok := nilPointerTo(t).(referenceMarker); ok && !isEphemeron(t) {
		return []reflect.Type{ref.referentType()}
	}
	for f := range t.Fields() {
		types = append(types, f.Type)
	}
	return types
}

func nilPointerTo(t reflect.Type) any { return reflect.Zero(reflect.PointerTo(t)).Interface() }

type referenceMarker interface{ referentType() reflect.Type }

func (*Reference[T]) referentType() reflect.Type { return reflect.TypeFor[T]() }

func isEphemeron(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.NumField() > 0 && t.Field(0).Anonymous && strings.HasPrefix(t.Field(0).Type.String(), "tenure.Reference[")
}

// difference says how the part of a value at a path has changed, or returns nothing.
func difference(saved, now *image.Type, path string) string {
	switch {
	case saved.Name != now.Name || saved.Kind != now.Kind:
		return fmt.Sprintf("%s is %s, but was %s", path, spell(now), spell(saved))
	case saved.Package != now.Package:
		return fmt.Sprintf("%s is %s of package %s, but was of %s", path, spell(now), now.Package, saved.Package)
	}
	for _, old := range saved.Fields {
		if !slices.ContainsFunc(now.Fields, func(f image.Field) bool { return f.Name == old.Name }) {
			return fmt.Sprintf("%s.%s is gone", path, old.Name)
		}
	}
	for i, f := range now.Fields {
		field := path + "." + string(f.Name)
		if i >= len(saved.Fields) || !slices.ContainsFunc(saved.Fields, func(old image.Field) bool { return f.Name == old.Name }) {
			return field + " is new"
		}
		old := saved.Fields[i]
		if old.Name != f.Name {
			return fmt.Sprintf("%s is where %s was", field, old.Name)
		}
		if old.Type == nil || f.Type == nil {
			return field + " has no type"
		}
		if d := difference(old.Type, f.Type, field); d != "" {
			return d
		}
		if old.Offset != f.Offset {
			return fmt.Sprintf("%s is at offset %d, but was at %d", field, f.Offset, old.Offset)
		}
	}
	if saved.Element != nil && now.Element != nil {
		if d := difference(saved.Element, now.Element, path+"[]"); d != "" {
			return d
		}
	}
	if saved.Size != now.Size || saved.Stride != now.Stride || len(saved.Fields) != len(now.Fields) {
		return fmt.Sprintf("%s has %d bytes, but had %d", path, max(now.Size, now.Stride), max(saved.Size, saved.Stride))
	}
	return ""
}

func spell(t *image.Type) string {
	switch kindNamed(t.Kind) {
	case reflect.Pointer:
		return "a reference to a " + string(t.Name)
	case reflect.Interface:
		return "a ValueField"
	default:
	}
	if t.Package == "" {
		return string(t.Name)
	}
	return fmt.Sprintf("%s (%s)", t.Name, t.Kind)
}

// storedType returns t as it is in a heap with compressed references.
func storedType(t *object.Type) *image.Type {
	stored := &image.Type{Name: image.Text(t.Name), Package: image.Text(t.Package), Kind: t.Kind.String(), Size: t.Size, Stride: t.Stride}
	if t.Kind == reflect.Pointer && t != wideRefType {
		stored.Size = 4
	}
	if t.Element != nil {
		stored.Element = storedType(t.Element)
	}
	for _, f := range t.Fields {
		stored.Fields = append(stored.Fields, image.Field{Name: image.Text(f.Name), Offset: f.Offset, Type: storedType(f.Type)})
	}
	return stored
}

// restoredType is the reverse of [storedType].
func restoredType(stored *image.Type, wide bool) *object.Type {
	t := &object.Type{Name: string(stored.Name), Package: string(stored.Package), Kind: kindNamed(stored.Kind), Size: stored.Size, Stride: stored.Stride}
	switch t.Kind {
	case reflect.Pointer:
		if wide {
			t.Size = mem.Word
		}
	case reflect.Array, reflect.Slice:
		t.Element = restoredType(stored.Element, wide)
	default:
	}
	for _, f := range stored.Fields {
		t.Fields = append(t.Fields, field(string(f.Name), f.Offset, restoredType(f.Type, wide)))
	}
	return t
}

// fieldAt names the part at an offset of an object.
func fieldAt(t *object.Type, shape *object.Shape, at Bytes) string {
	if shape.Element == 0 || at < Bytes(shape.Base) {
		t, at = &object.Type{Fields: t.Fields}, at-object.HeaderSize
	} else {
		at -= Bytes(shape.Base)
	}
	path := ""
	for t.Stride != 0 || len(t.Fields) > 0 {
		if t.Stride != 0 {
			path, t, at = fmt.Sprintf("%s[%d]", path, at/t.Stride), t.Element, at%t.Stride
			continue
		}
		i := slices.IndexFunc(t.Fields, func(f object.Field) bool { return at-f.Offset < f.Type.Size })
		if i < 0 {
			break
		}
		f := t.Fields[i]
		path, t, at = path+"."+f.Name, f.Type, at-f.Offset
	}
	return strings.TrimPrefix(path, ".")
}
