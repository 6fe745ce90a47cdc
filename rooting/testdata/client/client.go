// Package client is judged by what the checker has learned of other packages.
package client

import (
	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/rooting/testdata/lib"
	"github.com/tenure-gc/tenure/rooting/testdata/plain"
)

func calls(m *tenure.Mutator, n *lib.Node) {
	last := n.Last(m)
	n.Key = last.Key
	lib.New(m)
	last.Key++ // want stale: last is used after lib.New (line 13)
}

func views(m *tenure.Mutator, a *tenure.Array[byte]) {
	lib.Copy(m, tenure.View(a)) // want stale: lib.Copy uses it after tenure.NewArray[byte]
	lib.Copy(m, []byte("in Go"))
}

func passOn(m *tenure.Mutator, data []byte) { lib.Copy(m, data[1:]) }

func twoCallsAway(m *tenure.Mutator, a *tenure.Array[byte]) {
	passOn(m, tenure.View(a)) // want stale: passOn uses it after lib.Copy
}

func interior(m *tenure.Mutator, n *lib.Node) {
	lib.Hold(m, n)
	lib.Hold(m, n.KeyPointer()) // want stale: points inside an object, but lib.Hold needs a whole one
}

func iterators(m *tenure.Mutator, h tenure.Handle[lib.Node]) (sum int64) {
	for n := range h.Get().All(m) {
		sum += n.Key
	}
	for range h.Get().All(m) { // want stale: the loop over h.Get().All(m) holds at
		lib.New(m)
	}
	for key := range h.Get().Safely(m) {
		sum += *key
		lib.New(m)
	}
	for key := range h.Get().Safely(m) {
		lib.New(m)
		sum += *key // want stale: key is used after lib.New
	}
	keys := h.Get().Safely(m)
	m.Poll()
	for range keys { // want stale: keys is used after m.Poll
	}
	return sum
}

func acrossIterations(m *tenure.Mutator, h tenure.Handle[lib.Node], n *lib.Node) {
	for range h.Get().Safely(m) {
		n.Key++ // want stale: n is used after m.Poll
		m.Poll()
	}
}

func wrappers(h *tenure.Heap) {
	var n *lib.Node
	lib.Run(h, func(m *tenure.Mutator) {
		lib.Nap()          // want blocking: lib.Nap, through time.Sleep, may wait
		plain.Load("file") // want blocking: plain.Load, through os.ReadFile, may wait
		plain.Take(nil)    // want blocking: plain.Take, through a receive, may wait
		plain.Offer(nil)
		plain.Count()
		lib.Outside(m, lib.Nap)
		lib.Outside(m, func() { lib.Nap() })
		first := lib.New(m)
		lib.AfterPoll(m, func() { first.Key++ }) // want stale: first is used after lib.AfterPoll
		var found *lib.Node
		lib.AfterPoll(m, func() { found = lib.New(m) })
		found.Key++
		plain.Twice(func() {
			found.Key++ // want stale: found is used after m.Poll
			m.Poll()
		})
		n = lib.New(m) // want escape: n carries a pointer into the heap out of lib.Run
	})
	lib.Nap()
	println(n)
}

func stores(m *tenure.Mutator, s *lib.Stack, nodes *lib.Cache[*lib.Node], numbers *lib.Cache[int64], n *lib.Node) {
	s.Values[0] = tenure.ValueOf(n)
	numbers.Put(n.Key)
	nodes.Put(n) // want escape: n points into the heap and is kept in Go memory by nodes.Put
}

func interfaces(m *tenure.Mutator, maker lib.Maker, ticker interface{ Tick() }, h tenure.Handle[lib.Node]) {
	n := h.Get()
	maker.Make(m)
	n.Key++ // want stale: after maker.Make
	n = h.Get()
	ticker.Tick()
	n.Key++ // want stale: after ticker.Tick
}

type table[K any] struct{ first tenure.Field[lib.Node] }

func (t *table[K]) Put(m *tenure.Mutator, _ K) *lib.Node { return lib.New(m) }

// No table implements this, though the names agree.
type store interface{ Put(key string, n int) error }

var failure error

func lookalike(s store) { failure = s.Put("", 0) }

type maker[T any] interface{ make() *T }

type nodeMaker[T any] struct{ m *tenure.Mutator }

func (k nodeMaker[T]) make() *T { return tenure.NewObject[T](k.m) }

func genericInterface[T any, K maker[T]](k K) bool {
	first := k.make()
	return first == k.make() // want stale: first is used after k.make
}
