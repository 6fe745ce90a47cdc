package space

import (
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// A Bump is a space that is filled from the bottom up. Any number of goroutines
// may allocate from it at once.
type Bump struct {
	Bottom   mem.Addr
	top, end mem.AtomicAddr
}

// Reset makes the space cover r, with the part below top in use. Nobody may be
// allocating.
func (b *Bump) Reset(r mem.Range, top mem.Addr) {
	b.Bottom = r.Start
	b.top.Store(top)
	b.end.Store(r.End)
}

// SetEnd moves the end, which may be done beside allocation only if it grows.
func (b *Bump) SetEnd(end mem.Addr) { b.end.Store(end) }

// Range returns all of the space.
func (b *Bump) Range() mem.Range { return mem.Range{Start: b.Bottom, End: b.end.Load()} }

// Used returns the part that has been allocated.
func (b *Bump) Used() mem.Range { return mem.Range{Start: b.Bottom, End: b.top.Load()} }

// Free returns the part that has not.
func (b *Bump) Free() mem.Range { return mem.Range{Start: b.top.Load(), End: b.end.Load()} }

// Take allocates want bytes, or what is left if that is at least need. It
// returns an empty range on failure.
func (b *Bump) Take(need, want mem.Bytes) mem.Range {
	for {
		free := b.Free()
		if free.Size() < need {
			return mem.Range{}
		}
		got := free.Start.Span(min(want, free.Size()))
		if b.top.CompareAndSwap(got.Start, got.End) {
			return got
		}
	}
}

// Untake gives r back if nothing has been allocated after it.
func (b *Bump) Untake(r mem.Range) bool {
	return r.Start >= b.Bottom && b.top.CompareAndSwap(r.End, r.Start)
}

// Usage describes the space, apart from how far it can grow.
func (b *Bump) Usage() event.Space {
	return event.Space{Start: uintptr(b.Bottom), Used: b.Used().Size(), Capacity: b.Range().Size()}
}
