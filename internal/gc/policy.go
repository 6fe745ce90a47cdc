package gc

import (
	"sync/atomic"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/verify"
)

// A Request asks a policy for from Need to Want bytes.
type Request struct {
	Need, Want mem.Bytes
	// Object says that the memory is for one object, which may be placed in the
	// old generation. Otherwise it is a buffer, and must be young.
	Object bool
}

// A Policy decides where objects go, and what to collect when.
type Policy interface {
	Traits() Traits
	// Allocate returns memory if it can do so without a pause, or else an empty
	// range. Running mutators call it at the same time.
	Allocate(Request) mem.Range
	// Relieve runs the cheapest collection that may make room for a request.
	Relieve(*Pause, Request)
	// Expand is Allocate after a collection, growing the heap if need be.
	Expand(*Pause, Request) mem.Range
	// Young and Full collect for a cause that the policy did not choose.
	Young(*Pause, event.Cause)
	Full(*Pause, FullRequest)
	// Fit has the policy keep what it commits within room from now on, as far as its objects
	// allow, and returns the most that it will have. The world must be stopped.
	Fit(room mem.Bytes) mem.Bytes
	// DiscardFree gives the system the pages that hold no objects, and returns the unused bytes
	// that it could not. Mutators may be running.
	DiscardFree() (waste mem.Bytes)
	// Limits returns the size of eden and of the largest buffer.
	Limits() (eden, buffer mem.Bytes)
	// Usage leaves out the permanent space and external memory.
	Usage() event.Usage
	// Used is Usage().Used, but cheap.
	Used() mem.Bytes
	// Describe adds the spaces, in any order, to a heap that is to be walked.
	Describe(*verify.Heap)
	// Retune is told when the configuration changes, and at the start, from a zero one.
	Retune(before, after *config.Config)
}

// Traits is how a policy differs from the others, as far as the core needs to know.
type Traits struct {
	// These three are nil for a policy that cannot do those things.
	Concurrent Concurrent
	Pinner     Pinner
	Pacer      Pacer
	// PretenureSize is the size above which objects start out old, or zero.
	PretenureSize mem.Bytes
	// Regional says that an object no larger than a buffer is always young, and that
	// Usage is slow, since it adds up the regions.
	Regional bool
}

// A Concurrent policy can collect the old generation beside the mutators.
type Concurrent interface {
	// StartCycle begins a cycle. None may be under way.
	StartCycle(*Pause, event.Cause)
	// NeedsCycle reports whether a request that has failed is likely to take a full
	// collection, unless the cycle under way frees memory first.
	NeedsCycle(Request) bool
}

// A Pacer is a policy that fails an allocation while it still has room, to get a brief pause.
type Pacer interface {
	// IsEarly reports whether that is why a request has failed.
	IsEarly(Request) bool
	// Postpone lets allocation go on for a while, because the pause could not be had.
	Postpone()
	// IsBrief reports whether the last pause was brief, and there is room for a cycle to wait for
	// a good moment too.
	IsBrief() bool
}

// A Pinner is a policy that can collect around an object that must not move.
type Pinner interface {
	// Pins returns the count that keeps obj in place while it is above zero. The caller is running,
	// and keeps the result: a pause may be changing what it is found by when the pin ends.
	Pins(obj mem.Addr) *atomic.Int32
}

// A FullRequest describes a full collection.
type FullRequest struct {
	// Cause is empty for a failed allocation, which each policy names its own way.
	Cause event.Cause
	// LastDitch clears soft references, and does all else that can make room.
	LastDitch bool
	// Trim leaves the heap as small as it may be.
	Trim bool
}
