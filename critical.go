package tenure

import "github.com/tenure-gc/tenure/internal/heap/mem"

// Critical runs f with the elements of an array, which stays where it is until f
// returns. f runs outside the heap, as under [Mutator.Blocking], and may hand the
// memory to a system call. It must be short, and must not call [Heap.Do] or wait
// for a goroutine that does: G1 collects around the array, but the other collectors
// wait for f. Critical is a safepoint.
func Critical[E Scalar](m *Mutator, a *Array[E], f func(elements []E)) {
	objectOf(m, a)
	m.Scope(func() {
		m.t.Critical(Keep(m, a).index, func(obj mem.Addr) { f(View(bodyOf[Array[E]](obj))) })
	})
	m.Poll()
}
