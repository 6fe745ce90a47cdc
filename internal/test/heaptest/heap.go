package heaptest

import (
	"cmp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
)

// DefaultSize is the MaxHeap of a test that names none.
const DefaultSize = 8 * config.MB

// A T is the part of [testing.TB] that property tests have too.
type T interface {
	Helper()
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

var _ T = testing.TB(nil)

// A Heap is a heap that belongs to a test, and remembers its events.
type Heap struct {
	*tenure.Heap
	t T

	mu     sync.Mutex
	events []event.Event
}

// Open makes a heap that is verified before and after each collection. It is closed
// when the test ends, which fails the test if the heap is broken.
func Open(t T, cfg config.Config) *Heap {
	t.Helper()
	cfg.Checks.VerifyBefore, cfg.Checks.VerifyAfter = true, true
	return OpenUnverified(t, cfg)
}

// OpenUnverified is [Open] with only the checks that cfg asks for.
func OpenUnverified(t T, cfg config.Config) *Heap {
	t.Helper()
	return open(t, cfg, tenure.New)
}

// OpenImage is [Open] for a heap that starts from an image.
func OpenImage(t T, cfg config.Config, image *tenure.Image, bindings ...tenure.Binding) *Heap {
	t.Helper()
	cfg.Checks.VerifyBefore, cfg.Checks.VerifyAfter = true, true
	return open(t, cfg, func(cfg config.Config) (*tenure.Heap, error) { return image.NewHeap(cfg, bindings...) })
}

func open(t T, cfg config.Config, newHeap func(config.Config) (*tenure.Heap, error)) *Heap {
	t.Helper()
	h, listener := &Heap{t: t}, cfg.Listener
	cfg.MaxHeap, cfg.Sizing.StartSmall = cmp.Or(cfg.MaxHeap, DefaultSize), cmp.Or(cfg.Sizing.StartSmall, new(false))
	cfg.SoftLifetimePerMB = cmp.Or(cfg.SoftLifetimePerMB, new(time.Hour)) // however slow the machine
	cfg.Listener = func(e event.Event) {
		h.mu.Lock()
		h.events = append(h.events, e)
		h.mu.Unlock()
		if listener != nil {
			listener(e)
		}
	}
	var err error
	if h.Heap, err = newHeap(cfg); err != nil {
		t.Fatalf("opening a heap: %v", err)
	}
	t.Cleanup(func() {
		if err := h.Close(); err != nil {
			t.Errorf("closing the heap: %v", err)
		}
	})
	return h
}

// Run is Do for a function that must succeed. Only the test's goroutine may call it.
func (h *Heap) Run(f func(m *tenure.Mutator)) {
	h.t.Helper()
	if err := h.Do(func(m *tenure.Mutator) error { f(m); return nil }); err != nil {
		h.t.Fatalf("Do: %v", err)
	}
}

// Layout returns the layout of O, which must have one.
func Layout[O any](h *Heap) *tenure.Layout[O] {
	h.t.Helper()
	l, err := tenure.LayoutOf[O](h.Heap)
	if err != nil {
		h.t.Fatalf("%v", err)
	}
	return l
}

// ArrayLayout returns the layout of arrays of E, which must have one.
func ArrayLayout[E any](h *Heap) *tenure.ArrayLayout[E] {
	h.t.Helper()
	l, err := tenure.ArrayLayoutOf[E](h.Heap)
	if err != nil {
		h.t.Fatalf("%v", err)
	}
	return l
}

// Events returns the events of type E so far, in order. It waits for the cleanups
// that are due, so it is safe inside Do only if none of those enters the heap.
func Events[E event.Event](h *Heap) []E {
	h.Flush()
	h.mu.Lock()
	defer h.mu.Unlock()
	var events []E
	for _, e := range h.events {
		if e, ok := e.(E); ok {
			events = append(events, e)
		}
	}
	return events
}

// Steps returns the steps of the pauses so far, as [Events] does: those of the given
// kinds, or all if none is given.
func (h *Heap) Steps(kinds ...event.Kind) []event.Step {
	var steps []event.Step
	for _, pause := range Events[event.Pause](h) {
		for _, step := range pause.Steps {
			if len(kinds) == 0 || slices.Contains(kinds, step.Kind) {
				steps = append(steps, step)
			}
		}
	}
	return steps
}

// InPlace reports whether a young pause of G1 promoted regions where they were.
func InPlace(s event.Step) bool {
	return slices.ContainsFunc(s.Phases, func(p event.Phase) bool { return p.Name == "Promote In Place" })
}
