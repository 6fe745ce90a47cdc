package container

import (
	"fmt"
	"iter"

	"github.com/tenure-gc/tenure"
)

// A List is a growable array. Its methods panic if an index is out of range.
type List[E any] struct {
	_ tenure.Standalone
	// The elements from length on are zero.
	elements tenure.WideField[tenure.Array[E]]
	// Once most of the array is unused, capacity is less than its length, so that the next
	// addition takes a smaller one.
	length, capacity uint32
	promised         uint32 // the length that Grow made room for, until it is reached
}

// NewList returns an empty list, as its [tenure.Layout] does. It may reach a safepoint.
func NewList[E any](m *tenure.Mutator) *List[E] { return tenure.NewObject[List[E]](m) }

// Len returns the number of elements.
func (l *List[E]) Len() int { return int(l.length) }

// At returns an element.
func (l *List[E]) At(m *tenure.Mutator, i int) *E {
	if uint(i) >= uint(l.length) {
		panic(rangeError{i, i, l.length})
	}
	return l.elements.Get(m).At(i)
}

// Push adds a zero element at the end, and returns it. It may reach a safepoint.
func (l *List[E]) Push(m *tenure.Mutator) *E {
	if l.length == l.capacity || m.PollDue() {
		l = l.withRoom(m, 1)
	}
	l.length++
	return l.elements.Get(m).At(int(l.length - 1))
}

// Insert adds a zero element before index i, which may be Len, and returns it. It may
// reach a safepoint.
func (l *List[E]) Insert(m *tenure.Mutator, i int) *E {
	l.check(i, i)
	l = l.withRoom(m, 1)
	elements := l.elements.Get(m)
	elements.Copy(m, i+1, elements, i, l.Len()-i)
	elements.Clear(m, i, 1)
	l.length++
	return elements.At(i)
}

// Delete removes the elements [from:to]. A large list gives up its room when it is
// empty, or at the next addition if it is nearly so.
func (l *List[E]) Delete(m *tenure.Mutator, from, to int) {
	if l.check(from, to); from == to {
		return
	}
	elements := l.elements.Get(m)
	elements.Copy(m, from, elements, to, l.Len()-to)
	if l.length >= l.promised {
		l.promised = 0
	}
	l.length -= uint32(to - from)
	elements.Clear(m, l.Len(), to-from)
	if elements.Len() > keptRoom && l.promised == 0 && l.Len() < elements.Len()/8 {
		if l.capacity = l.length; l.length == 0 {
			l.Clear(m)
		}
	}
}

// Swap exchanges two elements.
func (l *List[E]) Swap(m *tenure.Mutator, i, j int) {
	l.At(m, i)
	l.At(m, j)
	l.elements.Get(m).Swap(m, i, j)
}

// Clear removes every element, and gives up the room that they took.
func (l *List[E]) Clear(m *tenure.Mutator) {
	l.elements.Set(m, nil)
	l.length, l.capacity, l.promised = 0, 0, 0
}

// Grow makes room, so that adding n more elements cannot fail. It may reach a safepoint.
func (l *List[E]) Grow(m *tenure.Mutator, n int) {
	l = l.withRoom(m, n)
	l.promised = max(l.promised, l.length+uint32(n))
}

// All yields the elements in order. Like a loop up to Len, it sees those that are
// pushed meanwhile.
func (l *List[E]) All(m *tenure.Mutator) iter.Seq2[int, *E] {
	cursor := tenure.NewCursor(m, l)
	return func(yield func(int, *E) bool) { eachElement(m, cursor, yield) }
}

// eachElement runs a loop.
//
// Inlined, it would have nothing inlined into its function literal.
//
//go:noinline
func eachElement[E any](m *tenure.Mutator, cursor tenure.Cursor[List[E]], yield func(int, *E) bool) {
	cursor.Loop(func(l *List[E]) {
		for i := 0; i < l.Len() && yield(i, l.elements.Get(m).At(i)); i++ {
			l = cursor.Next()
		}
	})
}

// withRoom returns l, wherever it is once there is room for n more.
func (l *List[E]) withRoom(m *tenure.Mutator, n int) *List[E] {
	if m.PollDue() {
		l = rehearsed(m, l)
	}
	need, capacity := needed(l.Len(), n), int(l.capacity)
	if need <= capacity {
		return l
	}
	capacity = max(need, min(capacity+capacity/2+4, tenure.MaxArrayLength))
	return tenure.Scope(m, func() *List[E] {
		kept := tenure.Keep(m, l)
		elements := extended(m, l.elements.Get(m), l.Len(), capacity)
		moved := kept.Get()
		moved.elements.Set(m, elements)
		moved.capacity = uint32(capacity)
		return moved
	})
}

func (l *List[E]) check(from, to int) {
	if from < 0 || from > to || to > l.Len() {
		panic(rangeError{from, to, l.length})
	}
}

type rangeError struct {
	from, to int
	length   uint32
}

func (e rangeError) Error() string {
	if e.from == e.to {
		return fmt.Sprintf("container: index out of range [%d] with length %d", e.from, e.length)
	}
	return fmt.Sprintf("container: bounds out of range [%d:%d] with length %d", e.from, e.to, e.length)
}
