package tenure

import (
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// A Host is an object that refers to a Go value, such as a function or a file. Go's
// collector may free the value once the Host has died.
//
// Neither collector sees the other's references. If the Go value holds a [Global]
// through which the Host can be reached, that cycle lasts until the Global is
// released or the heap is closed. Hold a [WeakGlobal] instead.
type Host[T any] struct {
	_     whole
	index int
}

// NewHost returns a Host for v. The given bytes count against the heap's limit for
// as long as it lives, and should be about what v keeps alive in Go. NewHost may
// reach a safepoint.
func NewHost[T any](m *Mutator, v T, weight Bytes) *Host[T] {
	return newHost(m, weight, func() T { return v })
}

// An External is a buffer outside the heap that counts against its limit. The
// buffer never moves, and may be used across safepoints, under [Mutator.Blocking]
// and for I/O.
type External = Host[[]byte]

// NewExternal returns a zeroed buffer. It may reach a safepoint, and fails as an
// allocation does, before any memory is taken.
func NewExternal(m *Mutator, size Bytes) *External {
	return newHost(m, size, func() []byte { return make([]byte, size) })
}

// hostOverhead is about what a Host costs in Go's heap beyond its weak handle.
const hostOverhead = 96

func newHost[T any](m *Mutator, weight Bytes, value func() T) *Host[T] {
	t, table := &m.t, &m.heap.hosts
	c := t.Core
	l := builtin[Host[T]](m, reflect.TypeFor[Host[T]]().String(), func() object.Spec { return object.Spec{Base: object.MinSize} })
	weight = min(weight, c.Config.MaxHeap) + hostOverhead
	t.ChargeExternal(weight)
	owed := weight
	defer func() { c.Refund(owed) }() // unless the Host takes the charge over

	host := (*Host[T])(gc.Instance(t, l, gc.InstanceSlow))
	var index int
	t.AddGlobal(&c.Weaks, objectOf(m, host), func() {
		table.remove(index)
		c.Refund(weight)
	})
	index, owed = table.add(value()), 0
	host.index = index
	return host
}

// Get returns the Go value. It is not a safepoint.
func (h *Host[T]) Get(m *Mutator) T {
	objectOf(m, h)
	v, _ := m.heap.hosts.get(h.index).(T) // a nil interface is stored as nothing
	return v
}

// AsHost returns obj as a Host[T] if it is one, and otherwise nil.
func AsHost[T any](m *Mutator, obj Ref) *Host[T] {
	if l := m.heap.layouts.find(reflect.TypeFor[builtinKey[Host[T]]]()); l != nil {
		return (*Host[T])(cast(l, obj))
	}
	return nil
}

// hosts holds the Go values of a heap's Hosts, which are of any type.
type hosts struct {
	// values is read without the lock. A full one is replaced by a larger copy, and
	// the old one stays right for every Host that its reader can have.
	values atomic.Pointer[[]any]

	mu   sync.Mutex
	used int // no index from here on has been given out
	free []int
}

func (t *hosts) add(v any) (index int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n := len(t.free) - 1; n >= 0 {
		index, t.free = t.free[n], t.free[:n]
	} else {
		index = t.used
		t.used++
	}
	values := t.values.Load()
	if values == nil || index == len(*values) {
		larger := make([]any, max(8, 2*index))
		if values != nil {
			copy(larger, *values)
		}
		values = &larger
	}
	(*values)[index] = v
	t.values.Store(values) // even if it is the same: this pairs with the load in get
	return index
}

func (t *hosts) get(index int) any { return (*t.values.Load())[index] }

func (t *hosts) remove(index int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	(*t.values.Load())[index], t.free = nil, append(t.free, index)
}

// A Cleanup is a function that is waiting for an object to die.
type Cleanup struct{ global }

// AddCleanup has f called some time after obj has died, or when the heap is closed.
// Cleanups run one at a time on a goroutine of the heap's, outside any pause, and
// may call [Heap.Do]. AddCleanup is not a safepoint.
func AddCleanup[T any](m *Mutator, obj *T, f func()) Cleanup {
	c := m.t.Core
	return Cleanup{newGlobal(m, &c.Weaks, objectOf(m, obj), func() { c.Later(f) })}
}

// Stop cancels the cleanup, and reports whether that was in time. It may be called
// inside Do or outside.
func (c Cleanup) Stop() bool { return c.release() }
