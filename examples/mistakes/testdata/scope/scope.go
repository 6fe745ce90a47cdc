// Package scope keeps handles for too long, or not for long enough.
package scope

import "github.com/tenure-gc/tenure"

// A Node is a node of a list.
type Node struct {
	Next tenure.Field[Node]
	Key  int64
}

// First uses a handle whose scope has ended.
func First(m *tenure.Mutator) int64 {
	var first tenure.Handle[Node]
	m.Scope(func() {
		first = tenure.Keep(m, tenure.NewObject[Node](m))
	})
	return first.Get().Key
}

// FirstFixed makes the handle outside the scope.
func FirstFixed(m *tenure.Mutator) int64 {
	first := tenure.Keep[Node](m, nil)
	m.Scope(func() {
		first.Set(tenure.NewObject[Node](m))
	})
	return first.Get().Key
}

// Chain makes a handle for each node, and releases none.
func Chain(m *tenure.Mutator, length int) (head *Node) {
	for range length {
		rest := tenure.Keep(m, head)
		head = tenure.NewObject[Node](m)
		head.Next.Set(m, rest.Get())
	}
	return head
}

// ChainFixed uses one handle again and again.
func ChainFixed(m *tenure.Mutator, length int) *Node {
	head := tenure.Keep[Node](m, nil)
	for range length {
		n := tenure.NewObject[Node](m)
		n.Next.Set(m, head.Get())
		head.Set(n)
	}
	return head.Get()
}
