// Package gc is what every collector shares: mutators and their buffers, the
// queue of pauses, the roots, the steps of each kind of collection, and the rule
// for when a heap is full. A collector adds a [Policy].
package gc

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/image"
	"github.com/tenure-gc/tenure/internal/heap/mem"
	"github.com/tenure-gc/tenure/internal/heap/perm"
	"github.com/tenure-gc/tenure/internal/heap/roots"
	"github.com/tenure-gc/tenure/internal/heap/safepoint"
	"github.com/tenure-gc/tenure/internal/heap/sizing"
	"github.com/tenure-gc/tenure/internal/heap/space"
	"github.com/tenure-gc/tenure/internal/heap/trace"
	"github.com/tenure-gc/tenure/internal/heap/work"
)

// A Core is a heap without its collector.
type Core struct {
	*space.Map
	Config config.Config
	// Tuned is Config with the changes since the start. The settings that can
	// change must be read from it.
	Tuned   atomic.Pointer[config.Config]
	Policy  Policy
	Traits  Traits
	Perm    *perm.Space
	Layouts Registry
	World   safepoint.World[*Thread]

	pausing
	tracing
	rootTables
	allocation
	lifetime

	ledger  ledger
	events  events
	stats   statistics
	toucher toucher
}

// pausing is the state of the queue of pauses.
type pausing struct {
	// Stopped is held for writing while the world is stopped. Holding it for
	// reading keeps a goroutine that is not a mutator out of pauses. A running
	// mutator can take it too: the world cannot be stopped then.
	Stopped sync.RWMutex
	Cause   atomic.Pointer[event.Cause] // of the step under way, or nil
	pauses  sync.Mutex                  // the queue of operations
	// critical is held for reading by each critical section.
	critical   sync.RWMutex
	pins       atomic.Int32 // open critical sections, if the policy pins
	performing atomic.Bool  // a pause has stopped the world
	// The counts change only in a pause.
	collections, fulls, nextID int
	beforeFull, afterFull      callbacks[*View]
}

// tracing is what collections work with.
type tracing struct {
	Gang      work.Gang // the workers of a pause
	Marker    *trace.Marker
	evacuator *trace.Evacuator
	// Cycle is the concurrent cycle under way, if any.
	Cycle *Cycle
	// Stepper, if set, is called between the steps of a concurrent phase, which
	// are then made as small as they can be.
	Stepper     func(event.ConcurrentPhase)
	marking     bool      // the barrier must shade what it overwrites
	filtering   bool      // see [Core.FilterStores]
	confined    mem.Range // see [Core.Confine]
	unbarriered mem.Range // stores within it can take the fast path

	// Queued is closed, and replaced, when references have been enqueued.
	Queued chan struct{}
	// Clock is the time of the last collection, in milliseconds since the start.
	Clock       int64
	freeAfterGC mem.Bytes
}

// rootTables is the roots other than the threads' own.
type rootTables struct {
	Globals, Weaks roots.Table
	Hosts          roots.Table // weak, with the Go values of hosts
	buffers        buffers
	providers      providers
	imageScratch   imageScratch
	cleanups       cleanups
}

// allocation is what the mutators' slow paths share.
type allocation struct {
	allocators    sizing.Average // mutators that allocate between two collections
	newAllocators atomic.Int64   // those that took their first buffer since the last
	// Calls is how many calls into the heap ended between the last two collections.
	Calls        int
	samplers     list[Sampler]
	failureHooks callbacks[error]
	refusal      refusal
	inHooks      work.Section
	leak         sizing.Leak
	requests     atomic.Int64 // counted only for fault injection
	safepoints   atomic.Int64 // counted only under stress
	instrumented bool         // every allocation takes the slow path
}

// New reserves a heap for a resolved configuration, with an image or nil. newThread returns a
// zero Thread, which may be part of something larger. The caller sets Policy, and
// then calls Start.
func New(cfg config.Config, saved *image.Image, newThread func() *Thread) (*Core, error) {
	c := &Core{Config: cfg}
	c.started, c.freeAfterGC, c.Queued, c.Closing = time.Now(), cfg.MaxHeap, make(chan struct{}), make(chan struct{})
	c.Tuned.Store(&c.Config)
	var err error
	if c.Map, err = space.NewMap(&c.Config, saved); err != nil {
		return nil, err
	}
	var ok bool
	if c.Perm, ok = perm.New(c.Map, &c.Config.Permanent); !ok {
		c.Reservation.Free()
		return nil, errors.New("could not commit the permanent space")
	}
	checks := &cfg.Checks
	c.instrumented = c.isStressed() || checks.FailAllocation > 0 || checks.TraceAllocations
	c.unbarriered, c.toucher.pages.Huge = c.Objects, c.Huge
	c.Gang = work.Gang{Size: *cfg.Workers, Eager: cfg.AllWorkers || checks.VerifyBefore || checks.VerifyAfter}
	c.evacuator, c.Marker = trace.NewEvacuator(c.Map, &c.Gang), trace.NewMarker(c.Map)
	c.events.init()
	if cfg.Listener != nil {
		c.Subscribe(cfg.Listener)
	}
	c.cleanups.queue.Init(c.runCleanups)
	c.ledger.limit, c.Hosts.Attaches = cfg.MaxHeap, true
	c.estate = newEstate(c.Map)
	c.ledger.external = &c.estate.external
	c.ledger.external.Store(int64(c.Image.Objects.Size()))
	c.World.Init()
	c.World.Timeout, c.World.Slow = cfg.SafepointTimeout, c.reportSlow
	c.World.Arriving = c.arriving
	c.World.New = func() *safepoint.Thread[*Thread] { return newThread().init(c) }
	if saved != nil {
		c.addImageRoots()
	}
	return c, nil
}

// CoreOf returns the core of a tenure.Heap, and ThreadOf the thread of a tenure.Mutator.
// Each is its struct's first field, so the public API needs no door for package inspect
// or for tests.
func CoreOf[Heap any](heap *Heap) *Core { return *(**Core)(unsafe.Pointer(heap)) }

// ThreadOf is described at [CoreOf].
func ThreadOf[Mutator any](m *Mutator) *Thread { return (*Thread)(unsafe.Pointer(m)) }

// Start announces the heap.
func (c *Core) Start() {
	c.Init.At, c.Traits = c.started, c.Policy.Traits()
	c.apportion()
	c.openStatistics()
	if wantsBallast(&c.Config) {
		c.holdBallast()
	}
	c.dropped = runtime.AddCleanup(c, func(e *estate) { go e.settle() }, c.estate)
	c.Emit(c.Init)
	c.Policy.Retune(new(config.Config), &c.Config)
	c.verifyNow(c.Config.Checks.VerifyAtStart)
}

func (c *Core) isStressed() bool {
	return c.Config.Checks.YoungEvery > 0 || c.Config.Checks.FullEvery > 0 || c.Config.Checks.MoveEvery > 0
}

// Vacate is told of memory that objects have left.
func (c *Core) Vacate(r mem.Range) {
	if c.isStressed() {
		r.Poison()
	}
}

// Usage describes the heap. The caller must be in a pause or hold Stopped.
func (c *Core) Usage() event.Usage {
	if c.closed {
		return event.Usage{}
	}
	u := c.Policy.Usage()
	u.Permanent, u.External, u.Limit = c.Perm.Usage(), c.ledger.outside(), c.Limit()
	u.Image = c.Image.Objects.Size()
	return u
}

func now() event.Stamp { return event.Stamp{At: time.Now()} }
