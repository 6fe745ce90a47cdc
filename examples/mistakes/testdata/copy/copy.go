// Package copy moves references behind the collector's back.
package copy

import "github.com/tenure-gc/tenure"

// A Node is a node of a list.
type Node struct {
	Next tenure.Field[Node]
	Key  int64
}

// Unlink assigns a Field.
func Unlink(m *tenure.Mutator, n *Node) {
	n.Next = n.Next.Get(m).Next
}

// UnlinkFixed goes through Get and Set.
func UnlinkFixed(m *tenure.Mutator, n *Node) {
	n.Next.Set(m, n.Next.Get(m).Next.Get(m))
}

// Reset assigns a struct that holds one.
func Reset(n *Node) {
	*n = Node{}
}

// ResetFixed clears the fields one by one.
func ResetFixed(m *tenure.Mutator, n *Node) {
	n.Next.Set(m, nil)
	n.Key = 0
}
