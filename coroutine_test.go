package tenure_test

import (
	"iter"
	"testing"

	. "github.com/tenure-gc/tenure/internal/test/fixture"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// counter yields the keys of a vertex that it holds in a scope and a Try of its own.
func counter(m *tenure.Mutator, from int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		_ = Try(m, func() {
			n := tenure.Keep(m, NewVertex(m, from))
			for tenure.Scope(m, func() bool {
				next := tenure.Keep(m, NewVertex(m, n.Get().Key+1))
				more := yield(n.Get().Key)
				if more {
					n.Set(next.Get())
				}
				return more
			}) {
				continue
			}
		})
	}
}

func TestCoroutinesKeepTheirHandles(t *testing.T) {
	InEach(t, heaptest.Collectors(), func(t *testing.T, _ *heaptest.Heap, m *tenure.Mutator) {
		var resume []func() (int64, bool)
		for i := range int64(9) {
			next, stop := tenure.Pull(m, func(yield func(int64) bool) {
				inner, stop := tenure.Pull(m, counter(m, 100*i))
				defer stop()
				for key, _ := inner(); yield(key); {
					key, _ = inner()
				}
			})
			defer stop()
			resume = append(resume, next)
		}
		for round := range int64(4) {
			for i, next := range resume {
				m.Scope(func() {
					mine := tenure.Keep(m, NewVertex(m, -1))
					key, _ := next()
					Equal(t, "the coroutine's key", key, 100*int64(i)+round)
					Equal(t, "the resumer's key", mine.Get().Key, -1)
				})
			}
			m.CollectYoung()
		}
	})
}

func TestFailureInACoroutineReachesItsResumer(t *testing.T) {
	heaptest.Open(t, tenure.Config{}).Run(func(m *tenure.Mutator) {
		var inside tenure.Handle[Vertex]
		next, stop := tenure.Pull(m, func(func(int) bool) {
			inside = tenure.Keep(m, NewVertex(m, 1))
			AllocateBytes(m, 64*MB)
		})
		defer stop()
		WantError(t, Try(m, func() { next() }), tenure.ErrOutOfMemory)
		WantPanic(t, "its handle", "after its scope ended", func() { inside.Get() })
		_, more := next()
		Equal(t, "it goes on", more, false)
	})
}

func TestCoroutinesCountAgainstTheLimit(t *testing.T) {
	h := heaptest.OpenUnverified(t, tenure.Config{MaxHeap: 2 * MB})
	h.Run(func(m *tenure.Mutator) {
		WantError(t, Try(m, func() {
			for range 100 {
				next, stop := tenure.Pull(m, func(yield func(int) bool) {
					for range 10_000 {
						tenure.KeepValue(m, tenure.Int(1))
					}
					yield(0)
				})
				defer stop()
				next()
				NewVertexArray(m, 10_000)
			}
		}), tenure.ErrOutOfMemory)
		NewChain(m).Grow(m, MB)
	})
}

func TestCoroutineThatOutlivesItsDo(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	var next func() (int64, bool)
	var stop func()
	h.Run(func(m *tenure.Mutator) {
		next, stop = tenure.Pull(m, counter(m, 0))
		next()
	})
	h.Run(func(m *tenure.Mutator) { // with the same mutator, most likely
		mine := tenure.Keep(m, NewVertex(m, 7))
		WantPanic(t, "next", "after its Do returned", func() { next() })
		stop()
		m.Collect()
		Equal(t, "a later call's handle", mine.Get().Key, 7)
	})
}

func TestScopesOutOfOrderReviveNoHandle(t *testing.T) {
	heaptest.Open(t, tenure.Config{}).Run(func(m *tenure.Mutator) {
		for _, scope := range []func(func()){m.Scope, func(f func()) { _ = Try(m, f) }} {
			var released tenure.Handle[Vertex]
			next, stop := iter.Pull(func(yield func(int) bool) { scope(func() { yield(0) }) })
			m.Scope(func() {
				released = tenure.Keep(m, NewVertex(m, 1))
				next()
			})
			m.Collect()
			stop()
			WantPanic(t, "the handle", "tenure.Pull", func() { released.Get() })
		}
	})
}
