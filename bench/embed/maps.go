package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/container"
)

// A mapLoad is the work for one kind of key. Maps are filled from empty, with no hint
// of their size, and keys are looked up in random order.
type mapLoad[K comparable] struct {
	keys, present, missing []K
	fills, passes          int
}

// mapTimes is what one map took.
type mapTimes struct {
	fill, hit, miss time.Duration
	sum             int // of what was found
}

func newMapLoad[K comparable](entries, operations int, key func(int) K) *mapLoad[K] {
	// So many that the processor cannot learn the branches of a small map by heart.
	probes := min(max(entries, 1<<16), operations)
	l := &mapLoad[K]{fills: max(1, operations/entries), passes: operations / probes}
	for i := range entries {
		l.keys = append(l.keys, key(i))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range probes {
		i := random.IntN(entries)
		l.present, l.missing = append(l.present, key(i)), append(l.missing, key(entries+i))
	}
	return l
}

func (l *mapLoad[K]) measure(fill func(), lookUp func(keys []K) int) (t mapTimes) {
	runtime.GC()
	t.fill = repeated(l.fills, fill)
	runtime.GC()
	t.hit = repeated(l.passes, func() { t.sum += lookUp(l.present) })
	t.miss = repeated(l.passes, func() { t.sum += lookUp(l.missing) })
	return t
}

// The loops are written out for each type, so that none pays for an indirect call.

func goInts(l *mapLoad[int]) mapTimes {
	var table map[int]int
	return l.measure(func() {
		table = map[int]int{}
		for i, key := range l.keys {
			table[key] = i
		}
	}, func(keys []int) (sum int) {
		for _, key := range keys {
			sum += table[key]
		}
		return sum
	})
}

func goStrings(l *mapLoad[string]) mapTimes {
	var table map[string]int
	return l.measure(func() {
		table = map[string]int{}
		for i, key := range l.keys {
			table[key] = i
		}
	}, func(keys []string) (sum int) {
		for _, key := range keys {
			sum += table[key]
		}
		return sum
	})
}

func tenureInts(m *tenure.Mutator, l *mapLoad[int]) mapTimes {
	table := tenure.Keep[container.IntMap[int, int]](m, nil)
	return l.measure(func() {
		table.Set(container.NewIntMap[int, int](m))
		for i, key := range l.keys {
			*table.Get().Put(m, key) = i
		}
	}, func(keys []int) (sum int) {
		t := table.Get()
		for _, key := range keys {
			if v := t.Get(m, key); v != nil {
				sum += *v
			}
		}
		return sum
	})
}

func tenureStrings(m *tenure.Mutator, l *mapLoad[string]) mapTimes {
	table := tenure.Keep[container.StringMap[int]](m, nil)
	return l.measure(func() {
		table.Set(container.NewStringMap[int](m))
		for i, key := range l.keys {
			*table.Get().Put(m, key) = i
		}
	}, func(keys []string) (sum int) {
		t := table.Get()
		for _, key := range keys {
			if v := t.Get(m, key); v != nil {
				sum += *v
			}
		}
		return sum
	})
}

func compareMaps(out io.Writer, s settings) error {
	fmt.Fprintln(out, "map\tentries\toperation\tGo ns\tTenure ns\tTenure/Go")
	text := func(format string) func(int) string { return func(i int) string { return fmt.Sprintf(format, i) } }
	for _, n := range []int{min(1000, s.entries), s.entries} {
		for keys := range strings.SplitSeq(s.keys, ",") {
			var err error
			switch keys {
			case "int":
				err = compareMap(out, s, "integer keys", newMapLoad(n, s.entries, func(i int) int { return i * 7919 }), goInts, tenureInts)
			case "short":
				err = compareMap(out, s, "12-byte keys", newMapLoad(n, s.entries, text("key:%08d")), goStrings, tenureStrings)
			case "long":
				err = compareMap(out, s, "32-byte keys", newMapLoad(n, s.entries, text("tenant/eu-west/sessions/%08d")), goStrings, tenureStrings)
			default:
				err = fmt.Errorf("no kind of key is named %q; there are int, short and long", keys)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func compareMap[K comparable](out io.Writer, s settings, name string, l *mapLoad[K],
	inGo func(*mapLoad[K]) mapTimes, inHeap func(*tenure.Mutator, *mapLoad[K]) mapTimes,
) error {
	// One heap serves every round, so that it has touched its pages, as Go's has.
	var fill, hit, miss [2][]time.Duration
	if err := inNewHeap(tenure.Config{MaxHeap: 16*config.MB + 300*tenure.Bytes(len(l.keys))}, func(m *tenure.Mutator) error {
		for range s.rounds {
			var both [2]mapTimes
			m.Blocking(func() { both[0] = inGo(l) })
			both[1] = tenure.Scope(m, func() mapTimes { return inHeap(m, l) })
			if both[0].sum != both[1].sum {
				return errors.New("the two maps disagree")
			}
			for i, t := range both {
				fill[i], hit[i], miss[i] = append(fill[i], t.fill), append(hit[i], t.hit), append(miss[i], t.miss)
			}
		}
		return nil
	}); err != nil {
		return err
	}
	row := func(operation string, times [2][]time.Duration, count int) {
		theirs, ours := nanosEach(times[0], count), nanosEach(times[1], count)
		fmt.Fprintf(out, "%s\t%d\t%s\t%.1f\t%.1f\t%.2f\n", name, len(l.keys), operation, theirs, ours, ours/theirs)
	}
	row("fill", fill, l.fills*len(l.keys))
	row("hit", hit, l.passes*len(l.present))
	row("miss", miss, l.passes*len(l.missing))
	return nil
}

func inNewHeap(cfg tenure.Config, f func(*tenure.Mutator) error) error {
	heap, err := tenure.New(cfg)
	if err != nil {
		return err
	}
	return errors.Join(heap.Do(f), heap.Close())
}
