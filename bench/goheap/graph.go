package main

import (
	"fmt"
	"runtime"
	"time"
)

type vertex struct {
	a, b *vertex
	id   int64
}

func newGraph(n int, isTree bool) *vertex {
	all, dice := make([]*vertex, 2*n), random(1)
	for i := range all {
		all[i] = &vertex{id: int64(i)}
	}
	runtime.GC()
	for i := range n {
		a, b := i+1, int(dice.next()>>20%uint64(n))
		if isTree {
			a, b = 2*i+1, 2*i+2
		}
		if a < n {
			all[2*i+1].a = all[2*a+1]
		}
		if b < n {
			all[2*i+1].b = all[2*b+1]
		}
	}
	return all[1]
}

func graph(n int, isTree bool) (sum int64) {
	root := newGraph(n, isTree)
	start := time.Now()
	runtime.GC()
	fmt.Println("full collection ms", time.Since(start).Milliseconds())
	for v := root; v != nil; v = v.a {
		sum += v.id
		if v.b != nil {
			sum += v.b.id
		}
	}
	return sum
}
