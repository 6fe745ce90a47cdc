package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/container"
)

// A prelude is like an interpreter's: a table of definitions, each a list of Values.
type (
	prelude = tenure.Array[tenure.ValueField]
	cons    struct{ head, tail tenure.ValueField }
)

const listLength = 16

func newPrelude(m *tenure.Mutator, size tenure.Bytes) *prelude {
	conses := must(tenure.LayoutOf[cons](m.Heap()))
	table := tenure.Keep(m, tenure.NewArray[tenure.ValueField](m, int(size/(8+listLength*conses.Size()+24))))
	head := tenure.KeepValue(m, tenure.Value{})
	for i := range table.Get().Len() {
		head.Set(tenure.ValueOf(container.NewString(m, fmt.Sprintf("name%08d", i))))
		for n := range listLength {
			c := conses.New(m)
			c.head.Set(m, head.Get())
			c.tail.Set(m, table.Get().At(i).Get())
			table.Get().At(i).Set(m, tenure.ValueOf(c))
			head.Set(tenure.Int(int64(n)))
		}
	}
	return table.Get()
}

func preludeImage(size tenure.Bytes) (image *tenure.Image, building time.Duration) {
	cfg := tenure.Config{MaxHeap: max(48*config.MB, 2*size)}
	var h *tenure.Heap
	building = timed(func() { h = must(tenure.New(cfg)) })
	defer func() { check(h.Close()) }()
	check(h.Do(func(m *tenure.Mutator) (err error) {
		start := time.Now()
		root := newPrelude(m, size)
		building += time.Since(start)
		image, err = tenure.Capture(m, root)
		return err
	}))
	return image, building
}

// use reads a prelude in 20 places, and makes 4 of them refer to new objects.
func use(m *tenure.Mutator) error {
	table, conses := tenure.Keep(m, must(tenure.ImageRoot[prelude](m))), must(tenure.LayoutOf[cons](m.Heap()))
	for n := range 20 {
		var fresh *cons
		if n < 4 {
			fresh = conses.New(m)
		}
		c := conses.Cast(table.Get().At(rand.IntN(table.Get().Len())).Get().Ref())
		if fresh != nil {
			c.head.Set(m, tenure.ValueOf(fresh))
		}
		for conses.Cast(c.tail.Get().Ref()) != nil {
			c = conses.Cast(c.tail.Get().Ref())
		}
	}
	return nil
}

// ownMemory returns the process's anonymous memory and page tables in KB, on Linux.
func ownMemory() (total int) {
	debug.FreeOSMemory()
	status, _ := os.ReadFile("/proc/self/status") // elsewhere it is zero
	for line := range strings.Lines(string(status)) {
		var name string
		var size int
		if _, _ = fmt.Sscan(line, &name, &size); name == "RssAnon:" || name == "VmPTE:" {
			total += size
		}
	}
	return total
}

func tenants(out io.Writer, o options) {
	image, building := preludeImage(6 * config.MB)
	defer func() { check(image.Close()) }()
	cfg, before := tenure.Config{MaxHeap: 48 * config.MB}, ownMemory()
	var starts, uses, empties []time.Duration
	for range o.heaps {
		var h *tenure.Heap
		starts = append(starts, timed(func() { h = must(image.NewHeap(cfg)) }))
		defer func() { check(h.Close()) }() // they are all to be open at once
		uses = append(uses, timed(func() { check(h.Do(use)) }))
	}
	own := (ownMemory() - before) / o.heaps
	for range o.heaps / 10 {
		var h *tenure.Heap
		empties = append(empties, timed(func() { h = must(tenure.New(cfg)) }))
		defer func() { check(h.Close()) }() // they are all to be open at once
	}
	row(out, "a heap that builds a 6 MB prelude", building)
	row(out, "an empty heap", median(empties))
	row(out, fmt.Sprintf("a heap from its image, the median of %d", o.heaps), median(starts))
	row(out, "its first 20 reads and 4 writes", median(uses))
	fmt.Fprintf(out, "each has %d KB of its own, with page tables and Go's heap\n", own)
}

func pauses(out io.Writer, o options) {
	for _, size := range []int{min(6, o.megabytes), o.megabytes} {
		image, _ := preludeImage(tenure.Bytes(size) * config.MB)
		for _, collector := range []config.Collector{config.Serial, config.G1} {
			h := must(image.NewHeap(tenure.Config{MaxHeap: image.Size() + 128*config.MB, InitialHeap: 16 * config.MB, Collector: collector}))
			var young, full []time.Duration
			check(h.Do(func(m *tenure.Mutator) error {
				for range 25 {
					m.Scope(func() { check(use(m)) })
					young = append(young, timed(m.CollectYoung))
				}
				for range 25 {
					full = append(full, timed(m.Collect))
				}
				return nil
			}))
			row(out, fmt.Sprintf("%v beside %d MB: a young pause", collector, size), median(young))
			row(out, fmt.Sprintf("%v beside %d MB: a full pause", collector, size), median(full))
			check(h.Close())
		}
		check(image.Close())
	}
}
