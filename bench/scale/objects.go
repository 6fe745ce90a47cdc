package main

import (
	"errors"

	"github.com/tenure-gc/tenure"
)

var objects = []feature{
	{"list: build, collect, walk", "node", 1_000_000, func(t *trial, m *tenure.Mutator, n int) {
		t.time(n, func() {
			list, length := newList(m, n), 0
			m.Collect()
			for at := list.Get(); at != nil; at = at.Next.Get(m) {
				length++
			}
			t.expect("nodes", length, n)
		})
	}},
	{"list: the same, dynamic", "node", 1_000_000, func(t *trial, m *tenure.Mutator, n int) {
		l := define(m, tenure.Spec{Name: "Node", Fields: []tenure.FieldSpec{{Name: "next", Kind: tenure.RefKind}}})
		next, list, length := l.Offset("next"), tenure.Keep[tenure.Object](m, nil), 0
		t.time(n, func() {
			for range n {
				obj := l.New(m)
				m.SetRef(obj, next, list.Get())
				list.Set(obj)
			}
			m.Collect()
			for at := list.Get(); at != nil; at = m.GetRef(at, next) {
				length++
			}
		})
		t.expect("nodes", length, n)
	}},
	{"list: linked at random, full", "node", 100_000, func(t *trial, m *tenure.Mutator, n int) {
		layout, err := tenure.LayoutOf[node](t.heap)
		t.check(err)
		nodes, list := newNodes(m, n), tenure.Keep[node](m, nil)
		m.Collect()
		for _, i := range shuffled(n) {
			at := layout.Cast(nodes.at(m, i))
			at.Next.Set(m, list.Get())
			list.Set(at)
		}
		nodes.Set(nil)
		t.time(n, m.Collect)
	}},
	{"list: young pause beside N", "pause", 500_000, func(t *trial, m *tenure.Mutator, n int) {
		newList(m, n)
		t.timeYoungPauses(m)
	}},
	{"list: walk the heap", "object", 200_000, func(t *trial, m *tenure.Mutator, n int) {
		newList(m, n)
		seen := 0
		t.time(n, func() { m.Walk(false, func(tenure.ObjectInfo) bool { seen++; return true }) })
		t.expect("objects", seen, n)
	}},
	{"list: identity hashes, clones", "object", 200_000, func(t *trial, m *tenure.Mutator, n int) {
		obj := tenure.Keep(m, newNode(m))
		t.time(n, func() {
			for range n {
				m.IdentityHash(tenure.Clone(m, obj.Get()))
			}
		})
	}},
	{"arrays: tiny", "array", 1_000_000, func(t *trial, m *tenure.Mutator, n int) {
		t.time(n, func() {
			for i := range n {
				tenure.NewArray[byte](m, i&7)
			}
		})
	}},
	{"arrays: tiny, dynamic", "array", 1_000_000, func(t *trial, m *tenure.Mutator, n int) {
		l := define(m, tenure.Spec{Name: "Bytes", Element: tenure.Scalar8})
		t.time(n, func() {
			for i := range n {
				l.NewArray(m, i&7)
			}
		})
	}},
	{"arrays: 1 MB, dying", "array", 100, func(t *trial, m *tenure.Mutator, n int) {
		t.time(n, func() {
			for range n {
				tenure.NewArray[byte](m, 1<<20)
			}
		})
	}},
	{"arrays: one huge, make, collect", "KB", 50_000, func(t *trial, m *tenure.Mutator, n int) {
		t.time(n, func() {
			tenure.Keep(m, tenure.NewArray[byte](m, n<<10))
			m.CollectYoung()
			m.Collect()
		})
	}},
	{"arrays: of references, fill, collect", "slot", 400_000, func(t *trial, m *tenure.Mutator, n int) {
		t.time(n, func() {
			newNodes(m, n)
			m.Collect()
		})
	}},
	{"arrays: of references, copy", "slot", 2_000_000, func(t *trial, m *tenure.Mutator, n int) {
		obj := tenure.Keep(m, newNode(m))
		all := newTable(m, n+1, func(int) tenure.Ref { return obj.Get() })
		t.time(n, func() { all.Get().Copy(m, 1, all.Get(), 0, n) })
	}},
	{"arrays: pin for a critical section", "section", 100_000, func(t *trial, m *tenure.Mutator, n int) {
		a := tenure.Keep(m, tenure.NewArray[byte](m, 8))
		t.time(n, func() {
			for range n {
				tenure.Critical(m, a.Get(), func(b []byte) { b[0]++ })
			}
		})
	}},
	{"out of memory: refuse, recover", "failure", 10_000, func(t *trial, m *tenure.Mutator, n int) {
		failed := 0
		t.time(n, func() {
			for range n {
				if errors.Is(m.Try(func() error { tenure.NewArray[int64](m, 1<<30); return nil }), tenure.ErrOutOfMemory) {
					failed++
				}
			}
		})
		t.expect("failures", failed, n)
	}},
}

func newList(m *tenure.Mutator, n int) tenure.Handle[node] {
	list := tenure.Keep[node](m, nil)
	for range n {
		at := tenure.NewObject[node](m)
		at.Next.Set(m, list.Get())
		list.Set(at)
	}
	return list
}
