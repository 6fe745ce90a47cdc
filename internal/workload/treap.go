package workload

import (
	"cmp"
	"io"

	"github.com/tenure-gc/tenure"
)

type treapNode[W tenure.Width] struct {
	left, right   tenure.Slot[treapNode[W], W]
	payload       tenure.Slot[tenure.Array[int64], W]
	key, priority int32
}

func merge[W tenure.Width](m *tenure.Mutator, low, high *treapNode[W]) *treapNode[W] {
	switch {
	case low == nil:
		return high
	case high == nil:
		return low
	case low.priority > high.priority:
		low.right.Set(m, merge(m, low.right.Get(m), high))
		return low
	}
	high.left.Set(m, merge(m, low, high.left.Get(m)))
	return high
}

func (n *treapNode[W]) sum(m *tenure.Mutator) int64 {
	if n == nil {
		return 0
	}
	return int64(n.key) + *n.payload.Get(m).At(0) + n.left.Get(m).sum(m) + n.right.Get(m).sum(m)
}

// A toggler removes a key if it is present, and inserts it otherwise.
type toggler[W tenure.Width] struct {
	nodes         *tenure.Layout[treapNode[W]]
	payloads      *tenure.ArrayLayout[int64]
	key, priority int32
}

const longestPayload = 8

//tenure:reserved
func (t *toggler[W]) toggle(m *tenure.Mutator, node *treapNode[W]) *treapNode[W] {
	switch {
	case node == nil:
		node = t.nodes.New(m)
		node.key, node.priority = t.key, t.priority
		payload := t.payloads.New(m, int(1+t.key%longestPayload))
		*payload.At(0) = int64(t.priority)
		node.payload.Set(m, payload)
		return node
	case t.key == node.key:
		return merge(m, node.left.Get(m), node.right.Get(m))
	case t.key < node.key:
		child := t.toggle(m, node.left.Get(m))
		node.left.Set(m, child)
		if child == nil || child.priority <= node.priority {
			return node
		}
		node.left.Set(m, child.right.Get(m))
		child.right.Set(m, node)
		return child
	}
	child := t.toggle(m, node.right.Get(m))
	node.right.Set(m, child)
	if child == nil || child.priority <= node.priority {
		return node
	}
	node.right.Set(m, child.left.Get(m))
	child.left.Set(m, node)
	return child
}

func treap[W tenure.Width](heap *tenure.Heap, args *arguments, _ io.Writer) (sum int64, err error) {
	keys, ops := args.sizeAndOps("KEYS")
	nodes, nodeErr := tenure.LayoutOf[treapNode[W]](heap)
	payloads, payloadErr := tenure.ArrayLayoutOf[int64](heap)
	if err := cmp.Or(args.done(), nodeErr, payloadErr); err != nil {
		return 0, err
	}
	t := &toggler[W]{nodes: nodes, payloads: payloads}
	err = heap.Do(func(m *tenure.Mutator) error {
		root, dice := tenure.Keep[treapNode[W]](m, nil), random(1)
		for range ops {
			t.key = int32(dice.next() >> 20 % uint64(keys))
			t.priority = int32(dice.next() >> 33)
			m.Reserve(nodes.Size() + payloads.Size(longestPayload))
			root.Set(t.toggle(m, root.Get()))
		}
		sum = root.Get().sum(m)
		return nil
	})
	return sum, err
}
