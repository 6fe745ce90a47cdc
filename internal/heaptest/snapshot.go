package heaptest

import (
	"fmt"
	"reflect"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
)

// CheckSnapshot inspects the heap with its dead objects, and returns an error if a root or
// a field refers to something that the snapshot does not list. It is a safepoint.
func CheckSnapshot(m *tenure.Mutator) (err error) {
	m.Inspect(false, event.HeapInspection, func(s *tenure.Snapshot) { err = CheckClosed(s) })
	return err
}

// CheckClosed is [CheckSnapshot] for a snapshot that has been taken.
func CheckClosed(s *tenure.Snapshot) (err error) {
	layouts, listed := map[tenure.LayoutID]tenure.LayoutInfo{}, map[tenure.Address]bool{0: true}
	for l := range s.Layouts() {
		layouts[l.ID] = l
	}
	for obj := range s.Objects(1)[0] {
		listed[obj.Address()] = layouts[obj.Layout()].Type != nil
	}
	holder := "a root"
	check := func(target tenure.Address) {
		if !listed[target] && err == nil {
			err = fmt.Errorf("view.closed: %s refers to %#x, which is not in the snapshot", holder, target)
		}
	}
	s.Roots(check)
	for obj := range s.Objects(1)[0] {
		if l := layouts[obj.Layout()]; l.Type != nil {
			holder = l.Type.Name
			eachTarget(s, l.Type, obj[l.Offset:], check)
		}
	}
	return err
}

func eachTarget(s *tenure.Snapshot, t *tenure.TypeInfo, value []byte, visit func(tenure.Address)) {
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
