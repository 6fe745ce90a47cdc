package flags

import "github.com/tenure-gc/tenure/config"

// A flag is one -XX option.
type flag struct {
	name string
	binding
	traits traits
	doc    string
}

type traits uint8

const (
	diagnostic   traits = 1 << iota // needs UnlockDiagnosticVMOptions
	experimental                    // needs UnlockExperimentalVMOptions
	manageable                      // can be changed at run time
	ergonomic                       // has no fixed default
)

// A section is a heading in the manual, and its flags.
type section struct {
	title string
	flags []flag
}

// table lists every flag that has an effect, bound to the fields of s. Parsing,
// PrintFlagsFinal and the manual all read it.
func (s *Settings) table() []section {
	c, log, x := &s.Config, &s.Log, &s.switches
	machine, memory, gen, sizing, tlab, perm, cms, g1 := &c.Machine, &c.Memory, &c.Generations, &c.Sizing, &c.TLAB, &c.Permanent, &c.CMS, &c.G1
	permSize := func(p *config.Bytes, permGen bool) binding {
		return size(nonzero(p).then(func(config.Bytes) { perm.PermGen = permGen }))
	}
	oldest := optional(&gen.MaxTenuringThreshold).then(func(age int) { gen.TenureWhenCrowded = age == config.NeverTenure })
	steering := &sizing.Steering
	cpus := via(at(&machine.CPUs), func(n int) int { return n }, func(n int) int { return max(n, 0) })
	refiners := via(at(&g1.NoRefinement), func(off bool) int { return map[bool]int{false: 1}[off] }, func(n int) bool { return n == 0 })
	return []section{
		{"Collector", []flag{
			{"UseSerialGC", boolean(optional(&x.serial)), 0, "Collects both generations with one worker."},
			{"UseParallelGC", boolean(optional(&x.parallel)), 0, "Collects both generations in parallel, and resizes them as it runs."},
			{"UseParallelOldGC", boolean(optional(&x.parallelOld)), 0, "Selects Parallel too. Turned off, it makes Parallel's full collections serial."},
			{"UseConcMarkSweepGC", boolean(optional(&x.cms)), 0, "Marks and sweeps the old generation while the program runs."},
			{"UseParNewGC", boolean(optional(&x.parNew)), 0, "Collects young in parallel, with Serial's old generation or, by default, with CMS."},
			{"UseG1GC", boolean(optional(&x.g1)), 0, "Collects by regions, toward a pause goal."},
			{"ParallelGCThreads", integer("uint", optional(&c.Workers), 0, config.MostWorkers), ergonomic, "The most workers in a pause: one for each CPU up to 8, then 5 for each 8. Zero turns ParNew into DefNew."},
			{"UseDynamicNumberOfGCThreads", boolean(not(&c.AllWorkers)), 0, "Calls more workers only once a pause proves large."},
			{"ParallelRefProcEnabled", boolean(not(&c.SerialReferences)), ergonomic, "Shares the marking of what ephemerons and finalization keep alive, in remarks and full collections. On unless turned off."},
			{"ActiveProcessorCount", integer("int", cpus, -1, anyCount), ergonomic, "The CPUs to plan for; by default `GOMAXPROCS`."},
			{"DisableExplicitGC", boolean(at(&c.IgnoreExplicit)), 0, "Ignores the program's requests for a collection."},
			{"ExplicitGCInvokesConcurrent", boolean(at(&c.ExplicitConcurrent)), 0, "Answers such a request with a concurrent cycle, under CMS and G1."},
			{"ScavengeBeforeFullGC", boolean(optional(&gen.YoungBeforeFull)), 0, "Collects young ahead of an explicit full collection. On under Parallel."},
			{"SoftRefLRUPolicyMSPerMB", millis("intx", optional(&c.SoftLifetimePerMB), 0), 0, "Milliseconds that an unused soft reference lasts, for each free megabyte."},
			{"SafepointTimeout", boolean(not(&x.noSafepointTimeout)), 0, "Reports the mutators that are slow to stop."},
			{"SafepointTimeoutDelay", millis("intx", at(&c.SafepointTimeout), 1), 0, "Milliseconds that a pause waits for a mutator before reporting it."},
		}},
		{"Heap size", []flag{
			{"MaxHeapSize", integer(sizeType, at(&c.MaxHeap), 1, anySize), ergonomic, "The hard limit."},
			{"InitialHeapSize", size(at(&c.InitialHeap)), ergonomic, "The capacity at the start."},
			{"MinHeapSize", size(at(&c.MinHeap)), ergonomic, "The capacity below which the heap never shrinks."},
			{"SoftMaxHeapSize", size(at(&sizing.SoftMaxHeap)), manageable | ergonomic, "A size that the heap collects to stay within, until live data takes two thirds of it."},
			{"MaxRAM", integer("uint64_t", nonzero(&machine.RAM), 0, anySize), ergonomic, "The memory to plan for; by default physical memory or the cgroup limit."},
			{"MaxRAMPercentage", double(optional(&machine.MaxRAMPercent), 100), 0, "The default `MaxHeapSize`, as a share of `MaxRAM`. Under `ulimit -v` it is at most two fifths of the address space that is left."},
			{"MinRAMPercentage", double(optional(&machine.MinRAMPercent), 100), 0, "The share used instead, where it comes to less than 125 MB."},
			{"InitialRAMPercentage", double(optional(&machine.InitialRAMPercent), 100), 0, "The default `InitialHeapSize`, as a share of `MaxRAM`."},
			{"MaxRAMFraction", fraction(&machine.MaxRAMPercent), 0, "`MaxRAMPercentage` as a divisor."},
			{"MinRAMFraction", fraction(&machine.MinRAMPercent), 0, "`MinRAMPercentage` as a divisor."},
			{"InitialRAMFraction", fraction(&machine.InitialRAMPercent), 0, "`InitialRAMPercentage` as a divisor."},
			{"MinHeapFreeRatio", percent(optional(&sizing.MinFreePercent)), manageable, "The heap grows if less than this percentage is free after a collection. 0 under Parallel."},
			{"MaxHeapFreeRatio", percent(optional(&sizing.MaxFreePercent)), manageable, "The heap shrinks if more than this percentage is free. 100 under Parallel."},
			{"MinHeapDeltaBytes", size(nonzero(&sizing.MinDelta)), ergonomic, "The least change of capacity worth making."},
			{"ShrinkHeapInSteps", boolean(not(&sizing.ShrinkAtOnce)), 0, "Spreads shrinking over several collections. Parallel never does."},
		}},
		{"The machine", x.machine.flags()},
		{"Generations", []flag{
			{"NewSize", size(nonzero(&gen.InitialYoung)), ergonomic, "The young generation's size at the start."},
			{"MaxNewSize", size(nonzero(&gen.MaxYoung)), ergonomic, "The young generation's limit."},
			{"OldSize", size(nonzero(&gen.InitialOld)), ergonomic, "The old generation's size at the start."},
			{"NewRatio", count(at(&gen.OldRatio), 1), 0, "Old's size over young's. G1 follows it only if it is given."},
			{"SurvivorRatio", count(at(&gen.SurvivorRatio), 1), 0, "Eden's size over one survivor space's. 6 under Parallel."},
			{"InitialSurvivorRatio", count(at(&x.initialSurvivorRatio), 3), 0, "Young's size over one survivor space's, under Parallel. It outranks `SurvivorRatio`."},
			{"MinSurvivorRatio", count(at(&gen.MinSurvivorRatio), 3), 0, "The least that adaptive sizing makes that ratio."},
			{"MaxTenuringThreshold", integer("uintx", oldest, 0, config.NeverTenure), 0, "The greatest age at which an object is promoted; at 16, age alone promotes none. 6 under CMS."},
			{"InitialTenuringThreshold", integer("uintx", optional(&gen.InitialTenuringThreshold), 0, config.NeverTenure), 0, "The threshold of the first collection. 7 under Parallel."},
			{"AlwaysTenure", boolean(threshold(gen, 0)), 0, "`MaxTenuringThreshold=0`."},
			{"NeverTenure", boolean(threshold(gen, config.NeverTenure)), 0, "Promotes only what overflows a survivor space."},
			{"TargetSurvivorRatio", percent(optional(&gen.TargetSurvivorPercent)), 0, "How full a survivor space should be after a collection, in percent."},
			{"PretenureSizeThreshold", size(at(&gen.PretenureSize)), 0, "Larger objects go straight to old; 0 is off. Parallel and G1 ignore it."},
			{"NewSizeThreadIncrease", integer(sizeType, at(&gen.YoungPerMutator), 0, int64(config.LargestHeap)), 0, "Added to young for each mutator, when a full collection sizes it. Adaptive sizing and G1 ignore it."},
			{"SurvivorPadding", count(optional(&gen.SurvivorPadding), 0), 0, "The deviations that adaptive sizing adds to the average of survivors."},
			{"PromotedPadding", count(optional(&gen.PromotedPadding), 0), 0, "The deviations added to the average promotion, to judge whether old has room. G1 ignores it."},
			{"YoungPLABSize", inWords(&gen.SurvivorBuffer), ergonomic, "The 8-byte words that a pause's worker takes at a time to copy survivors into, up to 1 MB. By default up to 64 KB."},
			{"OldPLABSize", inWords(&gen.PromotionBuffer), ergonomic, "The same for what it promotes."},
		}},
		{"Goals", []flag{
			{"UseAdaptiveSizePolicy", boolean(optional(&sizing.Adaptive)), 0, "Resizes spaces toward the goals below. On under Parallel, and an option under CMS."},
			{"UseAdaptiveSizePolicyWithSystemGC", boolean(at(&sizing.AdaptToExplicit)), 0, "Does so after the program's own requests too."},
			{"UsePSAdaptiveSurvivorSizePolicy", boolean(not(&steering.FixedSurvivors)), 0, "Includes the survivor spaces and the tenuring threshold."},
			{"MaxGCPauseMillis", millis("uintx", at(&sizing.PauseGoal), 1), 0, "The pause goal: 200 under G1, otherwise none."},
			{"MaxGCMinorPauseMillis", millis("uintx", at(&sizing.YoungPauseGoal), 1), ergonomic, "Adaptive sizing's goal for young pauses; by default `MaxGCPauseMillis`."},
			{"GCTimeRatio", count(optional(&sizing.TimeRatio), 0), 0, "The wanted program time over collector time. 12 under G1."},
			{"YoungGenerationSizeIncrement", percent(optional(&steering.YoungIncrement)), 0, "The percentage by which adaptive sizing grows eden."},
			{"YoungGenerationSizeSupplement", percent(optional(&steering.YoungSupplement)), 0, "Added to that. Unlike HotSpot's, it does not decay."},
			{"TenuredGenerationSizeIncrement", percent(optional(&steering.OldIncrement)), 0, "The same for old's free space."},
			{"TenuredGenerationSizeSupplement", percent(optional(&steering.OldSupplement)), 0, "Added to that."},
			{"UseAdaptiveSizePolicyFootprintGoal", boolean(not(&steering.NoFootprintGoal)), 0, "Shrinks them while the other goals are met."},
			{"AdaptiveSizeDecrementScaleFactor", count(at(&steering.DecrementScale), 1), 0, "They shrink by their increments over this."},
			{"AdaptiveTimeWeight", percent(optional(&steering.Weight)), 0, "The weight of the newest collection in adaptive sizing's averages, in percent."},
			{"UseGCOverheadLimit", boolean(not(&sizing.NoOverheadLimit)), 0, "Parallel fails an allocation when collecting takes nearly all the time and frees nearly nothing."},
			{"GCTimeLimit", percent(optional(&sizing.OverheadTimePercent)), 0, "The percentage of time that counts as nearly all."},
			{"GCHeapFreeLimit", percent(optional(&sizing.OverheadFreePercent)), 0, "The percentage of the heap that counts as nearly nothing."},
		}},
		{"Memory and references", []flag{
			{"UseCompressedOops", boolean(not(&memory.WideReferences)), ergonomic, "References take 32 bits. On unless the heap is too large for that."},
			{"ObjectAlignmentInBytes", integer("intx", at(&memory.Alignment), 8, 256), 0, "A power of two. Compressed references reach 4 GB times this."},
			{"HeapBaseMinAddress", size(at(&memory.MinAddress)), 0, "The lowest address preferred for the heap; 0 means the default."},
			{"UseTransparentHugePages", boolean(optional(&memory.HugePages)), ergonomic, "Asks Linux for huge pages. On above 64 MB, and in the `tenure` command. Where they prove slow to get, the heap grows by small ones for the kernel to join later."},
			{"UseLargePages", boolean(optional(&memory.HugePages)), ergonomic, "Another name for `UseTransparentHugePages`."},
			{"AlwaysPreTouch", boolean(at(&memory.PreTouch)), 0, "Touches pages as they are committed."},
			{"UseNUMA", boolean(at(&memory.NUMA)), 0, "Gives each thread young memory of [its own node](tuning.md#numa), under G1 and Parallel. Implies the next flag."},
			{"UseNUMAInterleaving", boolean(at(&memory.Interleave)), 0, "Spreads the heap's pages over the nodes. Both turn themselves off with one node."},
		}},
		{"Thread-local allocation buffers", []flag{
			{"UseTLAB", boolean(not(&tlab.Off)), 0, "Each mutator allocates from a buffer of its own."},
			{"ResizeTLAB", boolean(not(&tlab.FixedSize)), 0, "Sizes each buffer by its mutator's share of allocation."},
			{"ZeroTLAB", boolean(at(&tlab.ZeroWhole)), 0, "Clears a buffer when it is taken, not as it is used."},
			{"TLABSize", integer(sizeType, at(&tlab.Size), 0, int64(config.LargestHeap)), 0, "The first size; 0 derives it from eden."},
			{"MinTLABSize", integer(sizeType, at(&tlab.MinSize), 1, int64(config.LargestHeap)), 0, "The least size."},
			{"TLABWasteTargetPercent", integer("uintx", at(&tlab.WasteTargetPercent), 1, 100), 0, "The share of eden that may lie unused in buffers."},
			{"TLABRefillWasteFraction", count(at(&tlab.RefillWasteFraction), 1), 0, "A buffer is given up when less than its size over this is left."},
			{"TLABWasteIncrement", count(optional(&tlab.WasteIncrementWords), 0), 0, "Words added to that limit by each allocation outside the buffer."},
			{"TLABAllocationWeight", percent(optional(&tlab.AllocationWeight)), 0, "The weight of the newest sample when resizing, in percent."},
		}},
		{"Permanent space", []flag{
			{"MetaspaceSize", permSize(&perm.Initial, false), 0, "The use at which the first collection for metadata runs."},
			{"MaxMetaspaceSize", permSize(&perm.Max, false), ergonomic, "The limit: 64 MB for a heap of up to 64 MB, otherwise 1 GB, which is also the most."},
			{"PermSize", permSize(&perm.Initial, true), 0, "`MetaspaceSize`, with JDK 7's names in errors and logs."},
			{"MaxPermSize", permSize(&perm.Max, true), ergonomic, "`MaxMetaspaceSize`, with JDK 7's names in errors and logs."},
			{"MinMetaspaceExpansion", size(nonzero(&perm.MinExpansion)), 0, "The least step by which the space grows."},
			{"MaxMetaspaceExpansion", size(nonzero(&perm.MaxExpansion)), 0, "The greatest step that needs no collection."},
			{"MinMetaspaceFreeRatio", integer("uintx", optional(&perm.MinFreePercent), 0, 99), 0, "How much of the next collection's threshold one leaves free, in percent."},
			{"MaxMetaspaceFreeRatio", percent(optional(&perm.MaxFreePercent)), ergonomic, "The threshold falls if more than this is free; by default `MinMetaspaceFreeRatio`."},
			{"ClassUnloading", boolean(not(&perm.KeepOwners)), 0, "Frees the classes and layouts that nothing uses. `-Xnoclassgc` turns it off."},
			{"ClassUnloadingWithConcurrentMark", boolean(not(&perm.CyclesKeepOwners)), 0, "Does so in concurrent cycles too."},
			{"MinPermHeapExpansion", size(nonzero(&perm.MinExpansion)), 0, "Another name for `MinMetaspaceExpansion`."},
			{"MaxPermHeapExpansion", size(nonzero(&perm.MaxExpansion)), 0, "Another name for `MaxMetaspaceExpansion`."},
		}},
		{"CMS", []flag{
			{"CMSInitiatingOccupancyFraction", integer("intx", automatic(&cms.InitiatingPercent), -1, 100), 0, "The percentage of old in use that starts a cycle; -1 derives it from `CMSTriggerRatio`."},
			{"CMSTriggerRatio", percent(optional(&cms.TriggerPercent)), 0, "The percentage of `MinHeapFreeRatio` that may be used up before a cycle starts."},
			{"CMSBootstrapOccupancy", percent(optional(&cms.BootstrapPercent)), 0, "The percentage of old in use that starts the first cycle."},
			{"UseCMSInitiatingOccupancyOnly", boolean(at(&cms.OccupancyOnly)), 0, "Never starts a cycle early on a forecast."},
			{"CMSParallelRemarkEnabled", boolean(not(&cms.SerialRemark)), 0, "Shares the remark pause among the workers."},
			{"CMSPrecleaningEnabled", boolean(not(&c.NoPrecleaning)), 0, "Another name for `G1UseReferencePrecleaning`."},
			{"CMSWaitDuration", millis("intx", optional(&cms.Wait), 0), manageable, "Milliseconds that a cycle waits for a young collection to start from."},
		}},
		{"G1", []flag{
			{"G1HeapRegionSize", integer(sizeType, at(&g1.RegionSize), 0, int64(config.LargestRegion)), ergonomic, "Rounded up to a power of two, and at least 1 MB. By default `MaxHeapSize` over 2048. With `MaxGCPauseMillis` under 10, those are 512 KB and 4096."},
			{"ConcGCThreads", integer("uint", at(&g1.ConcurrentWorkers), 0, config.MostWorkers), ergonomic, "Workers for concurrent marking; by default a quarter of `ParallelGCThreads`."},
			{"InitiatingHeapOccupancyPercent", percent(optional(&g1.InitiatingPercent)), 0, "The share of the heap held by old objects that starts marking."},
			{"G1UseAdaptiveIHOP", boolean(not(&g1.FixedInitiating)), 0, "Moves that share by how long marking takes and how fast old grows."},
			{"G1AdaptiveIHOPNumInitialSamples", integer(sizeType, at(&g1.InitialCycles), 1, anyCount), experimental, "The cycles that it learns from first; at least 1."},
			{"G1ConfidencePercent", percent(optional(&g1.ConfidencePercent)), 0, "Scales the margin in predictions of pauses. More makes pauses collect less."},
			{"G1ConcRefinementThreads", integer("uint", refiners, 0, anyCount), ergonomic, "One worker scans dirty cards while the program runs, unless this is 0."},
			{"G1RSetUpdatingPauseTimePercent", integer("intx", optional(&g1.CardsPercent), 0, 100), 0, "It does so once they would take this share of the pause goal."},
			{"G1ReservePercent", integer("uintx", optional(&g1.ReservePercent), 0, 50), 0, "The share of the heap kept free for copying."},
			{"G1NewSizePercent", percent(optional(&g1.MinYoungPercent)), experimental, "Young's least share of the heap. HotSpot's 5 would break small pause goals."},
			{"G1MaxNewSizePercent", percent(optional(&g1.MaxYoungPercent)), experimental, "Young's greatest share of the heap."},
			{"G1MixedGCLiveThresholdPercent", percent(optional(&g1.MixedLivePercent)), experimental, "Mixed collections leave regions that are more live than this."},
			{"G1MixedGCCountTarget", count(nonzero(&g1.MixedCountTarget), 0), 0, "The mixed collections over which a cycle's old regions are spread."},
			{"G1HeapWastePercent", percent(optional(&g1.WastePercent)), 0, "The share of the heap that may stay garbage after them."},
			{"G1OldCSetRegionThresholdPercent", percent(optional(&g1.MixedOldPercent)), experimental, "The most of the heap that one of them takes, unless `G1MixedGCCountTarget` needs more."},
			{"G1EagerReclaimHumongousObjects", boolean(not(&g1.NoEagerReclaim)), experimental, "Young pauses free the humongous objects that they find dead."},
			{"G1UsePreventiveGC", boolean(not(&g1.NoPreventive)), diagnostic, "Collects early when there may be too few regions to copy into."},
			{"G1UseReferencePrecleaning", boolean(not(&c.NoPrecleaning)), experimental, "Drops the references whose referents are marked, ahead of the remark."},
			{"G1PeriodicGCInterval", millis("uintx", at(&g1.PeriodicInterval), 0), manageable, "Collects after this many milliseconds without a collection; 0 is off."},
			{"G1PeriodicGCSystemLoadThreshold", double(at(&g1.PeriodicMaxLoad), anyCount), manageable, "Skips that collection above this load average; 0 is no limit."},
			{"G1PeriodicGCInvokesConcurrent", boolean(not(&g1.PeriodicFull)), 0, "Makes it a concurrent cycle, not a full collection."},
		}},
		{"Logging", []flag{
			{"PrintGC", boolean(at(&log.PrintGC)), 0, "Logs each pause, in JDK 8's format."},
			{"PrintGCDetails", boolean(at(&log.PrintGCDetails)), 0, "Adds generations, CPU times and concurrent phases."},
			{"PrintGCTimeStamps", boolean(at(&log.PrintGCTimeStamps)), 0, "Adds the uptime."},
			{"PrintGCDateStamps", boolean(at(&log.PrintGCDateStamps)), 0, "Adds the date."},
			{"PrintGCCause", boolean(not(&log.NoGCCause)), 0, "Names the cause."},
			{"PrintTenuringDistribution", boolean(at(&log.PrintTenuringDistribution)), 0, "Logs survivors by age."},
			{"PrintTLAB", boolean(at(&log.PrintTLAB)), 0, "Logs the use of allocation buffers."},
			{"PrintHeapAtGC", boolean(at(&log.PrintHeapAtGC)), 0, "Logs the spaces around each collection."},
			{"PrintGCApplicationStoppedTime", boolean(at(&log.PrintGCApplicationStoppedTime)), 0, "Logs the length of each stop."},
			{"PrintCompressedOopsMode", boolean(at(&log.PrintCompressedOopsMode)), 0, "Prints the heap's address and how references are encoded."},
			{"UseGCLogFileRotation", boolean(at(&log.UseGCLogFileRotation)), 0, "Rotates the `-Xloggc` file. It needs both of the next two flags."},
			{"NumberOfGCLogFiles", count(at(&log.NumberOfGCLogFiles), 0), 0, "The files in the rotation."},
			{"GCLogFileSize", size(at(&log.GCLogFileSize)), 0, "The size at which a file is rotated; at least 8 KB."},
		}},
		{"Tools", s.Tools.toolFlags()},
		{"Running out of memory", s.Tools.exhaustionFlags()},
		{"Checking", []flag{
			{"VerifyBeforeGC", boolean(at(&c.Checks.VerifyBefore)), diagnostic, "Checks the whole heap before each collection."},
			{"VerifyAfterGC", boolean(at(&c.Checks.VerifyAfter)), diagnostic, "Checks the whole heap after each collection."},
			{"VerifyDuringGC", boolean(at(&c.Checks.VerifyCycles)), diagnostic, "Checks it before and after each pause of a concurrent cycle."},
			{"VerifyDuringStartup", boolean(at(&c.Checks.VerifyAtStart)), diagnostic, "Checks it as it is made."},
			{"VerifyBeforeExit", boolean(at(&c.Checks.VerifyAtClose)), diagnostic, "Checks it as it is closed."},
			{"VerifyGCStartAt", count(at(&c.Checks.VerifyFrom), 0), diagnostic, "The number of the first collection to check."},
			{"VerifyGCType", lines(&x.verifiedKinds), diagnostic, "The pauses to check: `young-normal`, `concurrent-start`, `mixed`, `remark`, `cleanup`, `full`."},
			{"VerifySubSet", lines(&x.verifiedParts), diagnostic, "The parts to check, by HotSpot's names. Without `heap`, only the roots and the objects' headers are checked."},
			{"ScavengeALot", boolean(at(&x.youngALot.on)), diagnostic, "Collects young at every safepoint and allocation, and poisons the memory that objects leave."},
			{"ScavengeALotInterval", count(at(&x.youngALot.interval), 1), diagnostic, "Makes that every Nth."},
			{"FullGCALot", boolean(at(&x.fullALot.on)), diagnostic, "Like `ScavengeALot`, with full collections."},
			{"FullGCALotInterval", count(at(&x.fullALot.interval), 1), diagnostic, "Makes that every Nth."},
			{"FailAllocationAt", integer("uintx", at(&c.Checks.FailAllocation), 0, anySize), diagnostic, "Fails the Nth allocation as if the heap were full; 0 is off."},
		}},
		{"Flags about flags", []flag{
			{"UnlockDiagnosticVMOptions", boolean(at(&x.unlockDiagnostic)), 0, "Allows the diagnostic flags that follow it."},
			{"UnlockExperimentalVMOptions", boolean(at(&x.unlockExperimental)), 0, "Allows the experimental flags that follow it."},
			{"IgnoreUnrecognizedVMOptions", boolean(at(&x.ignoreUnknown)), 0, "Drops unknown `-X` and `-XX` options, wherever it stands."},
			{"PrintFlagsFinal", boolean(at(&x.printFinal)), 0, "Prints each flag's resolved value and origin."},
			{"PrintCommandLineFlags", boolean(at(&x.printChosen)), 0, "Prints, on one line, the flags that were given or chosen."},
			{"PrintWarnings", boolean(not(&x.quiet)), 0, "Prints the warnings about ignored options."},
		}},
	}
}

// threshold is a switch that stands for one value of the tenuring threshold.
func threshold(g *config.Generations, age int) field[bool] {
	isOn := func() bool {
		return g.MaxTenuringThreshold != nil && *g.MaxTenuringThreshold == age && !g.TenureWhenCrowded
	}
	return field[bool]{isOn, func(on bool) {
		if on {
			g.MaxTenuringThreshold, g.TenureWhenCrowded = new(age), false
		} else if isOn() {
			g.MaxTenuringThreshold = nil
		}
	}}
}
