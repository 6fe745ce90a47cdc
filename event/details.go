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
