package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/tidwall/btree"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/container"
)

// scanLength is how many entries a range scan reads.
const scanLength = 100

// sortedTimes is what filling, looking up, scanning and emptying took, and a sum of what was found.
type sortedTimes struct {
	each [4]time.Duration
	sum  int
}

// A sortedLoad has keys that are added and deleted so many times. They come in enough random
// orders that the processor cannot learn the branches of a small map by heart.
type sortedLoad[K cmp.Ordered] struct {
	orders [][]K
	probes []K
	fills  int
}

func (l *sortedLoad[K]) measure(fill, empty func([]K), lookUp, scan func([]K) int) (t sortedTimes) {
	for round := range l.fills {
		t.each[0] += timed(func() { fill(l.orders[round%len(l.orders)]) })
		if round == 0 {
			t.each[1] = timed(func() { t.sum += lookUp(l.probes) })
			t.each[2] = timed(func() { t.sum += scan(l.probes[:len(l.probes)/10]) })
		}
		t.each[3] += timed(func() { empty(l.orders[round%len(l.orders)]) })
	}
	return t
}

func (l *sortedLoad[K]) inGo() sortedTimes {
	var tree btree.Map[K, int]
	return l.measure(func(keys []K) {
		for i, key := range keys {
			tree.Set(key, i)
		}
	}, func(keys []K) {
		for _, key := range keys {
			tree.Delete(key)
		}
	}, func(keys []K) (sum int) {
		for _, key := range keys {
			v, _ := tree.Get(key)
			sum += v
		}
		return sum
	}, func(keys []K) (sum int) {
		for _, key := range keys {
			left := scanLength
			tree.Ascend(key, func(_ K, v int) bool { sum += v; left--; return left > 0 })
		}
		return sum
	})
}

func (l *sortedLoad[K]) inHeap(m *tenure.Mutator) sortedTimes {
	tree := tenure.Keep(m, container.NewSortedMap[K, int](m))
	return l.measure(func(keys []K) {
		for i, key := range keys {
			*tree.Get().Put(m, key) = i
		}
	}, func(keys []K) {
		for _, key := range keys {
			tree.Get().Delete(m, key)
		}
	}, func(keys []K) (sum int) {
		for _, key := range keys {
			sum += *tree.Get().Get(m, key)
		}
		return sum
	}, func(keys []K) (sum int) {
		for _, key := range keys {
			left := scanLength
			for _, v := range tree.Get().From(m, key) {
				sum += *v
				if left--; left == 0 {
					break
				}
			}
		}
		return sum
	})
}

func compareSortedMaps(out io.Writer, s settings) error {
	fmt.Fprintln(out, "sorted map\tentries\toperation\ttidwall/btree ns\tTenure ns\tratio")
	for _, n := range []int{min(1000, s.entries), s.entries} {
		var err error
		if strings.Contains(s.keys, "int") {
			err = compareSorted(out, s, "integer keys", n, func(i int) int { return i * 7919 })
		}
		if strings.Contains(s.keys, "short") && err == nil {
			err = compareSorted(out, s, "12-byte keys", n, func(i int) string { return fmt.Sprintf("key:%08d", i) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func compareSorted[K cmp.Ordered](out io.Writer, s settings, name string, entries int, key func(int) K) error {
	random, operations := rand.New(rand.NewPCG(5, 6)), min(s.entries, 500_000)
	l := &sortedLoad[K]{fills: max(1, operations/entries)}
	l.orders = make([][]K, min(l.fills, 64))
	for n := range l.orders {
		for _, i := range random.Perm(entries) {
			l.orders[n] = append(l.orders[n], key(i))
		}
	}
	for range operations {
		l.probes = append(l.probes, key(random.IntN(entries)))
	}
	var times [4][2][]time.Duration
	if err := inNewHeap(tenure.Config{MaxHeap: 16*config.MB + 150*tenure.Bytes(entries)}, func(m *tenure.Mutator) error {
		for range s.rounds {
			var both [2]sortedTimes
			m.Blocking(func() { both[0] = l.inGo() })
			both[1] = tenure.Scope(m, func() sortedTimes { return l.inHeap(m) })
			if both[0].sum != both[1].sum {
				return errors.New("the two maps disagree")
			}
			for i := range times {
				times[i][0], times[i][1] = append(times[i][0], both[0].each[i]), append(times[i][1], both[1].each[i])
			}
		}
		return nil
	}); err != nil {
		return err
	}
	counts := [4]int{l.fills * entries, operations, max(1, operations/10), l.fills * entries}
	for i, operation := range []string{"put", "get", "scan of 100", "delete"} {
		theirs, ours := nanosEach(times[i][0], counts[i]), nanosEach(times[i][1], counts[i])
		fmt.Fprintf(out, "%s\t%d\t%s\t%.1f\t%.1f\t%.2f\n", name, entries, operation, theirs, ours, ours/theirs)
	}
	return nil
}
