package main

type node struct {
	left, right   *node
	payload       []int64
	key, priority int32
}

func merge(low, high *node) *node {
	switch {
	case low == nil:
		return high
	case high == nil:
		return low
	case low.priority > high.priority:
		low.right = merge(low.right, high)
		return low
	}
	high.left = merge(low, high.left)
	return high
}

// toggle removes key if it is present, and inserts it otherwise.
func (n *node) toggle(key, priority int32) *node {
	switch {
	case n == nil:
		n = &node{key: key, priority: priority, payload: make([]int64, 1+key%8)}
		n.payload[0] = int64(priority)
		return n
	case key == n.key:
		return merge(n.left, n.right)
	case key < n.key:
		child := n.left.toggle(key, priority)
		if child == nil || child.priority <= n.priority {
			n.left = child
			return n
		}
		n.left, child.right = child.right, n
		return child
	}
	child := n.right.toggle(key, priority)
	if child == nil || child.priority <= n.priority {
		n.right = child
		return n
	}
	n.right, child.left = child.left, n
	return child
}

func (n *node) sum() int64 {
	if n == nil {
		return 0
	}
	return int64(n.key) + n.payload[0] + n.left.sum() + n.right.sum()
}

func treap(keys, ops int) int64 {
	var root *node
	dice := random(1)
	for range ops {
		key := int32(dice.next() >> 20 % uint64(keys))
		root = root.toggle(key, int32(dice.next()>>33))
	}
	return root.sum()
}
