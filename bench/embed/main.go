// Command embed measures what a Go program that embeds Tenure cares about, beside the
// same work done on Go's heap.
//
// Usage:
//
//	go run ./bench/embed [flags] [map] [sorted] [copy] [cache] [interpreter] [heaps] [do]
//
// With no names it runs them all, which takes a few minutes and 8 GB of memory.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"text/tabwriter"
	"time"
)

// settings holds the flags.
type settings struct {
	entries, heaps, rounds, clients, megabytes int
	keys, caches                               string
	skew                                       float64
}

type benchmark struct {
	name string
	run  func(out io.Writer, s settings) error
}

var benchmarks = []benchmark{
	{"map", compareMaps},
	{"sorted", compareSortedMaps},
	{"copy", compareCopies},
	{"cache", compareCaches},
	{"interpreter", compareLoops},
	{"heaps", manyHeaps},
	{"do", uncontendedDo},
}

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "embed:", err)
		os.Exit(1)
	}
}

func run(args []string, out io.Writer) error {
	if job, ok := os.LookupEnv(childVariable); ok {
		return runChild(job, out)
	}
	var s settings
	flags := flag.NewFlagSet("embed", flag.ExitOnError)
	flags.IntVar(&s.entries, "entries", 10_000_000, "entries in the large maps, and twice the keys for the cache; also scales the other loops")
	flags.IntVar(&s.heaps, "heaps", 10_000, "heaps that are live at once")
	flags.IntVar(&s.rounds, "rounds", 5, "times that each contender runs, in turn; the median counts")
	flags.IntVar(&s.clients, "clients", 2, "goroutines that use the cache")
	flags.IntVar(&s.megabytes, "megabytes", 192, "the limit of the cache")
	flags.StringVar(&s.keys, "keys", "int,short,long", "the kinds of key for the maps")
	flags.StringVar(&s.caches, "caches", "tenure,freecache,otter", "the caches to compare")
	flags.Float64Var(&s.skew, "skew", 0.9, "the exponent of Zipf's law for the cache's keys, other than 1")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if min(s.entries, s.heaps, s.rounds, s.clients) < 1 {
		return fmt.Errorf("-entries, -heaps, -rounds and -clients must be at least 1")
	}
	chosen := benchmarks
	if flags.NArg() > 0 {
		chosen = nil
	}
	for _, name := range flags.Args() {
		i := slices.IndexFunc(benchmarks, func(b benchmark) bool { return b.name == name })
		if i < 0 {
			return fmt.Errorf("no benchmark is named %q; there are map, sorted, copy, cache, interpreter, heaps and do", name)
		}
		chosen = append(chosen, benchmarks[i])
	}
	for _, b := range chosen {
		table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		if err := b.run(table, s); err != nil {
			return fmt.Errorf("%s: %w", b.name, err)
		}
		fmt.Fprintln(table)
		if err := table.Flush(); err != nil {
			return err
		}
	}
	return nil
}

func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

func repeated(calls int, f func()) time.Duration {
	return timed(func() {
		for range calls {
			f()
		}
	})
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// nanosEach divides the median of some times among the operations in each.
func nanosEach(times []time.Duration, operations int) float64 {
	return float64(median(times)) / float64(operations)
}

// medianNanos returns what a call of f takes, in the median round of that many calls.
func (s settings) medianNanos(calls int, f func()) float64 {
	var times []time.Duration
	for range s.rounds {
		times = append(times, repeated(calls, f))
	}
	return nanosEach(times, calls)
}
