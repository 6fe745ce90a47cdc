package container_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/container"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

// A note is a value that refers to its own key.
type note struct {
	key tenure.WideField[box]
	n   int
}

type weakBoxes = tenure.Handle[container.WeakMap[box]]

func notes(m *tenure.Mutator, table weakBoxes) map[int]int {
	layout, _ := tenure.LayoutOf[note](m.Heap())
	all := map[int]int{}
	for key, value := range table.Get().All(m) {
		n := layout.Cast(value.Ref())
		if got, _ := table.Get().Get(m, key); got != value || n.key.Get(m) != key {
			panic(fmt.Sprintf("key %d has the wrong value", key.n))
		}
		all[key.n] = n.n
	}
	return all
}

func annotate(m *tenure.Mutator, table weakBoxes, key tenure.Handle[box], number int) {
	n := tenure.NewObject[note](m)
	n.key.Set(m, key.Get())
	n.n = number
	table.Get().Set(m, key.Get(), tenure.ValueOf(n))
}

func TestWeakMapAgreesWithGo(t *testing.T) {
	everywhere(t, func(t *testing.T, m *tenure.Mutator, steps int) {
		random := rand.New(rand.NewPCG(3, uint64(steps)))
		table, key := tenure.Keep(m, container.NewWeakMap[box](m)), tenure.Keep[box](m, nil)
		live, model := tenure.Keep(m, tenure.NewArray[tenure.WideField[box]](m, steps/8)), map[int]int{}
		for step := 1; step <= steps; step++ {
			i, op := random.IntN(steps/8), random.IntN(10)
			if old := live.Get().At(i).Get(m); old == nil || op < 2 { // let the key die
				if old != nil {
					delete(model, old.n)
				}
				key.Set(newBox(m, step))
				live.Get().At(i).Set(m, key.Get())
			}
			key.Set(live.Get().At(i).Get(m))
			_, had := model[key.Get().n]
			if _, has := table.Get().Get(m, key.Get()); has != had {
				t.Fatalf("step %d: Get is not %v", step, had)
			}
			if op < 8 {
				annotate(m, table, key, step)
				model[key.Get().n] = step
			} else if delete(model, key.Get().n); table.Get().Delete(m, key.Get()) != had {
				t.Fatalf("step %d: Delete is not %v", step, had)
			}
			if step%(steps/5) == 0 {
				m.Collect()
				if got := notes(m, table); !maps.Equal(got, model) || table.Get().Len(m) != len(model) {
					t.Fatalf("after step %d the map has %d entries, %v, want %v", step, table.Get().Len(m), got, model)
				}
			}
		}
	})
}

func TestWeakMapChainLivesAndDiesWithItsHead(t *testing.T) {
	const length = 50_000
	inHeap(t, func(m *tenure.Mutator) {
		table, head := tenure.Keep(m, container.NewWeakMap[box](m)), tenure.Keep(m, newBox(m, 0))
		for i := range length {
			next := tenure.Scope(m, func() *box {
				key := tenure.Keep(m, newBox(m, i))
				table.Get().Set(m, key.Get(), tenure.ValueOf(head.Get()))
				return key.Get()
			})
			head.Set(next)
		}
		for _, want := range []int{length, 0} {
			if m.Collect(); table.Get().Len(m) != want {
				t.Fatalf("%d entries, want %d", table.Get().Len(m), want)
			}
			head.Set(nil)
		}
	})
}

func TestWeakMapIsAllOrNothing(t *testing.T) {
	inHeap(t, func(m *tenure.Mutator) {
		table, key := tenure.Keep(m, container.NewWeakMap[box](m)), tenure.Keep[box](m, nil)
		live, failures := tenure.Keep(m, container.NewList[tenure.WideField[box]](m)), 0
		state := func() string { return fmt.Sprint(table.Get().Len(m), notes(m, table)) }
		for i := range 12 {
			key.Set(newBox(m, i))
			live.Get().Push(m).Set(m, key.Get())
			failures += failEach(t, m, state, func() { annotate(m, table, key, i) })
		}
		if failures < 2*12+1 || table.Get().Len(m) != 12 {
			t.Errorf("Set failed %d times, and left %s", failures, state())
		}
	})
}

func TestWeakMapHasNoNilKey(t *testing.T) {
	inHeap(t, func(m *tenure.Mutator) {
		table := tenure.Keep(m, container.NewWeakMap[box](m))
		wantPanic(t, "key of a WeakMap is nil", func() { table.Get().Set(m, nil, tenure.Int(1)) })
		if _, ok := table.Get().Get(m, nil); ok || table.Get().Delete(m, nil) {
			t.Error("nil has an entry")
		}
	})
}

func TestDeadEntriesCauseNoOutOfMemory(t *testing.T) {
	const limit = 6 << 20
	heaptest.Each(t, heaptest.Collectors(), func(t *testing.T, cfg tenure.Config) {
		cfg.MaxHeap = limit
		heaptest.OpenUnverified(t, cfg).Run(func(m *tenure.Mutator) {
			table := tenure.Keep(m, container.NewWeakMap[box](m))
			fill := func(window, sets int) *tenure.Array[tenure.WideField[box]] {
				return tenure.Scope(m, func() *tenure.Array[tenure.WideField[box]] {
					live := tenure.Keep(m, tenure.NewArray[tenure.WideField[box]](m, window))
					for i := range sets {
						key := newBox(m, i)
						live.Get().At(i%window).Set(m, key)
						table.Get().Set(m, key, tenure.Int(1))
					}
					return live.Get()
				})
			}
			fill(10_000, 150_000)
			// Two thirds of the heap die but for one key, and the map is not used again.
			survivor := tenure.Keep(m, fill(45_000, 45_000).At(0).Get(m))
			ballast := tenure.Keep(m, container.NewList[tenure.WideField[container.String]](m))
			for range limit * 7 / 10 / 4096 {
				ballast.Get().Grow(m, 1)
				s := container.MakeString(m, 4096)
				ballast.Get().Push(m).Set(m, s) //tenure:ignore Grow has made room
			}
			if _, ok := table.Get().Get(m, survivor.Get()); !ok {
				t.Error("the live key is gone")
			}
		})
	})
}
