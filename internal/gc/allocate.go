package gc

import (
	"fmt"
	"unsafe"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
)

// Instance returns the body of a new instance. Its slow path is a parameter for
// the same reason as that of [Store].
func Instance(t *Thread, l *Layout, slow func(*Thread, *Layout) unsafe.Pointer) unsafe.Pointer {
	obj := t.Top
	if obj+l.FastSize > t.Limit || l.Core != t.Core {
		return slow(t, l)
	}
	t.Top += l.FastSize
	*(*object.Header)(unsafe.Add(nil, obj)) = l.Header
	return unsafe.Add(nil, obj+object.HeaderSize)
}

// InstanceSlow is the slow path of [Instance].
func InstanceSlow(t *Thread, l *Layout) unsafe.Pointer {
	t.checkLayout(l)
	if l.Element != 0 {
		panic("tenure: " + l.Name + " is the layout of an array, which needs a length")
	}
	return t.allocate(l, l.base, 0)
}

// Array returns the body of a new array.
func Array(t *Thread, l *Layout, length int) unsafe.Pointer {
	return InlineArray(t, l, length, BumpArray, ArraySlow)
}

// InlineArray is [Array], given [BumpArray] and [ArraySlow]. The three are too large to inline as
// one. But a call through a parameter is cheap to the budget, and is inlined afterwards all the same.
func InlineArray(t *Thread, l *Layout, length int, bump func(*Thread, *Layout, int) bool, slow func(*Thread, *Layout, int) unsafe.Pointer) unsafe.Pointer {
	if obj := t.Top; bump(t, l, length) {
		return unsafe.Add(nil, obj+object.HeaderSize)
	}
	return slow(t, l, length)
}

// BumpArray makes an array at Top, if that takes no more.
func BumpArray(t *Thread, l *Layout, length int) bool {
	next := t.Top + (l.Rounded+mem.Addr(length)*l.Element)&l.Mask
	if uint(length) >= l.SlowLength || next > t.Limit || l.Core != t.Core {
		return false
	}
	*(*[2]uint64)(unsafe.Add(nil, t.Top)), t.Top = [2]uint64{uint64(l.Header), uint64(length)}, next
	return true
}

// ArraySlow is the slow path of [Array].
func ArraySlow(t *Thread, l *Layout, length int) unsafe.Pointer {
	t.checkLayout(l)
	switch {
	case l.Element == 0:
		panic("tenure: " + l.Name + " is not the layout of an array")
	case length < 0:
		panic(fmt.Sprintf("tenure: negative array length %d", length))
	case length > object.MaxLength:
		t.Fail(ArrayTooLong)
	}
	return t.allocate(l, l.Size(length), uint32(length))
}

func (t *Thread) checkLayout(l *Layout) {
	t.MustBeRunning()
	if l.Core == nil {
		panic(errFreedLayout)
	} else if l.Core != t.Core {
		panic(errForeignLayout)
	}
}

func (t *Thread) allocate(l *Layout, size mem.Bytes, length uint32) unsafe.Pointer {
	c, b := t.Core, &t.buffer
	if size > min(c.Limit(), object.MaxSize) {
		t.refuse(HeapSpace)
	}
	path, outside := event.InTLAB, mem.Range{}
	owner := c.Shape(l.Header).Owner
	t.KeepAlive(owner) // see [Layout.guard]
	if t.Top.Plus(size) > b.promised {
		// The owner must outlive this call, or the shape would go with it.
		scope := len(t.Locals.Cells)
		if owner != 0 {
			t.Keep(owner)
		}
		promised, end := b.promised, t.Top.Plus(size)
		t.request(size)
		if promised != 0 && c.Config.Checks.MoveEvery > 0 {
			t.overrun(end.Minus(promised))
		}
		path, outside = t.makeRoom(size)
		t.Locals.Cells = t.Locals.Cells[:scope]
	}
	t.trace(path, l.Name, size)
	sampler := t.dueSampler(size)
	var obj mem.Addr
	if path == event.OutsideTLAB {
		b.before += size
		c.tookObject(size)
		t.prepare(0)
		obj = t.initOutside(l, outside, length)
	} else {
		t.prepare(size)
		obj, t.Top = t.Top, t.Top.Plus(size)
		*object.HeaderOf(obj), *object.Length(obj) = l.Header, length
	}
	if sampler != nil {
		sampler.Sampled(t, l, obj.Span(size))
	}
	return (obj + object.HeaderSize).Pointer()
}

// request is the safepoint and the checks that come before any slow allocation.
func (t *Thread) request(size mem.Bytes) {
	c, l := t.Core, &t.limits
	t.MustBeRunning()
	t.buffer.promised = 0
	if c.Config.Checks.TraceAllocations && c.events.queue.Backlog() > maxBacklog/2 {
		t.Blocking(c.events.queue.Flush) // a trace with gaps is no use
	}
	t.Poll()
	if l.budgeted && t.Allocated()+size > l.budget {
		t.abort(ErrBudget)
	}
	if l.failAfter > 0 {
		if l.failAfter--; l.failAfter == 0 {
			t.Fail(HeapSpace)
		}
	}
	if n := c.Config.Checks.FailAllocation; n > 0 && c.requests.Add(1) == int64(n) {
		t.Fail(HeapSpace)
	}
}

func (t *Thread) trace(path event.Path, layout string, size mem.Bytes) {
	if t.Core.Config.Checks.TraceAllocations {
		t.Core.Emit(event.Allocation{Stamp: now(), Mutator: t.ID, Path: path, Layout: layout, Size: size})
	}
}

// makeRoom finds size bytes: at Top, unless the path is outside the buffer.
func (t *Thread) makeRoom(size mem.Bytes) (path event.Path, outside mem.Range) {
	c, b := t.Core, &t.buffer
	switch free := b.End.Minus(t.Top); {
	case size > c.largestInBuffer():
	case size <= free:
		return event.InTLAB, outside
	case c.Config.TLAB.Off:
	case free > b.size.WasteLimit:
		b.size.WentAround(&c.Config.TLAB)
		b.stats.Outside++
	default:
		if _, largest := c.Policy.Limits(); size <= min(largest, bulkSize) {
			if r := c.tryAllocate(t.bufferRequest(size), c.Policy.Allocate); !r.IsEmpty() {
				t.adopt(r)
				return event.Refill, outside
			}
		}
	}
	return event.OutsideTLAB, t.obtain(Request{Need: size, Want: size, Object: true})
}

// bulkSize is how much a mutator clears or copies between two safepoints.
const bulkSize = mem.MB

// initOutside makes an object of r, and returns where it is by then.
func (t *Thread) initOutside(l *Layout, r mem.Range, length uint32) mem.Addr {
	first := r.Clip(r.Start.Span(bulkSize))
	if l.Element == 0 {
		first = r
	}
	first.Zero()
	*object.Length(r.Start) = length
	if first == r {
		object.SwapHeader(r.Start, 0, l.Header)
		return r.Start
	}

	// Clearing a gigabyte would hold up every pause. Under a header without slots,
	// the array can be seen, and moved, while the rest is still garbage.
	object.SwapHeader(r.Start, 0, l.blank)
	cell, _ := t.Keep(r.Start)
	obj := r.Start
	for done := bulkSize; done < r.Size(); done += bulkSize {
		if t.StopRequested() {
			t.Yield()
			obj = t.Locals.Cells[cell].Ref
		}
		obj.Plus(done).Span(min(bulkSize, r.Size()-done)).Zero()
	}
	t.Locals.Cells = t.Locals.Cells[:cell]
	h := object.LoadHeader(obj)
	object.SwapHeader(obj, h, h^l.blank^l.Header)
	return obj
}

// MaxReserve is the most that [Reserve] promises. It is half of G1's smallest region.
const MaxReserve = 256 * mem.KB

// Reserve makes sure that the next size bytes can be allocated without a safepoint.
func Reserve(t *Thread, size mem.Addr, slow func(*Thread, mem.Addr)) {
	t.buffer.promised = t.Top + size
	if size > mem.Addr(MaxReserve) || t.buffer.promised > t.Limit {
		slow(t, size)
	}
}

// ReserveSlow is the slow path of [Reserve].
func ReserveSlow(t *Thread, bytes mem.Addr) {
	t.buffer.promised = 0
	if bytes > mem.Addr(MaxReserve) {
		panic(fmt.Sprintf("tenure: cannot reserve %d bytes; the limit is %d", bytes, MaxReserve))
	}
	size := mem.Bytes(t.Core.Align(bytes))
	t.request(size)
	if size > t.buffer.End.Minus(t.Top) {
		t.adopt(t.obtain(t.bufferRequest(size)))
	}
	t.prepare(size)
	t.buffer.promised = t.Top.Plus(size)
}
