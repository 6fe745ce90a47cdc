package heaptest

import (
	"fmt"
	"reflect"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/inspect"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// CheckSnapshot inspects the heap with its dead objects, and returns an error if a root or
// a field refers to something that the snapshot does not list. It is a safepoint.
func CheckSnapshot(m *tenure.Mutator) (err error) {
	inspect.Stop(m, false, event.HeapInspection, func(s *inspect.Snapshot) { err = CheckClosed(s) })
	return err
}

// CheckClosed is [CheckSnapshot] for a snapshot that has been taken.
func CheckClosed(s *inspect.Snapshot) (err error) {
	layouts, listed := map[tenure.LayoutID]inspect.LayoutInfo{}, map[inspect.Address]bool{0: true}
	types := map[tenure.LayoutID]*object.Type{}
	for l := range s.Layouts() {
		layouts[l.ID], types[l.ID] = l, CoreOf(s.Heap).Layouts.WithID(object.ID(l.ID)).Contents()
	}
	for obj := range s.Objects(1)[0] {
		listed[obj.Address()] = layouts[obj.Layout()].ID != 0
	}
	holder := "a root"
	check := func(target inspect.Address) {
		if !listed[target] && err == nil {
			err = fmt.Errorf("view.closed: %s refers to %#x, which is not in the snapshot", holder, target)
		}
	}
	s.Roots(check)
	for obj := range s.Objects(1)[0] {
		if l := layouts[obj.Layout()]; l.ID != 0 {
			holder = l.Name
			eachTarget(s, types[l.ID], obj[l.Offset:], check)
		}
	}
	return err
}

func eachTarget(s *inspect.Snapshot, t *object.Type, value []byte, visit func(inspect.Address)) {
	switch t.Kind {
	case reflect.Pointer, reflect.Interface:
		visit(s.Target(value[:t.Size]))
	case reflect.Struct:
		for _, f := range t.Fields {
			eachTarget(s, f.Type, value[f.Offset:], visit)
		}
	case reflect.Array:
		value = value[:t.Size]
		fallthrough
	case reflect.Slice:
		for ; len(value) > 0 && t.Element.Kind > reflect.Complex128; value = value[t.Stride:] {
			eachTarget(s, t.Element, value, visit)
		}
	}
}
