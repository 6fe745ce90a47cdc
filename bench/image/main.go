// Command image measures images: starting heaps from one, pauses beside one, and saving
// and opening one beside a hand-written codec.
//
// Usage:
//
//	image [-mb N] [-heaps N] [-dir FOLDER] tenants|pauses|records
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"time"
)

type options struct {
	megabytes, heaps int
	folder           string
}

var measures = map[string]func(io.Writer, options){"tenants": tenants, "pauses": pauses, "records": records}

func main() {
	var o options
	flag.IntVar(&o.megabytes, "mb", 1024, "the size of the largest image")
	flag.IntVar(&o.heaps, "heaps", 10_000, "how many tenants to start")
	flag.StringVar(&o.folder, "dir", os.TempDir(), "where to put the files")
	flag.Parse()
	log.SetFlags(0)
	measure := measures[flag.Arg(0)]
	if measure == nil {
		log.Fatal("image: say what to measure: tenants, pauses or records")
	}
	measure(os.Stdout, o)
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

func row(out io.Writer, name string, d time.Duration) {
	fmt.Fprintf(out, "%-58s %10.3f ms\n", name, d.Seconds()*1000)
}
