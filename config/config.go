// Package config describes a heap before it exists, and works out every size
// and setting that the description leaves open.
//
// The zero [Config] is valid. A zero field asks for the default; where zero is
// itself a meaningful value the field is a pointer, set with new(0). Comments
// name the HotSpot flag that a field stands for.
package config

import (
	"time"

	"github.com/tenure-gc/tenure/event"
)

// Bytes is an amount of memory.
type Bytes = event.Bytes

// Multiples of a byte.
const (
	KB Bytes = 1 << 10
	MB Bytes = 1 << 20
	GB Bytes = 1 << 30
)

// Limits on a heap's sizes.
const (
	// SmallHeap is the largest MaxHeap that is set up to be held by the
	// thousand: one mapping, and no huge pages or protected page unless asked.
	SmallHeap = 64 * MB
	// LargestHeap is the reach of the forwarding address in an object's header.
	LargestHeap = 1024 * GB
	// MoveFactor is how many times its Ceiling a heap with [Checks.MoveEvery] reserves.
	MoveFactor = 4
	// LargestPermanent is the reach of the layout id in an object's header.
	LargestPermanent = 1 * GB
)

// A Config describes a heap.
type Config struct {
	// MaxHeap is the hard limit (-Xmx). The default is a quarter of the memory
	// the process may use, and within the reach of compressed references. Under
	// "ulimit -v" it is at most two fifths of the address space that is left.
	MaxHeap Bytes
	// Ceiling is the most to which a running heap's limit can be raised, and sets how much
	// address space is reserved. The default is an eighth above MaxHeap, rounded up to 2 MB,
	// as far as compressed references reach.
	Ceiling Bytes
	// InitialHeap is the capacity at the start (-Xms).
	InitialHeap Bytes
	// MinHeap is the capacity below which the heap never shrinks (MinHeapSize).
	MinHeap Bytes
	// Collector chooses the collector.
	Collector Collector
	// Workers is the most goroutines that share a pause (ParallelGCThreads).
	Workers *int

	// AllWorkers calls them all to every pause, however small (-UseDynamicNumberOfGCThreads).
	AllWorkers bool
	// SerialReferences leaves what ephemerons and finalization keep alive to one worker when
	// marking ends (-ParallelRefProcEnabled).
	SerialReferences bool

	// NoPrecleaning leaves all of a cycle's references to its remark (-G1UseReferencePrecleaning,
	// -CMSPrecleaningEnabled).
	NoPrecleaning bool

	// Listener receives the heap's events in order, on a goroutine of their
	// own and never inside a pause.
	Listener func(event.Event)

	// IgnoreExplicit makes a client's own requests for a collection do nothing
	// (DisableExplicitGC).
	IgnoreExplicit bool
	// ExplicitConcurrent makes such a request run a concurrent cycle under CMS
	// and G1 (ExplicitGCInvokesConcurrent).
	ExplicitConcurrent bool
	// SoftLifetimePerMB is how long an unused soft reference lasts for each
	// free megabyte (SoftRefLRUPolicyMSPerMB). The default is one second.
	SoftLifetimePerMB *time.Duration
	// SafepointTimeout is how long a pause waits for a mutator before reporting
	// it (SafepointTimeoutDelay). The default is ten seconds.
	SafepointTimeout time.Duration

	Machine     Machine
	Memory      Memory
	Generations Generations
	Sizing      Sizing
	TLAB        TLAB
	Permanent   Permanent
	CMS         CMSTuning
	G1          G1Tuning
	Checks      Checks

	// chosen remembers the values that Resolve made up, which the heap may depart from.
	chosen struct {
		minHeap, maxYoung, maxPermanent Bytes
		pauseGoal                       time.Duration
	}
}

// IsYoungFixed reports whether the young generation's limit or share was asked for in the
// Config from which this one was resolved. If not, young gives way when old needs the room.
func (c *Config) IsYoungFixed() bool { return c.Generations.MaxYoung != c.chosen.maxYoung }

// HasPauseGoal is [Config.IsYoungFixed] for Sizing.PauseGoal. Without one, G1 makes its pauses as
// short as it can at little cost.
func (c *Config) HasPauseGoal() bool { return c.Sizing.PauseGoal != c.chosen.pauseGoal }

// IsMinHeapFixed is [Config.IsYoungFixed] for MinHeap, which then holds when a heap is trimmed.
func (c *Config) IsMinHeapFixed() bool { return c.MinHeap != c.chosen.minHeap }

// IsPermanentLimited is [Config.IsYoungFixed] for the limit of the permanent space.
func (c *Config) IsPermanentLimited() bool { return c.Permanent.Max != c.chosen.maxPermanent }

// Machine holds the inputs to the default sizes and worker counts.
type Machine struct {
	RAM               Bytes    // MaxRAM; by default the smaller of physical memory and the cgroup limit
	CPUs              int      // ActiveProcessorCount; by default GOMAXPROCS
	MaxRAMPercent     *float64 // MaxRAMPercentage, 25
	MinRAMPercent     *float64 // MinRAMPercentage, 50
	InitialRAMPercent *float64 // InitialRAMPercentage, 1.5625
}

// Memory says where the heap is mapped and how references are encoded.
type Memory struct {
	// WideReferences makes every reference 64 bits (-UseCompressedOops). It is
	// also turned on for a heap too large to compress.
	WideReferences bool
	// Alignment is ObjectAlignmentInBytes: a power of two from 8, the default,
	// to 256. Compressed references reach 2^32 times as far.
	Alignment Bytes
	// MinAddress is the lowest address preferred for the heap
	// (HeapBaseMinAddress), 2 GB by default.
	MinAddress Bytes
	// ProtectBase asks for a no-access page at a non-zero base. It is the
	// default above [SmallHeap].
	ProtectBase *bool
	// HugePages asks for transparent huge pages (UseTransparentHugePages,
	// UseLargePages). It is the default above [SmallHeap].
	HugePages *bool
	// PreTouch touches pages as they are committed (AlwaysPreTouch).
	PreTouch bool
	// NUMA gives each mutator young memory of the node that it runs on, under G1 and Parallel,
	// and implies Interleave (UseNUMA). Interleave spreads the heap's pages over the nodes
	// (UseNUMAInterleaving). Both resolve to false unless the process may use several nodes.
	NUMA, Interleave bool
	// NoBallast keeps a heap above [SmallHeap] from holding up to 64 MB of untouched memory in
	// Go's heap. It does that, once for the process, while the program makes so much garbage
	// there that Go would collect several times a second.
	NoBallast bool
}

// Generations divides the heap between young and old objects.
type Generations struct {
	InitialYoung Bytes // NewSize
	MaxYoung     Bytes // MaxNewSize
	InitialOld   Bytes // OldSize
	// OldRatio is the size of old over that of young (NewRatio), 2 by default.
	OldRatio int
	// SurvivorRatio is the size of eden over that of one survivor space: 8 by
	// default, and 6 under Parallel (InitialSurvivorRatio less two).
	SurvivorRatio int
	// MinSurvivorRatio bounds adaptive sizing: a survivor space is at most this
	// fraction of young. The default is 3.
	MinSurvivorRatio int
	// MaxTenuringThreshold is the greatest age at which an object is promoted:
	// 15 by default, 6 under CMS. 0 is AlwaysTenure and 16 is NeverTenure.
	MaxTenuringThreshold *int
	// TenureWhenCrowded lets a threshold of 16 fall as a lower one does, when the survivors
	// take more than their share. The flag MaxTenuringThreshold=16 means that.
	TenureWhenCrowded bool
	// InitialTenuringThreshold is the threshold of the first collection: 7
	// under Parallel, otherwise MaxTenuringThreshold, and never above it.
	InitialTenuringThreshold *int
	// TargetSurvivorPercent is how full a survivor space should be after a
	// collection (TargetSurvivorRatio), 50 by default.
	TargetSurvivorPercent *int
	// PretenureSize sends larger objects straight to old
	// (PretenureSizeThreshold). Parallel and G1 ignore it.
	PretenureSize Bytes
	// YoungBeforeFull runs a young collection ahead of an explicit full one
	// (ScavengeBeforeFullGC). It is the default under Parallel alone.
	YoungBeforeFull *bool
	// YoungPerMutator is added to young for each mutator, when a full collection sizes it
	// without Adaptive (NewSizeThreadIncrease).
	YoungPerMutator Bytes
	// SurvivorPadding and PromotedPadding are how many deviations are added to the averages of
	// what survives and what is promoted, to make room for the next. Both are 3 by default.
	SurvivorPadding, PromotedPadding *int
	// SurvivorBuffer and PromotionBuffer are how much a pause's worker takes at a time to copy
	// into (YoungPLABSize and OldPLABSize, which count words). Zero lets the collector choose.
	// They resolve to whole kilobytes, and at most a megabyte.
	SurvivorBuffer, PromotionBuffer Bytes
}

// NeverTenures reports whether only what overflows a survivor space is promoted, in a
// resolved Config.
func (g *Generations) NeverTenures() bool {
	return *g.MaxTenuringThreshold == NeverTenure && !g.TenureWhenCrowded
}

// Sizing says when the heap grows and shrinks.
type Sizing struct {
	MinFreePercent *int  // MinHeapFreeRatio: 40, or 0 with Adaptive under Parallel
	MaxFreePercent *int  // MaxHeapFreeRatio: 70, or 100 with Adaptive under Parallel
	MinDelta       Bytes // MinHeapDeltaBytes: the least change worth making
	// SoftMaxHeap is a size that the heap collects to stay within, and outgrows only when
	// its live data takes two thirds of it (SoftMaxHeapSize). Zero is none.
	SoftMaxHeap Bytes
	// StartSmall starts the heap at 2 MB, and sizes it by what survives in it. It is the
	// default up to [SmallHeap] if no other size is set. Otherwise the sizes are HotSpot's.
	StartSmall *bool
	// Adaptive steers the spaces toward PauseGoal, then TimeRatio, then a small
	// footprint (UseAdaptiveSizePolicy). It is the default under Parallel without
	// StartSmall, is an option under CMS, and resolves to false elsewhere.
	Adaptive *bool
	// AdaptToExplicit counts the collections that the program asks for toward those goals
	// (UseAdaptiveSizePolicyWithSystemGC).
	AdaptToExplicit bool
	// ShrinkAtOnce gives back all that MaxFreePercent allows in one collection, as Parallel
	// always does (-ShrinkHeapInSteps).
	ShrinkAtOnce bool
	// YoungPauseGoal takes the place of PauseGoal for Adaptive's young collections
	// (MaxGCMinorPauseMillis).
	YoungPauseGoal time.Duration
	// PauseGoal is MaxGCPauseMillis. With none, G1 aims at a millisecond while that costs
	// little, and at 200 ms otherwise, which is what this resolves to.
	PauseGoal time.Duration
	// TimeRatio is the wanted mutator time over collector time (GCTimeRatio):
	// 99, or 12 under G1.
	TimeRatio *int
	// NoOverheadLimit lets Parallel go on collecting when that takes nearly all
	// the time and frees nearly nothing (-UseGCOverheadLimit).
	NoOverheadLimit     bool
	OverheadTimePercent *int // GCTimeLimit, 98
	OverheadFreePercent *int // GCHeapFreeLimit, 2
	Steering            Steering
}

// Steering is how fast [Sizing.Adaptive] changes the spaces. For throughput a generation grows
// by its increment and its supplement, in percent. For footprint it shrinks by its increment
// over DecrementScale.
type Steering struct {
	YoungIncrement, YoungSupplement *int // YoungGenerationSizeIncrement, 20, and …Supplement, 80
	OldIncrement, OldSupplement     *int // TenuredGenerationSizeIncrement, 20, and …Supplement, 80
	DecrementScale                  int  // AdaptiveSizeDecrementScaleFactor, 4
	Weight                          *int // AdaptiveTimeWeight, 25: how much the newest collection counts, in percent
	NoFootprintGoal                 bool // -UseAdaptiveSizePolicyFootprintGoal
	FixedSurvivors                  bool // -UsePSAdaptiveSurvivorSizePolicy: their size and the tenuring threshold stay
}

// TLAB tunes the buffers from which each mutator allocates.
type TLAB struct {
	Off                 bool  // -UseTLAB
	FixedSize           bool  // -ResizeTLAB
	ZeroWhole           bool  // ZeroTLAB: clear a buffer when it is taken, not as it is used
	Size                Bytes // TLABSize: the first size; zero derives it from eden
	MinSize             Bytes // MinTLABSize, 2 KB
	WasteTargetPercent  int   // TLABWasteTargetPercent, 1
	RefillWasteFraction int   // TLABRefillWasteFraction, 64
	WasteIncrementWords *int  // TLABWasteIncrement, 4
	AllocationWeight    *int  // TLABAllocationWeight, 35
}

// Permanent sizes the space for layouts and other metadata, which does not
// count toward MaxHeap.
type Permanent struct {
	// Initial is the use at which the first collection for metadata runs
	// (MetaspaceSize, PermSize), 21 MB by default.
	Initial Bytes
	// Max is the limit (MaxMetaspaceSize, MaxPermSize). The default is 64 MB up
	// to [SmallHeap], and [LargestPermanent] above; less if "ulimit -v" leaves no room.
	Max          Bytes
	MinExpansion Bytes // MinPermHeapExpansion, 256 KB
	MaxExpansion Bytes // MaxPermHeapExpansion, 4 MB
	// MinFreePercent is how much of the next threshold a collection leaves free
	// (MinMetaspaceFreeRatio), 40 by default.
	MinFreePercent *int
	// MaxFreePercent is how much may be free before a collection lowers the threshold
	// (MaxMetaspaceFreeRatio). The default is MinFreePercent.
	MaxFreePercent *int
	// KeepOwners makes the owners of layouts roots, so that no layout is freed (-ClassUnloading).
	// CyclesKeepOwners does that for concurrent cycles alone (-ClassUnloadingWithConcurrentMark).
	KeepOwners, CyclesKeepOwners bool
	// PermGen uses JDK 7's names in errors, causes and logs.
	PermGen bool
}

// CMSTuning says when and how the CMS collectors run a cycle.
type CMSTuning struct {
	// InitiatingPercent is the occupancy of old that starts a cycle
	// (CMSInitiatingOccupancyFraction). By default it is derived from
	// MinFreePercent and TriggerPercent, which gives 92.
	InitiatingPercent *int
	TriggerPercent    *int // CMSTriggerRatio, 80
	BootstrapPercent  *int // CMSBootstrapOccupancy, 50: starts the first cycle
	OccupancyOnly     bool // UseCMSInitiatingOccupancyOnly: never start early on a forecast
	SerialRemark      bool // -CMSParallelRemarkEnabled
	// Wait is how long a cycle that is due waits for a young collection to
	// start from before forcing one (CMSWaitDuration), two seconds by default.
	Wait *time.Duration
}

// G1Tuning tunes the G1 collector.
type G1Tuning struct {
	RegionSize        Bytes // G1HeapRegionSize
	ConcurrentWorkers int   // ConcGCThreads
	InitiatingPercent *int  // InitiatingHeapOccupancyPercent, 45
	FixedInitiating   bool  // -G1UseAdaptiveIHOP
	ReservePercent    *int  // G1ReservePercent, 10
	MinYoungPercent   *int  // G1NewSizePercent, 0: HotSpot's 5 breaks small pause goals
	MaxYoungPercent   *int  // G1MaxNewSizePercent, 60
	MixedLivePercent  *int  // G1MixedGCLiveThresholdPercent, 85
	MixedCountTarget  int   // G1MixedGCCountTarget, 8
	WastePercent      *int  // G1HeapWastePercent, 5
	MixedOldPercent   *int  // G1OldCSetRegionThresholdPercent, 10
	NoEagerReclaim    bool  // -G1EagerReclaimHumongousObjects
	NoPreventive      bool  // -G1UsePreventiveGC
	ConfidencePercent *int  // G1ConfidencePercent, 50: scales the margin on predictions of pauses
	InitialCycles     int   // G1AdaptiveIHOPNumInitialSamples, 1: those that start at InitiatingPercent
	NoRefinement      bool  // G1ConcRefinementThreads=0: leave every dirty card to the pauses
	CardsPercent      *int  // G1RSetUpdatingPauseTimePercent, 5: of the goal, above which cards are refined

	PeriodicInterval time.Duration // G1PeriodicGCInterval; zero is off
	PeriodicMaxLoad  float64       // G1PeriodicGCSystemLoadThreshold; zero is no limit
	PeriodicFull     bool          // -G1PeriodicGCInvokesConcurrent
}

// Checks trades speed for finding mistakes, in a client or in the collector.
type Checks struct {
	VerifyBefore  bool // VerifyBeforeGC
	VerifyAfter   bool // VerifyAfterGC
	VerifyCycles  bool // VerifyDuringGC: before and after each pause of a concurrent cycle
	VerifyAtStart bool // VerifyDuringStartup
	VerifyAtClose bool // VerifyBeforeExit
	VerifyFrom    int  // VerifyGCStartAt: the first collection to verify
	SkipKinds     uint // VerifyGCType: has the bit 1<<kind for each [event.Kind] not to verify
	// VerifyRootsOnly checks that the spaces can be walked and that the roots hold objects, but
	// follows no reference (VerifySubSet without "heap").
	VerifyRootsOnly bool
	// MoveEvery makes stale pointers panic where they are used. At every Nth safepoint, each
	// allocation being one, all objects move to addresses that were not used lately, and the
	// old ones fault. It takes the place of the collector, and images are copied, not shared.
	MoveEvery int
	// YoungEvery runs a young collection at every Nth safepoint, makes each
	// allocation one, and poisons the memory that objects leave (ScavengeALot,
	// ScavengeALotInterval).
	YoungEvery int
	// FullEvery does the same with full collections (FullGCALot,
	// FullGCALotInterval).
	FullEvery int
	// FailAllocation makes the heap's Nth allocation request fail as if the
	// heap were full (FailAllocationAt).
	FailAllocation int
	// TraceAllocations sends an [event.Allocation] for every object.
	TraceAllocations bool
}
