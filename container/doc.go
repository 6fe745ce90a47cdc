// Package container provides strings, lists, hash maps and sorted maps that live in a Tenure heap.
//
// Each is an object: hold it in a [tenure.Field], a [tenure.Handle] or a
// [tenure.Global], never by value. They work in heaps of either reference width. Like
// Go's, they may be read by many goroutines at once, but a change needs a lock.
//
// # Elements
//
// An element of a list, or a value of a map, is any type that [tenure.LayoutOf]
// takes: a scalar, a [tenure.Field], a [tenure.ValueField], or a struct of those. It
// is read and written in place, through a pointer that is good until the next
// safepoint or the next change to the container:
//
//	*counts.Get().Put(m, word)++
//	nodes.Get().Push(m).Set(m, node.Get())
//
// So allocate an object, and keep it in a handle, before making a place for it.
//
// # Failure
//
// A call that may reach a safepoint says so. Its receiver and arguments survive for
// the call's own use, but the caller's copies are stale afterwards. If it fails or is
// interrupted, the container is as it was.
//
// # Iterators
//
// The body of a loop over All may allocate, and may change the container. Each turn of
// the loop is a [tenure.Mutator.Scope] of its own. A sequence serves for one loop, which
// must start before the scope that it was made in ends, and works under [iter.Pull].
package container
