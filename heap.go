package tenure

import (
	"context"
	"sync"
	"unsafe"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/gc"
	"github.com/tenure-gc/tenure/internal/gc/cms"
	"github.com/tenure-gc/tenure/internal/gc/g1"
	"github.com/tenure-gc/tenure/internal/gc/gen"
	"github.com/tenure-gc/tenure/internal/gc/moving"
	"github.com/tenure-gc/tenure/internal/heap/image"
	"github.com/tenure-gc/tenure/internal/heap/safepoint"
	"github.com/tenure-gc/tenure/internal/heap/work"
)

// A Config describes a heap. Its zero value is valid.
type Config = config.Config

// Bytes is an amount of memory.
type Bytes = event.Bytes

// Errors that end a [Heap.Do].
var (
	// ErrOutOfMemory matches the errors for a full heap or permanent space. Their
	// text is HotSpot's, such as "Java heap space".
	ErrOutOfMemory = gc.ErrOutOfMemory
	// ErrBudget is the interrupt raised by [Mutator.SetBudget].
	ErrBudget = gc.ErrBudget
	// ErrClosed is returned, or is the panic, for the use of a closed heap.
	ErrClosed = safepoint.ErrClosed
	// ErrBroken matches the error of a heap that failed verification, or whose root
	// provider did not return. All that can be done with it is to close it.
	ErrBroken = gc.ErrBroken
)

// A Heap is a garbage-collected heap with a hard limit. Any number of goroutines
// may use it at once.
type Heap struct {
	core    *gc.Core // first: see [gc.CoreOf]
	layouts layouts
	images  imageState
	owning  sync.Mutex // the lists of [ownedLink]
	tuning  sync.Mutex
	inTune  work.Section
}

// New makes a heap. [Heap.Close] gives its memory back. So does Go's collector, once it finds
// the heap and all its handles and layouts unreachable, but that may take minutes.
func New(cfg Config) (*Heap, error) {
	cfg, err := cfg.Resolve()
	if err != nil {
		return nil, err
	}
	h, err := newHeap(cfg, nil)
	if err == nil {
		h.core.Start()
	}
	return h, err
}

// newHeap returns a heap whose core has yet to be started. The image may be nil.
func newHeap(cfg Config, mapped *image.Image) (_ *Heap, err error) {
	h := new(Heap)
	if h.core, err = gc.New(cfg, mapped, func() *gc.Thread { return &(&Mutator{heap: h}).t }); err != nil {
		return nil, err
	}
	switch {
	case cfg.Checks.MoveEvery > 0:
		h.core.Policy, err = moving.New(h.core)
	case cfg.Collector == config.G1:
		h.core.Policy, err = g1.New(h.core)
	case cfg.Collector.IsCMS():
		h.core.Policy, err = cms.New(h.core)
	default:
		h.core.Policy, err = gen.New(h.core)
	}
	if err != nil {
		h.core.Reservation.Free()
		return nil, err
	}
	return h, nil
}

// Close refuses new calls of Do, waits for the running ones, and frees the heap.
// It runs the remaining cleanups and delivers the remaining events before it
// returns. Closing a heap again does nothing. The error is that of a broken heap.
//
// Called by a cleanup, a listener, or a function given to [Heap.OnClose] or
// [Heap.OnOutOfMemory], it returns at once, and the rest follows when that has returned.
func (h *Heap) Close() error {
	h.core.Close()
	h.layouts.byType.Store(nil)
	return h.core.World.Damage()
}

// OnClose has f called at the end of [Heap.Close], unless cancel is called first. If
// the heap is closed already, f never is.
func (h *Heap) OnClose(f func()) (cancel func()) { return h.core.AfterClose(f) }

// Do runs f with access to the heap, and returns its error.
//
// If an allocation fails and no [Mutator.Try] catches that, or if f is interrupted,
// Do returns that error instead, even if f recovers from the unwinding.
//
// Do is cheap enough to call for each request. It must not be called inside
// another Do, on any heap, except under [Mutator.Blocking].
func (h *Heap) Do(f func(m *Mutator) error) error {
	t, err := h.core.Attach()
	if err != nil {
		return err
	}
	return (*Mutator)(unsafe.Pointer(t)).run(f)
}

// DoContext is [Heap.Do], except that f is interrupted at its next safepoint once
// ctx is done. The error is then the context's cause.
func (h *Heap) DoContext(ctx context.Context, f func(m *Mutator) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return h.Do(func(m *Mutator) error {
		if ctx.Done() != nil {
			interrupt := m.Interrupter()
			defer context.AfterFunc(ctx, func() { interrupt(context.Cause(ctx)) })()
		}
		return f(m)
	})
}

// Config returns the heap's configuration, with every default filled in and as
// [Heap.Tune] has left it. The values behind its pointers must not be changed.
func (h *Heap) Config() Config { return *h.core.Tuned.Load() }
