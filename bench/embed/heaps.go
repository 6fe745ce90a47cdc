package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/container"
	"github.com/tenure-gc/tenure/internal/process"
)

func settledSize() (config.Bytes, error) {
	debug.FreeOSMemory()
	return process.Resident()
}

var smallHeap = tenure.Config{MaxHeap: 16 * config.MB}

// settle gives a heap what a tenant that has hardly begun would have.
func settle(m *tenure.Mutator) error {
	table := tenure.NewGlobal(m, container.NewStringMap[int](m))
	*table.Get(m).Put(m, "key") = 1
	return nil
}

func manyHeaps(out io.Writer, s settings) error {
	before, err := settledSize()
	if err != nil {
		return err
	}
	goroutines := runtime.NumGoroutine()
	heaps := make([]*tenure.Heap, 0, s.heaps)
	opening := timed(func() {
		for len(heaps) < s.heaps && err == nil {
			var heap *tenure.Heap
			if heap, err = tenure.New(smallHeap); err == nil {
				heaps, err = append(heaps, heap), heap.Do(settle)
			}
		}
	})
	goroutines = runtime.NumGoroutine() - goroutines
	after, measuring := settledSize()
	closing := timed(func() {
		for _, heap := range heaps {
			err = cmp.Or(err, heap.Close())
		}
	})
	cycle := func(use func(*tenure.Mutator) error) float64 {
		return s.medianNanos(s.heaps, func() { err = cmp.Or(err, inNewHeap(smallHeap, use)) }) / 1000
	}
	each := func(d time.Duration) float64 { return d.Seconds() * 1e6 / float64(s.heaps) }
	fmt.Fprintf(out, "%d live heaps of 16 MB, each with a map\n", s.heaps)
	fmt.Fprintf(out, "RSS each, KB\t%.1f\n", (float64(after)-float64(before))/1024/float64(s.heaps))
	fmt.Fprintf(out, "goroutines while idle\t%d\n", goroutines)
	fmt.Fprintf(out, "create and make the map, µs\t%.1f\nclose, µs\t%.1f\n", each(opening), each(closing))
	fmt.Fprintf(out, "one at a time: create and close, µs\t%.1f\n", cycle(func(*tenure.Mutator) error { return nil }))
	fmt.Fprintf(out, "one at a time: create, make the map and close, µs\t%.1f\n", cycle(settle))
	return errors.Join(err, measuring)
}

func uncontendedDo(out io.Writer, s settings) error {
	heap, err := tenure.New(smallHeap)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	calls := 0
	locked := s.medianNanos(s.entries, func() {
		mu.Lock()
		defer mu.Unlock()
		calls++
	})
	fmt.Fprintf(out, "uncontended\tns\tratio\nsync.Mutex\t%.1f\t1.00\n", locked)
	row := func(name string, f func(*tenure.Mutator) error) {
		nanos := s.medianNanos(s.entries, func() {
			if failure := heap.Do(f); failure != nil {
				err = failure
			}
		})
		fmt.Fprintf(out, "%s\t%.1f\t%.2f\n", name, nanos, nanos/locked)
	}
	row("Do", func(*tenure.Mutator) error { calls++; return nil })
	row("Do with an allocation", func(m *tenure.Mutator) error { tenure.NewObject[int](m); return nil })
	return errors.Join(err, heap.Close())
}
