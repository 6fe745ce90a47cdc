package gen

import (
	"time"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/sizing"
	"github.com/tenure-gc/tenure/internal/heap/trace"
)

// A commit that the system refuses is never an error here. The space keeps its
// size, and if that is too small, an allocation will fail and say so.

func collection(s *gc.Step, last *time.Time) sizing.Collection {
	c := sizing.Collection{Pause: s.Elapsed(), Interval: time.Since(*last)}
	*last = time.Now()
	return c
}

func (h *Heap) resizeAfterYoung(s *gc.Step, result *trace.Evacuated) {
	tenuring := sizing.Tenuring(&h.Config.Generations, result.Survived, h.young.to.Range().Size())
	if h.adaptive != nil {
		c := sizing.YoungCollection{
			Collection: collection(s, &h.lastYoung), Overflowed: result.Overflowed, Persistence: result.Persistence(s.Before.From.Used),
			Survived: result.Survived.From(0), Promoted: result.Promoted.From(0),
		}
		h.adaptive.AfterYoung(c)
		_ = h.young.resize(h.adaptiveSpaces())
		tenuring.Threshold, tenuring.Desired = h.adaptive.Threshold, h.young.to.Range().Size()
	} else if *h.Config.Sizing.StartSmall {
		h.tenant.AfterYoung(h.young.committed.Size(), result.Survived.From(0), result.Promoted.From(0))
		_ = h.young.resize(h.spacesFor(h.tenant.Young))
	}
	h.threshold, s.Tenuring = tenuring.Threshold, &tenuring
}

// adaptiveSpaces returns the sizes that the goals ask for, within the bounds of
// the configuration.
func (h *Heap) adaptiveSpaces() (eden, survivor mem.Bytes) {
	grain := h.Config.Collector.Grain()
	most := h.young.reserved.Size()
	survivor = min(mem.RoundUp(h.adaptive.Survivor, grain), mem.RoundDown(most/3, grain))
	eden = mem.RoundDown(h.adaptive.Eden, grain)
	if h.Config.Sizing.PauseGoal == 0 && h.Config.Sizing.YoungPauseGoal == 0 {
		eden = max(eden, mem.Less(h.least(h.Config.Generations.InitialYoung), 2*survivor))
	}
	return min(max(eden, grain), most-2*survivor), survivor
}

// least returns the size below which a generation does not shrink.
func (h *Heap) least(initial mem.Bytes) mem.Bytes {
	grain := h.Config.Collector.Grain()
	share := float64(h.Config.MinHeap) / float64(h.Config.InitialHeap)
	return min(initial, max(3*grain, mem.RoundUp(mem.Bytes(share*float64(initial)), grain)))
}

// resizeAfterFull reports whether the overhead limit is exceeded.
func (h *Heap) resizeAfterFull(s *gc.Step, forced bool, req gc.FullRequest) (overLimit bool) {
	cfg, old := h.Tuned.Load(), &h.Old
	c := collection(s, &h.lastFull)
	used, capacity := old.Used(), old.Range().Size()
	least := h.least(cfg.Generations.InitialOld)
	if h.adaptive != nil && (forced || cfg.Sizing.AdaptToExplicit) {
		free := max(h.adaptive.AfterFull(c, mem.Less(capacity, used)), used/2, mem.Bytes(h.nextPromotion()))
		if !forced { // old was not full, so the room that the goals asked for has gone unused
			free = min(free, used)
		}
		capacity = min(max(used+free, least), old.Reserved.Size())
	}
	ratios := cfg.Sizing
	ratios.ShrinkAtOnce = ratios.ShrinkAtOnce || cfg.Collector.IsParallel()
	if req.Trim {
		ratios.MinFreePercent, ratios.MaxFreePercent, ratios.MinDelta = new(0), new(0), 0
	}
	h.freeRatio.AtOnce = req.Trim || *ratios.StartSmall && req.Cause == event.Explicit
	h.tenant.AfterFull(s.Before.Old.Used, used, h.freeRatio.AtOnce)
	_ = old.resize(h.freeRatio.Capacity(&ratios, used, capacity, least, old.Reserved.Size()))
	old.grew = false
	if req.Trim && !cfg.IsMinHeapFixed() {
		h.Discard(old.Free())
	}

	eden, survivor := h.spacesFor(max(h.tenant.Young, old.Range().Size()/mem.Bytes(cfg.Generations.OldRatio)) + h.forMutators())
	if req.Trim {
		eden, survivor = h.spacesFor(0)
	} else if h.adaptive != nil && !h.stuck {
		if !forced && cfg.Sizing.AdaptToExplicit { // young follows old down
			h.adaptive.Eden, h.adaptive.Survivor = min(h.adaptive.Eden, eden), min(h.adaptive.Survivor, survivor)
		}
		eden, survivor = h.adaptiveSpaces()
	}
	h.resizeYoung(eden, survivor)

	if !forced || !cfg.Collector.IsParallel() {
		return false
	}
	maxEden, _ := h.split(h.young.reserved.Size())
	most := old.Reserved.Size() + maxEden
	return h.overhead.Note(&cfg.Sizing, c, mem.Less(most, h.Used()), most)
}

func (h *Heap) forMutators() mem.Bytes {
	return mem.Bytes(len(h.World.Stopped())) * h.Config.Generations.YoungPerMutator
}

// spacesFor divides a young generation of about the given size.
func (h *Heap) spacesFor(young mem.Bytes) (eden, survivor mem.Bytes) {
	gens, most := &h.Config.Generations, h.young.reserved.Size()
	if h.stuck || h.Old.Range() == h.Old.Reserved {
		young = most
	}
	young = min(max(mem.RoundUp(young, h.Config.Collector.Grain()), h.least(gens.InitialYoung)), most)
	return h.split(young)
}

// resizeYoung sizes a young generation whose survivor spaces are empty.
func (h *Heap) resizeYoung(eden, survivor mem.Bytes) {
	y := &h.young
	if y.resize(eden, survivor) != nil {
		_, survivor = h.split(y.committed.Size())
		survivor = min(survivor, mem.RoundDown((y.committed.Size()-y.eden.Used().Size())/2, h.Config.Collector.Grain()))
		_ = y.resize(y.committed.Size()-2*survivor, survivor) // commits nothing, so cannot fail
	}
}

// growEden makes room for need bytes after a full collection, if the largest
// eden would hold them.
func (h *Heap) growEden(need mem.Bytes) {
	eden, survivor := h.split(h.young.reserved.Size())
	need += h.young.eden.Used().Size()
	if need > eden && !h.Config.IsYoungFixed() {
		eden, survivor = h.young.reserved.Size(), 0
	}
	if h.young.eden.Range().Size() < need && need <= eden {
		h.resizeYoung(eden, survivor)
	}
}
