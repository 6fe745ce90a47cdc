package tenure

import (
	"fmt"
	"reflect"

	"github.com/tenure-gc/tenure/internal/heap/image"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/roots"
)

// SetName lets the host be captured. An image has the name in place of the Go value, and
// a [Binding] gives it a value again. An [External] needs no name, and without one its bytes
// are captured. SetName panics if the name is empty, and is not a safepoint.
func (h *Host[T]) SetName(m *Mutator, name string) { m.nameHost(objectOf(m, h), name) }

// A Binding is the Go value for the hosts of one name in an image.
type Binding struct {
	name, layout string
	host         func(*Mutator) Ref
}

// Bind returns a binding, whose arguments are those of [Host.SetName] and [NewHost]. T must be
// what it was in the image.
func Bind[T any](name string, v T, weight Bytes) Binding {
	return Binding{name, reflect.TypeFor[Host[T]]().String(), func(m *Mutator) Ref { return RefOf(NewHost(m, v, weight)) }}
}

// nameHost attaches a name to a weak handle, which goes with the host.
func (m *Mutator) nameHost(obj mem.Addr, name string) {
	if name == "" {
		panic("tenure: the name of a Host is empty")
	}
	host, table := bodyOf[Host[struct{}]](obj), &m.t.Core.Hosts
	before := host.name
	host.name = m.t.AddGlobal(table, obj, roots.Attachment{Value: name})
	table.Remove(before)
}

// describeHost is [image.Source.Host]. The world must be stopped.
func (m *Mutator) describeHost(obj mem.Addr) (name string, buffer []byte, ok bool) {
	if place := m.t.Core.Hosts.Find(bodyOf[Host[struct{}]](obj).name); place.IsValid() {
		return place.Attachment().Value.(string), nil, true
	}
	if external := AsHost[[]byte](m, bodyOf[Object](obj)); external != nil {
		return "", external.Get(m), true
	}
	return "", nil, false
}

// hostMoved has the copy of a new host stand for it.
func (m *Mutator) hostMoved(host mem.Addr) {
	table := &m.t.Core.Hosts
	table.Store(table.Find(bodyOf[Host[struct{}]](host).cell), host)
}

// hostMakers returns the function that makes a host like one of the catalog's, but for its
// name. That may reach a safepoint.
func (i *Image) hostMakers(bindings []Binding) (func(m *Mutator, place int) Ref, error) {
	byName := make(map[image.Text]*Binding, len(bindings))
	for n, b := range bindings {
		byName[image.Text(b.name)] = &bindings[n]
	}
	for _, h := range i.stored.Hosts {
		layout := string(i.stored.Layouts[i.stored.Place(h.Object)].Name)
		switch b := byName[h.Name]; {
		case h.Name == "" && layout != reflect.TypeFor[External]().String():
			return nil, ours(image.Damaged("a %s has no name", layout))
		case h.Name == "":
		case b == nil:
			return nil, fmt.Errorf("%w: it has a %s named %q, for which there is no binding", ErrImageMismatch, layout, h.Name)
		case b.layout != layout:
			return nil, fmt.Errorf("%w: it has a %s named %q, but the binding is for a %s", ErrImageMismatch, layout, h.Name, b.layout)
		}
	}
	return func(m *Mutator, place int) Ref {
		h := i.stored.Hosts[place]
		if h.Name != "" {
			return byName[h.Name].host(m)
		}
		external := NewExternal(m, h.Size)
		copy(external.Get(m), i.stored.Buffer(h))
		return RefOf(external)
	}, nil
}
