package container

import "github.com/tenure-gc/tenure"

// stride is how many elements a bulk operation handles between two safepoints, so
// that a large container holds up no pause.
const stride = 1 << 15

// extended returns a new array that starts with count elements of old, which may be
// nil if there are none. It may reach a safepoint.
func extended[E any](m *tenure.Mutator, old *tenure.Array[E], count, length int) *tenure.Array[E] {
	return tenure.Scope(m, func() *tenure.Array[E] {
		from := tenure.Keep(m, old)
		to := tenure.Keep(m, tenure.NewArray[E](m, length))
		for at := 0; at < count; at += stride {
			to.Get().Copy(m, at, from.Get(), at, min(stride, count-at))
			m.Poll()
		}
		return to.Get()
	})
}

// rehearsed returns a container, wherever it is by then. An addition seldom has to allocate, so
// under Checks.MoveEvery each is a safepoint all the same. Call it only if a poll is due.
func rehearsed[C any](m *tenure.Mutator, c *C) *C {
	if m.Heap().Config().Checks.MoveEvery == 0 {
		return c
	}
	return tenure.Scope(m, func() *C {
		kept := tenure.Keep(m, c)
		m.Poll()
		return kept.Get()
	})
}

// needed returns length+extra, or else a length that no array can have.
func needed(length, extra int) int {
	if extra < 0 {
		panic("container: cannot grow by a negative number")
	}
	return length + min(extra, tenure.MaxArrayLength+1)
}
