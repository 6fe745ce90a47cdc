package tenure

import (
	"errors"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/roots"
)

var errStaleHandle = errors.New("tenure: a handle was used after its scope ended, its Do returned or its heap was closed " +
	"(scopes that end out of order release each other's handles: run a coroutine with tenure.Pull)")

// A Handle holds an object across safepoints. It lasts until the innermost
// [Mutator.Scope], [Mutator.Try] or [Heap.Do] in which it was made ends, and panics
// if it is used after that. Copies of a Handle are the same handle.
type Handle[T any] struct{ local }

// Keep returns a handle for a whole object, or nil. It is not a safepoint. Handles
// count against the heap's limit, so make them in a scope when in a loop.
func Keep[T any](m *Mutator, obj *T) Handle[T] {
	return Handle[T]{keep(&m.t, mem.Addr(unsafe.Pointer(obj)), admit, push)}
}

// Get returns the object where it is now.
func (h Handle[T]) Get() *T { return bodyOf[T](h.cell().Ref) }

// Set makes the handle hold another object, or nil.
func (h Handle[T]) Set(obj *T) {
	cell := h.cell()
	cell.Ref = h.stack.Thread.Object(mem.Addr(unsafe.Pointer(obj)))
}

// A ValueHandle is a [Handle] for a [Value].
type ValueHandle struct{ local }

// KeepValue is [Keep] for a [Value].
func KeepValue(m *Mutator, v Value) ValueHandle {
	return ValueHandle{keep(&m.t, v.bits, admitValue, push)}
}

// Get returns the value as it is now.
func (h ValueHandle) Get() Value { return Value{bits: h.cell().Ref} }

// Set makes the handle hold another value.
func (h ValueHandle) Set(v Value) {
	cell := h.cell()
	cell.Ref = h.stack.Thread.Tagged(v.bits)
}

type local struct {
	stack *gc.Locals
	index int
	stamp mem.Addr
}

// A check returns what a handle is to hold for a pointer or a value, and makes room for the handle.
type check func(t *gc.Thread, held mem.Addr, slow func(*gc.Thread, mem.Addr) mem.Addr) mem.Addr

// keep has its steps for parameters so that it inlines, and then they do: see [gc.InlineArray].
func keep(t *gc.Thread, held mem.Addr, admit check, push func(*gc.Locals, mem.Addr) local) local {
	ref := admit(t, held, admitSlow)
	return push(t.Locals, ref)
}

func admit(t *gc.Thread, body mem.Addr, slow func(*gc.Thread, mem.Addr) mem.Addr) mem.Addr {
	obj := max(body, object.HeaderSize) - object.HeaderSize
	if body-t.Start >= t.Span && body != 0 || len(t.Locals.Cells) == cap(t.Locals.Cells) {
		return slow(t, obj)
	}
	return obj
}

func admitValue(t *gc.Thread, v mem.Addr, slow func(*gc.Thread, mem.Addr) mem.Addr) mem.Addr {
	if v-1 < 1<<object.TagShift-1 && v-t.Start >= t.Span || len(t.Locals.Cells) == cap(t.Locals.Cells) {
		return slow(t, v)
	}
	return v
}

//go:noinline
func admitSlow(t *gc.Thread, ref mem.Addr) mem.Addr {
	index, _ := t.Keep(t.Tagged(ref)) // which grows the stack
	t.Locals.Cut(index)
	return ref
}

func push(s *gc.Locals, ref mem.Addr) local {
	index, stamp := s.Push(ref)
	return local{s, index, stamp}
}

func (h local) cell() *roots.Cell {
	cells := h.stack.Cells
	if uint(h.index) >= uint(len(cells)) || cells[h.index].Stamp != h.stamp {
		panic(errStaleHandle)
	}
	return &cells[h.index]
}

// A Global is a handle that lasts until it is released, and may be shared by
// goroutines. Copies of a Global are the same handle. None of its methods is a
// safepoint.
type Global[T any] struct{ global }

// NewGlobal returns a global handle for a whole object, or nil. It is not a
// safepoint.
func NewGlobal[T any](m *Mutator, obj *T) Global[T] {
	return Global[T]{newGlobal(m, &m.t.Core.Globals, addrOf(m, obj), roots.Attachment{})}
}

// Get returns the object where it is now.
func (g Global[T]) Get(m *Mutator) *T { return bodyOf[T](g.load(m)) }

// Set makes the handle hold another object, or nil.
func (g Global[T]) Set(m *Mutator, obj *T) { g.table.Store(g.use(m), addrOf(m, obj)) }

// Release frees the handle. It may be called inside Do or outside, more than once,
// and after the heap is closed.
func (g Global[T]) Release() { g.release() }

// A WeakGlobal is a [Global] that does not keep its object alive. It becomes nil
// at the same time as a phantom reference would be cleared.
type WeakGlobal[T any] struct{ global }

// NewWeakGlobal is [NewGlobal] for a weak handle.
func NewWeakGlobal[T any](m *Mutator, obj *T) WeakGlobal[T] {
	return WeakGlobal[T]{newGlobal(m, &m.t.Core.Weaks, addrOf(m, obj), roots.Attachment{})}
}

// Get returns the object, or nil if it has died.
func (g WeakGlobal[T]) Get(m *Mutator) *T { return bodyOf[T](g.load(m)) }

// Release is [Global.Release].
func (g WeakGlobal[T]) Release() { g.release() }

type global struct {
	core  *gc.Core
	table *roots.Table
	cell  roots.Global
}

func newGlobal(m *Mutator, table *roots.Table, obj mem.Addr, attached roots.Attachment) global {
	return global{m.t.Core, table, m.t.AddGlobal(table, obj, attached)}
}

func (g *global) use(m *Mutator) roots.Place {
	if g.core == m.t.Core && (m.t.Span != 0 || m.t.IsRunning()) {
		if place := g.table.Find(g.cell); place.IsValid() {
			return place
		}
	}
	g.explain(m)
	return roots.Place{}
}

// load tells a concurrent trace of the object, since that may not have come to the handle yet.
func (g *global) load(m *Mutator) mem.Addr {
	obj := g.use(m).Load()
	m.t.KeepAlive(obj)
	return obj
}

func (g *global) explain(m *Mutator) {
	m.t.MustBeRunning()
	switch {
	case g.core != nil && g.core != m.t.Core && g.core.World.IsClosing():
		panic(ErrClosed)
	case g.core != nil && g.core != m.t.Core:
		panic(errors.New("tenure: the global handle belongs to another heap"))
	default:
		panic(errors.New("tenure: the global handle was released, or never made"))
	}
}

func (g *global) release() bool {
	if g.core == nil {
		return false
	}
	g.core.HoldPauses()
	defer g.core.Stopped.RUnlock()
	return g.table.Remove(g.cell)
}
