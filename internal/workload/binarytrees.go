package workload

import (
	"cmp"
	"io"
	"sync"
	"sync/atomic"

	"github.com/tenure-gc/tenure"
)

type treeNode[W tenure.Width] struct {
	left, right tenure.Slot[treeNode[W], W]
}

func (n *treeNode[W]) count(m *tenure.Mutator) int64 {
	if n.left.IsNil() {
		return 1
	}
	return 1 + n.left.Get(m).count(m) + n.right.Get(m).count(m)
}

type forest[W tenure.Width] struct{ nodes *tenure.Layout[treeNode[W]] }

func (f forest[W]) build(m *tenure.Mutator, depth int) *treeNode[W] {
	if depth == 0 {
		return f.nodes.New(m)
	}
	return tenure.Scope(m, func() *treeNode[W] {
		left := tenure.Keep(m, f.build(m, depth-1))
		right := tenure.Keep(m, f.build(m, depth-1))
		node := f.nodes.New(m)
		node.left.Set(m, left.Get())
		node.right.Set(m, right.Get())
		return node
	})
}

func binaryTrees[W tenure.Width](heap *tenure.Heap, args *arguments, _ io.Writer) (int64, error) {
	deepest, threads := args.number("DEPTH", 0, 30), 1
	if len(args.rest) > 0 {
		threads = args.number("THREADS", 1, 100_000)
	}
	nodes, err := tenure.LayoutOf[treeNode[W]](heap)
	if err = cmp.Or(args.done(), err); err != nil {
		return 0, err
	}
	f := forest[W]{nodes}
	var total atomic.Int64
	failures := make([]error, threads)
	churn := func(first int) {
		failures[first] = heap.Do(func(m *tenure.Mutator) error {
			var sum int64
			for depth := 4; depth <= deepest; depth += 4 {
				for i := first; i < 1<<(deepest-depth+4); i += threads {
					sum += f.build(m, depth).count(m)
				}
			}
			total.Add(sum)
			return nil
		})
	}
	err = heap.Do(func(m *tenure.Mutator) error {
		total.Add(f.build(m, deepest+1).count(m))
		longLived := tenure.Keep(m, f.build(m, deepest))
		m.Blocking(func() {
			var running sync.WaitGroup
			for first := range threads {
				running.Go(func() { churn(first) })
			}
			running.Wait()
		})
		total.Add(longLived.Get().count(m))
		return cmp.Or(failures...)
	})
	return total.Load(), err
}
