// Package lib is a library that is built on Tenure.
package lib

import (
	"iter"
	"time"

	"github.com/tenure-gc/tenure"
)

type Node struct {
	Next  tenure.Field[Node]
	Value tenure.ValueField
	Key   int64
}

// A Point may be in either heap.
type Point struct{ X, Y int }

func New(m *tenure.Mutator) *Node                 { return tenure.NewObject[Node](m) }
func NewPoint(m *tenure.Mutator) *Point           { return tenure.NewObject[Point](m) }
func Bytes(m *tenure.Mutator) *tenure.Array[byte] { return tenure.NewArray[byte](m, 8) }

func (n *Node) Last(m *tenure.Mutator) *Node {
	if n.Next.IsNil() {
		return n
	}
	return n.Next.Get(m).Last(m)
}

func (n *Node) KeyPointer() *int64 { return &n.Key }

func Copy(m *tenure.Mutator, data []byte) *tenure.Array[byte] {
	a := tenure.NewArray[byte](m, len(data))
	copy(tenure.View(a), data)
	return a
}

func Hold[T any](m *tenure.Mutator, obj *T) tenure.Handle[T] { return tenure.Keep(m, obj) }

// All holds a pointer while the body of the loop runs.
func (n *Node) All(m *tenure.Mutator) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for at := n; at != nil && yield(at); at = at.Next.Get(m) {
		}
	}
}

// Safely holds a handle instead.
func (n *Node) Safely(m *tenure.Mutator) iter.Seq[*int64] {
	return func(yield func(*int64) bool) {
		m.Scope(func() {
			for at := tenure.Keep(m, n); at.Get() != nil && yield(&at.Get().Key); at.Set(at.Get().Next.Get(m)) {
			}
		})
	}
}

func Run(h *tenure.Heap, f func(*tenure.Mutator)) {
	_ = h.Do(func(m *tenure.Mutator) error { f(m); return nil })
}

func Outside(m *tenure.Mutator, f func()) { m.Blocking(f) }

func AfterPoll(m *tenure.Mutator, f func()) { m.Poll(); f() }

func Nap() { time.Sleep(time.Second) }

type Stack struct{ Values []tenure.Value }

func (s *Stack) Visit(v tenure.RootVisitor) { v.Values(s.Values) }

type Cache[V any] struct{ last V }

func (c *Cache[V]) Put(v V) { c.last = v }

type Maker interface{ Make(*tenure.Mutator) }

// Bound allocates with a mutator that its caller does not pass.
type Bound struct{ M *tenure.Mutator }

func (b Bound) Tick() { New(b.M) }
