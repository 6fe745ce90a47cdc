package tenure

import (
	"reflect"
	"unsafe"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/roots"
)

// A Host is an object that refers to a Go value, such as a function or a file. Go's
// collector may free the value once the Host has died.
//
// The Go value refers back into the heap through an [Owned]. A [Global] there would keep its
// object alive, and with it the Host if that can be reached from it.
type Host[T any] struct {
	_     whole
	owned mem.Addr // the first [ownedLink], in a wide slot
	// cell has the Go value, and name what was given to SetName.
	cell, name roots.Global
}

// NewHost returns a Host for v. The given bytes count against the heap's limit for
// as long as it lives, and should be about what v keeps alive in Go. NewHost may
// reach a safepoint.
func NewHost[T any](m *Mutator, v T, weight Bytes) *Host[T] {
	// The copy of v takes twice its size, since it is garbage for a while afterwards.
	cost := min(weight, config.LargestHeap) + 2*mem.RoundUp(Bytes(unsafe.Sizeof(v)), 16)
	return newHost[T](m, cost, cost, func() roots.Attachment { return roots.Attachment{Value: v, Size: cost} })
}

// An External is a buffer outside the heap that counts against its limit. The
// buffer never moves, and may be used across safepoints, under [Mutator.Blocking]
// and for I/O.
//
// Its contents last until the External dies or the heap is closed, so keep it in a handle. A slice
// that is used later is still safe memory, but the heap may clear it or give it to a new
// External of its own.
type External = Host[[]byte]

// NewExternal returns a zeroed buffer. It may reach a safepoint, and fails as an
// allocation does, before any memory is taken.
func NewExternal(m *Mutator, size Bytes) *External {
	return newHost[[]byte](m, size, gc.BufferCost(size), func() roots.Attachment { return m.t.Core.NewBuffer(size) })
}

func newHost[T any](m *Mutator, size, cost Bytes, attachment func() roots.Attachment) *Host[T] {
	t, c := &m.t, m.t.Core
	l := builtin[Host[T]](m, reflect.TypeFor[Host[T]]().String(), func() object.Spec {
		return object.Spec{Base: object.HeaderSize + Bytes(unsafe.Sizeof(Host[T]{})), Wide: []Bytes{object.HeaderSize}}
	})
	t.Charge(size, cost)
	defer func() { c.Refund(cost) }() // unless the Host takes the charge over

	host := (*Host[T])(gc.Instance(t, l, gc.InstanceSlow))
	host.cell = t.AddGlobal(&c.Hosts, objectOf(m, host), roots.Attachment{})
	c.Hosts.Attach(host.cell, attachment())
	cost = 0
	return host
}

// Get returns the Go value. It is not a safepoint.
func (h *Host[T]) Get(m *Mutator) (v T) {
	objectOf(m, h)
	attached := m.t.Core.Hosts.Find(h.cell).Attachment()
	if buffer, ok := gc.BufferOf(attached); ok {
		return *(*T)(unsafe.Pointer(&buffer)) // only an External has one
	}
	v, _ = attached.Value.(T) // a nil interface is stored as nothing
	return v
}

// AsHost returns obj as a Host[T] if it is one, and otherwise nil.
func AsHost[T any](m *Mutator, obj Ref) *Host[T] {
	if l := m.heap.layouts.find(reflect.TypeFor[builtinKey[Host[T]]]()); l != nil {
		return (*Host[T])(cast(l, obj))
	}
	return nil
}

// A Cleanup is a function that is waiting for an object to die.
type Cleanup struct{ global }

// AddCleanup has f called some time after obj has died, or when the heap is closed.
// Cleanups run one at a time on a goroutine of the heap's, outside any pause, and
// may call anything. They count against the limit until they have run: if they fall behind,
// allocation waits for them, for two seconds at most, and then fails. AddCleanup is not a safepoint.
func AddCleanup[T any](m *Mutator, obj *T, f func()) Cleanup {
	if f == nil {
		panic("tenure: the cleanup is nil")
	}
	return Cleanup{newGlobal(m, &m.t.Core.Cleanups, objectOf(m, obj), roots.Attachment{Value: f})}
}

// Stop cancels the cleanup, and reports whether that was in time. It may be called
// inside Do or outside.
func (c Cleanup) Stop() bool { return c.release() }
