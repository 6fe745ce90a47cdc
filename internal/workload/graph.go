package workload

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/tenure-gc/tenure"
)

type vertex[W tenure.Width] struct {
	a, b tenure.Slot[vertex[W], W]
	id   int64
}

func graph[W tenure.Width](heap *tenure.Heap, args *arguments, out io.Writer) (sum int64, err error) {
	n, shape := args.number("VERTICES", 1, math.MaxInt32/2), args.text("the shape")
	if shape != "tree" && shape != "random" {
		args.fail("the shape must be tree or random, not %q", shape)
	}
	vertices, vertexErr := tenure.LayoutOf[vertex[W]](heap)
	arrays, arrayErr := tenure.ArrayLayoutOf[tenure.Slot[vertex[W], W]](heap)
	if err := cmp.Or(args.done(), vertexErr, arrayErr); err != nil {
		return 0, err
	}
	var took time.Duration
	err = heap.Do(func(m *tenure.Mutator) error {
		root := tenure.Keep(m, tenure.Scope(m, func() *vertex[W] {
			all := tenure.Keep(m, arrays.New(m, 2*n))
			for i := range 2 * n {
				v := vertices.New(m)
				v.id = int64(i)
				all.Get().At(i).Set(m, v)
			}
			m.Collect()
			return link(m, all.Get(), shape == "tree")
		}))
		start := time.Now()
		m.Collect()
		took = time.Since(start)
		for v := root.Get(); v != nil; v = v.a.Get(m) {
			sum += v.id
			if b := v.b.Get(m); b != nil {
				sum += b.id
			}
		}
		return nil
	})
	if err == nil {
		_, err = fmt.Fprintln(out, "full collection ms", took.Milliseconds())
	}
	return sum, err
}

// link joins every second vertex, and returns the first of them.
func link[W tenure.Width](m *tenure.Mutator, all *tenure.Array[tenure.Slot[vertex[W], W]], tree bool) *vertex[W] {
	n, dice := all.Len()/2, random(1)
	nth := func(i int) *vertex[W] {
		if i >= n {
			return nil
		}
		return all.At(2*i + 1).Get(m)
	}
	for i := range n {
		a, b := i+1, int(dice.next()>>20%uint64(n))
		if tree {
			a, b = 2*i+1, 2*i+2
		}
		nth(i).a.Set(m, nth(a))
		nth(i).b.Set(m, nth(b))
	}
	return nth(0)
}
