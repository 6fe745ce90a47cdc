package container_test

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/container"
)

func firstKeys[K any](m *tenure.Mutator, all iter.Seq2[K, *cell], most int) (keys []K) {
	for key := range all {
		if keys = append(keys, key); len(keys) == most {
			break
		}
		m.Poll()
	}
	return keys
}

// checkSorted grows a map and shrinks it again, beside a sorted slice.
func checkSorted[K cmp.Ordered](t *testing.T, m *tenure.Mutator, steps int, keyOf func(int) K) {
	t.Helper()
	random, sorted := rand.New(rand.NewPCG(5, uint64(steps))), tenure.Keep(m, container.NewSortedMap[K, cell](m))
	var keys []K
	var values []int
	same := func(what string, got, want []K) {
		if slices.Compare(got, want) != 0 {
			t.Fatalf("%T: %s is %v, want %v", keys, what, got, want)
		}
	}
	reversed := func(keys []K) []K { keys = slices.Clone(keys); slices.Reverse(keys); return keys }
	for step := 1; step <= steps; step++ {
		key, adding := keyOf(random.IntN(steps)), random.IntN(10) < 9 == (step < steps/2)
		if !adding && len(keys) > 0 && step%8 != 0 {
			key = keys[random.IntN(len(keys))]
		}
		at, had := slices.BinarySearch(keys, key)
		if v := sorted.Get().Get(m, key); (v != nil) != had || had && v.get(m) != values[at] {
			t.Fatalf("%T: step %d: Get(%v) is wrong", keys, step, key)
		}
		if step%(steps/50) == 0 {
			to, through := keyOf(random.IntN(steps)), at
			if had {
				through++
			}
			end, _ := slices.BinarySearch(keys, to)
			same("Range", firstKeys(m, sorted.Get().Range(m, key, to), 9), keys[at:max(at, min(end, at+9))])
			same("From", firstKeys(m, sorted.Get().From(m, key), 9), keys[at:min(len(keys), at+9)])
			same("DownFrom", firstKeys(m, sorted.Get().DownFrom(m, key), 9), reversed(keys[max(0, through-9):through]))
		}
		if step%(steps/4) == 0 {
			same("All", firstKeys(m, sorted.Get().All(m), -1), keys)
			same("Backward", firstKeys(m, sorted.Get().Backward(m), -1), reversed(keys))
		}
		switch {
		case adding && !had:
			m.Scope(func() {
				b := tenure.Keep(m, newBox(m, step))
				c := sorted.Get().Put(m, key)
				if c.get(m) != 0 {
					t.Fatalf("a new value is %d", c.get(m))
				}
				c.set(m, b.Get())
			})
			keys, values = slices.Insert(keys, at, key), slices.Insert(values, at, step)
		case !adding && sorted.Get().Delete(m, key) != had:
			t.Fatalf("%T: step %d: Delete(%v) is not %v", keys, step, key, had)
		case !adding && had:
			keys, values = slices.Delete(keys, at, at+1), slices.Delete(values, at, at+1)
		}
		if sorted.Get().Len() != len(keys) {
			t.Fatalf("%T: step %d: the length is %d, want %d", keys, step, sorted.Get().Len(), len(keys))
		}
	}
}

func awkwardText(i int) string {
	return []string{"", "shared prefix ", "a longer shared prefix", "eight by", strings.Repeat("\xff", 15)}[i%5] + []string{"", "\x00", fmt.Sprint(i), fmt.Sprint(-i)}[i%4]
}

func TestSortedMapAgreesWithASlice(t *testing.T) {
	everywhere(t, func(t *testing.T, m *tenure.Mutator, steps int) { checkSorted(t, m, max(steps, 300), awkwardText) })
	inHeap(t, func(m *tenure.Mutator) {
		type age int16
		floats := []float64{math.NaN(), math.Inf(-1), math.Inf(1), 0, math.Copysign(0, -1)}
		float := func(i int) float64 {
			if i%7 == 0 {
				return floats[i%len(floats)]
			}
			return float64(i-500) / 3
		}
		checkSorted(t, m, 40_000, awkwardText)
		checkSorted(t, m, 40_000, func(i int) int { return i - 9000 })
		checkSorted(t, m, 1000, func(i int) uint64 { return -uint64(i % 400) })
		checkSorted(t, m, 1000, func(i int) age { return age(i * 99) })
		checkSorted(t, m, 1000, func(i int) uint8 { return uint8(i) })
		checkSorted(t, m, 1000, float)
		checkSorted(t, m, 1000, func(i int) float32 { return float32(float(i)) })
	})
}

func TestSortedLoopSeesChangesAheadOfIt(t *testing.T) {
	inHeap(t, func(m *tenure.Mutator) {
		set, next := tenure.Keep(m, container.NewSortedMap[int, struct{}](m)), 0
		for key := 0; key < 30_000; key += 3 {
			set.Get().Put(m, key)
		}
		for key := range set.Get().All(m) {
			if key != next {
				t.Fatalf("the key is %d, want %d", key, next)
			}
			if next += 2; key < 20_000 {
				set.Get().Put(m, next)
				set.Get().Delete(m, key+1)
				set.Get().Delete(m, key)
			} else {
				set.Get().Clear(m)
			}
		}
		if next != 20_002 {
			t.Errorf("the loop ended before %d", next)
		}
	})
}

func TestSortedMapIsAllOrNothing(t *testing.T) {
	inHeap(t, func(m *tenure.Mutator) {
		sorted := tenure.Keep(m, container.NewSortedMap[string, cell](m))
		state := func() string { return fmt.Sprint(sorted.Get().Len(), firstKeys(m, sorted.Get().All(m), -1)) }
		for i := range 150 {
			if failEach(t, m, state, func() { sorted.Get().Put(m, fmt.Sprintf("%020d", i)) }) == 0 {
				t.Fatal("Put allocated nothing")
			}
		}
	})
}
