package container_test

import (
	"fmt"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/container"
)

func TestEmptiedContainersGiveMemoryBack(t *testing.T) {
	const count = 30_000
	inHeap(t, func(m *tenure.Mutator) {
		list, ints := tenure.Keep(m, container.NewList[int](m)), tenure.Keep(m, container.NewIntMap[int, int](m))
		texts, sorted := tenure.Keep(m, container.NewStringMap[int](m)), tenure.Keep(m, container.NewSortedMap[int, int](m))
		text := func(i int) string { return fmt.Sprintf("%030d", i) }
		add := func(i int) {
			*list.Get().Push(m) = i
			*ints.Get().Put(m, i) = i
			*texts.Get().Put(m, text(i)) = i
			*sorted.Get().Put(m, i) = i
		}
		for _, left := range []int{0, count / 1000} {
			list.Get().Grow(m, count)
			for i := range count {
				add(i)
			}
			for i := range count {
				if left == 0 || i%1000 != 0 {
					list.Get().Delete(m, list.Get().Len()-1, list.Get().Len())
					ints.Get().Delete(m, i)
					texts.Get().Delete(m, text(i))
					sorted.Get().Delete(m, i)
				}
			}
			if left > 0 {
				add(-1)
			}
			if m.Collect(); m.Heap().Usage().Used > 32<<10 {
				t.Errorf("%d entries take %d bytes", left, m.Heap().Usage().Used)
			}
			for i := range left {
				if key := 1000 * i; *ints.Get().Get(m, key) != key || *texts.Get().Get(m, text(key)) != key || *sorted.Get().Get(m, key) != key || *list.Get().At(m, i) != i {
					t.Fatalf("entry %d has changed", i)
				}
			}
		}
	})
}

func TestRoomFromGrowOutlastsDeletions(t *testing.T) {
	inHeap(t, func(m *tenure.Mutator) {
		list, ints := tenure.Keep(m, container.NewList[int](m)), tenure.Keep(m, container.NewIntMap[int, int](m))
		list.Get().Grow(m, 10_000)
		ints.Get().Grow(m, 10_000)
		m.FailAllocation(1)
		for i := range 10_000 {
			list.Get().Push(m)
			ints.Get().Put(m, i)
			if i < 10 {
				list.Get().Delete(m, 0, 1)
				ints.Get().Delete(m, i)
			}
		}
	})
}

func TestLoopKeepsItsPlaceWhileAMapShrinks(t *testing.T) {
	const count, spacing = 20_000, 500
	inHeap(t, func(m *tenure.Mutator) {
		table, next := tenure.Keep(m, container.NewIntMap[int, int](m)), 0
		for key := range count {
			table.Get().Put(m, key)
		}
		thin := func(every int) {
			for key := range count {
				if key%every != 0 {
					table.Get().Delete(m, key)
				}
			}
			table.Get().Put(m, -1)
			table.Get().Delete(m, -1)
		}
		for key := range table.Get().All(m) {
			if key != next {
				t.Fatalf("the key is %d, want %d", key, next)
			}
			if key < 1234 {
				next++
				continue
			}
			thin(20) // twice in one turn
			thin(spacing)
			next = (key/spacing + 1) * spacing
		}
		if next != count {
			t.Errorf("the loop ended before %d", next)
		}
	})
}

func TestStringMapWithKeysOfEveryLength(t *testing.T) {
	everywhere(t, func(t *testing.T, m *tenure.Mutator, steps int) {
		table := tenure.Keep(m, container.NewStringMap[int](m))
		text := func(i int) string {
			if i < steps/2 {
				return fmt.Sprintf("%0*d", 16+i%32, i)
			}
			return fmt.Sprintf("%0*d", i%300, i)
		}
		for i := range steps {
			*table.Get().Put(m, text(i)) = i
			if i%3 == 0 && !table.Get().Delete(m, text(i/3)) {
				t.Fatalf("key %d is lost", i/3)
			}
		}
		for key, value := range table.Get().All(m) {
			if key != text(*value) || table.Get().Get(m, key) != value || table.Get().Get(m, key+"x") != nil {
				t.Fatalf("key %d is %q", *value, key)
			}
		}
	})
}

func TestValueMapTellsKindsApart(t *testing.T) {
	everywhere(t, func(t *testing.T, m *tenure.Mutator, steps int) {
		table, boxes := tenure.Keep(m, container.NewValueMap[int](m)), tenure.Keep(m, tenure.NewArray[tenure.WideField[box]](m, steps))
		key := func(i int) tenure.Value {
			if i == 0 {
				return tenure.Value{}
			}
			n := i / 4
			return []tenure.Value{tenure.Int(int64(n)), tenure.Float(float64(n)), tenure.Constant(uint32(n)), tenure.ValueOf(boxes.Get().At(i).Get(m))}[i%4]
		}
		for i := range steps {
			b := newBox(m, i)
			boxes.Get().At(i).Set(m, b)
			*table.Get().Put(m, key(i)) = i
		}
		for k, value := range table.Get().All(m) {
			if k != key(*value) || table.Get().Get(m, k) != value || !table.Get().Delete(m, k) {
				t.Fatalf("key %d is wrong", *value)
			}
			steps--
		}
		if steps != 0 || table.Get().Len() != 0 {
			t.Errorf("%d keys were not yielded", steps)
		}
	})
}
