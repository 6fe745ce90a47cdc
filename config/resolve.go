package config

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// Resolve checks c and returns it with every open choice made. Any error is an
// [*Error]. Resolving the result again changes nothing.
//
// In the result no pointer is nil or shared with c, Collector is not [Default],
// Workers is at least 1, and MinHeap <= InitialHeap <= MaxHeap. A field stays
// zero only where zero means "off".
//
// InitialYoung, MaxYoung and InitialOld are multiples of [Collector.Grain], and
// the two initial sizes add up to InitialHeap. G1 sizes its generations as it
// runs, so there those three and OldRatio stay zero unless c sized young.
func (c Config) Resolve() (Config, error) {
	resolved, _, err := c.ResolveWithWarnings()
	return resolved, err
}

// ResolveWithWarnings is [Config.Resolve], and also says which of c's sizes had
// to give way to others.
func (c Config) ResolveWithWarnings() (Config, []string, error) {
	if err := c.checkRanges(); err != nil {
		return Config{}, nil, err
	}
	r := resolver{Config: c, given: &c, addressSpace: spareAddressSpace()}
	r.Machine.resolve()
	r.Memory.Alignment = cmp.Or(r.Memory.Alignment, 8)
	r.Memory.MinAddress = cmp.Or(r.Memory.MinAddress, 2*GB)
	if r.Checks.MoveEvery > 0 { // the nearest real collector is what tools are told of
		r.Collector, r.Memory.HugePages, r.Memory.PreTouch = Serial, new(false), false
		r.MaxHeap = cmp.Or(r.MaxHeap, max(GB, r.InitialHeap, r.MinHeap))
	}
	if r.Collector == Default {
		r.Collector = defaultCollector(r.wantedMaxHeap(), r.Machine.CPUs, usableRAM())
	}
	if err := r.chooseWorkers(); err != nil {
		return Config{}, nil, err
	}
	r.fillGenerations()
	r.fillSizing()
	r.fillTuning()
	if err := r.checkPairs(); err != nil {
		return Config{}, nil, err
	}
	if err := r.sizeHeap(); err != nil {
		return Config{}, r.warnings, err
	}
	if err := r.Permanent.resolve(r.defaultPermanent()); err != nil {
		return Config{}, r.warnings, err
	}
	if c.Permanent.Max == 0 {
		r.chosen.maxPermanent = r.Permanent.Max
	}
	r.Memory.Interleave = (r.Memory.NUMA || r.Memory.Interleave) && mem.FindNodes() != nil
	r.Memory.NUMA = r.Memory.NUMA && r.Memory.Interleave
	fill(&r.Memory.HugePages, r.MaxHeap > max(SmallHeap, 32*mem.HugePage()))
	fill(&r.Memory.ProtectBase, r.MaxHeap > SmallHeap)
	return r.Config, r.warnings, nil
}

// A resolver is a Config being completed. Many rules depend on whether the user
// chose a value, which only the original can tell.
type resolver struct {
	Config
	given    *Config
	warnings []string
	// addressSpace is what the default sizes may plan with.
	addressSpace Bytes
}

func (r *resolver) warnf(format string, args ...any) {
	r.warnings = append(r.warnings, fmt.Sprintf(format, args...))
}

// fill gives an optional field its default, or else a private copy of its
// value, so that the caller cannot change a running heap's settings.
func fill[T any](field **T, value T) {
	if *field != nil {
		value = **field
	}
	*field = &value
}

func (r *resolver) chooseWorkers() error {
	fill(&r.Workers, min(defaultWorkers(r.Machine.CPUs), MostWorkers))
	if *r.Workers == 0 {
		switch r.Collector {
		case ParNew:
			r.Collector = Serial
		case CMS:
			r.Collector = CMSSerialYoung
		case Parallel, ParallelSerialOld:
			return Checking.errorf("The Parallel GC can not be combined with -XX:ParallelGCThreads=0")
		case G1:
			return Building.errorf("The flag -XX:+UseG1GC can not be combined with -XX:ParallelGCThreads=0")
		default:
		}
	}
	if *r.Workers == 0 || r.Collector == Serial {
		*r.Workers = 1
	}
	return nil
}

func (r *resolver) fillGenerations() {
	g := &r.Generations
	oldest := 15
	if r.Collector.IsCMS() && g.SurvivorRatio == 0 {
		oldest = 6 // whoever sizes the survivors is taken to want them used
	}
	fill(&g.MaxTenuringThreshold, oldest)
	first := *g.MaxTenuringThreshold
	if r.Collector.IsParallel() {
		first = min(first, 7)
		if g.SurvivorRatio != 0 {
			g.MinSurvivorRatio = cmp.Or(g.MinSurvivorRatio, g.SurvivorRatio+2)
		}
	}
	fill(&g.InitialTenuringThreshold, first)
	g.SurvivorRatio = g.survivorRatio(r.Collector)
	g.MinSurvivorRatio = max(g.MinSurvivorRatio, 3)
	if r.Collector != G1 {
		g.OldRatio = cmp.Or(g.OldRatio, 2)
	}
	fill(&g.TargetSurvivorPercent, 50)
	fill(&g.SurvivorPadding, 3)
	fill(&g.PromotedPadding, 3)
	g.SurvivorBuffer, g.PromotionBuffer = mem.RoundUp(min(g.SurvivorBuffer, MB), KB), mem.RoundUp(min(g.PromotionBuffer, MB), KB)
	fill(&g.YoungBeforeFull, r.Collector.IsParallel())
}

func (r *resolver) fillSizing() {
	s := &r.Sizing
	g := r.Generations
	unsized := r.InitialHeap|r.MinHeap|g.InitialYoung|g.MaxYoung|g.InitialOld == 0 && r.given.Machine.InitialRAMPercent == nil
	fill(&s.StartSmall, unsized && r.wantedMaxHeap() <= SmallHeap)
	fill(&s.Adaptive, r.Collector.IsParallel() && (!*s.StartSmall || s.PauseGoal != 0))
	*s.Adaptive = *s.Adaptive && (r.Collector.IsParallel() || r.Collector.IsCMS())
	minFree, maxFree, timeRatio := 40, 70, 99
	switch {
	case *s.Adaptive && r.Collector.IsParallel():
		minFree, maxFree = 0, 100
	case r.Collector == G1:
		timeRatio = 12
		if s.PauseGoal == 0 {
			s.PauseGoal, r.chosen.pauseGoal = 200*time.Millisecond, 200*time.Millisecond
		}
	}
	fill(&s.MinFreePercent, minFree)
	fill(&s.MaxFreePercent, maxFree)
	fill(&s.TimeRatio, timeRatio)
	fill(&s.Steering.YoungIncrement, 20)
	fill(&s.Steering.YoungSupplement, 80)
	fill(&s.Steering.OldIncrement, 20)
	fill(&s.Steering.OldSupplement, 80)
	fill(&s.Steering.Weight, 25)
	s.Steering.DecrementScale = cmp.Or(s.Steering.DecrementScale, 4)
	fill(&s.OverheadTimePercent, 98)
	fill(&s.OverheadFreePercent, 2)
}

func (r *resolver) fillTuning() {
	fill(&r.SoftLifetimePerMB, time.Second)
	r.SafepointTimeout = cmp.Or(r.SafepointTimeout, 10*time.Second)

	t := &r.TLAB
	t.MinSize = cmp.Or(t.MinSize, 2*KB)
	t.WasteTargetPercent = cmp.Or(t.WasteTargetPercent, 1)
	t.RefillWasteFraction = cmp.Or(t.RefillWasteFraction, 64)
	fill(&t.WasteIncrementWords, 4)
	fill(&t.AllocationWeight, 35)

	cms, minFree := &r.CMS, *r.Sizing.MinFreePercent
	fill(&cms.TriggerPercent, 80)
	fill(&cms.InitiatingPercent, 100-minFree+minFree**cms.TriggerPercent/100)
	fill(&cms.BootstrapPercent, 50)
	fill(&cms.Wait, 2*time.Second)

	g1 := &r.G1
	g1.ConcurrentWorkers = cmp.Or(g1.ConcurrentWorkers, max(1, (*r.Workers+2)/4))
	g1.MixedCountTarget = cmp.Or(g1.MixedCountTarget, 8)
	fill(&g1.InitiatingPercent, 45)
	fill(&g1.ReservePercent, 10)
	fill(&g1.MinYoungPercent, 0)
	fill(&g1.MaxYoungPercent, 60)
	fill(&g1.MixedLivePercent, 85)
	fill(&g1.WastePercent, 5)
	fill(&g1.MixedOldPercent, 10)
	fill(&g1.ConfidencePercent, 50)
	fill(&g1.CardsPercent, 5)
	g1.InitialCycles = cmp.Or(g1.InitialCycles, 1)
	fill(&r.Permanent.MinFreePercent, 40)
	fill(&r.Permanent.MaxFreePercent, *r.Permanent.MinFreePercent)
}

func (p *Permanent) resolve(defaultMax Bytes) error {
	if p.PermGen && (p.Initial != 0 && p.Initial < MB || p.Max != 0 && p.Max < MB) {
		return Building.errorf("Too small initial permanent heap")
	}
	if p.Max == 0 || p.PermGen { // PermSize raises MaxPermSize; MetaspaceSize yields to its limit
		p.Max = max(cmp.Or(p.Max, defaultMax), p.Initial)
	}
	const grain = 64 * KB
	fit := func(size, limit Bytes) Bytes { return max(roundDown(min(size, limit), grain), grain) }
	p.Max = fit(p.Max, LargestPermanent)
	p.Initial = fit(cmp.Or(p.Initial, 21*MB), p.Max)
	p.MinExpansion = fit(cmp.Or(p.MinExpansion, 256*KB), LargestPermanent)
	p.MaxExpansion = max(fit(cmp.Or(p.MaxExpansion, 4*MB), LargestPermanent), p.MinExpansion)
	return nil
}
