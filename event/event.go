// Package event describes what happens in a heap. The heap knows no log
// format: logs, counters and metrics are all made from these values.
package event

import "time"

// Bytes is an amount of memory.
type Bytes uint64

// An Event is one of the struct types of this package that embed [Stamp].
type Event interface{ Time() time.Time }

// A Stamp says when something happened, or when it began.
type Stamp struct{ At time.Time }

// Time returns s.At.
func (s Stamp) Time() time.Time { return s.At }

// Init is a heap's first event.
type Init struct {
	Stamp
	Address   uintptr // the start of the object heap
	Size      Bytes   // its reserved size, without the permanent space
	Mode      Mode
	Base      uintptr // a compressed reference r means Base + r<<Shift
	Shift     int
	Protected Bytes // the size of the no-access page at Base, or zero
	HugePages bool  // whether the system accepted the request for them
	Nodes     int   // the NUMA nodes that the heap is spread over, or zero
}

// A Mode is a way to encode references.
type Mode int

// The modes, cheapest first.
const (
	Unscaled  Mode = iota // 32-bit addresses
	ZeroBased             // shifted addresses
	Based                 // shifted offsets from a non-zero base
	Wide                  // 64-bit addresses
)

// Exit is a heap's last event.
type Exit struct {
	Stamp
	Usage Usage
}

// Concurrent marks the start or the end of work that runs beside the mutators.
type Concurrent struct {
	Stamp
	ID      int // of the cycle
	Phase   ConcurrentPhase
	Done    bool          // false at the start, when the fields below are zero
	Aborted bool          // a full collection cut it short
	Wall    time.Duration // since the start
	Active  time.Duration // Wall, less the pauses in between
	CPU     CPU
}

// A ConcurrentPhase is a step of a concurrent cycle.
type ConcurrentPhase int

// The phases. Cycle encloses the others.
const (
	Cycle    ConcurrentPhase = iota
	Mark                     // CMS and G1
	Preclean                 // CMS and G1
	Sweep                    // CMS
	Rebuild                  // G1: remembered sets
	Reset                    // CMS and G1: clear the marks for the next cycle
)

// Periodic reports one check of G1's periodic collection.
type Periodic struct {
	Stamp
	Outcome       PeriodicOutcome
	Idle          time.Duration // since the last collection
	Interval      time.Duration
	Load, MaxLoad float64
}

// A PeriodicOutcome says what a periodic check decided.
type PeriodicOutcome int

// The outcomes.
const (
	PeriodicCollects PeriodicOutcome = iota
	PeriodicTooSoon
	PeriodicTooBusy
	PeriodicMarking // a concurrent cycle is under way
)

// Allocation reports one allocation, when they are being traced.
type Allocation struct {
	Stamp
	Mutator int
	Path    Path
	Layout  string
	Size    Bytes
}

// A Path says where an allocation found its memory.
type Path int

// The paths.
const (
	InTLAB Path = iota
	Refill
	OutsideTLAB
	InPermanent
)

// Exhausted reports that a request has failed for want of memory.
type Exhausted struct {
	Stamp
	Mutator int
	Err     error
}

// SlowSafepoint reports that a pause is still waiting for mutators to stop.
type SlowSafepoint struct {
	Stamp
	Waited   time.Duration
	Mutators []int  // the ids of those still running
	Stacks   string // of the goroutines that are inside a heap and have not stopped
}

// Dropped stands for events that were lost because the listener fell too far
// behind.
type Dropped struct {
	Stamp
	Count int
}
