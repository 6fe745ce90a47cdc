// Package stale uses pointers into the heap after the objects may have moved.
package stale

import "github.com/tenure-gc/tenure"

// A Node is a node of a tree.
type Node struct {
	Left tenure.Field[Node]
	Key  int64
}

// Pair holds parent across an allocation.
func Pair(m *tenure.Mutator, nodes *tenure.Layout[Node]) *Node {
	parent := nodes.New(m)
	child := nodes.New(m)
	parent.Left.Set(m, child)
	return parent
}

// PairFixed holds it in a handle.
func PairFixed(m *tenure.Mutator, nodes *tenure.Layout[Node]) *Node {
	return tenure.Scope(m, func() *Node {
		parent := tenure.Keep(m, nodes.New(m))
		child := nodes.New(m)
		parent.Get().Left.Set(m, child)
		return parent.Get()
	})
}

// Grow has a handle, but reads it before the allocation.
func Grow(m *tenure.Mutator, nodes *tenure.Layout[Node], root tenure.Handle[Node]) {
	root.Get().Left.Set(m, nodes.New(m))
}

// GrowFixed allocates first.
func GrowFixed(m *tenure.Mutator, nodes *tenure.Layout[Node], root tenure.Handle[Node]) {
	leaf := nodes.New(m)
	root.Get().Left.Set(m, leaf)
}
