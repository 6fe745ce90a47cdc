package reserve

import (
	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/rooting/testdata/lib"
)

type (
	M = *tenure.Mutator
	L = *tenure.Layout[lib.Node]
)

func straight(m M, l L) {
	m.Reserve(4 * l.Size())
	a, b, c := l.New(m), l.New(m), lib.New(m)
	a.Next.Set(m, b)
	b.Next.Set(m, c)
	m.Poll()
	a = l.New(m)
	l.New(m)
	a.Key++ // want stale: a is used after l.New
}

func itself(m M, n *lib.Node) {
	m.Reserve(64)
	n.Key++ // want stale: n is used after m.Reserve
}

func onOnePath(m M, l L, reserve bool) {
	if reserve {
		m.Reserve(64)
	}
	a := l.New(m)
	a.Next.Set(m, l.New(m)) // want stale: a is used after l.New
}

func constantLoop(m M, l L) (head *lib.Node) {
	m.Reserve(3 * l.Size())
	for i := 0; i < 3; i++ {
		n := l.New(m)
		n.Next.Set(m, head)
		head = n
	}
	return head
}

func scaledLoop(m M, l L, keys []int64) (head *lib.Node) {
	m.Reserve(tenure.Bytes(len(keys)) * l.Size())
	m.Scope(func() {
		for range keys {
			n := l.New(m)
			n.Next.Set(m, head)
			head = n
		}
	})
	return head
}

func openLoop(m M, l L, keys []int64) (head *lib.Node) {
	m.Reserve(3 * l.Size())
	for range keys {
		n := l.New(m)
		n.Next.Set(m, head) // want stale: head is used after l.New
		head = n
	}
	return nil
}

func many(m M, n int) {
	for range n {
		lib.New(m)
	}
}

func deep(m M, n int) {
	if lib.New(m); n > 0 {
		deep(m, n-1)
	}
}

func unboundedHelpers(m M, h tenure.Handle[lib.Node]) {
	m.Reserve(64)
	n := h.Get()
	many(m, 2)
	n.Key++ // want stale: n is used after many
	m.Reserve(64)
	n = h.Get()
	deep(m, 2)
	n.Key++ // want stale: n is used after deep
}

//tenure:reserved
func chain(m M, l L, length int) *lib.Node {
	n := l.New(m)
	if length > 1 {
		n.Next.Set(m, chain(m, l, length-1))
	}
	return n
}

//tenure:reserved
func polls(m M, l L) {
	m.Poll()
	chain(m, l, 1) // want stale: chain is marked //tenure:reserved, but no reservation holds
}

func room(m M, l L) { m.Reserve(8 * l.Size()) }

func callers(m M, l L) {
	chain(m, l, 2) // want stale: call m.Reserve first
	room(m, l)
	chain(m, l, 2).Next.Set(m, chain(m, l, 2))
	constantLoop(m, l)
	chain(m, l, 2) // want stale: no reservation holds
}
