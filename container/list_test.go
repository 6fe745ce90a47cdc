package container_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/container"
)

type cellList = tenure.Handle[container.List[cell]]

func numbers(m *tenure.Mutator, list cellList) (all []int) {
	for _, c := range list.Get().All(m) {
		all = append(all, c.get(m))
	}
	return all
}

func TestListAgreesWithSlice(t *testing.T) {
	everywhere(t, func(t *testing.T, m *tenure.Mutator, steps int) {
		random := rand.New(rand.NewPCG(1, uint64(steps)))
		list, b := tenure.Keep(m, container.NewList[cell](m)), tenure.Keep[box](m, nil)
		var model []int
		for step := 1; step <= steps; step++ {
			b.Set(newBox(m, step))
			i, j := random.IntN(len(model)+1), random.IntN(len(model)+1)
			switch op := random.IntN(20); {
			case step == steps/3:
				list.Get().Clear(m)
				model = nil
			case op < 8:
				list.Get().Push(m).set(m, b.Get())
				model = append(model, step)
			case op < 9:
				list.Get().Push(m)
				model = append(model, 0)
			case op < 12:
				list.Get().Insert(m, i).set(m, b.Get())
				model = slices.Insert(model, i, step)
			case op < 13:
				list.Get().Insert(m, i)
				model = slices.Insert(model, i, 0)
			case op < 16:
				j = min(i+random.IntN(4), len(model))
				list.Get().Delete(m, i, j)
				model = slices.Delete(model, i, j)
			case op < 17:
				list.Get().Grow(m, i)
			case max(i, j) < len(model):
				list.Get().Swap(m, i, j)
				model[i], model[j] = model[j], model[i]
			}
			if got := numbers(m, list); !slices.Equal(got, model) || list.Get().Len() != len(model) {
				t.Fatalf("after step %d the list is %v, want %v", step, got, model)
			}
		}
	})
}

func TestListLoopMayAllocateAndPush(t *testing.T) {
	everywhere(t, func(t *testing.T, m *tenure.Mutator, _ int) {
		list := tenure.Keep(m, container.NewList[int](m))
		list.Get().Push(m)
		for i, n := range list.Get().All(m) {
			if *n != i*i {
				t.Fatalf("element %d is %d", i, *n)
			}
			if i == 40 {
				break
			}
			newBox(m, 0)
			*list.Get().Push(m) = (i + 1) * (i + 1)
		}
		if n := list.Get().Len(); n != 41 {
			t.Errorf("the loop left %d elements, want 41", n)
		}
	})
}

func TestListIsAllOrNothing(t *testing.T) {
	inHeap(t, func(m *tenure.Mutator) {
		list, b := tenure.Keep(m, container.NewList[cell](m)), tenure.Keep(m, newBox(m, 2))
		for name, change := range map[string]func(){
			"Push":   func() { list.Get().Push(m).set(m, b.Get()) },
			"Insert": func() { list.Get().Insert(m, 0).set(m, b.Get()) },
			"Grow":   func() { list.Get().Grow(m, 9); list.Get().Push(m).set(m, b.Get()) },
		} {
			list.Get().Clear(m)
			failures := 0
			for i := range 30 {
				b.Set(newBox(m, i+1))
				failures += failEach(t, m, func() string { return fmt.Sprint(numbers(m, list)) }, change)
			}
			if failures < 3 || list.Get().Len() != 30 {
				t.Errorf("%s failed %d times, and left %d elements", name, failures, list.Get().Len())
			}
		}
	})
}

func TestListChecksBounds(t *testing.T) {
	inHeap(t, func(m *tenure.Mutator) {
		list := tenure.Keep(m, container.NewList[int](m))
		wantPanic(t, "[0] with length 0", func() { list.Get().At(m, 0) })
		list.Get().Push(m) // leaves room beyond the length
		wantPanic(t, "[1] with length 1", func() { list.Get().At(m, 1) })
		wantPanic(t, "[-1] with length 1", func() { list.Get().At(m, -1) })
		wantPanic(t, "[2] with length 1", func() { list.Get().Insert(m, 2) })
		wantPanic(t, "[1] with length 1", func() { list.Get().Swap(m, 0, 1) })
		wantPanic(t, "[0:2] with length 1", func() { list.Get().Delete(m, 0, 2) })
		wantPanic(t, "[1:0] with length 1", func() { list.Get().Delete(m, 1, 0) })
		wantPanic(t, "negative", func() { list.Get().Grow(m, -1) })
	})
}

func TestImpossibleGrowthIsOutOfMemory(t *testing.T) {
	inHeap(t, func(m *tenure.Mutator) {
		for _, n := range []int{1 << 30, 1 << 32, math.MaxInt} {
			for _, grow := range []func() error{
				func() error { container.NewList[int](m).Grow(m, n); return nil },
				func() error { container.NewIntMap[int, int](m).Grow(m, n); return nil },
			} {
				if err := m.Try(grow); !errors.Is(err, tenure.ErrOutOfMemory) {
					t.Errorf("growing by %d: %v", n, err)
				}
			}
		}
	})
}

func TestContainersCannotBeHeldByValue(t *testing.T) {
	inHeap(t, func(m *tenure.Mutator) {
		for i, err := range []error{
			holding[container.List[int]](m), holding[container.IntMap[int, int]](m), holding[container.StringMap[int]](m),
			holding[container.IdentityMap[box, int]](m), holding[container.WeakMap[box]](m), holding[container.String](m),
		} {
			if err == nil || !strings.Contains(err.Error(), "refer to it with a Field") {
				t.Errorf("container %d: %v", i, err)
			}
		}
	})
}

func holding[T any](m *tenure.Mutator) error {
	_, err := tenure.LayoutOf[struct{ Inner T }](m.Heap())
	return err
}
