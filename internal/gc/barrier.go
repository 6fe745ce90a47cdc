package gc

import (
	"errors"
	"unsafe"

	"github.com/tenure-gc/tenure/internal/heap/card"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// One barrier serves every collector. Before a store, while a concurrent trace
// is under way, it shades what the slot held: everything reachable when the trace
// began is then marked, which is Yuasa's snapshot at the beginning. After the
// store it dirties the slot's card.

// The panics for a store that would corrupt the heap.
var (
	ErrForeignSlot   = errors.New("tenure: the field or object is nil or stale, or lies in Go's memory or another heap")
	errForeignObject = errors.New("tenure: the pointer is not to an object of this heap, but stale, or into Go's memory or another heap")
)

// The two stores are plain functions with their slow paths for parameters so that
// they inline: a call through a parameter costs the compiler's budget 17, and a
// direct call 57. There is no room in that budget for a shared helper.

// Store writes the object whose body is at v, or nil, to a slot of the heap's own
// width, which starts a W.
func Store[W uint32 | uint64](t *Thread, slot unsafe.Pointer, v mem.Addr, slow func(*Thread, unsafe.Pointer, mem.Addr)) {
	if mem.Addr(slot)-t.Start < t.Span && (v-t.Start < t.Span || v == 0) {
		*(*W)(slot) = W((max(v, t.Body) - t.Body) >> (t.Shift & 63))
		*(*byte)(unsafe.Add(nil, t.CardBias+mem.Addr(slot)>>card.Shift)) = card.Dirty
	} else {
		slow(t, slot, v)
	}
}

// StoreSlow is the slow path of [Store].
func StoreSlow(t *Thread, slot unsafe.Pointer, v mem.Addr) {
	s := t.Core.SlotAt(mem.Addr(slot))
	// A recursive update stores again most of what it read. Such a store takes away
	// no reference and adds none, so it needs neither barrier. The slot is read last,
	// because the heap of a thread that is not running may be gone.
	if t.IsRunning() && t.Heap.Contains(mem.Addr(slot)) && t.Core.Target(s)+object.HeaderSize == v {
		return
	}
	t.Write(s, t.Object(v))
}

// StoreTagged is [Store] for a wide slot, given the contents that it is to have.
func StoreTagged(t *Thread, slot, v mem.Addr, slow func(*Thread, mem.Addr, mem.Addr)) {
	if slot-t.Start < t.Span && (v-1 >= 1<<object.TagShift-1 || v-t.Start < t.Span) {
		*(*mem.Addr)(unsafe.Add(nil, slot)) = v
		*(*byte)(unsafe.Add(nil, t.CardBias+slot>>card.Shift)) = card.Dirty
	} else {
		slow(t, slot, v)
	}
}

// StoreTaggedSlow is the slow path of [StoreTagged].
func StoreTaggedSlow(t *Thread, slot, v mem.Addr) { t.Write(object.WideSlot(slot), t.Tagged(v)) }

// Tagged returns v, the contents for a wide slot. It panics if v is a reference to
// anything outside the heap.
func (t *Thread) Tagged(v mem.Addr) mem.Addr {
	if v != 0 && !object.IsTagged(v) && !t.Heap.Contains(v) {
		panic(errForeignObject)
	}
	return v
}

// Object returns the object whose body is at the given address, or zero for nil.
// It panics unless that lies in the heap.
func (t *Thread) Object(body mem.Addr) mem.Addr {
	if body == 0 {
		return 0
	}
	if !t.Heap.Contains(body) {
		panic(errForeignObject)
	}
	return body - object.HeaderSize
}

// Write stores an object of this heap, nil or a tagged value in a slot.
func (t *Thread) Write(slot object.Slot, v mem.Addr) {
	t.beforeWrite(slot)
	t.Core.Set(slot, v)
	t.Core.Cards.Mark(slot.Addr())
}

// CompareAndSwap is Write, done atomically and only if the slot still holds old.
func (t *Thread) CompareAndSwap(slot object.Slot, old, v mem.Addr) bool {
	t.beforeWrite(slot)
	mem.Releasing()
	swapped := t.Core.CompareAndSwap(slot, old, v)
	mem.Acquired()
	if swapped {
		t.Core.Cards.Mark(slot.Addr())
	}
	return swapped
}

// WriteAtomic is Write, ordered with other atomic accesses.
func (t *Thread) WriteAtomic(slot object.Slot, v mem.Addr) {
	for t.beforeWrite(slot); !t.CompareAndSwap(slot, t.Core.Load(slot), v); {
		continue
	}
}

func (t *Thread) beforeWrite(slot object.Slot) {
	if slot.Addr()-t.Start < t.Span {
		return
	}
	t.MustBeRunning()
	if !t.Heap.Contains(slot.Addr()) {
		panic(ErrForeignSlot)
	}
	t.KeepAlive(t.Core.Target(slot))
}

// KeepAlive tells a concurrent trace of an object that it might otherwise miss:
// one that is losing a reference, or was read from a weak one.
func (t *Thread) KeepAlive(obj mem.Addr) {
	if t.Core.marking {
		t.Core.Marker.Shade(obj)
	}
}

// setMarking turns the snapshot barrier on, except within a range that holds
// nothing to be marked, or off. The world must be stopped: each thread takes
// note when it runs again.
func (c *Core) setMarking(on bool, except mem.Range) {
	if on != c.marking {
		c.Perm.Guard(on)
	}
	c.marking, c.unbarriered = on, except
}

// FilterStores sends every store down the slow path, or stops doing so. There, one that changes
// nothing dirties no card. The world must be stopped.
func (c *Core) FilterStores(on bool) { c.filtering = on }

// resumed must follow whatever lets a pause happen.
func (t *Thread) resumed(err error) {
	t.Start, t.Span = t.Core.unbarriered.Start, mem.Addr(t.Core.unbarriered.Size())
	if t.Core.filtering {
		t.Span = 0
	}
	if !t.Core.confined.IsEmpty() {
		t.Heap = t.Core.confined
	}
	t.check(err)
}
