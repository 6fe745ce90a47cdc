// Package g1 is the policy of the G1 collector: a heap of regions, of which each
// pause evacuates as many as the pause goal has time for.
//
// Young pauses find old-to-young references on dirty cards, as the generational
// collectors do. A concurrent cycle marks the old regions, frees the empty ones,
// and picks the emptiest of the rest as candidates, which mixed pauses evacuate.
// When nearly everything young survives, regions are promoted where they stand.
// See Detlefs, Flood, Heller and Printezis, "Garbage-First Garbage Collection",
// ISMM 2004.
package g1

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/sizing"
	"github.com/tenure-gc/tenure/internal/heap/verify"
)

// A Heap is a [gc.Policy] made of regions.
type Heap struct {
	*gc.Core

	mu         sync.Mutex
	regions    regions
	allocating atomic.Pointer[region] // the eden region in use
	homes      []home                 // under NUMA
	used       atomic.Int64
	preventive bool // eden was closed early, for want of regions to copy into
	// newHumongous is the bytes of such objects that were allocated lately. Each pause halves it.
	newHumongous mem.Bytes
	remembered   remembered
	forecast     sizing.Forecast
	growth       sizing.Growth

	// These change only in a pause.
	promoting, surviving       *region // the regions being copied into
	edenTarget, survivorTarget int
	edenCeiling                int  // the most that has seemed worth having
	edenFloor                  int  // see [Heap.raiseFloor]
	survivorsLeft              int  // that this pause may still take
	edenFrom                   int  // the region from which eden is taken
	awaitsCleanup              bool // a cycle has yet to free what is dead
	ageing                     sizing.Ageing
	threshold                  int
	model                      sizing.PauseModel
	inPlace                    sizing.InPlace
	freeRatio                  sizing.FreeRatio
	pauseShare                 sizing.Average // of the time
	lastYoung, lastCollection  time.Time
	tenuredBefore              int // regions, after the last young pause

	// scanning keeps the refiner and the cycle from working on regions at once.
	scanning sync.Mutex
	refiner  refiner
	ranks    []byte // of the regions, during an evacuation
	pace     pacer
	trimming atomic.Bool
	periodic periodic
}

// New commits the initial heap.
func New(c *gc.Core) (*Heap, error) {
	h := &Heap{Core: c, threshold: *c.Config.Generations.InitialTenuringThreshold, lastYoung: time.Now()}
	h.lastCollection, h.model.Goal = h.lastYoung, c.Config.Sizing.PauseGoal
	h.model.Margin = float64(*c.Config.G1.ConfidencePercent) / 50
	h.regions.init(c.Map, c.Config.G1.RegionSize)
	h.setRoom(c.Config.MaxHeap)
	if !h.regions.commit(0, h.regions.holding(c.Config.InitialHeap)) {
		return nil, fmt.Errorf("could not commit the initial heap of %dKB", c.Config.InitialHeap/mem.KB)
	}
	h.initHomes()
	h.edenCeiling = max(4, h.percentOfCapacity(5))
	h.sizeEden()
	h.initPacer()
	c.OnClose(func() { h.setPeriodicInterval(0) })
	return h, nil
}

func (h *Heap) percentOfCapacity(percent int) int { return h.regions.capacity() * percent / 100 }

// Allocate implements [gc.Policy].
func (h *Heap) Allocate(req gc.Request) mem.Range { return h.allocate(req, false) }

// Expand implements [gc.Policy].
func (h *Heap) Expand(p *gc.Pause, req gc.Request) mem.Range {
	r := h.allocate(req, true)
	if r.IsEmpty() && p.RanFull() && h.isHumongous(req) {
		return h.extendLast(req.Need)
	}
	return r
}

func (h *Heap) isHumongous(req gc.Request) bool { return req.Object && req.Need > h.regions.size/2 }

func (h *Heap) allocate(req gc.Request, inPause bool) (r mem.Range) {
	switch {
	case h.isHumongous(req):
		r = h.allocateHumongous(req.Need, inPause)
		if h.pace.goal != 0 {
			h.pace.at.Add(int64(r.Size())) // it adds nothing to the next pause
		}
	case !inPause && h.isDue(req):
	case h.homes != nil:
		r = h.allocateAtHome(req, inPause)
	default:
		r = h.allocateInEden(&h.allocating, nowhere, req, inPause)
	}
	h.used.Add(int64(r.Size()))
	return r
}

func (h *Heap) allocateInEden(inUse *atomic.Pointer[region], node int, req gc.Request, inPause bool) mem.Range {
	for current := inUse.Load(); ; {
		if current != nil {
			if r := current.Take(req.Need, req.Want); !r.IsEmpty() {
				return r
			}
		}
		if current = h.nextEden(inUse, node, current, inPause); current == nil {
			return mem.Range{}
		}
	}
}

// nextEden replaces a full eden region, unless another mutator has or it is time
// for a pause.
func (h *Heap) nextEden(inUse *atomic.Pointer[region], node int, full *region, inPause bool) *region {
	h.mu.Lock()
	defer h.mu.Unlock()
	if current := inUse.Load(); current != full {
		return current
	}
	t := &h.regions
	if inPause && t.free() == 0 {
		t.grow(1)
	} else if !inPause && t.count[eden] > 0 {
		if t.count[eden] >= h.edenTarget {
			return nil
		}
		if h.preventive = !h.Config.G1.NoPreventive && t.available() <= h.regionsForCopies(t.young()+1); h.preventive {
			return nil
		}
	}
	r := t.takeOn(node, h.edenFrom, eden)
	if r == nil {
		r = t.takeEden(h.edenFrom, h.regionsToKeepWarm())
	}
	if r != nil {
		inUse.Store(r)
		h.edenGrew()
		h.startWarming()
	}
	return r
}

// regionsForCopies returns how many a pause with so many young ones may need.
func (h *Heap) regionsForCopies(young int) int {
	if h.promotesInPlace() {
		return 0
	}
	return h.regions.holding(h.model.Survivors(h.regions.bytes(young)))
}

func (h *Heap) allocateHumongous(size mem.Bytes, inPause bool) mem.Range {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !inPause && h.cycleIsDue(h.regions.holding(size)) {
		return mem.Range{}
	}
	if r := h.regions.takeRun(size); r != nil {
		h.newHumongous += size
		return r.Used()
	}
	return mem.Range{}
}

// Limits implements [gc.Policy]. A buffer is never humongous.
func (h *Heap) Limits() (eden, buffer mem.Bytes) {
	if eden = h.regions.bytes(h.edenTarget); h.pace.wasBrief {
		eden = min(eden, max(h.pace.eden, 256*mem.KB))
	}
	return eden, h.regions.size / 2
}

// Traits implements [gc.Policy].
func (h *Heap) Traits() gc.Traits {
	return gc.Traits{Pinner: h, Pacer: h, Concurrent: h, Regional: true}
}

// Pins implements [gc.Pinner].
func (h *Heap) Pins(obj mem.Addr) *atomic.Int32 { return &h.regions.at(obj).pins }

// Used implements [gc.Policy].
func (h *Heap) Used() mem.Bytes { return mem.Bytes(h.used.Load()) }

// Usage implements [gc.Policy].
func (h *Heap) Usage() (u event.Usage) {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := &h.regions
	spaces := [kinds]*event.Space{eden: &u.Eden, survivor: &u.From, old: &u.Old, humongous: &u.Humongous}
	for r := range t.of(eden, survivor, old, humongous) {
		s := spaces[t.kind(r)]
		s.Used += r.Used().Size()
		s.Regions += t.holding(r.Range().Size())
		if t.kind(r) >= old && r != h.promoting {
			u.Waste += r.Free().Size()
		}
	}
	u.Used, u.Capacity = u.Eden.Used+u.From.Used+u.Old.Used+u.Humongous.Used, t.bytes(t.capacity())
	u.Eden.Capacity = t.bytes(max(h.edenTarget, u.Eden.Regions))
	u.From.Capacity = t.bytes(max(h.survivorTarget, u.From.Regions))
	u.Humongous.Capacity = t.bytes(u.Humongous.Regions)
	u.Young = event.Space{Used: u.Eden.Used + u.From.Used, Capacity: u.Eden.Capacity + u.From.Capacity, Regions: t.young()}
	u.Old.Capacity = max(t.bytes(u.Old.Regions), mem.Less(u.Capacity, u.Young.Capacity+u.Humongous.Capacity))
	for _, s := range []*event.Space{&u.Eden, &u.From, &u.Young, &u.Old, &u.Humongous} {
		s.Reserved = h.Limit()
	}
	return u
}

// Describe implements [gc.Policy].
func (h *Heap) Describe(v *verify.Heap) {
	t := &h.regions
	for r := range t.of(eden, survivor, old, humongous) {
		v.Spaces = append(v.Spaces, verify.Space{Range: r.Used(), Old: t.kind(r) >= old, Unindexed: r.unindexed})
	}
	v.Remembers = h.remembers
}

// settle ends every step that changes regions.
func (h *Heap) settle() {
	t := &h.regions
	var used mem.Bytes
	for r := range t.of(eden, survivor, old, humongous) {
		used += r.Used().Size()
		if t.kind(r) >= old {
			r.parsable = r.Used()
		}
	}
	h.used.Store(int64(used))
	h.lastCollection = time.Now()
	h.settleHomes()
	h.planBrief()
}

// release frees a region in a pause.
func (h *Heap) release(r *region) {
	if h.remembered.state != none {
		h.Ranks.CleanRange(r.Used())
	}
	h.Vacate(r.Used())
	h.regions.release(r)
}
