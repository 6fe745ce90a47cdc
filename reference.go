package tenure

import (
	"fmt"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// A Strength says how a [Reference] holds its referent. The meanings are Java's.
type Strength uint8

// The strengths, strongest first.
const (
	// Soft is cleared once the referent is only softly reachable and has not been
	// read for a while, and always before the heap is reported full.
	Soft = Strength(object.Soft)
	// Weak is cleared once the referent is neither strongly nor softly reachable.
	Weak = Strength(object.Weak)
	// Final is enqueued at the same point, but keeps the referent alive until it
	// is cleared or dropped. It needs a queue.
	Final = Strength(object.Final)
	// Phantom is cleared once nothing can bring the referent back. Get returns nil.
	Phantom = Strength(object.Phantom)
)

func (s Strength) isValid() bool { return s >= Soft && s <= Phantom }

// A Reference is an object that refers to another without keeping it alive. It is
// put on its queue only if it is itself still reachable. None of its methods is a
// safepoint.
type Reference[T any] struct {
	_ whole
	_ [object.ReferenceSize - object.HeaderSize]byte
	// Data is the client's, such as what to clean up when the referent is gone.
	Data ValueField
}

// Keys for the layouts of references.
type (
	softKey    struct{}
	weakKey    struct{}
	finalKey   struct{}
	phantomKey struct{}
)

func referenceSpec(strength object.Strength) object.Spec {
	return object.Spec{
		Base:     object.ReferenceSize + mem.Word,
		Wide:     append(object.ReferenceSlots(strength), object.ReferenceSize),
		Strength: strength,
	}
}

// NewReference returns a reference to a whole object. The queue may be nil. It may
// reach a safepoint, which the two arguments survive.
func NewReference[T any](m *Mutator, strength Strength, referent *T, queue *Queue) *Reference[T] {
	spec := func() object.Spec { return referenceSpec(object.Strength(strength)) }
	var l *gc.Layout
	switch strength {
	case Soft:
		l = builtin[softKey](m, "tenure.SoftReference", spec)
	case Weak:
		l = builtin[weakKey](m, "tenure.WeakReference", spec)
	case Final:
		l = builtin[finalKey](m, "tenure.FinalReference", spec)
	case Phantom:
		l = builtin[phantomKey](m, "tenure.PhantomReference", spec)
	default:
		panic(fmt.Sprintf("tenure: %d is not a strength", strength))
	}
	return newReference(m, l, object.Strength(strength), referent, queue)
}

func newReference[T any](m *Mutator, l *gc.Layout, strength object.Strength, referent *T, queue *Queue) *Reference[T] {
	if strength == object.Final && queue == nil {
		panic("tenure: a final reference needs a queue")
	}
	return Scope(m, func() *Reference[T] {
		keptReferent, keptQueue := Keep(m, referent), Keep(m, queue)
		ref := (*Reference[T])(gc.Instance(&m.t, l, gc.InstanceSlow))
		r := ref.raw(m)
		m.write(&r.Referent, addrOf(m, keptReferent.Get()))
		m.write(&r.Queue, addrOf(m, keptQueue.Get()))
		if strength == object.Soft {
			*r.Stamp() = m.t.Core.Clock
		}
		return ref
	})
}

func (m *Mutator) write(slot *mem.Addr, v mem.Addr) { m.t.Write(object.WideSlot(mem.AddrOf(slot)), v) }

func (r *Reference[T]) raw(m *Mutator) *object.Reference {
	return mem.At[object.Reference](objectOf(m, r))
}

// AsReference returns obj as a reference if it is one, and otherwise nil.
func (m *Mutator) AsReference(obj Ref) *Reference[Object] {
	if obj == nil || m.t.Core.ShapeOf(objectOf(m, obj)).Strength == object.Strong {
		return nil
	}
	return (*Reference[Object])(unsafe.Pointer(obj))
}

// Get returns the referent, or nil if the reference has been cleared.
func (r *Reference[T]) Get(m *Mutator) *T {
	raw := r.raw(m)
	switch m.t.Core.Shape(raw.Header).Strength {
	case object.Phantom:
		return nil
	case object.Soft:
		*raw.Stamp() = m.t.Core.Clock
	}
	referent := object.Read(&raw.Referent)
	m.t.KeepAlive(referent)
	return bodyOf[T](referent)
}

// RefersTo reports whether the referent is obj, which may be nil. Unlike Get, it
// works on a phantom reference, and never lengthens the referent's life.
func (r *Reference[T]) RefersTo(m *Mutator, obj *T) bool {
	return object.Read(&r.raw(m).Referent) == addrOf(m, obj)
}

// Clear drops the referent. The reference will not be enqueued after that.
func (r *Reference[T]) Clear(m *Mutator) {
	raw := r.raw(m)
	strength := m.t.Core.Shape(raw.Header).Strength
	if !raw.IsEnqueued() && strength != object.Ephemeron {
		raw.Referent = 0 // a barrier would keep it alive through a concurrent cycle
		return
	}
	m.write(&raw.Referent, 0)
	if strength == object.Ephemeron {
		m.write(&raw.Extra, 0)
	}
}

// An Ephemeron is a weak reference to a key, with a value that it keeps alive only
// while the key is. A value that refers to its own key does not keep that. Get
// returns the key.
type Ephemeron[K any] struct{ Reference[K] }

// NewEphemeron is [NewReference] for an ephemeron, whose key must not be nil. It may
// reach a safepoint.
func NewEphemeron[K any](m *Mutator, key *K, value Value, queue *Queue) *Ephemeron[K] {
	objectOf(m, key)
	l := builtin[Ephemeron[Object]](m, "tenure.Ephemeron", func() object.Spec { return referenceSpec(object.Ephemeron) })
	return Scope(m, func() *Ephemeron[K] {
		kept := KeepValue(m, value)
		e := (*Ephemeron[K])(unsafe.Pointer(newReference(m, l, object.Ephemeron, key, queue)))
		e.SetValue(m, kept.Get())
		return e
	})
}

// Value returns the value, which is nil once the key has died.
func (e *Ephemeron[K]) Value(m *Mutator) Value {
	v := object.Read(&e.raw(m).Extra)
	m.t.KeepAlive(v)
	return Value{bits: v}
}

// SetValue replaces the value, unless the ephemeron has been cleared.
func (e *Ephemeron[K]) SetValue(m *Mutator, v Value) {
	if raw := e.raw(m); raw.Referent != 0 {
		m.write(&raw.Extra, m.t.Tagged(v.bits))
	}
}
