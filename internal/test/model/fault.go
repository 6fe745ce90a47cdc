package model

import (
	"errors"
	"math/rand/v2"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// attempt runs an operation in a scope of its own, and now and then makes one of its
// allocations fail. An operation must leave its twins right wherever it is cut short.
// Any other failure is a fault of the heap's, unless memory is scarce.
func attempt(m *tenure.Mutator, r *rand.Rand, scarce bool, op func()) {
	if r.IntN(400) == 0 {
		resize(m, r.IntN(3))
	}
	injected := r.IntN(20) == 0
	if injected {
		m.FailAllocation(1 + r.IntN(1<<r.IntN(6)))
	}
	err := try(m, op)
	if injected {
		m.FailAllocation(0)
	}
	if err != nil && (!errors.Is(err, tenure.ErrOutOfMemory) || !injected && !scarce) {
		mismatch("an operation failed, in a heap with room for it: %w", err)
	}
}

// resize moves the limit among sizes that the program fits in, or trims the heap.
func resize(m *tenure.Mutator, how int) {
	heap := m.Heap()
	m.Blocking(func() {
		// Lowering the limit fails while another goroutine is filling the heap.
		if cfg := heap.Config(); how == 0 {
			_ = heap.Trim()
		} else {
			_ = heap.SetLimit([]tenure.Bytes{cfg.MaxHeap, cfg.Ceiling}[how-1])
		}
	})
}

func try(m *tenure.Mutator, f func()) error { return m.Try(func() error { f(); return nil }) }

// A lump takes a kilobyte, so that a heap full of them is quick to verify.
type lump struct {
	Next tenure.WideField[lump]
	_    [126]int64
}

// exhaust fills the heap, calling meanwhile as it goes, and then lets go of it all.
// If refuse is set, the system gives the heap no more memory than it has.
func exhaust(m *tenure.Mutator, refuse bool, meanwhile func()) {
	quota := &heaptest.CoreOf(m.Heap()).Reservation.Refuse
	quota.Store(refuse)
	defer quota.Store(false)
	_ = try(m, func() { // it can only fail
		for hoard := tenure.Keep[lump](m, nil); ; m.Scope(meanwhile) {
			for range 200 {
				l := tenure.NewObject[lump](m)
				l.Next.Set(m, hoard.Get())
				hoard.Set(l)
			}
		}
	})
}
