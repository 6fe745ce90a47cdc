package main

import (
	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/agent"
)

var handles = []feature{
	{"handles: keep, collect, read", "handle", 100_000, func(t *trial, m *tenure.Mutator, n int) {
		kept := make([]tenure.Handle[node], n)
		t.time(n, func() {
			for i := range kept {
				kept[i] = tenure.Keep(m, tenure.NewObject[node](m)) //tenure:ignore they are meant to pile up
			}
			m.CollectYoung()
			for _, h := range kept {
				h.Get().Key++
			}
		})
	}},
	{"handles: nested scopes", "scope", 20_000, func(t *trial, m *tenure.Mutator, n int) {
		var nest func(depth int)
		nest = func(depth int) {
			m.Scope(func() {
				if tenure.Keep(m, tenure.NewObject[node](m)); depth < n {
					nest(depth + 1)
				}
			})
		}
		t.time(n, func() { nest(1) })
	}},
	{"globals: make, collect, release", "handle", 50_000, func(t *trial, m *tenure.Mutator, n int) {
		globals := make([]tenure.Global[node], n)
		t.time(n, func() {
			for i := range globals {
				globals[i] = tenure.NewGlobal(m, tenure.NewObject[node](m))
			}
			m.CollectYoung()
			for _, g := range globals {
				g.Release()
			}
		})
	}},
	{"globals: young pause beside N", "pause", 100_000, func(t *trial, m *tenure.Mutator, n int) {
		for range n {
			tenure.NewGlobal(m, tenure.NewObject[node](m))
		}
		t.timeYoungPauses(m)
	}},
	{"weak globals: make, die, release", "handle", 50_000, func(t *trial, m *tenure.Mutator, n int) {
		globals, dead := make([]tenure.WeakGlobal[node], n), 0
		t.time(n, func() {
			for i := range globals {
				globals[i] = tenure.NewWeakGlobal(m, tenure.NewObject[node](m))
			}
			m.Collect()
			for _, g := range globals {
				if g.Get(m) == nil {
					dead++
				}
				g.Release()
			}
		})
		t.expect("dead", dead, n)
	}},
	{"cleanups: add, die, run", "cleanup", 50_000, func(t *trial, m *tenure.Mutator, n int) {
		ran := 0
		t.time(n, func() {
			for range n {
				tenure.AddCleanup(m, newNode(m), func() { ran++ })
			}
			m.Collect()
			m.Blocking(t.heap.Flush)
		})
		t.expect("cleanups", ran, n)
	}},
	{"cleanups: young pause beside N", "pause", 50_000, func(t *trial, m *tenure.Mutator, n int) {
		nodes := newNodes(m, n)
		for i := range n {
			tenure.AddCleanup(m, nodes.at(m, i), func() {})
		}
		t.timeYoungPauses(m)
	}},
	{"hosts: make, read, die", "host", 50_000, func(t *trial, m *tenure.Mutator, n int) {
		sum := 0
		t.time(n, func() {
			for range n {
				sum += tenure.NewHost(m, 1, 0).Get(m)
			}
			m.Collect()
		})
		t.expect("read", sum, n)
	}},
	{"hosts: 4 KB buffers that die", "buffer", 10_000, func(t *trial, m *tenure.Mutator, n int) {
		t.time(n, func() {
			for range n {
				tenure.NewExternal(m, 4096)
			}
		})
	}},
	{"root providers: add, collect, remove", "provider", 2_000, func(t *trial, m *tenure.Mutator, n int) {
		removers := make([]func(), n)
		t.time(n, func() {
			for i := range removers {
				var root tenure.Ref
				removers[i] = t.heap.AddRoots("Stack", func(v tenure.RootVisitor) { tenure.VisitPointer(v, &root) })
			}
			m.CollectYoung()
			for _, remove := range removers {
				remove()
			}
		})
	}},
	{"agent: tag, collect, look up", "tag", 20_000, func(t *trial, m *tenure.Mutator, n int) {
		nodes, tool, sum := newNodes(m, n), agent.Attach(t.heap, agent.Callbacks{}), 0
		t.time(n, func() {
			for i := range n {
				tool.SetTag(m, nodes.at(m, i), 1)
			}
			m.CollectYoung()
			for i := range n {
				sum += int(tool.Tag(m, nodes.at(m, i)))
			}
		})
		t.expect("tags", sum, n)
	}},
}
