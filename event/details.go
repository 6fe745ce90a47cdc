package event

import "time"

// Details is what a step tells only for the more detailed logs.
type Details struct {
	Verifications []Verification
	ReferenceWork ReferenceWork
	// Initiation is G1's reason to start marking in this step, if that was old's occupancy.
	Initiation *Initiation
	// LargeObjects are those of G1 that a young step judged, if the heap has a listener.
	LargeObjects []LargeObject
	// Nodes has an entry for each NUMA node, on a step that collected eden.
	Nodes []Node
	// Outlook is set by G1's young steps, and the other two by those of them that copy.
	Outlook       Outlook
	CollectionSet CollectionSet
	Refinement    Refinement
}

// A Verification is one check of the heap, before a step's work or after it.
type Verification struct {
	Stamp
	After    bool
	Duration time.Duration
}

// ReferenceWork is what it took to process references.
type ReferenceWork struct {
	// Discovered counts those whose referents had not been reached when they were.
	Discovered References
	// The time includes tracing what ephemerons and finalization keep alive.
	SoftAndWeak, Final, Phantom time.Duration
}

// Initiation says that old objects, with one that waits to be allocated, reached a threshold.
type Initiation struct{ Occupancy, Request, Threshold, Capacity Bytes }

// A LargeObject is a humongous one.
type LargeObject struct {
	Region   int // the index of its first
	Address  uintptr
	Size     Bytes
	HasSlots bool
	// Candidate says that the step could tell whether it was dead, and Reclaimed that it was.
	Candidate, Reclaimed bool
}

// A Node counts the requests for young memory made on one NUMA node since the last
// collection, and those of them that got memory of that node.
type Node struct{ ID, Requests, Local int }

// An Outlook says at what size of old G1 will next start marking.
type Outlook struct {
	Threshold Bytes
	Gained    Bytes // by old, in the Interval since the last young step
	Interval  time.Duration
	// Rate, in bytes a second, and Cycle are the forecasts of old's growth and of a cycle's
	// length. Adaptive says that Threshold comes from them.
	Rate     float64
	Cycle    time.Duration
	Adaptive bool
}

// A CollectionSet is what a step took besides the young regions, to fit in its Goal.
type CollectionSet struct {
	Goal      time.Duration
	Old, Left int // regions taken, and those left to later steps
	OldLive   Bytes
}

// Refinement is the memory that was scanned for being on dirty cards.
type Refinement struct {
	// Refined was scanned beside the mutators since the last step, which left Cleaned of it clean.
	Refined, Cleaned, InPause Bytes
	Wanted                    bool // until the next step
}
