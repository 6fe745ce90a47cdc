package config

import (
	"cmp"
	"math"
	"time"
)

// Limits on single settings.
const (
	// MostWorkers bounds both counts of workers.
	MostWorkers = 1 << 12
	// LargestRegion bounds G1's region size.
	LargestRegion = 32 * MB
	// NeverTenure is one more than the greatest age a header can hold.
	NeverTenure = 16
	// BriefGoal is the pause goal below which G1 pauses before eden is full, and has smaller regions.
	BriefGoal = 10 * time.Millisecond
)

// within accepts an unset field, and refuses NaN.
func within[T ~int | ~int64 | ~uint64 | ~float64](field string, v *T, low, high T) error {
	if v == nil || *v >= low && *v <= high {
		return nil
	}
	return Checking.errorf("%s=%v is outside the allowed range [ %v ... %v ]", field, *v, low, high)
}

func percent[T int | float64](field string, v *T) error { return within(field, v, 0, 100) }
func count(field string, v *int) error                  { return within(field, v, 0, math.MaxInt32) }

// duration refuses what was surely meant as a number of milliseconds, as the flags take.
func duration(field string, v *time.Duration, least time.Duration) error {
	if v != nil && *v > 0 && *v < least {
		return Checking.errorf("%s=%v is less than %v; it is a time.Duration, such as %d * time.Millisecond", field, *v, least, *v)
	}
	return within(field, v, 0, math.MaxInt64)
}

// checkRanges judges each field alone. It runs before any arithmetic, which
// may therefore assume that nothing is negative.
func (c *Config) checkRanges() error {
	g, s, t := &c.Generations, &c.Sizing, &c.TLAB
	return cmp.Or(
		within("Collector", (*int)(&c.Collector), int(Default), int(G1)),
		within("Workers", c.Workers, 0, MostWorkers),
		duration("SoftLifetimePerMB", c.SoftLifetimePerMB, time.Millisecond),
		duration("SafepointTimeout", &c.SafepointTimeout, time.Millisecond),
		within("Ceiling", &c.Ceiling, 0, LargestHeap),
		count("Machine.CPUs", &c.Machine.CPUs),
		percent("Machine.MaxRAMPercent", c.Machine.MaxRAMPercent),
		percent("Machine.MinRAMPercent", c.Machine.MinRAMPercent),
		percent("Machine.InitialRAMPercent", c.Machine.InitialRAMPercent),
		CheckAlignment(c.Memory.Alignment),
		count("Generations.OldRatio", &g.OldRatio),
		count("Generations.SurvivorRatio", &g.SurvivorRatio),
		within("Generations.MinSurvivorRatio", &g.MinSurvivorRatio, 0, math.MaxInt),
		within("Generations.MaxTenuringThreshold", g.MaxTenuringThreshold, 0, NeverTenure),
		within("Generations.InitialTenuringThreshold", g.InitialTenuringThreshold, 0, NeverTenure),
		percent("Generations.TargetSurvivorPercent", g.TargetSurvivorPercent),
		within("Generations.YoungPerMutator", &g.YoungPerMutator, 0, LargestHeap),
		count("Generations.SurvivorPadding", g.SurvivorPadding),
		count("Generations.PromotedPadding", g.PromotedPadding),
		within("Permanent.MinFreePercent", c.Permanent.MinFreePercent, 0, 99),
		percent("Permanent.MaxFreePercent", c.Permanent.MaxFreePercent),
		duration("Sizing.YoungPauseGoal", &s.YoungPauseGoal, time.Microsecond),
		percent("Sizing.MinFreePercent", s.MinFreePercent),
		percent("Sizing.MaxFreePercent", s.MaxFreePercent),
		duration("Sizing.PauseGoal", &s.PauseGoal, time.Microsecond),
		percent("Sizing.Steering.YoungIncrement", s.Steering.YoungIncrement),
		percent("Sizing.Steering.YoungSupplement", s.Steering.YoungSupplement),
		percent("Sizing.Steering.OldIncrement", s.Steering.OldIncrement),
		percent("Sizing.Steering.OldSupplement", s.Steering.OldSupplement),
		percent("Sizing.Steering.Weight", s.Steering.Weight),
		count("Sizing.Steering.DecrementScale", &s.Steering.DecrementScale),
		count("Sizing.TimeRatio", s.TimeRatio),
		percent("Sizing.OverheadTimePercent", s.OverheadTimePercent),
		percent("Sizing.OverheadFreePercent", s.OverheadFreePercent),
		within("TLAB.Size", &t.Size, 0, LargestHeap),
		within("TLAB.MinSize", &t.MinSize, 0, LargestHeap),
		percent("TLAB.WasteTargetPercent", &t.WasteTargetPercent),
		count("TLAB.RefillWasteFraction", &t.RefillWasteFraction),
		count("TLAB.WasteIncrementWords", t.WasteIncrementWords),
		percent("TLAB.AllocationWeight", t.AllocationWeight),
		percent("CMS.InitiatingPercent", c.CMS.InitiatingPercent),
		percent("CMS.TriggerPercent", c.CMS.TriggerPercent),
		percent("CMS.BootstrapPercent", c.CMS.BootstrapPercent),
		duration("CMS.Wait", c.CMS.Wait, time.Millisecond),
		within("G1.RegionSize", &c.G1.RegionSize, 0, LargestRegion),
		within("G1.ConcurrentWorkers", &c.G1.ConcurrentWorkers, 0, MostWorkers),
		percent("G1.InitiatingPercent", c.G1.InitiatingPercent),
		within("G1.ReservePercent", c.G1.ReservePercent, 0, 50),
		percent("G1.MinYoungPercent", c.G1.MinYoungPercent),
		percent("G1.MaxYoungPercent", c.G1.MaxYoungPercent),
		percent("G1.MixedLivePercent", c.G1.MixedLivePercent),
		count("G1.MixedCountTarget", &c.G1.MixedCountTarget),
		percent("G1.WastePercent", c.G1.WastePercent),
		percent("G1.MixedOldPercent", c.G1.MixedOldPercent),
		percent("G1.ConfidencePercent", c.G1.ConfidencePercent),
		count("G1.InitialCycles", &c.G1.InitialCycles),
		percent("G1.CardsPercent", c.G1.CardsPercent),
		duration("G1.PeriodicInterval", &c.G1.PeriodicInterval, time.Millisecond),
		within("G1.PeriodicMaxLoad", &c.G1.PeriodicMaxLoad, 0, math.MaxFloat64),
		count("Checks.VerifyFrom", &c.Checks.VerifyFrom),
		count("Checks.MoveEvery", &c.Checks.MoveEvery),
		count("Checks.YoungEvery", &c.Checks.YoungEvery),
		count("Checks.FullEvery", &c.Checks.FullEvery),
		within("Checks.FailAllocation", &c.Checks.FailAllocation, 0, math.MaxInt),
	)
}

// CheckAlignment judges a value for [Memory.Alignment].
func CheckAlignment(a Bytes) error {
	if a == 0 {
		return nil
	}
	if a&(a-1) != 0 {
		return Checking.errorf("ObjectAlignmentInBytes (%d) must be power of 2", a)
	}
	return within("Memory.Alignment", &a, 8, 256)
}

// checkPairs judges the settings that bound each other, once defaults are in.
func (c *Config) checkPairs() error {
	if t := c.TLAB; t.Size != 0 && t.Size < t.MinSize {
		return Checking.errorf("TLABSize (%d) must be greater than or equal to MinTLABSize (%d)", t.Size, t.MinSize)
	}
	g := &c.Generations
	err := cmp.Or(
		ordered("MinHeapFreeRatio", *c.Sizing.MinFreePercent, "MaxHeapFreeRatio", *c.Sizing.MaxFreePercent),
		ordered("MinMetaspaceFreeRatio", *c.Permanent.MinFreePercent, "MaxMetaspaceFreeRatio", *c.Permanent.MaxFreePercent),
		ordered("InitialTenuringThreshold", *g.InitialTenuringThreshold, "MaxTenuringThreshold", *g.MaxTenuringThreshold))
	if err == nil && c.Collector == G1 {
		return ordered("G1NewSizePercent", *c.G1.MinYoungPercent, "G1MaxNewSizePercent", *c.G1.MaxYoungPercent)
	}
	return err
}

func ordered(lowName string, low int, highName string, high int) error {
	if low <= high {
		return nil
	}
	return Checking.errorf("%[1]s (%[2]d) must be less than or equal to %[3]s (%[4]d)\n"+
		"%[3]s (%[4]d) must be greater than or equal to %[1]s (%[2]d)", lowName, low, highName, high)
}
