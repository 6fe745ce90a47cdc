package container_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

type box struct{ n int }

func newBox(m *tenure.Mutator, n int) *box {
	b := tenure.NewObject[box](m)
	b.n = n
	return b
}

// A cell is an element with each kind of contents, all of which stand for one number.
type cell struct {
	scalar int
	ref    tenure.WideField[box]
	value  tenure.ValueField
}

func (c *cell) set(m *tenure.Mutator, b *box) {
	c.scalar = b.n
	c.ref.Set(m, b)
	if c.value.Set(m, tenure.Int(int64(b.n))); b.n%2 == 0 {
		c.value.Set(m, tenure.ValueOf(b))
	}
}

// get returns the number, which is zero for a zero cell.
func (c *cell) get(m *tenure.Mutator) int {
	b, v := c.ref.Get(m), c.value.Get()
	if b == nil && c.scalar == 0 && v.IsNil() {
		return 0
	}
	if b == nil || b.n != c.scalar || v != tenure.ValueOf(b) && v != tenure.Int(int64(b.n)) {
		panic(fmt.Sprintf("the parts of cell %d disagree", c.scalar))
	}
	return b.n
}

// everywhere runs f under each collector: with a collection at every safepoint, and
// for longer, in a wide heap, with one now and then. First it runs with every object moving.
func everywhere(t *testing.T, f func(t *testing.T, m *tenure.Mutator, steps int)) {
	heaptest.OpenUnverified(t, config.Config{Checks: config.Checks{MoveEvery: 1}}).Run(func(m *tenure.Mutator) { f(t, m, 150) })
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg config.Config) {
		cfg.Checks.YoungEvery = 1
		heaptest.OpenUnverified(t, cfg).Run(func(m *tenure.Mutator) { f(t, m, 150) })
		cfg.Checks.YoungEvery, cfg.Checks.FullEvery, cfg.Memory.WideReferences = 151, 1009, true
		heaptest.Open(t, cfg).Run(func(m *tenure.Mutator) { f(t, m, 2000) })
	})
}

func inHeap(t *testing.T, f func(m *tenure.Mutator)) {
	heaptest.Open(t, config.Config{MaxHeap: 64 * config.MB}).Run(f)
}

// failEach fails each allocation of change in turn, until it succeeds, and returns how
// many there were. No failure may alter the state.
func failEach(t *testing.T, m *tenure.Mutator, state func() string, change func()) (failures int) {
	t.Helper()
	for before := state(); ; failures++ {
		m.FailAllocation(failures + 1)
		err := m.Try(func() error { change(); return nil })
		m.FailAllocation(0)
		if err == nil {
			return failures
		}
		if after := state(); !errors.Is(err, tenure.ErrOutOfMemory) || after != before {
			t.Fatalf("allocation %d failed with %v, and changed %s to %s", failures+1, err, before, after)
		}
	}
}

func wantPanic(t *testing.T, text string, f func()) {
	t.Helper()
	defer func() {
		t.Helper()
		if got := fmt.Sprint(recover()); !strings.Contains(got, text) {
			t.Errorf("the panic is %q, want one with %q", got, text)
		}
	}()
	f()
}
