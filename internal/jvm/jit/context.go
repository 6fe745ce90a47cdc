package jit

import (
	"unsafe"

	"github.com/tenure-gc/tenure"
)

// MaxArgs is the most parameters that a compiled method has.
const MaxArgs = 24

// StackSlack is how far below [Context.StackLimit] the stack may be used by a method that calls
// nothing, and is then spared the check.
const StackSlack = 2048

// A Context is what a thread's compiled code shares with Go. The code runs on a stack that Go knows
// nothing of, and never calls Go: it returns, and is resumed. Go cannot preempt it, so a poll also
// looks at whether Go wants the goroutine to stop.
type Context struct {
	// These are copies of the mutator's, which spares a register. They come first, where the
	// offsets are shortest.
	top, limit, start, span uintptr
	marking                 bool // stores must look at start and span
	body, cards             uintptr
	StackLimit              uintptr

	// SP is where the code has stopped, and Exit why.
	SP   uintptr
	Exit Exit
	// Value is the result, or the method that is called. See [Cache.ToGo].
	Value uintptr

	target, stub          uintptr
	countdown             int32
	seed                  uint32
	attention             uintptr // in the mutator
	goroutine, goSP, goBP uintptr

	Args [MaxArgs]uintptr
	// shaded has what stores have overwritten, until it is passed to the marker.
	shadedCount uintptr
	shaded      [32]uintptr
}

// The offsets that code uses.
const (
	topAt         = unsafe.Offsetof(Context{}.top)
	limitAt       = unsafe.Offsetof(Context{}.limit)
	startAt       = unsafe.Offsetof(Context{}.start)
	spanAt        = unsafe.Offsetof(Context{}.span)
	markingAt     = unsafe.Offsetof(Context{}.marking)
	bodyAt        = unsafe.Offsetof(Context{}.body)
	cardsAt       = unsafe.Offsetof(Context{}.cards)
	stackLimitAt  = unsafe.Offsetof(Context{}.StackLimit)
	spAt          = unsafe.Offsetof(Context{}.SP)
	exitAt        = unsafe.Offsetof(Context{}.Exit)
	valueAt       = unsafe.Offsetof(Context{}.Value)
	targetAt      = unsafe.Offsetof(Context{}.target)
	countdownAt   = unsafe.Offsetof(Context{}.countdown)
	seedAt        = unsafe.Offsetof(Context{}.seed)
	attentionAt   = unsafe.Offsetof(Context{}.attention)
	goroutineAt   = unsafe.Offsetof(Context{}.goroutine)
	goSPAt        = unsafe.Offsetof(Context{}.goSP)
	goBPAt        = unsafe.Offsetof(Context{}.goBP)
	argsAt        = unsafe.Offsetof(Context{}.Args)
	shadedCountAt = unsafe.Offsetof(Context{}.shadedCount)
	shadedAt      = unsafe.Offsetof(Context{}.shaded)
)

// An Exit says why compiled code has come back to Go.
type Exit uint32

// The exits. For the four after Returned, Value is a method, and Args are its arguments.
const (
	Returned   Exit = iota // SP is as Enter was given it
	Called                 // the method has no code
	Selecting              // it is an interface's, and the receiver's class has not cached its own
	Polled                 // a poll was due as it began
	Overflowed             // its frame would pass StackLimit
	Stopped                // the frame at SP says why
	overwrote              // shaded is full
)

// Enter makes the next [Cache.Run] call code with Args, on the stack below SP.
func (c *Cache) Enter(x *Context, code *Code, sp uintptr) {
	x.stub, x.target, x.SP, x.Value = c.stubs.enter, code.Entry, sp, code.Method.Address()
}

// Resume makes the next [Cache.Run] return a value to the frame at a stack pointer.
func (c *Cache) Resume(x *Context, m *tenure.Mutator, sp, value uintptr) {
	x.stub, x.SP, x.Value = c.stubs.resume, sp, value
	if m.PollDue() { // there is no telling how long Go has taken
		x.countdown = 0
	}
}

// Run runs compiled code until it needs Go. It is not a safepoint.
func (c *Cache) Run(x *Context, m *tenure.Mutator) {
	heap := &c.machine.Heap
	field := func(offset uintptr) *uintptr { return (*uintptr)(unsafe.Add(unsafe.Pointer(m), offset)) }
	x.top, x.limit, x.start, x.span = *field(heap.Top), *field(heap.Limit), *field(heap.Start), *field(heap.Span)
	x.marking, x.body, x.cards, x.attention = x.span != heap.Size, c.body, heap.CardBias, uintptr(unsafe.Pointer(field(heap.Attention)))
	for {
		enter(x)
		*field(heap.Top) = x.top
		for _, overwritten := range x.shaded[:x.shadedCount] {
			m.KeepAlive(tenure.Ref(unsafe.Add(nil, overwritten+c.body)))
		}
		if x.shadedCount = 0; x.Exit != overwrote {
			return
		}
		x.stub = c.stubs.resume
	}
}
