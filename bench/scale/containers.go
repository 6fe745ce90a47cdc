package main

import (
	"strconv"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/container"
)

var containers = []feature{
	{"List: push, iterate, pop", "element", 200_000, func(t *trial, m *tenure.Mutator, n int) {
		list, sum := tenure.Keep(m, container.NewList[int](m)), 0
		t.time(n, func() {
			for range n {
				*list.Get().Push(m) = 1
			}
			for _, v := range list.Get().All(m) {
				sum += *v
			}
			for i := n; i > 0; i-- {
				list.Get().Delete(m, i-1, i)
			}
		})
		t.expect("elements", sum, n)
	}},
	{"IntMap: put, get, delete", "entry", 50_000, func(t *trial, m *tenure.Mutator, n int) {
		table := tenure.Keep(m, container.NewIntMap[int, int](m))
		t.timeMap(n,
			func(i int) { *table.Get().Put(m, i<<20) = i },
			func(i int) bool { return table.Get().Get(m, i<<20) != nil && table.Get().Delete(m, i<<20) })
	}},
	{"IntMap: churn at a size of N", "turn", 50_000, func(t *trial, m *tenure.Mutator, n int) {
		table := tenure.Keep(m, container.NewIntMap[int, int](m))
		t.time(3*n, func() {
			for i := range 3 * n {
				table.Get().Put(m, i)
				table.Get().Delete(m, i-n)
			}
		})
		t.expect("entries", table.Get().Len(), n)
	}},
	{"IntMap: drain N, one loop for each", "entry", 2_000, func(t *trial, m *tenure.Mutator, n int) {
		table := tenure.Keep(m, container.NewIntMap[int, int](m))
		t.timeMap(n, func(i int) { table.Get().Put(m, i) }, func(int) bool {
			for key := range table.Get().All(m) {
				return table.Get().Delete(m, key)
			}
			return false
		})
	}},
	{"StringMap: put, get, delete", "entry", 30_000, func(t *trial, m *tenure.Mutator, n int) {
		table, keys := tenure.Keep(m, container.NewStringMap[int](m)), make([]string, n)
		for i := range keys {
			keys[i] = "a prefix that all of them share " + strconv.Itoa(i)
		}
		t.timeMap(n,
			func(i int) { *table.Get().Put(m, keys[i]) = i },
			func(i int) bool { return table.Get().Get(m, keys[i]) != nil && table.Get().Delete(m, keys[i]) })
	}},
	{"IdentityMap: put, get, delete", "entry", 30_000, func(t *trial, m *tenure.Mutator, n int) {
		table, keys := tenure.Keep(m, container.NewIdentityMap[tenure.Object, int](m)), newNodes(m, n)
		t.timeMap(n,
			func(i int) { *table.Get().Put(m, keys.at(m, i)) = i },
			func(i int) bool {
				return table.Get().Get(m, keys.at(m, i)) != nil && table.Get().Delete(m, keys.at(m, i))
			})
	}},
	{"WeakMap: set, die, sweep", "entry", 20_000, func(t *trial, m *tenure.Mutator, n int) {
		table, keys := tenure.Keep(m, container.NewWeakMap[tenure.Object](m)), newNodes(m, n)
		t.time(n, func() {
			for i := range n {
				table.Get().Set(m, keys.at(m, i), tenure.ValueOf(keys.at(m, i)))
			}
			keys.Set(nil)
			m.Collect()
			t.expect("entries", table.Get().Len(m), 0)
		})
	}},
	{"String: make, join, slice", "string", 100_000, func(t *trial, m *tenure.Mutator, n int) {
		t.time(n, func() {
			for range n {
				s := container.NewString(m, "some words")
				s.Concat(m, s).Slice(m, 5, 15)
			}
		})
	}},
}

func (t *trial) timeMap(n int, put func(i int), take func(i int) bool) {
	taken := 0
	t.time(n, func() {
		for i := range n {
			put(i)
		}
		for i := range n {
			if take(i) {
				taken++
			}
		}
	})
	t.expect("entries", taken, n)
}
