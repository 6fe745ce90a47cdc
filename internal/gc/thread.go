package gc

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"time"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/object"
	"github.com/tenure-gc/tenure/internal/heap/safepoint"
)

// A Thread is the state of one mutator. Its owner uses it while running, and a
// pause uses it otherwise.
type Thread struct {
	// The fields that inlined code reads are not nested, because each selector
	// counts against the compiler's budget for inlining.

	// Memory from Top to Limit is zero and free. Limit may be anything lower, to
	// force the slow path.
	Top, Limit mem.Addr
	Core       *Core
	// A store is plain if its slot and its value both lie in the Span bytes from
	// Start. Those are the whole heap, less what is being marked.
	Start, Span mem.Addr
	// Body is the base of compressed references, plus a header.
	Body     mem.Addr
	Shift    uint8
	CardBias mem.Addr
	Shapes   mem.Addr
	Heap     mem.Range

	// Locals is the stack that takes new handles.
	Locals *Locals
	safepoint.Thread[*Thread]

	stacks   handleStacks
	buffer   buffer
	limits   limits
	sampling sampling
	overran  mem.Bytes // see [Thread.overrun]
	// published is all that the thread has allocated, as of its last slow path.
	published mem.Bytes
	// Failure is an out-of-memory error that no Try has caught yet.
	Failure error
	// Unreported is one that came where there was no safepoint for its hooks.
	Unreported error
	// insolventAt is one more than the count of collections when a debt could not be settled.
	insolventAt int
	rested      time.Time // see [Thread.Rest]
	// calls counts those that have ended since the last collection.
	calls int
	// Aborted is the interrupt that has unwound the call, if any.
	Aborted error

	_ [64]byte // keeps another thread's Top off this cache line
}

// limits is what one call into the heap may do.
type limits struct {
	budgeted  bool
	budget    mem.Bytes // the value of Allocated at which to stop
	baseline  mem.Bytes // what earlier calls allocated
	failAfter int       // requests until an injected failure, or zero

	mu        sync.Mutex
	call      uint64 // counts the calls that could be interrupted
	armed     bool
	interrupt error
}

const (
	interruptBit = safepoint.FirstClientBit << iota
	stressBit
	debtBit // see [Thread.overdraw]
)

func (t *Thread) init(c *Core) *safepoint.Thread[*Thread] {
	t.Core, t.Owner, t.Shapes = c, t, c.Shapes
	t.Body, t.Shift, t.CardBias, t.Heap = c.Base+object.HeaderSize, c.Shift, c.Cards.Bias, c.Objects
	t.initLocals()
	if c.isStressed() {
		t.Attention.Store(stressBit)
	}
	return &t.Thread
}

// Attach returns a running thread.
func (c *Core) Attach() (*Thread, error) {
	return c.attach(c.World.Attach())
}

func (c *Core) attach(s *safepoint.Thread[*Thread], err error) (*Thread, error) {
	if err != nil {
		return nil, err
	}
	t := s.Owner
	t.resumed(nil)
	t.open(0)
	t.limits.baseline = t.buffer.allocated(t.Top)
	return t, nil
}

// Detach ends a call. The thread keeps its buffer for the next.
func (c *Core) Detach(t *Thread) {
	t.calls++
	t.end()
	c.World.Detach(&t.Thread)
}

func (t *Thread) end() {
	t.releaseLocals()
	t.TrimHandles()
	t.publish()
	// A use of the mutator after this reaches a slow path, which reports it.
	t.Failure, t.buffer.promised, t.Limit, t.Span, t.insolventAt = nil, 0, 0, 0, 0
	if l := &t.limits; l.armed || l.budgeted || l.failAfter != 0 {
		l.mu.Lock()
		l.call++
		l.armed, l.interrupt, l.budgeted, l.failAfter = false, nil, false, 0
		t.Aborted = nil
		t.Attention.And(^uint32(interruptBit))
		l.mu.Unlock()
	}
}

// SetBudget limits what the rest of the call may allocate.
func (t *Thread) SetBudget(bytes mem.Bytes) {
	t.limits.budgeted, t.limits.budget, t.Limit = true, t.Allocated()+min(bytes, 1<<62), 0
}

// FailAfter makes the nth request from now fail, or none if n is zero.
func (t *Thread) FailAfter(n int) { t.limits.failAfter, t.Limit, t.buffer.promised = n, 0, 0 }

// Allocated returns the bytes that the present call has allocated.
func (t *Thread) Allocated() mem.Bytes { return t.buffer.allocated(t.Top) - t.limits.baseline }

// errNotInside is the panic for a mutator that is used where it is not valid.
var errNotInside = errors.New("tenure: a Mutator was used after its Do returned, or inside Blocking")

// MustBeRunning panics unless t may use the heap.
func (t *Thread) MustBeRunning() {
	if t.IsRunning() {
		return
	}
	if t.Core.World.IsClosing() {
		panic(safepoint.ErrClosed)
	}
	panic(errNotInside)
}

// Yield lets a waiting pause run.
func (t *Thread) Yield() { t.resumed(t.Core.World.Yield(&t.Thread)) }

// shift is how long the heap's own threads work at a stretch. After ten milliseconds Go would
// preempt one where it holds up every pause, and in a busy process keep it there for long.
const shift = 4 * time.Millisecond

func (t *Thread) isTired() bool { return time.Since(t.rested) > shift }

// Rest is Yield for a thread of the heap's own, which also takes its turns with Go's scheduler here.
func (t *Thread) Rest() {
	if t.Yield(); t.isTired() {
		t.Blocking(runtime.Gosched)
		t.rested = time.Now()
	}
}

// Poll is a client's safepoint.
func (t *Thread) Poll() {
	if t.Attention.Load() == 0 {
		return
	}
	t.MustBeRunning()
	t.Yield()
	t.check(t.interrupted())
	if t.Attention.Load()&debtBit != 0 {
		t.settle()
	}
	if c := t.Core; c.isStressed() {
		n, checks := int(c.safepoints.Add(1)), &c.Config.Checks
		t.move(n)
		if checks.FullEvery > 0 && n%checks.FullEvery == 0 {
			c.CollectFull(t, event.FullGCALot)
		} else if checks.YoungEvery > 0 && n%checks.YoungEvery == 0 {
			c.CollectYoung(t, event.ScavengeALot)
		}
	}
}

// Blocking runs f outside the heap.
func (t *Thread) Blocking(f func()) {
	t.MustBeRunning()
	// With these at zero, a use of the mutator inside f reaches a slow path,
	// which reports it.
	t.Limit, t.Span, t.buffer.promised = 0, 0, 0
	t.publish()
	t.Core.World.Leave(&t.Thread)
	defer func() {
		t.resumed(t.Core.World.Enter(&t.Thread))
		t.open(0)
	}()
	f()
}

// Hash returns the identity hash of obj, giving it one if need be.
func Hash(obj mem.Addr) uint32 {
	for {
		h := object.LoadHeader(obj)
		if h.Hash() != 0 {
			return h.Hash()
		}
		object.SwapHeader(obj, h, h.WithHash(rand.Uint32()&object.MaxHash))
	}
}
