package main

import (
	"sync"
	"sync/atomic"
)

type tree struct{ left, right *tree }

func newTree(depth int) *tree {
	if depth == 0 {
		return &tree{}
	}
	return &tree{newTree(depth - 1), newTree(depth - 1)}
}

func (t *tree) count() int64 {
	if t.left == nil {
		return 1
	}
	return 1 + t.left.count() + t.right.count()
}

func binaryTrees(deepest, threads int) int64 {
	var total atomic.Int64
	total.Add(newTree(deepest + 1).count())
	longLived := newTree(deepest)
	var running sync.WaitGroup
	for first := range threads {
		running.Go(func() {
			var sum int64
			for depth := 4; depth <= deepest; depth += 4 {
				for i := first; i < 1<<(deepest-depth+4); i += threads {
					sum += newTree(depth).count()
				}
			}
			total.Add(sum)
		})
	}
	running.Wait()
	return total.Load() + longLived.count()
}
