package tenure

import (
	"errors"
	"maps"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/perm"
)

// A LayoutID tells the layouts of one heap apart.
type LayoutID uint32

// A Layout allocates objects of type T in one heap.
type Layout[T any] struct{ core gc.Layout }

// LayoutOf returns the layout of T in h, which is made on the first call. It may
// be called inside Do or outside, and is not a safepoint.
//
// T may hold numbers, booleans, a [Slot] or a [ValueField], and arrays and structs
// of those, but no Go pointer, slice, string, map, channel, function or interface,
// and none of package sync's locks and waits. The scalars of sync/atomic are fine.
// A slot refers to a whole object, so a type cannot be both the target of a slot
// and held by value in some layout.
func LayoutOf[T any](h *Heap) (*Layout[T], error) {
	l, err := h.layoutOf(reflect.TypeFor[T](), describeInstance[T])
	return (*Layout[T])(unsafe.Pointer(l)), err
}

// New returns a zeroed object. If the heap is full, it unwinds to the enclosing
// [Heap.Do] or [Mutator.Try]. It may reach a safepoint.
func (l *Layout[T]) New(m *Mutator) *T { return (*T)(gc.Instance(&m.t, &l.core, gc.InstanceSlow)) }

// NewObject is [Layout.New] for code that has nowhere to keep a layout, and is a few
// nanoseconds slower. It panics with the error that [LayoutOf] would return. It may
// reach a safepoint.
func NewObject[T any](m *Mutator) *T {
	return (*T)(gc.Instance(&m.t, m.layoutFor(reflect.TypeFor[T](), describeInstance[T]), gc.InstanceSlow))
}

func describeInstance[T any](d *description) error { return d.instance(reflect.TypeFor[T]()) }

// Size returns the bytes that one object takes, with its header.
func (l *Layout[T]) Size() Bytes { return l.core.Size(0) }

// ID returns what [Mutator.LayoutID] does for the layout's objects.
func (l *Layout[T]) ID() LayoutID { return LayoutID(l.core.Header.ID()) }

// Cast returns ref as a *T if it has this layout, and otherwise nil.
func (l *Layout[T]) Cast(ref Ref) *T { return (*T)(cast(&l.core, ref)) }

func cast(l *gc.Layout, ref Ref) unsafe.Pointer {
	body := mem.Addr(unsafe.Pointer(ref))
	if !l.Core.Objects.Contains(body) || object.HeaderOf(body-object.HeaderSize).ID() != l.Header.ID() {
		return nil
	}
	return unsafe.Pointer(ref)
}

// layoutCost is what any layout takes in Go's heap, with its entries in the registries.
const layoutCost = 768

// layouts is the registry of the layouts of Go's types.
type layouts struct {
	// byType is copied on each change, so that a lookup takes no lock.
	byType atomic.Pointer[map[reflect.Type]*gc.Layout]

	mu sync.Mutex
	// For each type that some layout refers to, or holds by value, the path of a
	// field that does.
	targets, held map[reflect.Type]string
	described     []describedLayout
}

func (r *layouts) find(key reflect.Type) *gc.Layout {
	if known := r.byType.Load(); known != nil {
		return (*known)[key]
	}
	return nil
}

func (h *Heap) layoutOf(key reflect.Type, describe func(*description) error) (*gc.Layout, error) {
	if l := h.layouts.find(key); l != nil {
		return l, nil
	}
	d := &description{key: key, wideHeap: h.core.Wide}
	if err := describe(d); err != nil {
		return nil, d.refused(err)
	}
	return h.register(key, d)
}

func (h *Heap) register(key reflect.Type, d *description) (*gc.Layout, error) {
	c, r := h.core, &h.layouts
	c.HoldPauses()
	defer c.Stopped.RUnlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	if c.IsClosed() {
		return nil, ErrClosed
	}
	if l := r.find(key); l != nil {
		return l, nil
	}
	if err := d.check(r.targets, r.held); err != nil {
		return nil, d.refused(err)
	}
	l, err := h.adopt(d)
	if l == nil && err == nil {
		l = &gc.Layout{Source: d, Unique: d.unique}
		err = h.initLayout(l, d.name, d.Spec, d.contents)
	}
	if err != nil {
		return nil, err
	}
	r.described = append(r.described, describedLayout{d, l})

	r.targets, r.held = merged(r.targets, d.targets), merged(r.held, d.held)
	known := map[reflect.Type]*gc.Layout{key: l}
	if before := r.byType.Load(); before != nil {
		maps.Copy(known, *before)
	}
	r.byType.Store(&known)
	return l, nil
}

// initLayout gives l a shape, without collecting.
func (h *Heap) initLayout(l *gc.Layout, name string, spec object.Spec, contents func() *object.Type) error {
	c := h.core
	block := c.Perm.Allocate(c.LayoutSize(spec), layoutCost+Bytes(len(name)), perm.Unable)
	if block.IsEmpty() {
		return c.PermanentError()
	}
	c.Grew()
	c.InitLayout(l, name, spec, block, contents)
	return nil
}

func merged(into, from map[reflect.Type]string) map[reflect.Type]string {
	if into == nil {
		return from
	}
	maps.Copy(into, from)
	return into
}

// A recentLayout spares a mutator the registry's map.
type recentLayout struct {
	key    reflect.Type
	layout *gc.Layout
}

// layoutFor is [Heap.layoutOf] inside Do, where a full permanent space unwinds.
func (m *Mutator) layoutFor(key reflect.Type, describe func(*description) error) *gc.Layout {
	recent := &m.recent[reflect.ValueOf(key).Pointer()*0x9E3779B97F4A7C15>>60]
	if recent.key == key {
		return recent.layout
	}
	l, err := m.heap.layoutOf(key, describe)
	m.t.NotePermanentUse()
	if errors.Is(err, ErrOutOfMemory) {
		m.t.Fail(err)
	} else if err != nil {
		panic(err)
	}
	*recent = recentLayout{key, l}
	return l
}

// builtin returns the layout of one of this package's own kinds of object.
func builtin[Key any](m *Mutator, name string, spec func() object.Spec) *gc.Layout {
	return m.layoutFor(reflect.TypeFor[builtinKey[Key]](), func(d *description) error {
		made := spec() // keeping spec itself would cost every caller a closure in Go's heap
		d.name, d.Spec, d.unique = name, made, true
		d.contents = func() *object.Type { return builtinType(name, made) }
		return nil
	})
}

// builtinKey keeps [LayoutOf] from finding a built-in layout under its public type.
type builtinKey[T any] struct{}
