// Package pack turns ordinary Go values into bytes and back.
//
// Reflection looks at a type once, and leaves a plan: a list of steps, each an offset and
// what lies there. Copying a value then only follows the plan.
//
// The bytes are stored data, since images hold them. Scalars are as they lie in memory. A
// pointer, slice or map leads to a block, and is written as a number: nil, a block that was
// written before, a place inside another block, or a new block with its length. The contents
// of a new block follow at once, unless that would nest too deeply.
package pack

import (
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
)

// A plan is how to copy a value of one type.
type plan struct {
	typ   reflect.Type
	size  uintptr
	steps []step
	align int
	flat  bool // its memory can be copied as it is
	blank bool // it has only locks and padding, so it may take no bytes
	// borrows says that the value has strings or flat slices. It is set in a codec's root.
	borrows bool
}

type step struct {
	kind         stepKind
	offset, size uintptr
	count        int   // of an array
	element      *plan // of an array
	link         *link
}

type stepKind uint8

const (
	scalars stepKind = iota
	text
	array
	linked
	instant
	zone
	address
)

// A link is a type of pointer, slice or map.
type link struct {
	typ          reflect.Type
	kind         reflect.Kind
	key, element *plan
	index        int // among the codec's links
	special      special
	// shared says that a value may lead to one block twice, so each is given a number.
	shared bool
	// inner says that the pointer may point inside a block of an outer link.
	inner, outer bool
}

// leadsAs reports whether a t can lead to the same blocks as l.
func (l *link) leadsAs(t reflect.Type) bool {
	return l.kind == t.Kind() && l.typ.Elem() == t.Elem() && (l.kind != reflect.Map || l.typ.Key() == t.Key())
}

// isFlatSlice reports whether the blocks are written aligned, so that they can be used in place.
func (l *link) isFlatSlice() bool { return l.kind == reflect.Slice && l.element.flat }

// The numbers that stand for a pointer, slice or map.
const (
	nilBlock = iota
	knownBlock
	withinBlock
	newBlock // plus its length
)

const (
	// maxDepth bounds the nesting of blocks, so that a long list needs no deep stack.
	maxDepth = 64
	// sharedText is the length from which a string that occurs twice is written once.
	sharedText = 256
)

type planner struct {
	plans map[reflect.Type]*plan
	links []*link
}

// stepFor knows the types that are not copied field by field, because the addresses in them
// have meanings.
func stepFor(t reflect.Type) (stepKind, bool) {
	is := func(other reflect.Type) bool { return t.Kind() == other.Kind() && t.ConvertibleTo(other) }
	switch {
	case is(reflect.TypeFor[time.Time]()):
		return instant, true
	case is(reflect.TypeFor[*time.Location]()):
		return zone, true
	case is(reflect.TypeFor[netip.Addr]()):
		return address, true
	}
	return 0, false
}

// isLock reports whether t is left out, so that its copy is unlocked.
func isLock(t reflect.Type) bool {
	return t == reflect.TypeFor[sync.Mutex]() || t == reflect.TypeFor[sync.RWMutex]()
}

// refusal returns why a struct means nothing apart from where it is, or nothing.
func refusal(t reflect.Type) string {
	module, _, _ := strings.Cut(reflect.TypeFor[plan]().PkgPath(), "/internal/")
	for f := range t.Fields() {
		switch f.PkgPath {
		case module:
			return "belongs to a heap"
		case "sync", "unique", "weak", "os", "reflect":
			return "has a meaning only in this process"
		}
	}
	return ""
}

func (p *planner) plan(t reflect.Type, path string) (*plan, error) {
	if known := p.plans[t]; known != nil {
		return known, nil
	}
	made := &plan{typ: t, size: t.Size(), align: t.Align(), flat: isFlat(t), blank: isBlank(t)}
	p.plans[t] = made
	return made, p.add(made, t, 0, path)
}

func isScalar(t reflect.Type) bool { return t.Kind() >= reflect.Bool && t.Kind() <= reflect.Complex128 }

func isFlat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isFlat(t.Elem())
	case reflect.Struct:
		return !isLock(t) && !slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return !isFlat(f.Type) })
	default:
		return isScalar(t)
	}
}

func isBlank(t reflect.Type) bool {
	switch {
	case t.Size() == 0, isLock(t):
		return true
	case t.Kind() == reflect.Array:
		return isBlank(t.Elem())
	case t.Kind() == reflect.Struct:
		return !slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return f.Name != "_" && !isBlank(f.Type) })
	}
	return false
}

// add adds the steps for a part of a value.
func (p *planner) add(to *plan, t reflect.Type, offset uintptr, path string) (err error) {
	how, special := stepFor(t)
	next := step{kind: how, offset: offset, size: t.Size()}
	switch kind := t.Kind(); {
	case t.Size() == 0, isLock(t):
		return nil
	case special:
	case isScalar(t), kind == reflect.Array && isScalar(t.Elem()):
		last := len(to.steps) - 1
		if last >= 0 && to.steps[last].kind == scalars && to.steps[last].offset+to.steps[last].size == offset {
			to.steps[last].size += t.Size()
			return nil
		}
	case kind == reflect.String:
		next.kind = text
	case kind == reflect.Struct:
		return p.addFields(to, t, offset, path)
	case kind == reflect.Array:
		next.kind, next.count = array, t.Len()
		next.element, err = p.plan(t.Elem(), path+"[]")
	case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Map:
		next.kind = linked
		next.link, err = p.link(t, path)
	default:
		return fmt.Errorf("%s is of type %v, and a copy can hold no %v", path, t, kind)
	}
	to.steps = append(to.steps, next)
	return err
}

func (p *planner) addFields(to *plan, t reflect.Type, offset uintptr, path string) error {
	if why := refusal(t); why != "" {
		return fmt.Errorf("%s is of type %v, which %s", path, t, why)
	}
	for f := range t.Fields() {
		if f.Name == "_" {
			continue
		}
		if err := p.add(to, f.Type, offset+f.Offset, path+"."+f.Name); err != nil {
			return err
		}
	}
	return nil
}

// link returns one link for all the types that can lead to the same block.
func (p *planner) link(t reflect.Type, path string) (l *link, err error) {
	for _, l := range p.links {
		if l.leadsAs(t) {
			return l, nil
		}
	}
	l = &link{typ: t, kind: t.Kind(), index: len(p.links), special: specialOf(t)}
	p.links = append(p.links, l)
	if l.kind == reflect.Map {
		if l.key, err = p.plan(t.Key(), path+"[key]"); err != nil {
			return nil, err
		}
	}
	if l.kind != reflect.Pointer {
		path += "[]"
	}
	l.element, err = p.plan(t.Elem(), path)
	return l, err
}

// findSharing marks the links that a value can have more than one of. The others need no
// record of the blocks that have been seen.
func findSharing(p *plan, many bool, met map[*link]bool) {
	for _, s := range p.steps {
		if s.kind == array {
			findSharing(s.element, many || s.count > 1, met)
		}
		if l := s.link; l != nil && !l.shared {
			l.shared, met[l] = many || met[l], true
			if l.key != nil {
				findSharing(l.key, true, met)
			}
			findSharing(l.element, l.shared || l.kind != reflect.Pointer, met)
		}
	}
}

// findNesting marks the pointers that can point at a field or an element of another block.
func findNesting(links []*link) {
	for _, inner := range links {
		for _, outer := range links {
			if inner.kind == reflect.Pointer && inner.element.size > 0 && outer != inner && outer.kind != reflect.Map && holds(outer.element.typ, inner.element.typ) {
				inner.inner, inner.shared, outer.outer, outer.shared = true, true, true, true
			}
		}
	}
}

func holds(t, part reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return t == part || holds(t.Elem(), part)
	case reflect.Struct:
		return t == part || slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return holds(f.Type, part) })
	default:
		return t == part
	}
}

// holdsAt reports whether a t has a part of a type at an offset.
func holdsAt(t, part reflect.Type, offset uintptr) bool {
	switch {
	case offset >= t.Size():
		return false
	case t == part:
		return offset == 0
	case t.Kind() == reflect.Array:
		return holdsAt(t.Elem(), part, offset%t.Elem().Size())
	case t.Kind() == reflect.Struct:
		for f := range t.Fields() {
			if offset-f.Offset < f.Type.Size() {
				return holdsAt(f.Type, part, offset-f.Offset)
			}
		}
	}
	return false
}
