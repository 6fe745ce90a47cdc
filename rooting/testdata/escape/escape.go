package escape

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/rooting/testdata/lib"
)

type M = *tenure.Mutator

var (
	last  *lib.Node
	names = map[string][]byte{}
)

type server struct {
	point    *lib.Point
	nodes    []*lib.Node
	anything any
	next     *server
	value    tenure.Value
	hook     func()
	root     tenure.Global[lib.Node]
	shared   sync.Map
	current  atomic.Pointer[lib.Node]
}

func (s *server) store(m M, n *lib.Node, a *tenure.Array[byte], c chan *lib.Node) {
	last = n                      // want escape: n points into the heap and is stored in last
	names["a"] = tenure.View(a)   // want escape: is stored in names
	s.nodes = append(s.nodes, n)  // want escape: is stored in s.nodes
	s.anything = n                // want escape: is stored in s.anything
	s.next = &server{anything: n} // want escape: is stored in s.next
	s.value = n.Value.Get()       // want escape: is stored in s.value
	s.hook = func() { n.Key++ }   // want escape: the closure holds a pointer into the heap
	s.shared.Store(1, n)          // want escape: kept in Go memory by s.shared.Store
	s.current.Store(n)            // want escape: kept in Go memory by s.current.Store
	go n.KeyPointer()             // want escape: is passed to another goroutine
	go func() { m.Poll() }()      // want escape: a Mutator is passed to another goroutine
	select {                      // want escape: is sent on a channel
	case c <- n:
	default:
	}
	tenure.AddCleanup(m, n, func() { n.Key++ }) // want escape: kept in Go memory by tenure.AddCleanup
	tenure.NewHost(m, n, 0)                     // want escape: kept in Go memory by tenure.NewHost
	s.point = lib.NewPoint(m)                   // want escape: is stored in s.point
}

func (s *server) legal(m M, n *lib.Node, a *tenure.Array[byte]) {
	key := n.Key
	last, s.point, s.value = nil, &lib.Point{}, tenure.Int(key)
	names["a"] = append(names["a"], tenure.View(a)...)
	s.anything = fmt.Sprint(n, tenure.View(a))
	s.root = tenure.NewGlobal(m, n)
	tenure.AddCleanup(m, n, func() { println(key) })
	s.remember(&lib.Point{})
	s.remember(lib.NewPoint(m)) // want escape: kept in Go memory by s.remember
}

func (s *server) remember(p *lib.Point) { s.point = p }

func leave(h *tenure.Heap, g tenure.Global[tenure.Array[byte]]) (view, copied []byte, all []*lib.Node, v tenure.Value) {
	var reply struct{ node *lib.Node }
	h.Do(func(m M) error {
		var scratch []*lib.Node
		m.Scope(func() { scratch = append(scratch, lib.New(m)) })
		all = append(all, lib.New(m)) // want escape: all carries a pointer into the heap out of h.Do
		reply.node = lib.New(m)       // want escape: reply carries
		view = tenure.View(g.Get(m))  // want escape: view carries
		copied = append(copied, view...)
		v = tenure.Float(1)
		return nil
	})
	return view, copied, all, v
}

type nodeError struct{ node *lib.Node }

func (nodeError) Error() string { return "" }

func leaveInError(h *tenure.Heap) error {
	return h.Do(func(m M) error {
		if n := lib.New(m); n.Key == 0 {
			return fmt.Errorf("node %v", n)
		}
		return nodeError{lib.New(m)} // want escape: is returned from h.Do
	})
}

func leaveThroughPointer(h *tenure.Heap, out **lib.Node, results []*lib.Node) {
	h.Do(func(m M) error {
		*out = lib.New(m)       // want escape: out of h.Do
		results[0] = lib.New(m) // want escape: out of h.Do
		return nil
	})
}

func fill(m M, out **lib.Node) { *out = lib.New(m) }

func filled(m M) {
	var n *lib.Node
	fill(m, &n)
	n.Key++
}

func capture[T any](h *tenure.Heap, build func(M) (*T, error)) (image *tenure.Image, err error) {
	err = h.Do(func(m M) error {
		root, err := build(m)
		if err == nil && root != nil {
			image, err = tenure.Capture(m, root)
		}
		return err
	})
	return image, err
}

func captureVia[T any](h *tenure.Heap, build func(M) (*T, error)) { capture(h, build) }

func same[T any](p *T) *T { return p }

func query[T any](h *tenure.Heap, f func(M) *T) (found *T) {
	h.Do(func(m M) error {
		found = same(f(m))
		return nil
	})
	return found
}

func run(h *tenure.Heap, f func(M) error) error { return h.Do(f) }

func returnToHelpers(h *tenure.Heap) {
	capture(h, func(m M) (*lib.Node, error) { return lib.New(m), nil })
	captureVia(h, func(m M) (*lib.Node, error) { return lib.New(m), nil })
	capture(h, func(m M) (*lib.Node, error) { return nil, nodeError{lib.New(m)} }) // want escape: is returned from capture
	query(h, func(m M) *lib.Node { return lib.New(m) })                            // want escape: is returned from query
	run(h, func(m M) error { return nodeError{lib.New(m)} })                       // want escape: is returned from run
}
