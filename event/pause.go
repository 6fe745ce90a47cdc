package event

import "time"

// A Pause is one stop of the world, from the request to the release.
type Pause struct {
	Stamp
	Duration    time.Duration
	TimeToStop  time.Duration // the part of Duration spent waiting for mutators
	ForCritical time.Duration // the part of that spent waiting for critical sections to end
	// Steps is never empty. The steps follow each other without gaps, so their
	// durations add up to the pause's.
	Steps []Step
}

// A Step is one collection, or other operation, within a pause.
type Step struct {
	Stamp
	// ID numbers collections from zero. The pauses of a concurrent cycle have
	// the cycle's.
	ID            int
	Kind          Kind
	Cause         Cause
	Duration      time.Duration
	CPU           CPU
	Workers       int // how many took part
	Before, After Usage
	// Promoted is what a young step moved to the old generation. In a mixed one it is
	// an estimate.
	Promoted   Bytes
	Phases     []Phase
	Failure    Failure
	References References
	Tenuring   *Tenuring // after a young collection
	TLABs      []TLAB    // on the step that retired them
	Details
}

// End returns when the step was over.
func (s Step) End() time.Time { return s.At.Add(s.Duration) }

// A Kind says what a step does.
type Kind int

// The kinds of step.
const (
	Young                Kind = iota
	YoungConcurrentStart      // G1
	YoungPrepareMixed         // G1
	YoungMixed                // G1
	Full
	InitialMark // CMS
	Remark      // CMS and G1
	Cleanup     // G1
	Operation   // collects nothing: a heap walk, a verification, an expansion
)

// IsYoung reports whether a step of kind k evacuates the young generation.
func (k Kind) IsYoung() bool { return k <= YoungMixed }

// A Cause says why the world was stopped, in HotSpot's words.
type Cause string

// The causes.
const (
	AllocationFailure Cause = "Allocation Failure"
	Explicit          Cause = "System.gc()"
	DiagnosticCommand Cause = "Diagnostic Command"
	ExplicitYoung     Cause = "WhiteBox Initiated Young GC"
	Ergonomics        Cause = "Ergonomics"
	ImageCapture      Cause = "Image Capture"
	HeapInspection    Cause = "Heap Inspection Initiated GC"
	HeapDump          Cause = "Heap Dump Initiated GC"
	Agent             Cause = "JvmtiEnv ForceGarbageCollection"
	MetadataThreshold Cause = "Metadata GC Threshold"
	MetadataClearSoft Cause = "Metadata GC Clear Soft References"
	PermGenFull       Cause = "Permanent Generation Full"
	LastDitch         Cause = "Last ditch collection"
	GCLocker          Cause = "GCLocker Initiated GC"
	ScavengeALot      Cause = "ScavengeAlot"
	FullGCALot        Cause = "FullGCAlot"
	CMSInitialMark    Cause = "CMS Initial Mark"
	CMSFinalRemark    Cause = "CMS Final Remark"
	G1Evacuation      Cause = "G1 Evacuation Pause"
	G1Humongous       Cause = "G1 Humongous Allocation"
	G1Compaction      Cause = "G1 Compaction Pause"
	G1Preventive      Cause = "G1 Preventive Collection"
	G1Periodic        Cause = "G1 Periodic Collection"
	Verify            Cause = "Verify" // a step with this cause checks the heap
	NoCause           Cause = "No GC"  // G1's Remark and Cleanup
)

// A Failure says what went wrong in a step. No object is lost by any of them.
type Failure int

// The failures.
const (
	NoFailure                 Failure = iota
	PromotionFailed                   // a young step ran out of room to copy into
	ConcurrentModeFailure             // a full step had to replace a concurrent cycle
	ConcurrentModeInterrupted         // an explicit full step did
)

// CPU is processor time, summed over the whole process.
type CPU struct{ User, System time.Duration }

// A Phase is a timed part of a step.
type Phase struct {
	Stamp
	Name     string
	Duration time.Duration
	// Detail marks a part of the phase before it, such as one group of roots.
	Detail bool
}

// References counts the reference objects that a step cleared or enqueued.
type References struct{ Soft, Weak, Final, Phantom int }

// Tenuring is the state of the survivors after a young collection.
type Tenuring struct {
	Desired                 Bytes // survivor bytes
	Threshold, MaxThreshold int
	Ages                    [16]Bytes // survivor bytes by age
}

// A TLAB is one mutator's use of allocation buffers since the last collection.
type TLAB struct {
	Mutator     int
	Desired     Bytes   // the buffer size that was in force
	NextDesired Bytes   // and the one chosen now
	WasteLimit  Bytes   // the most that a refill would throw away
	Share       float64 // of eden, averaged
	Allocated   Bytes   // the size of all its buffers
	Refills     int
	Outside     int   // allocations that kept the buffer and went around it
	RefillWaste Bytes // thrown away by refills
	PauseWaste  Bytes // left unused when the world stopped
}

// A Stall is a wait of one mutator for memory, outside any pause.
type Stall struct {
	Stamp
	Mutator  int
	Duration time.Duration
	For      Awaited
}

// Awaited says what a [Stall] waited for.
type Awaited string

// The things that an allocation can wait for.
const (
	AwaitedCycle    Awaited = "Concurrent Cycle" // which is about to free memory
	AwaitedCleanups Awaited = "Cleanups"         // that hold memory until they have run
)

// GivenUp is an attempt at a brief pause that let the world run again, because some mutator did
// not stop at once. Those that did were held for its Duration.
type GivenUp struct {
	Stamp
	Duration time.Duration
}
