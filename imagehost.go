package tenure

import (
	"fmt"
	"reflect"
	"sync"

	"github.com/tenure-gc/tenure/internal/heap/image"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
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

// hostNames has the names of a heap's hosts, by their identity hashes.
type hostNames struct {
	mu     sync.Mutex
	byHash map[uint32]*namedHost
}

type namedHost struct {
	host global // weak
	name string
	next *namedHost // that has the same hash
}

func (n *hostNames) find(hash uint32, obj mem.Addr) *namedHost {
	entry := n.byHash[hash]
	for entry != nil && entry.host.cell.Load() != obj {
		entry = entry.next
	}
	return entry
}

func (m *Mutator) nameHost(obj mem.Addr, name string) {
	if name == "" {
		panic("tenure: the name of a Host is empty")
	}
	n, hash := &m.heap.images.names, m.IdentityHash(bodyOf[Object](obj))
	n.mu.Lock()
	defer n.mu.Unlock()
	if entry := n.find(hash, obj); entry != nil {
		entry.name = name
		return
	}
	if n.byHash == nil {
		n.byHash = map[uint32]*namedHost{}
	}
	entry := &namedHost{name: name, next: n.byHash[hash]}
	entry.host = newGlobal(m, &m.t.Core.Weaks, obj, func() { n.remove(hash, entry) })
	n.byHash[hash] = entry
}

func (n *hostNames) remove(hash uint32, entry *namedHost) {
	n.mu.Lock()
	defer n.mu.Unlock()
	first := n.byHash[hash]
	link := &first
	for *link != entry {
		link = &(*link).next
	}
	*link = entry.next
	if n.byHash[hash] = first; first == nil {
		delete(n.byHash, hash)
	}
}

// describeHost is [image.Source.Host]. The world must be stopped.
func (m *Mutator) describeHost(obj mem.Addr) (name string, buffer []byte, ok bool) {
	if entry := m.heap.images.names.find(object.HeaderOf(obj).Hash(), obj); entry != nil {
		return entry.name, nil, true
	}
	if external := AsHost[[]byte](m, bodyOf[Object](obj)); external != nil {
		return "", external.Get(m), true
	}
	return "", nil, false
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
			return nil, fmt.Errorf("tenure: %w", image.Damaged("a %s has no name", layout))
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
