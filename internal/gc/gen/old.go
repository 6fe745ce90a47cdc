package gen

import (
	"sync"

	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/sizing"
	"github.com/tenure-gc/tenure/internal/heap/space"
)

// Old is the old generation: a space filled from the bottom, which may have
// holes below its top.
type Old struct {
	space.Bump
	Reserved mem.Range
	Sweeper  Sweeper // or nil

	core    *gc.Core
	growing sync.Mutex
	touched mem.Addr // the highest that the top has been at a full collection
	grew    bool     // for a promotion or an allocation, since somebody last asked
}

// usefulHole is the size of hole that is worth using while the top has room.
// Smaller ones are slow to fill, and may merge with their neighbours in time.
const usefulHole = 4 * mem.KB

func (o *Old) init(c *gc.Core, reserved mem.Range) {
	o.core, o.Reserved = c, reserved
	o.Reset(reserved.Start.Span(0), reserved.Start)
}

// Used returns the bytes that hold objects.
func (o *Old) Used() mem.Bytes {
	if o.Sweeper != nil {
		return mem.Less(o.Bump.Used().Size(), o.Sweeper.HoleBytes())
	}
	return o.Bump.Used().Size()
}

// Room returns the bytes that are free, or could be committed.
func (o *Old) Room() mem.Bytes { return o.Reserved.Size() - o.Used() }

func (o *Old) resize(capacity mem.Bytes) error {
	grain := o.core.Config.Collector.Grain()
	capacity = min(mem.RoundUp(max(capacity, o.Bump.Used().Size()), grain), o.Reserved.Size())
	before, end := o.Range().End, o.Bottom.Plus(capacity)
	if end > before {
		if err := o.core.Commit(mem.Range{Start: before, End: end}); err != nil {
			return err
		}
	}
	o.SetEnd(end)
	if end < before {
		o.core.Uncommit(mem.Range{Start: end, End: before})
		o.touched = min(o.touched, end)
	}
	return nil
}

// Fit grows old, after a sweep, until its free part is the least that is wanted.
// Holes keep it from shrinking. No pause may be under way.
func (o *Old) Fit() {
	capacity := o.Range().Size()
	_ = o.resize(new(sizing.FreeRatio).Capacity(&o.core.Tuned.Load().Sizing, o.Used(), capacity, capacity, o.Reserved.Size()))
}

// take implements [trace.Destination.OldBuffer]. Old grows only in a pause.
func (o *Old) take(need, want mem.Bytes, prepare func(mem.Range), inPause bool) (r mem.Range) {
	if o.Sweeper != nil {
		defer func() { o.Sweeper.Allocated(r, inPause) }()
		if r = o.Sweeper.TakeHole(usefulHole, need, want, prepare); !r.IsEmpty() {
			return r
		}
	}
	r = o.Take(need, want)
	if r.IsEmpty() && o.Sweeper != nil && need < usefulHole {
		if r = o.Sweeper.TakeHole(0, need, want, prepare); !r.IsEmpty() {
			return r
		}
	}
	if r.IsEmpty() && inPause {
		r = o.growAndTake(need, want)
	}
	if !r.IsEmpty() {
		prepare(r)
	}
	return r
}

func (o *Old) growAndTake(need, want mem.Bytes) mem.Range {
	o.growing.Lock()
	defer o.growing.Unlock()
	for {
		if r := o.Take(need, want); !r.IsEmpty() {
			return r
		}
		used := o.Bump.Used().Size()
		// Growing by a fraction keeps the number of system calls logarithmic.
		generous := used + max(want, o.core.Config.Sizing.MinDelta, used/16)
		if used+need > o.Reserved.Size() || o.resize(generous) != nil && o.resize(used+need) != nil {
			return mem.Range{}
		}
		o.grew = true
	}
}

func (o *Old) takeObject(size mem.Bytes, inPause bool) mem.Range {
	if inPause && o.Sweeper != nil {
		o.Sweeper.Replenish(o.Reserved.Size())
	}
	r := o.take(size, size, func(mem.Range) {}, inPause)
	if !r.IsEmpty() {
		o.core.Starts.RecordSmall(r.Start)
		o.core.Starts.Record(r)
	}
	return r
}
