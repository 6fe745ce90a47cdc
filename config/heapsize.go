package config

import (
	"cmp"
	"math/bits"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// HotSpot's defaults were chosen for 32-bit words and are scaled by 1.3, which
// is why these are not round.
const (
	modestHeap      Bytes = 130862280 // the default MaxHeap of a machine with 250 to 500 MB
	modestYoung     Bytes = 1363144
	modestOld       Bytes = 5452592
	defaultMinDelta Bytes = 170392
)

// heapGrain is the memory that one page of the card table covers.
const heapGrain = 2 * MB

func roundDown(n, grain Bytes) Bytes { return n - n%grain }
func roundUp(n, grain Bytes) Bytes   { return roundDown(n+grain-1, grain) }

// clamp lets low win if the bounds cross.
func clamp(n, low, high Bytes) Bytes { return max(min(n, high), low) }

// wantedMaxHeap is MaxHeap before rounding and the limit of compression.
func (r *resolver) wantedMaxHeap() Bytes {
	if r.MaxHeap != 0 {
		return r.MaxHeap
	}
	m := &r.Machine
	size := m.share(m.MinRAMPercent)
	if size >= modestHeap {
		size = max(m.share(m.MaxRAMPercent), modestHeap)
	}
	// Under a limit on address space, the heap with its tables and the permanent space
	// leave about half to Go.
	size = min(size, max(mem.Less(r.addressSpace, r.Permanent.Max)/5*2, heapGrain))
	return max(size, r.InitialHeap, r.MinHeap)
}

// defaultPermanent is the limit of the permanent space, once MaxHeap is settled. It
// gives way to the heap where address space is short.
func (r *resolver) defaultPermanent() Bytes {
	limit := LargestPermanent
	if r.MaxHeap <= SmallHeap {
		limit = 64 * MB
	}
	sideTables := r.Ceiling / 16 // at most
	return min(limit, max(mem.Less(r.addressSpace, r.Ceiling+sideTables)/6, 16*MB))
}

// compressedReach is the largest heap that 32-bit references can address, with
// room at the base for the no-access page.
func (r *resolver) compressedReach() Bytes {
	if r.Collector == G1 {
		return r.Memory.Alignment<<32 - LargestRegion
	}
	return r.Memory.Alignment<<32 - heapGrain
}

// sizeHeap settles the heap's three bounds and then its generations.
func (r *resolver) sizeHeap() error {
	r.chooseBounds()
	if err := r.checkBounds(); err != nil {
		return err
	}
	unroundedMin, unroundedMax := r.MinHeap, r.MaxHeap
	delta := r.Collector.Grain()
	if r.Collector == G1 {
		r.G1.RegionSize = r.regionSize()
		delta = r.G1.RegionSize
	}
	r.MaxHeap, r.InitialHeap, r.MinHeap = r.RoundLimit(r.MaxHeap), r.RoundLimit(r.InitialHeap), r.RoundLimit(r.MinHeap)
	if r.InitialHeap < r.MinHeap {
		return Building.errorf("Incompatible minimum and initial heap sizes specified")
	}
	r.Sizing.MinDelta = roundUp(min(cmp.Or(r.Sizing.MinDelta, defaultMinDelta), LargestHeap), delta)

	if r.Collector == G1 {
		r.boundG1Young()
	} else {
		r.sizeGenerations(unroundedMin, unroundedMax)
	}
	if r.given.MinHeap == 0 {
		r.chosen.minHeap = r.MinHeap
	}
	if g := r.given.Generations; g.MaxYoung == 0 && g.OldRatio == 0 && (g.InitialYoung == 0 || g.InitialYoung < r.Generations.MaxYoung) {
		r.chosen.maxYoung = r.Generations.MaxYoung
	}
	return r.chooseCeiling()
}

// regionSize is smaller under a brief goal, since a mixed pause copies at least one region.
func (r *resolver) regionSize() Bytes {
	count, least := Bytes(2048), 1*MB
	if r.Sizing.PauseGoal < BriefGoal {
		count, least = 4096, 512*KB // any less, and common arrays would waste half of theirs
	}
	size := clamp(cmp.Or(r.G1.RegionSize, r.MaxHeap/count), least, LargestRegion)
	return 1 << bits.Len64(uint64(size-1))
}

// RoundLimit rounds a limit up as MaxHeap is, in a resolved Config.
func (c *Config) RoundLimit(limit Bytes) Bytes {
	if c.Collector == G1 {
		return roundUp(limit, max(heapGrain, c.G1.RegionSize))
	}
	return roundUp(limit, heapGrain)
}

func (r *resolver) chooseCeiling() error {
	if r.Ceiling == 0 {
		most := min(LargestHeap, r.addressSpace/2)
		if r.MaxHeap <= r.compressedReach() && !r.Memory.WideReferences {
			most = min(most, r.compressedReach())
		}
		r.Ceiling = max(r.MaxHeap, min(r.MaxHeap+r.MaxHeap/8, most))
	}
	r.Ceiling = r.RoundLimit(r.Ceiling)
	switch {
	case r.Ceiling < r.MaxHeap:
		return Building.errorf("Ceiling (%d) must be greater than or equal to MaxHeap (%d)", r.Ceiling, r.MaxHeap)
	case r.Sizing.SoftMaxHeap > r.Ceiling:
		return Checking.errorf("SoftMaxHeapSize must be less than or equal to the maximum heap size")
	case r.Checks.MoveEvery > 0 && MoveFactor*r.Ceiling > min(r.compressedReach(), LargestHeap):
		return Building.errorf("Checks.MoveEvery needs a Ceiling of at most %d", min(r.compressedReach(), LargestHeap)/MoveFactor)
	case r.Ceiling > r.compressedReach():
		r.Memory.WideReferences = true
	}
	return nil
}

func (r *resolver) chooseBounds() {
	if r.MaxHeap == 0 {
		r.MaxHeap = r.wantedMaxHeap()
		// Layouts with narrow fields fail in a wide heap, so the machine's size
		// alone must never make references wide.
		asked, reach := max(r.InitialHeap, r.MinHeap), r.compressedReach()
		if !r.Memory.WideReferences && asked <= reach {
			if r.Memory.MinAddress < reach-modestHeap {
				reach -= r.Memory.MinAddress // so that the base can be zero
			}
			r.MaxHeap = max(min(r.MaxHeap, reach), asked)
		}
	}
	young := min(cmp.Or(r.Generations.InitialYoung, modestYoung), r.MaxHeap)
	old := min(cmp.Or(r.Generations.InitialOld, modestOld), r.MaxHeap)
	least := min(young+old, r.MaxHeap)
	g := r.Generations
	if r.InitialHeap == 0 && *r.Sizing.StartSmall {
		r.InitialHeap = min(max(heapGrain, r.MinHeap, g.InitialYoung+g.InitialOld), r.MaxHeap)
	} else if r.InitialHeap == 0 {
		r.InitialHeap = min(max(r.Machine.share(r.Machine.InitialRAMPercent), least, r.MinHeap), r.MaxHeap)
	}
	r.MinHeap = cmp.Or(r.MinHeap, min(least, r.InitialHeap))
}

func (r *resolver) checkBounds() error {
	switch {
	case r.InitialHeap > r.MaxHeap:
		return Building.errorf("Initial heap size set to a larger value than the maximum heap size")
	case r.MinHeap > r.MaxHeap:
		return Building.errorf("Incompatible minimum and maximum heap sizes specified")
	case r.MaxHeap < 2*MB:
		return Building.errorf("Too small maximum heap")
	case r.InitialHeap < MB:
		return Building.errorf("Too small initial heap")
	case r.MinHeap < MB:
		return Building.errorf("Too small minimum heap")
	case r.MaxHeap > LargestHeap:
		return Building.errorf("Could not reserve enough space for %dKB object heap", r.MaxHeap/KB)
	}
	return nil
}
