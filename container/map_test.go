package container_test

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/container"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
)

type anyMap[T, K any] interface {
	*T
	Len() int
	Get(*tenure.Mutator, K) *cell
	Put(*tenure.Mutator, K) *cell
	Delete(*tenure.Mutator, K) bool
	Grow(*tenure.Mutator, int)
	Clear(*tenure.Mutator)
	All(*tenure.Mutator) iter.Seq2[K, *cell]
}

// A numbered map is any kind of map, with its keys numbered from 0 to keyCount.
type numbered struct {
	length      func() int
	get, put    func(key int) *cell
	remove      func(key int) bool
	grow        func(n int)
	clear       func()
	all         iter.Seq2[int, *cell]
	allocations int // at least, to put 50 keys
}

const keyCount = 200

func number[T, K any, M anyMap[T, K]](m *tenure.Mutator, key func(int) K, numberOf func(K) int) numbered {
	h := tenure.Keep(m, tenure.NewObject[T](m))
	return numbered{
		length: func() int { return M(h.Get()).Len() },
		get:    func(i int) *cell { return M(h.Get()).Get(m, key(i)) },
		put:    func(i int) *cell { return M(h.Get()).Put(m, key(i)) },
		remove: func(i int) bool { return M(h.Get()).Delete(m, key(i)) },
		grow:   func(n int) { M(h.Get()).Grow(m, n) },
		clear:  func() { M(h.Get()).Clear(m) },
		all: func(yield func(int, *cell) bool) {
			for k, c := range M(h.Get()).All(m) {
				if !yield(numberOf(k), c) {
					return
				}
			}
		},
		allocations: 15,
	}
}

var kinds = map[string]func(*tenure.Mutator) numbered{
	"IntMap": func(m *tenure.Mutator) numbered {
		return number[container.IntMap[int16, cell]](m, func(i int) int16 { return int16(i - 20) }, func(k int16) int { return int(k) + 20 })
	},
	"StringMap": func(m *tenure.Mutator) numbered {
		x := number[container.StringMap[cell]](m, func(i int) string { return strings.Repeat("0", i%40) + strconv.Itoa(i) }, func(k string) int {
			i, _ := strconv.Atoi(k)
			return i
		})
		x.allocations += 9
		return x
	},
	"IdentityMap": func(m *tenure.Mutator) numbered {
		keys := tenure.Keep(m, tenure.NewArray[tenure.WideField[box]](m, keyCount))
		for i := 1; i < keyCount; i++ { // key 0 is nil
			b := newBox(m, i)
			keys.Get().At(i).Set(m, b)
		}
		return number[container.IdentityMap[box, cell]](m, func(i int) *box { return keys.Get().At(i).Get(m) }, func(k *box) int {
			if k == nil {
				return 0
			}
			return k.n
		})
	},
}

func (x numbered) contents(m *tenure.Mutator) map[int]int {
	all, count := map[int]int{}, 0
	for key, c := range x.all {
		all[key] = c.get(m)
		count++
	}
	for key := range keyCount {
		n, ok := all[key]
		if c := x.get(key); ok != (c != nil) || ok && c.get(m) != n {
			panic(fmt.Sprintf("Get and All disagree on key %d", key))
		}
	}
	if count != len(all) || count != x.length() {
		panic(fmt.Sprintf("All yields %d entries with %d keys, and Len is %d", count, len(all), x.length()))
	}
	return all
}

func TestMapsAgreeWithGo(t *testing.T) {
	for name, open := range kinds {
		t.Run(name, func(t *testing.T) {
			everywhere(t, func(t *testing.T, m *tenure.Mutator, steps int) {
				random := rand.New(rand.NewPCG(2, uint64(steps)))
				x, b, model := open(m), tenure.Keep[box](m, nil), map[int]int{}
				for step := 1; step <= steps; step++ {
					key := random.IntN(min(keyCount, steps/4))
					before, had := model[key]
					switch op := random.IntN(50); {
					case step == steps/3:
						x.clear()
						clear(model)
					case op == 0:
						x.grow(key)
					case op < 35:
						b.Set(newBox(m, step))
						c := x.put(key)
						if c.get(m) != before {
							t.Fatalf("step %d: Put(%d) finds %d, want %d", step, key, c.get(m), before)
						}
						c.set(m, b.Get())
						model[key] = step
					case x.remove(key) != had:
						t.Fatalf("step %d: Delete(%d) is not %v", step, key, had)
					default:
						delete(model, key)
					}
					if step%25 == 0 && !maps.Equal(x.contents(m), model) {
						t.Fatalf("after step %d the map is %v, want %v", step, x.contents(m), model)
					}
				}
			})
		})
	}
}

func TestMapLoopMayChangeTheMap(t *testing.T) {
	for name, open := range kinds {
		heaptest.Open(t, config.Config{Checks: config.Checks{YoungEvery: 1}}).Run(func(m *tenure.Mutator) {
			x := open(m)
			for key := range 40 {
				x.put(key)
			}
			seen := map[int]int{}
			for key := range x.all {
				if seen[key]++; key < 40 {
					x.remove(key ^ 1)
					for extra := range 4 { // enough to grow twice
						x.put(40 + 4*key + extra)
					}
				}
			}
			for key := 0; key < 40; key += 2 {
				if seen[key]+seen[key+1] != 1 {
					t.Errorf("%s: keys %d and %d, which delete each other, came %d and %d times", name, key, key+1, seen[key], seen[key+1])
				}
			}
			turns := 0
			for range x.all {
				x.clear()
				turns++
			}
			if turns != 1 {
				t.Errorf("%s: the loop took %d turns, though the first cleared the map", name, turns)
			}
		})
	}
}

func TestMapsAreAllOrNothing(t *testing.T) {
	for name, open := range kinds {
		inHeap(t, func(m *tenure.Mutator) {
			x, b, failures := open(m), tenure.Keep[box](m, nil), 0
			state := func() string { return fmt.Sprint(x.contents(m)) }
			for key := range 50 {
				b.Set(newBox(m, key+1))
				failures += failEach(t, m, state, func() { x.put(key).set(m, b.Get()) })
			}
			x.remove(7)
			failures += failEach(t, m, state, func() { x.grow(1000) })
			if failures < x.allocations+3 || len(x.contents(m)) != 49 {
				t.Errorf("%s failed %d times, and is left as %s", name, failures, state())
			}
		})
	}
}

func TestInterruptLeavesMapWhole(t *testing.T) {
	const full = 5 << 14 // the next Put grows it, over several safepoints
	heap := heaptest.Open(t, config.Config{MaxHeap: 64 * config.MB})
	var table tenure.Global[container.IntMap[int, int]]
	heap.Run(func(m *tenure.Mutator) {
		table = tenure.NewGlobal(m, container.NewIntMap[int, int](m))
		for i := range full {
			*table.Get(m).Put(m, i) = i
		}
	})
	err := heap.Do(func(m *tenure.Mutator) error {
		m.SetBudget(3 * config.MB) // enough for the entries, but not for the rest
		table.Get(m).Put(m, -1)
		return nil
	})
	if !errors.Is(err, tenure.ErrBudget) {
		t.Fatalf("Do returned %v", err)
	}
	heap.Run(func(m *tenure.Mutator) {
		if table.Get(m).Len() != full || table.Get(m).Get(m, -1) != nil {
			t.Fatal("the interrupted Put left a trace")
		}
		*table.Get(m).Put(m, full) = full
		for i := range full + 1 {
			if v := table.Get(m).Get(m, i); v == nil || *v != i {
				t.Fatalf("key %d is lost", i)
			}
		}
	})
}

// A full map under churn has the longest probes, and every count of overflows in use.
func TestMapOfSteadySizeNeverAllocates(t *testing.T) {
	inHeap(t, func(m *tenure.Mutator) {
		for _, size := range []int{5, 10, 20, 1280} {
			m.Scope(func() {
				table := tenure.Keep(m, container.NewIntMap[int, int](m))
				table.Get().Grow(m, size)
				before := m.Allocated()
				for i := range 50_000 {
					if table.Get().Delete(m, i-size) != (i >= size) || table.Get().Get(m, i) != nil {
						t.Fatalf("size %d: wrong at key %d", size, i)
					}
					table.Get().Put(m, i)
				}
				if grew := m.Allocated() - before; grew != 0 {
					t.Errorf("size %d: allocated %d bytes", size, grew)
				}
			})
		}
	})
}

func TestStringKeysDifferInEveryByte(t *testing.T) {
	inHeap(t, func(m *tenure.Mutator) {
		table := tenure.Keep(m, container.NewStringMap[int](m))
		var keys []string
		for length := range 50 {
			zeros := strings.Repeat("\x00", length)
			keys = append(keys, zeros)
			for i := range length {
				keys = append(keys, zeros[:i]+"\x01"+zeros[i+1:], zeros[:i]+"\xff"+zeros[i+1:])
			}
		}
		for i, key := range keys {
			*table.Get().Put(m, key) = i
		}
		next := 0
		for key, i := range table.Get().All(m) {
			if *i != next || key != keys[next] || table.Get().Get(m, key) != i {
				t.Fatalf("entry %d is %q: %d, want %q", next, key, *i, keys[next])
			}
			next++
		}
		if next != len(keys) {
			t.Errorf("%d entries, want %d", next, len(keys))
		}
	})
}

func TestNothingAllocatesInGo(t *testing.T) {
	heaptest.OpenUnverified(t, config.Config{}).Run(func(m *tenure.Mutator) {
		long := strings.Repeat("long", 20)
		table, text := tenure.Keep(m, container.NewStringMap[int](m)), tenure.Keep(m, container.NewString(m, long))
		ints := tenure.Keep(m, container.NewIntMap[int, int](m))
		allocations := testing.AllocsPerRun(100, func() {
			for _, key := range [...]string{"short", long} {
				*table.Get().Put(m, key) = text.Get().Compare(key)
				if table.Get().Get(m, key) == nil || !table.Get().Delete(m, key) || text.Get().Equal(key) != (key == long) {
					t.Error("wrong answer for", key)
				}
			}
			*ints.Get().Put(m, 1)++
			for _, n := range ints.Get().All(m) {
				*n++
			}
		})
		if allocations != 0 {
			t.Errorf("%v allocations", allocations)
		}
	})
}

// A key that is new is young, and moves at each safepoint of the Put that adds it.
func TestIdentityKeyMayMoveDuringPut(t *testing.T) {
	everywhere(t, func(t *testing.T, m *tenure.Mutator, steps int) {
		table := tenure.Keep(m, container.NewIdentityMap[box, int](m))
		for i := range steps {
			key := newBox(m, i)
			*table.Get().Put(m, key) = i
		}
		for key, i := range table.Get().All(m) {
			if key.n != *i || table.Get().Get(m, key) != i {
				t.Fatalf("the key of entry %d is %d", *i, key.n)
			}
		}
	})
}

func TestTakingTheFirstEntryAgainAndAgainFindsEachOnce(t *testing.T) {
	for name, newMap := range kinds {
		heaptest.OpenUnverified(t, tenure.Config{}).Run(func(m *tenure.Mutator) {
			x, taken := newMap(m), map[int]int{}
			for key := range keyCount / 2 {
				x.put(key)
			}
			for next := keyCount / 2; x.length() > 0; {
				first := -1
				for first = range x.all {
					break
				}
				if taken[first]++; !x.remove(first) {
					t.Fatalf("%s: the first of %d entries is %d", name, x.length(), first)
				}
				if len(taken)%3 != 0 && next < keyCount { // which lands before the first entry
					x.put(next)
					next++
				}
			}
			if len(taken) != keyCount {
				t.Errorf("%s: took %d keys of %d", name, len(taken), keyCount)
			}
		})
	}
}
