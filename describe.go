package tenure

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// maxInstance bounds an instance or an element. Larger things are arrays.
const maxInstance = 64 * mem.MB

// A description is what reflection finds in a Go type.
type description struct {
	object.Spec
	key           reflect.Type
	name, pkg     string
	contents      func() *object.Type
	wideHeap      bool
	unique        bool
	standalone    bool
	wideRefs      []Bytes // those of the wide slots that another heap would compress
	headRefs      []Bytes // the slots in the head of a [Tailed] that have the heap's own width
	narrowField   string  // the path of some compressed slot
	targets, held map[reflect.Type]string
}

// whole marks the types that are objects of a special kind, and cannot be made by
// a [Layout] or be part of anything else.
type whole struct{}

// A Standalone field in a struct makes [LayoutOf] refuse to hold
// that struct by value. It is for types whose methods keep their receiver in a
// handle, and whose slots lead to storage of their own, so [Clone] refuses it too.
// Put it first, where it takes no room.
type Standalone struct{}

func (d *description) instance(t reflect.Type) error {
	d.name, d.Base = t.String(), object.HeaderSize+Bytes(t.Size())
	d.pkg, d.contents = t.PkgPath(), func() *object.Type { return typeOf(t, d.wideHeap) }
	err := d.walkAll(t, object.HeaderSize)
	d.unique = d.standalone && len(d.Narrow)+len(d.Wide) > 0
	return err
}

func (d *description) array(element reflect.Type, base Bytes) error {
	d.name, d.Base, d.Element = "[]"+element.String(), base, Bytes(element.Size())
	if d.Element == 0 {
		return errors.New("the elements have no size")
	}
	d.pkg = element.PkgPath()
	d.contents = func() *object.Type { return arrayType(d.name, typeOf(element, d.wideHeap), d.Element) }
	note(&d.held, element, d.name)
	return d.walkAll(element, 0)
}

func (d *description) walkAll(t reflect.Type, offset Bytes) error {
	if Bytes(t.Size()) > maxInstance {
		return fmt.Errorf("its %d bytes are above the limit of %d; use an Array", t.Size(), maxInstance)
	}
	return d.walk(t, offset, t.String())
}

func note(set *map[reflect.Type]string, t reflect.Type, path string) {
	if *set == nil {
		*set = map[reflect.Type]string{}
	}
	(*set)[t] = path
}

func (d *description) walk(t reflect.Type, offset Bytes, path string) error {
	switch kind := t.Kind(); {
	case kind >= reflect.Bool && kind <= reflect.Complex128:
		return nil
	case kind == reflect.Struct:
		return d.walkStruct(t, offset, path)
	case kind != reflect.Array:
		return fmt.Errorf("%s is a %v, which holds a Go pointer; use %s", path, t, substitute(kind))
	}
	note(&d.held, t.Elem(), path)
	for i := range t.Len() {
		slots := len(d.Narrow) + len(d.Wide)
		err := d.walk(t.Elem(), offset+Bytes(i)*Bytes(t.Elem().Size()), path+"[]")
		if err != nil || slots == len(d.Narrow)+len(d.Wide) {
			return err
		}
	}
	return nil
}

// substitute names what an object has in place of a kind of Go value.
func substitute(kind reflect.Kind) string {
	switch kind {
	case reflect.Pointer:
		return "a Field, with a Host for what must stay a Go value"
	case reflect.String:
		return "a Field[container.String]"
	case reflect.Slice:
		return "a Field of an Array or a container.List"
	case reflect.Map:
		return "a Field of one of package container's maps"
	case reflect.Interface:
		return "a ValueField, or a Field of a Host"
	default:
		return "a Field of a Host"
	}
}

func (d *description) refused(reason error) error {
	return fmt.Errorf("tenure: no layout for %s: %w", d.name, reason)
}

func (d *description) walkStruct(t reflect.Type, offset Bytes, path string) error {
	switch marker := markerOf(t).(type) {
	case whole:
		return errWhole(path, t)
	case untraced:
		return fmt.Errorf("%s is a Value, which collections would not update; use a ValueField", path)
	case traced:
		d.Wide = append(d.Wide, offset)
		return nil
	case slotMarker:
		d.slot(marker.target(), Bytes(t.Size()), offset, path)
		return nil
	}
	for field := range t.Fields() {
		if field.Type == reflect.TypeFor[Standalone]() {
			if path != d.name {
				return errWhole(path, t)
			}
			d.standalone = true
			continue
		}
		// Going by a field finds the types that are defined in terms of sync's too.
		if field.PkgPath == "sync" {
			return fmt.Errorf("%s is a %v, which cannot move while a goroutine waits on it; keep it in Go's memory, behind a Field of a Host if need be", path, t)
		}
		note(&d.held, field.Type, path+"."+field.Name)
		if err := d.walk(field.Type, offset+Bytes(field.Offset), path+"."+field.Name); err != nil {
			return err
		}
	}
	return nil
}

// markerOf returns the empty field that a struct starts with, by which this package's
// own types are known, or nil.
func markerOf(t reflect.Type) any {
	if t.NumField() == 0 || t.Field(0).Name != "_" || t.Field(0).Type.Size() != 0 {
		return nil
	}
	return reflect.Zero(t.Field(0).Type).Interface()
}

type slotMarker interface{ target() reflect.Type }

func errWhole(path string, t reflect.Type) error {
	return fmt.Errorf("%s is a %v, which is an object of its own; refer to it with a Field", path, t)
}

func (d *description) slot(target reflect.Type, size, offset Bytes, path string) {
	note(&d.targets, target, path)
	if size < mem.Word {
		d.narrowField = path
	}
	if d.wideHeap {
		d.Wide, d.wideRefs = append(d.Wide, offset), append(d.wideRefs, offset)
	} else {
		d.Narrow = append(d.Narrow, offset)
	}
}

// check holds the description against a heap and its other layouts.
func (d *description) check(targets, held map[reflect.Type]string) error {
	if d.wideHeap && d.narrowField != "" {
		return fmt.Errorf("%s is a 32-bit Field, but this heap has 64-bit references; use a WideField", d.narrowField)
	}
	for _, sets := range [...][2]map[reflect.Type]string{{d.targets, d.held}, {d.targets, held}, {targets, d.held}} {
		for t, referrer := range sets[0] {
			if holder, ok := sets[1][t]; ok {
				return fmt.Errorf("%s refers to a %v, and %s holds one by value; a Field cannot point inside an object", referrer, t, holder)
			}
		}
	}
	return nil
}
