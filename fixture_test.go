package tenure_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heaptest"
)

const (
	kb = config.KB
	mb = config.MB
)

// A node takes 32 bytes, in either width.
type node struct {
	Next, Other tenure.WideField[node]
	Key         int64
}

type nodeArray = tenure.Array[tenure.WideField[node]]

func newNode(m *tenure.Mutator, key int64) *node {
	n := tenure.NewObject[node](m)
	n.Key = key
	return n
}

func newNodeArray(m *tenure.Mutator, length int) *nodeArray {
	return tenure.NewArray[tenure.WideField[node]](m, length)
}

// A link takes a kilobyte, so that a heap full of them is quick to verify.
type link struct {
	Next  tenure.WideField[link]
	First int64
	_     [124]int64
	Last  int64
}

// A chain is live data that can be checked.
type chain struct {
	head   tenure.Handle[link]
	length int64
}

func newChain(m *tenure.Mutator) *chain { return &chain{head: tenure.Keep[link](m, nil)} }

func (c *chain) size() tenure.Bytes { return tenure.Bytes(c.length) * kb }

func (c *chain) grow(m *tenure.Mutator, size tenure.Bytes) *chain {
	for range size / kb {
		l := tenure.NewObject[link](m)
		l.Next.Set(m, c.head.Get())
		c.head.Set(l)
		c.length++
		l.First, l.Last = c.length, -c.length
	}
	return c
}

// growOld is grow with nothing but full collections, from which the policies learn
// nothing about survival.
func (c *chain) growOld(m *tenure.Mutator, size tenure.Bytes) {
	for ; size >= kb; size -= min(size, 900*kb) {
		c.grow(m, min(size, 900*kb))
		m.Collect()
	}
}

// exhaust grows the chain until that fails.
func (c *chain) exhaust(m *tenure.Mutator) error {
	return try(m, func() { c.grow(m, 2*m.Heap().Config().MaxHeap) })
}

func (c *chain) drop() {
	c.head.Set(nil)
	c.length = 0
}

func (c *chain) check(t *testing.T, m *tenure.Mutator) {
	t.Helper()
	want := c.length
	for l := c.head.Get(); l != nil && l.First == want && l.Last == -want; l = l.Next.Get(m) {
		want--
	}
	if want != 0 {
		t.Errorf("a chain of %d is broken at link %d", c.length, want)
	}
}

// litter allocates garbage.
func litter(m *tenure.Mutator, size tenure.Bytes) {
	for range size / kb {
		tenure.NewObject[link](m)
	}
}

// age runs a young collection with other survivors, which die before the next. A
// policy that sees its survivors persist may promote them early.
func age(m *tenure.Mutator) {
	m.Scope(func() {
		newChain(m).grow(m, 4*kb)
		m.CollectYoung()
	})
}

func try(m *tenure.Mutator, f func()) error { return m.Try(func() error { f(); return nil }) }

func do(h *heaptest.Heap, f func(m *tenure.Mutator)) error {
	return h.Do(func(m *tenure.Mutator) error { f(m); return nil })
}

// fixed gives a heap one size for its whole life.
func fixed(cfg tenure.Config, size tenure.Bytes) tenure.Config {
	cfg.MinHeap, cfg.InitialHeap, cfg.MaxHeap = size, size, size
	return cfg
}

func generational(setups []heaptest.Setup) []heaptest.Setup {
	return slices.DeleteFunc(setups, func(s heaptest.Setup) bool { return s.Config.Collector == config.G1 })
}

// ageing leaves out the setups in which every young collection starts a cycle. Such a
// one promotes all its survivors, so the next cannot find them dead.
func ageing(setups []heaptest.Setup) []heaptest.Setup {
	return slices.DeleteFunc(setups, func(s heaptest.Setup) bool { return s.Config.G1.InitiatingPercent != nil })
}

func concurrent(setups []heaptest.Setup) []heaptest.Setup {
	return heaptest.Only(setups, config.CMS, config.CMSSerialYoung, config.G1)
}

// inEach runs f inside a small heap for each setup.
func inEach(t *testing.T, setups []heaptest.Setup, f func(t *testing.T, h *heaptest.Heap, m *tenure.Mutator)) {
	t.Helper()
	heaptest.Each(t, setups, func(t *testing.T, cfg tenure.Config) {
		h := heaptest.Open(t, cfg)
		h.Run(func(m *tenure.Mutator) { f(t, h, m) })
	})
}

func address[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }

func lastStep(t *testing.T, h *heaptest.Heap, kinds ...event.Kind) event.Step {
	t.Helper()
	steps := h.Steps(kinds...)
	if len(steps) == 0 {
		t.Fatalf("there has been no step of the kinds %v", kinds)
	}
	return steps[len(steps)-1]
}

func countSteps(h *heaptest.Heap, wanted func(event.Step) bool) int {
	return len(slices.DeleteFunc(h.Steps(), func(s event.Step) bool { return !wanted(s) }))
}

func causedBy(cause event.Cause) func(event.Step) bool {
	return func(s event.Step) bool { return s.Cause == cause }
}

func failedWith(failure event.Failure) func(event.Step) bool {
	return func(s event.Step) bool { return s.Failure == failure }
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func between[T ~int | ~uint64](t *testing.T, what string, got, least, most T) {
	t.Helper()
	if got < least || got > most {
		t.Errorf("%s: got %v, want %v to %v", what, got, least, most)
	}
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got the error %v, want %v", got, want)
	}
}

const heapSpace = "Java heap space"

func wantOutOfMemory(t *testing.T, got error, message string) {
	t.Helper()
	if !errors.Is(got, tenure.ErrOutOfMemory) || got.Error() != message {
		t.Errorf("got the error %v, want %q", got, message)
	}
}

// panicOf returns what f panics with, or nil.
func panicOf(f func()) (fault any) {
	defer func() { fault = recover() }()
	f()
	return nil
}

func wantPanic(t *testing.T, what, message string, f func()) {
	t.Helper()
	if fault := panicOf(f); fault == nil || !strings.Contains(fmt.Sprint(fault), message) {
		t.Errorf("%s: got the panic %v, want one that says %q", what, fault, message)
	}
}

// eventually waits for something that other goroutines are bound to bring about.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(200 * time.Microsecond) {
		if time.Since(start) > 20*time.Second {
			t.Errorf("still waiting for %s", what)
			return
		}
	}
}
