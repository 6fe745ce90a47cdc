// Package gen is the policy of the generational collectors: Serial, ParNew and
// Parallel, and CMS apart from its concurrent cycle.
//
// The old generation comes first in the heap. The young one, as eden and two survivor
// spaces, lies at its end, so that a full collection can move the boundary. The collectors differ in how many workers
// they use, in whether sizes follow free ratios or goals, and in whether old has
// a [Sweeper].
package gen

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/sizing"
	"github.com/tenure-gc/tenure/internal/heap/verify"
)

// A Sweeper frees old memory between full collections, which leaves holes.
type Sweeper interface {
	// TakeHole is [trace.Destination.OldBuffer] for the holes of at least the
	// given size.
	TakeHole(least, need, want mem.Bytes, prepare func(mem.Range)) mem.Range
	// HoleBytes returns the size of all holes.
	HoleBytes() mem.Bytes
	// Replenish sweeps, in a pause, until about size bytes of holes are ready.
	Replenish(size mem.Bytes)
	// Allocated is told of all old memory that is handed out.
	Allocated(r mem.Range, inPause bool)
	// AfterYoung may add steps to the pause of a young collection. pressed says
	// that old has had to grow, or may not hold the next promotion.
	AfterYoung(p *gc.Pause, promoted mem.Bytes, pressed bool)
	// DiscardHoles gives the system their pages, and returns the bytes that it could not.
	DiscardHoles() mem.Bytes
	// Compacted says that there are no holes any more.
	Compacted()
}

// A Heap is a [gc.Policy] with two generations.
type Heap struct {
	*gc.Core
	Old   Old
	young young

	// touchAt is the top of eden at which to get ready for the next pause.
	touchAt mem.AtomicAddr
	// edenTouched belongs to pauses, and to the mutator that reaches touchAt.
	edenTouched mem.Addr
	untouched   atomic.Pointer[[]mem.Range]

	threshold int
	promoted  sizing.Average
	// stuck says that old could not take all the live objects at the last full
	// collection. Young collections are then no use, but old may have some room.
	stuck bool

	// room is the most that may be committed. youngShare is the most that young may have of it,
	// which is less than the configuration says while old needs the rest.
	room, youngShare mem.Bytes

	tenant              sizing.Tenant
	freeRatio           sizing.FreeRatio
	adaptive            *sizing.Adaptive // or nil
	overhead            sizing.Overhead
	lastYoung, lastFull time.Time
}

// New commits the initial generations.
func New(c *gc.Core) (*Heap, error) {
	gens := &c.Config.Generations
	h := &Heap{Core: c, threshold: *gens.InitialTenuringThreshold, lastYoung: time.Now()}
	h.lastFull = h.lastYoung
	if *c.Config.Sizing.Adaptive {
		h.adaptive = sizing.NewAdaptive(&c.Config)
	}
	h.young.init(c.Map, h.placeFor(gens.MaxYoung))
	h.Old.init(c, c.Heap.Start.Span(c.Config.MaxHeap-gens.MaxYoung))
	h.room, h.youngShare = c.Config.MaxHeap, c.Config.Ceiling
	err := h.young.resize(gens.Split(gens.InitialYoung, c.Config.Collector))
	if err == nil {
		err = h.Old.resize(gens.InitialOld)
	}
	if err != nil {
		return nil, fmt.Errorf("could not commit the initial heap of %dKB: %w", c.Config.InitialHeap/mem.KB, err)
	}
	h.armTouching()
	return h, nil
}

// Allocate implements [gc.Policy].
func (h *Heap) Allocate(req gc.Request) mem.Range {
	if h.young.eden.Used().End >= h.touchAt.Load() {
		h.planTouching()
	}
	if h.isBoundForOld(req) {
		if r := h.Old.takeObject(req.Need, false); !r.IsEmpty() || !h.stuck {
			return r
		}
	}
	r := h.young.takeEden(req.Need, req.Want)
	if r.IsEmpty() && req.Object && h.stuck {
		return h.Old.takeObject(req.Need, false)
	}
	return r
}

func (h *Heap) isBoundForOld(req gc.Request) bool {
	return req.Object && (req.Need > h.young.eden.Range().Size() || h.Core.Traits.PretenureSize != 0 && req.Need > h.Core.Traits.PretenureSize)
}

// Expand implements [gc.Policy].
func (h *Heap) Expand(p *gc.Pause, req gc.Request) mem.Range {
	if r := h.Allocate(req); !r.IsEmpty() {
		return r
	}
	if req.Object {
		if r := h.Old.takeObject(req.Need, true); !r.IsEmpty() {
			return r
		}
	}
	if p.RanFull() {
		h.growEden(req.Need)
	}
	return h.young.eden.Take(req.Need, req.Want)
}

// Traits implements [gc.Policy].
func (h *Heap) Traits() (traits gc.Traits) {
	if !h.Config.Collector.IsParallel() {
		traits.PretenureSize = h.Config.Generations.PretenureSize
	}
	return traits
}

// Retune implements [gc.Policy]. Every setting is read when it is needed.
func (h *Heap) Retune(_, _ *config.Config) {}

// Limits implements [gc.Policy].
func (h *Heap) Limits() (eden, buffer mem.Bytes) {
	eden = h.young.eden.Range().Size()
	return eden, eden
}

// Used implements [gc.Policy].
func (h *Heap) Used() mem.Bytes { return h.young.used() + h.Old.Used() }

// Usage implements [gc.Policy].
func (h *Heap) Usage() event.Usage {
	y := &h.young
	maxEden, maxSurvivor := h.split(y.reserved.Size())
	usage := func(s event.Space, reserved mem.Bytes) event.Space {
		s.Reserved = max(s.Capacity, reserved)
		return s
	}
	u := event.Usage{
		Eden: usage(y.eden.Usage(), maxEden), From: usage(y.from.Usage(), maxSurvivor), To: usage(y.to.Usage(), maxSurvivor),
		Old:   usage(h.Old.Usage(), h.Old.Reserved.Size()),
		Young: event.Space{Start: uintptr(y.reserved.Start), Used: y.used(), Capacity: y.committed.Size(), Reserved: y.reserved.Size()},
	}
	u.Eden.Used, u.Old.Used = y.edenUsed(), h.Old.Used()
	u.Used, u.Capacity = u.Young.Used+u.Old.Used, u.Eden.Capacity+u.From.Capacity+u.Old.Capacity
	return u
}

// Boundary returns the address that old lies below, and young above, until the next full collection.
func (h *Heap) Boundary() mem.Addr { return h.young.reserved.Start }

// YoungRanges returns the used part of each young space, in address order.
func (h *Heap) YoungRanges() []mem.Range { return h.young.ranges() }

// Describe implements [gc.Policy].
func (h *Heap) Describe(v *verify.Heap) {
	v.Spaces = append(v.Spaces, verify.Space{Range: h.Old.Bump.Used(), Old: true})
	for _, r := range h.young.ranges() {
		v.Spaces = append(v.Spaces, verify.Space{Range: r})
	}
}
