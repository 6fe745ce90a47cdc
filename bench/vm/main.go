// Command vm runs six scripts on a bytecode interpreter whose objects are in a Tenure heap,
// and on its twin in Go's heap.
//
// Usage:
//
//	go run ./bench/vm [-rounds 5] [-scale 100] [script ...]
//
// The scripts are in a dynamically typed language that borrows Go's syntax. It has floats,
// strings, closures, and tables with an array part and a hash part.
package main

import (
	"embed"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
)

//go:embed scripts
var scripts embed.FS

var all = []string{"calls", "nbody", "trees", "closures", "words", "sort"}

// stackSize is in values.
const stackSize = 1 << 13

func main() {
	rounds := flag.Int("rounds", 5, "times that each side runs, in turn; the median counts")
	scale := flag.Float64("scale", 100, "how much work each script does")
	flag.Parse()
	names := flag.Args()
	if len(names) == 0 {
		names = all
	}
	if err := compare(os.Stdout, names, max(1, *rounds), *scale); err != nil {
		fmt.Fprintln(os.Stderr, "vm:", err)
		os.Exit(1)
	}
}

func compare(out io.Writer, names []string, rounds int, scale float64) error {
	fmt.Fprintln(out, "script     Go, ms  Tenure, ms  speed-up")
	product := 1.0
	for _, name := range names {
		source, err := scripts.ReadFile("scripts/" + name + ".txt")
		if err != nil {
			return err
		}
		p, err := compile(string(source))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		var theirs, ours []float64
		for range rounds {
			runtime.GC()
			start := time.Now()
			want := runInGo(p, scale)
			theirs = append(theirs, time.Since(start).Seconds()*1000)
			runtime.GC()
			start = time.Now()
			got, err := runInHeap(p, scale, tenure.Config{MaxHeap: 256 * config.MB})
			ours = append(ours, time.Since(start).Seconds()*1000)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			if got != want {
				return fmt.Errorf("%s gives %v, but %v in Go's heap", name, got, want)
			}
		}
		slices.Sort(theirs)
		slices.Sort(ours)
		ratio := theirs[rounds/2] / ours[rounds/2]
		product *= ratio
		fmt.Fprintf(out, "%-9s %7.0f %11.0f %9.2f\n", name, theirs[rounds/2], ours[rounds/2], ratio)
	}
	_, err := fmt.Fprintf(out, "geometric mean %24.2f\n", math.Pow(product, 1/float64(len(names))))
	return err
}
