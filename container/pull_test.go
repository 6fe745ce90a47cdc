package container_test

import (
	"iter"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/container"
	"github.com/tenure-gc/tenure/internal/test/fixture"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

func TestContainersWorkUnderPull(t *testing.T) {
	everywhere(t, func(t *testing.T, m *tenure.Mutator, steps int) {
		list, table := tenure.Keep(m, container.NewList[int](m)), tenure.Keep(m, container.NewIntMap[int, int](m))
		for i := range steps {
			*list.Get().Push(m) = i
			*table.Get().Put(m, i) = -i
		}
		nextElement, stopList := iter.Pull2(list.Get().All(m))
		defer stopList()
		nextEntry, stopMap := iter.Pull2(table.Get().All(m))
		defer stopMap()
		list.Set(nil)
		table.Set(nil)
		m.Collect() // before either loop has started
		for i := range steps {
			before := tenure.Keep(m, newBox(m, i))
			step := func() {
				_, element, _ := nextElement()
				_, value, _ := nextEntry()
				if *element != i || *value != -i {
					t.Fatalf("pair %d is %d and %d", i, *element, *value)
				}
			}
			if i%2 == 0 {
				m.Scope(step)
			} else {
				step()
			}
			if before.Get().n != i {
				t.Fatalf("the handle made before pair %d has %d", i, before.Get().n)
			}
		}
		if _, _, more := nextEntry(); more {
			t.Error("the map goes on")
		}
	})
}

func TestEachTurnIsAScopeOnTheLoopsOwnGoroutine(t *testing.T) {
	loop := func(m *tenure.Mutator) {
		list := tenure.Keep(m, container.NewList[int](m))
		list.Get().Push(m)
		var inside tenure.ValueHandle
		for range list.Get().All(m) {
			inside = tenure.KeepValue(m, tenure.Int(1))
		}
		wantPanic(t, "after its scope ended", func() { inside.Get() })
	}
	inHeap(t, func(m *tenure.Mutator) {
		loop(m)
		next, _ := tenure.Pull(m, func(func(int) bool) { loop(m) })
		next()
	})
	next, _ := iter.Pull(func(func(int) bool) { inHeap(t, loop) })
	next()
}

func TestLoopsAllocateNothingAndServeOnce(t *testing.T) {
	inHeap(t, func(m *tenure.Mutator) {
		list, table := tenure.Keep(m, container.NewList[int](m)), tenure.Keep(m, container.NewIntMap[int, int](m))
		list.Get().Push(m)
		table.Get().Put(m, 1)
		if n := testing.AllocsPerRun(10, func() {
			for _, element := range list.Get().All(m) {
				for key := range table.Get().All(m) {
					*element += key
				}
			}
		}); n != 0 {
			t.Errorf("two loops make %v allocations in Go's heap", n)
		}
		all, always := list.Get().All(m), func(int, *int) bool { return true }
		all(always)
		wantPanic(t, "call All again", func() { all(always) })
	})
}

func TestContainersAreNotCloned(t *testing.T) {
	inHeap(t, func(m *tenure.Mutator) {
		wantPanic(t, "private state", func() { tenure.Clone(m, container.NewList[int](m)) })
		wantPanic(t, "private state", func() { tenure.Clone(m, container.NewIntMap[int, int](m)) })
		wantPanic(t, "private state", func() { tenure.Clone(m, tenure.RefOf(container.NewWeakMap[box](m))) })
		if !tenure.Clone(m, container.NewString(m, "text")).Equal("text") {
			t.Error("a String's clone differs")
		}
	})
}

func TestNewStringTakesAViewOfTheHeap(t *testing.T) {
	everywhere(t, func(t *testing.T, m *tenure.Mutator, _ int) {
		if s := container.NewString(m, container.NewString(m, "a view").View()[2:]); !s.Equal("view") {
			t.Errorf("the copy is %q", s)
		}
	})
}

func TestASequenceThatNeverStartsDiesWithItsScope(t *testing.T) {
	heaptest.Open(t, tenure.Config{MaxHeap: 4 << 20}).Run(func(m *tenure.Mutator) {
		var late iter.Seq2[int, *[1 << 16]byte]
		for range 200 {
			m.Scope(func() {
				list := tenure.Keep(m, container.NewList[[1 << 16]byte](m))
				list.Get().Push(m)
				late = list.Get().All(m)
				_, stop := iter.Pull2(list.Get().All(m))
				stop()
			})
		}
		fixture.WantPanic(t, "a late loop", "before the scope", func() { late(func(int, *[1 << 16]byte) bool { return true }) })
	})
}
