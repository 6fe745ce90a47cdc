package g1

import (
	"bytes"
	"time"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/sizing"
)

func (h *Heap) resizeAfterYoung(s *gc.Step) {
	t := &h.regions
	share := s.Elapsed().Seconds() / max(time.Since(h.lastYoung), 1).Seconds()
	h.pauseShare.Add(share, 0.25)
	h.growth.Paused(s.Working())
	h.lastYoung = time.Now()
	// A pause that nobody's allocation forced says nothing about the heap's size, and
	// one slow pause little. More memory helps only if eden or old could use it.
	share = min(share, h.pauseShare.Mean)
	cramped := t.free()-h.reserve() < 2*h.edenTarget || t.tenured() > t.free()
	if s.Before.Eden.Regions >= h.edenTarget && cramped && share > 1/float64(1+*h.Config.Sizing.TimeRatio) {
		t.grow(max(1, t.capacity()/2))
	}
	if short := h.reserve() + max(1, h.percentOfCapacity(5)) - t.free(); short > 0 {
		t.grow(short)
	}
	// A larger eden costs memory and cache, and is worth it only if pauses cost more.
	const negligible = 0.015
	if share > negligible {
		touched := t.count[free] - h.regionsToKeepWarm() - t.holding(warmAhead)
		h.edenCeiling = max(h.edenCeiling, min(2*h.edenTarget, max(touched, t.holding(h.growth.Affordable()))))
	}
	h.sizeEden()
}

// raiseFloor keeps eden large while pauses break the goal whatever its size, as they do when roots
// or cards are nearly all of their work. A small eden would only make such pauses all that happens.
func (h *Heap) raiseFloor(e sizing.Evacuation) {
	running := time.Since(h.lastYoung) - e.Pause
	switch {
	case e.Pause > h.model.Goal/2 && e.Pause > running && e.Survived+e.OldCopied < max(e.Young/4, 4*mem.MB):
		h.edenFloor = min(2*max(h.edenFloor, h.edenTarget), h.regions.most)
	case e.Pause < running/4 || e.Pause < h.model.Goal/4:
		h.edenFloor = h.edenFloor * 3 / 4
	}
}

func (h *Heap) reserve() int { return h.percentOfCapacity(*h.Config.G1.ReservePercent) }

// sizeEden sets the targets for the next pause. Eden at most doubles: survival changes
// with its size, so the model is trusted only near sizes that it has seen.
func (h *Heap) sizeEden() {
	t, cfg := &h.regions, &h.Config
	survivors, most := t.count[survivor], h.edenCeiling
	if h.edenTarget > 0 {
		most = min(most, max(2*h.edenTarget, 4))
	}
	young := min(int(h.model.Young(h.remembered.state == mixing)>>t.shift), most+survivors)
	if h.inPlace.IsOn() {
		young = min(young, t.most/32) // keeps the pauses that sample survival short
	}
	young = max(young, h.edenFloor)
	least, greatest := h.percentOfCapacity(*cfg.G1.MinYoungPercent), h.percentOfCapacity(*cfg.G1.MaxYoungPercent)
	if size := cfg.Generations.InitialYoung; size != 0 {
		least = t.holding(size)
	}
	if size := cfg.Generations.MaxYoung; size != 0 {
		greatest = t.holding(size)
	}
	young = max(min(young, greatest), least)

	// Eden leaves the reserve free, and room for its own survivors.
	room := max(t.free()-h.reserve(), t.free()/2)
	if h.InCycle() || len(h.remembered.candidates) > 0 {
		room /= 2 // old may need several pauses' worth before it gets any back
	}
	edenTarget := min(young-survivors, room)
	for edenTarget > 1 && edenTarget+h.regionsForCopies(edenTarget+survivors) >= t.available() {
		edenTarget -= max(1, edenTarget/8)
	}
	h.edenTarget = max(1, edenTarget)
	h.survivorTarget = (h.edenTarget + survivors + cfg.Generations.SurvivorRatio - 1) / cfg.Generations.SurvivorRatio
	if h.ageing.IsFutile() {
		h.survivorTarget = 1 // enough to notice when that changes
	}
}

// fitCapacity applies the free ratios, at a moment when little garbage is left.
// After a collection that was asked for it shrinks at once, and when idle as far as
// the ratios allow.
func (h *Heap) fitCapacity(cause event.Cause, trim bool) {
	t, ratios := &h.regions, h.Tuned.Load().Sizing
	if h.freeRatio.AtOnce = cause == event.Explicit || cause == event.DiagnosticCommand || cause == event.G1Periodic; cause == event.G1Periodic {
		ratios.MaxFreePercent = ratios.MinFreePercent
	}
	if trim {
		ratios.MinFreePercent, ratios.MaxFreePercent = new(0), new(0)
	}
	used := t.bytes(t.capacity() - t.free())
	wanted := t.holding(h.freeRatio.Capacity(&ratios, used, t.bytes(t.capacity()), min(h.Config.MinHeap, t.bytes(t.most)), t.bytes(t.most)))
	t.grow(wanted - t.capacity())
	for _, k := range [...]kind{fresh, free} {
		for i := len(t.kinds); t.capacity() > wanted && t.free() > 1; {
			if i = bytes.LastIndexByte(t.kinds[:i], k); i < 0 {
				break
			}
			t.set(i, retiring)
		}
	}
	for trim && t.count[retiring] > 0 {
		t.uncommit(retiring, len(t.all))
	}
	if t.count[retiring] > 0 && h.trimming.CompareAndSwap(false, true) {
		h.Background(h.trim, func() {})
	}
}

// trim gives retiring regions back to the system, which is too slow for a pause.
func (h *Heap) trim(thread *gc.Thread) {
	for h.trimSome() && !h.World.IsClosing() {
		thread.Rest()
	}
	h.trimming.Store(false)
}

func (h *Heap) trimSome() (more bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := &h.regions
	if more = t.count[retiring] > 0; more {
		t.uncommit(retiring, t.holding(16*mem.MB))
	}
	return more
}

// setRoom rounds up to regions of the usual sizes, so that a few handles do not cost a small
// heap half of its memory.
func (h *Heap) setRoom(room mem.Bytes) {
	t := &h.regions
	t.most = max(1, t.holding(mem.Less(room, mem.Less(t.size, 2*mem.MB))))
}

// Fit implements [gc.Policy].
func (h *Heap) Fit(room mem.Bytes) mem.Bytes {
	t := &h.regions
	before := t.most
	h.setRoom(room)
	if t.shed(); t.most != before {
		h.sizeEden()
	}
	if t.capacity() > t.most {
		return t.bytes(t.capacity())
	}
	return room
}

// DiscardFree implements [gc.Policy].
func (h *Heap) DiscardFree() (waste mem.Bytes) {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := &h.regions
	for t.count[retiring] > 0 {
		t.uncommit(retiring, len(t.all))
	}
	for r := range t.of(fresh, free, survivor, old, humongous) {
		if t.kind(r) == free {
			h.Marks.Clear(r.Range()) // a cycle's reset passes over fresh regions
			t.set(r.index, fresh)
		}
		h.Discard(r.Free())
	}
	return 0
}
