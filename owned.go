package tenure

import (
	"errors"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/roots"
)

// An Owned is a reference from the Go value of a [Host] to an object. It keeps the object alive
// only while the Host is, so a cycle through both heaps is collected. Using it after the Host has
// died panics. Copies of an Owned are the same reference, and none of its methods is a safepoint.
type Owned[T any] struct{ link global }

// An ownedLink is the object behind an Owned. Its Host leads to it, so collections need to know
// nothing of all this, and the Owned has only a weak handle for it.
type ownedLink struct {
	// before is the link or the Host that leads here. Both have next as their first word.
	next, before, target mem.Addr
}

// NewOwned returns a reference that host owns, to a whole object or nil. It may reach a
// safepoint, which the two arguments survive.
func NewOwned[T, V any](m *Mutator, host *Host[V], obj *T) Owned[T] {
	objectOf(m, host)
	l := builtin[ownedLink](m, "tenure.Owned", func() object.Spec {
		return object.Spec{Base: object.HeaderSize + Bytes(unsafe.Sizeof(ownedLink{})), Wide: []Bytes{8, 16, 24}}
	})
	return Scope(m, func() Owned[T] {
		keptHost, kept := Keep(m, host), Keep(m, obj)
		link := (*ownedLink)(gc.Instance(&m.t, l, gc.InstanceSlow))
		owned := Owned[T]{newGlobal(m, &m.t.Core.Hosts, objectOf(m, link), roots.Attachment{})}
		m.write(&link.target, addrOf(m, kept.Get()))

		m.heap.owning.Lock()
		defer m.heap.owning.Unlock()
		m.join(objectOf(m, link), keptHost.Get().owned)
		m.join(objectOf(m, keptHost.Get()), objectOf(m, link))
		return owned
	})
}

// join makes next, which may be nil, follow before.
func (m *Mutator) join(before, next mem.Addr) {
	m.write(&bodyOf[ownedLink](before).next, next)
	if next != 0 {
		m.write(&bodyOf[ownedLink](next).before, before)
	}
}

var errOwnerDead = errors.New("tenure: the Owned was released or never made, or its Host has died")

func (o Owned[T]) find(m *Mutator) *ownedLink {
	if o.link.core == nil || o.link.core == m.t.Core && !o.link.table.Find(o.link.cell).IsValid() {
		return nil
	}
	return bodyOf[ownedLink](o.link.load(m))
}

func (o Owned[T]) use(m *Mutator) *ownedLink {
	link := o.find(m)
	if link == nil {
		panic(errOwnerDead)
	}
	return link
}

// Get returns the object where it is now.
func (o Owned[T]) Get(m *Mutator) *T { return bodyOf[T](m.t.Core.Load(o.use(m).slot())) }

// Set makes the reference hold another object, or nil.
func (o Owned[T]) Set(m *Mutator, obj *T) { m.t.WriteAtomic(o.use(m).slot(), addrOf(m, obj)) }

func (l *ownedLink) slot() object.Slot { return object.WideSlot(mem.AddrOf(&l.target)) }

// Release ends the reference before its Host dies. It may be called more than once.
func (o Owned[T]) Release(m *Mutator) {
	m.heap.owning.Lock()
	defer m.heap.owning.Unlock()
	if link := o.find(m); link != nil {
		m.join(link.before, link.next)
		o.link.release()
	}
}
