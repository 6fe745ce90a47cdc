package gc

import "errors"

// ErrOutOfMemory matches every [OutOfMemory].
var ErrOutOfMemory = errors.New("out of memory")

// An OutOfMemory says, in HotSpot's words, what ran out.
type OutOfMemory string

// The ways to run out of memory.
const (
	HeapSpace     OutOfMemory = "Java heap space"
	ArrayTooLong  OutOfMemory = "Requested array size exceeds VM limit"
	OverheadLimit OutOfMemory = "GC overhead limit exceeded"
	Metaspace     OutOfMemory = "Metaspace"
	PermGen       OutOfMemory = "PermGen space"
)

func (e OutOfMemory) Error() string { return string(e) }

// Unwrap returns [ErrOutOfMemory].
func (e OutOfMemory) Unwrap() error { return ErrOutOfMemory }

// ErrBudget interrupts a call that has allocated all that it may.
var ErrBudget = errors.New("tenure: the allocation budget is spent")

// ErrBroken is wrapped by the error of a heap that can no longer be trusted.
var ErrBroken = errors.New("tenure: the heap is broken")

// PermanentError returns the error for a full permanent space.
func (c *Core) PermanentError() error {
	if c.Config.Permanent.PermGen {
		return PermGen
	}
	return Metaspace
}

// OnFailure adds a hook for each request that fails, and returns the function that removes it.
func (c *Core) OnFailure(hook func(error)) (cancel func()) { return c.failureHooks.add(hook) }

// ReportFailure runs those hooks, unless it is one of them that has failed. The caller must
// be outside the heap.
func (c *Core) ReportFailure(err error) {
	if !c.failureHooks.isEmpty() {
		c.inHooks.Run(func() { c.failureHooks.call(err) })
	}
}
