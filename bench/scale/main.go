// Scale times each feature of the library at a size N and at 10 N, under each collector,
// to show any cost that grows faster than its job.
//
//	go run ./bench/scale [-run regexp] [-gc regexp] [-size factor] [-cpuprofile file]
//
// A cell is the processor time for one unit at N and at 10 N, over the whole process;
// pauses and safepoints are in wall time. The two should be about equal, apart from
// cache misses, and a star marks those that differ threefold.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"runtime/pprof"
	"slices"
	"strconv"

	"github.com/tenure-gc/tenure/config"
)

var (
	collectors = []config.Collector{config.Serial, config.Parallel, config.CMS, config.G1}
	features   = slices.Concat(handles, references, objects, layouts, containers, mutators)
)

type options struct {
	features, collectors *regexp.Regexp
	size                 float64
}

func main() {
	log.SetFlags(0)
	opts := options{features: regexp.MustCompile(""), collectors: regexp.MustCompile("")}
	flag.TextVar(opts.features, "run", opts.features, "time only the features that match this `regexp`")
	flag.TextVar(opts.collectors, "gc", opts.collectors, "use only the collectors that match this `regexp`")
	flag.Float64Var(&opts.size, "size", 1, "multiply every N by this `factor`")
	profile := flag.String("cpuprofile", "", "write a profile to this `file`")
	flag.Parse()
	if err := profiled(*profile, func() error { return printTable(os.Stdout, opts) }); err != nil {
		log.Fatal(err)
	}
}

func profiled(path string, f func() error) error {
	if path == "" {
		return f()
	}
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	if err = pprof.StartCPUProfile(out); err == nil {
		err = f()
		pprof.StopCPUProfile()
	}
	return errors.Join(err, out.Close())
}

func printTable(out io.Writer, opts options) error {
	chosen := slices.DeleteFunc(slices.Clone(collectors), func(c config.Collector) bool { return !opts.collectors.MatchString(c.String()) })
	rows := slices.DeleteFunc(slices.Clone(features), func(f feature) bool { return !opts.features.MatchString(f.name) })
	if len(chosen) == 0 || len(rows) == 0 {
		return errors.New("no feature or no collector matches")
	}
	const start = "%-40s %-8s %7v"
	line := fmt.Sprintf(start, "Feature", "Per", "N")
	for _, c := range chosen {
		line += fmt.Sprintf(" %15v ", c)
	}
	for _, f := range rows {
		if _, err := fmt.Fprintln(out, line); err != nil {
			return err
		}
		n := scale(f.n, opts.size)
		line = fmt.Sprintf(start, f.name, f.unit, n)
		for _, c := range chosen {
			cell, err := compare(f, c, n, opts.size)
			if err != nil {
				return fmt.Errorf("%s under %v: %w", f.name, c, err)
			}
			line += cell
		}
	}
	_, err := fmt.Fprintln(out, line)
	return err
}

func compare(f feature, c config.Collector, n int, size float64) (string, error) {
	small, err := measure(f, c, n, size)
	if err != nil {
		return "", err
	}
	large, err := measure(f, c, 10*n, size)
	mark := " "
	if large > 3*small {
		mark = "*"
	}
	return fmt.Sprintf("  %7s %6s%s", duration(small), duration(large), mark), err
}

func duration(nanos float64) string {
	unit := "ns"
	for _, larger := range []string{"us", "ms", "s"} {
		if nanos >= 999.5 {
			nanos, unit = nanos/1000, larger
		}
	}
	decimals := 0
	if nanos < 9.95 {
		decimals = 1
	}
	return strconv.FormatFloat(nanos, 'f', decimals, 64) + unit
}
