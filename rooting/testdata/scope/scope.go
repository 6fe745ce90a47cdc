package scope

import (
	"slices"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/rooting/testdata/lib"
)

type (
	M = *tenure.Mutator
	H = tenure.Handle[lib.Node]
)

var global H

type session struct{ root H }

func outlive(m M, heap *tenure.Heap) {
	var h H
	var all []H
	var value tenure.ValueHandle
	m.Try(func() error {
		h, value = lib.Hold(m, lib.New(m)), tenure.KeepValue(m, tenure.Int(1))
		all = append(all, h)
		return nil
	})
	h.Get()     // want scope: the handle h is used after m.Try
	value.Get() // want scope: the handle value is used after
	h = tenure.Keep(m, lib.New(m))
	h.Get()
	global = h // want scope: the handle in global outlives its scope
	tenure.Scope(m, func() H {
		return tenure.Keep(m, lib.New(m)) // want scope: is returned from the scope that releases it
	})
	tenure.Scope(m, func() H { return h }).Get()
}

func inSlice(m M) {
	var all []H
	m.Scope(func() { all = append(all, tenure.Keep(m, lib.New(m))) })
	all[0].Get() // want scope: is used after m.Scope
}

func acrossDo(heap *tenure.Heap) {
	var h H
	heap.Do(func(m M) error { h = tenure.Keep(m, lib.New(m)); return nil })
	heap.Do(func(m M) error { h.Get().Key++; return nil }) // want scope: the handle h is used after heap.Do
}

func (s *session) open(heap *tenure.Heap) error {
	return heap.Do(func(m M) error {
		s.root = tenure.Keep(m, lib.New(m)) // want scope: the handle in s.root outlives heap.Do
		return nil
	})
}

func newSession(heap *tenure.Heap) *session {
	s := new(session)
	heap.Do(func(m M) error { s.root = tenure.Keep(m, lib.New(m)); return nil })
	return s // want scope: is used after heap.Do
}

func (s *session) run(heap *tenure.Heap) error {
	return heap.Do(func(m M) error {
		s.root = tenure.Keep(m, lib.New(m))
		s.work()
		return nil
	})
}

func (s *session) work() { s.root.Get().Key++ }

func loops(m M, n int, keys []int) (all []H) {
	for range n {
		tenure.Keep(m, lib.New(m)) // want scope: tenure.Keep makes a handle each time round the loop
	}
	for range n {
		leaky(m) // want scope: leaky makes a handle
	}
	for range slices.Values(keys) {
		tenure.KeepValue(m, tenure.Value{}) // want scope: tenure.KeepValue makes a handle
	}
	for range n {
		m.Scope(func() { leaky(m) })
		tidy(m)
		all = append(all, tenure.Keep(m, lib.New(m)))
	}
	m.Scope(func() {
		for range n {
			leaky(m) // want scope: leaky makes a handle
		}
	})
	for _, key := range keys {
		if key == n {
			return []H{tenure.Keep(m, lib.New(m))}
		}
	}
	return all
}

func leaky(m M) { tenure.Keep(m, lib.New(m)) }
func tidy(m M)  { m.Scope(func() { leaky(m) }) }
