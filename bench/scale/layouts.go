package main

import (
	"strconv"

	"github.com/tenure-gc/tenure"
)

var layouts = []feature{
	{"layouts: define", "layout", 10_000, func(t *trial, m *tenure.Mutator, n int) {
		spec := tenure.Spec{Name: "Class", Fields: fields(0, 4)}
		t.time(n, func() {
			for range n {
				define(m, spec).New(m)
			}
		})
	}},
	{"layouts: define with owners, unload", "layout", 10_000, func(t *trial, m *tenure.Mutator, n int) {
		t.time(n, func() {
			m.Scope(func() { defineOwned(m, n) })
			m.Collect()
		})
	}},
	{"layouts: young pause beside N owned", "pause", 10_000, func(t *trial, m *tenure.Mutator, n int) {
		defineOwned(m, n)
		t.timeYoungPauses(m)
	}},
	{"layouts: one with N fields", "field", 5_000, func(t *trial, m *tenure.Mutator, n int) {
		spec := tenure.Spec{Name: "Wide", Fields: fields(0, n)}
		t.time(n, func() {
			tenure.Keep(m, define(m, spec).New(m))
			m.CollectYoung()
		})
	}},
	{"layouts: each extends the last", "field", 200, func(t *trial, m *tenure.Mutator, n int) {
		var last *tenure.DynamicLayout
		t.time(n*(n+1)/2, func() { // each has the fields of all before it
			for i := range n {
				last = define(m, tenure.Spec{Name: "Shape", Base: last, Fields: fields(i, 1)})
			}
		})
	}},
	{"layouts: look up a Go type", "lookup", 200_000, func(t *trial, _ *tenure.Mutator, n int) {
		t.time(n, func() {
			for range n {
				if _, err := tenure.LayoutOf[node](t.heap); err != nil {
					t.check(err)
				}
			}
		})
	}},
}

func define(m *tenure.Mutator, spec tenure.Spec) *tenure.DynamicLayout {
	l, err := m.DefineLayout(spec)
	if err != nil {
		panic(err) // the specs are this program's own
	}
	return l
}

// defineOwned defines layouts whose owners live as long as the caller's scope.
func defineOwned(m *tenure.Mutator, n int) {
	owners, some := newNodes(m, n), fields(0, 4)
	for i := range n {
		define(m, tenure.Spec{Name: "Class", Fields: some, Owner: owners.at(m, i)})
	}
}

func fields(first, n int) []tenure.FieldSpec {
	all := make([]tenure.FieldSpec, n)
	for i := range all {
		all[i] = tenure.FieldSpec{Name: "f" + strconv.Itoa(first+i), Kind: tenure.RefKind}
	}
	return all
}
