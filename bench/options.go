package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tenure-gc/tenure/internal/workload/java"
)

type options struct {
	tables                []table
	jobs                  []job
	peers                 []string
	rounds                int
	timeout               time.Duration
	jvmFlags, tenureFlags []string
	chart                 string
}

// errUsage stands for a mistake that package flag has already reported.
var errUsage = errors.New("bad usage")

// choices defines a flag that takes some of the given words, separated by commas.
func choices(set *flag.FlagSet, name, about string, all, initial []string) *[]string {
	chosen := initial
	usage := fmt.Sprintf("%s: a `list` out of %s (default %s)", about, strings.Join(all, ","), strings.Join(initial, ","))
	set.Func(name, usage, func(list string) error {
		chosen = strings.Split(list, ",")
		for _, word := range chosen {
			if !slices.Contains(all, word) {
				return fmt.Errorf("%q is not one of %s", word, strings.Join(all, ", "))
			}
		}
		return nil
	})
	return &chosen
}

func parseOptions(args []string, stderr io.Writer) (o options, err error) {
	var suiteNames []string
	for _, t := range tables {
		suiteNames = append(suiteNames, t.suite)
	}
	suiteNames = slices.Compact(suiteNames)
	workloadNames := slices.Sorted(maps.Keys(java.Classes))
	peerNames := []string{string(goHeap), string(newestJDK), string(jdk8)}

	set := flag.NewFlagSet("bench", flag.ContinueOnError)
	set.SetOutput(stderr)
	suites := choices(set, "suites", "the tables to fill", suiteNames, suiteNames)
	workloads := choices(set, "workloads", "the workloads to run", workloadNames, workloadNames)
	sizes := choices(set, "sizes", "the sets of sizes", slices.Sorted(maps.Keys(sizeSets)), []string{"standard"})
	peers := choices(set, "peers", "what to run beside Tenure", append(peerNames, "none"), peerNames)
	set.IntVar(&o.rounds, "rounds", 3, "how often to run each process")
	set.DurationVar(&o.timeout, "timeout", 5*time.Minute, "the longest that one process may take")
	set.StringVar(&o.chart, "chart", "", "draw the wall times of the first table in this SVG `file`")
	jvmFlags := set.String("jvm-flags", "", "more `flags` for the JDKs, such as -XX:+UseTransparentHugePages")
	tenureFlags := set.String("tenure-flags", "", "more `flags` for Tenure")
	switch err := set.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return o, err
	case err != nil:
		return o, errUsage
	case set.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q", set.Arg(0))
	case o.rounds < 1:
		return o, fmt.Errorf("-rounds must be at least 1, not %d", o.rounds)
	}

	if _, err := os.Stat(filepath.Dir(o.chart)); err != nil { // now, and not after the rounds
		return o, fmt.Errorf("-chart: %w", err)
	}

	o.peers, o.jvmFlags, o.tenureFlags = *peers, strings.Fields(*jvmFlags), strings.Fields(*tenureFlags)
	for _, name := range *sizes {
		for _, j := range sizeSets[name] {
			if slices.Contains(*workloads, j.workload) {
				o.jobs = append(o.jobs, j)
			}
		}
	}
	for _, t := range tables {
		if slices.Contains(*suites, t.suite) && slices.ContainsFunc(o.jobs, t.on.matches) {
			o.tables = append(o.tables, t)
		}
	}
	if len(o.tables) == 0 {
		return o, errors.New("none of those suites runs any of those workloads")
	}
	return o, nil
}

// programs lists Tenure, and the chosen peers that some table needs.
func (o options) programs() []program {
	needed := []program{tenure}
	for _, t := range o.tables {
		for _, peer := range t.peers {
			if slices.Contains(o.peers, string(peer.program)) && !slices.Contains(needed, peer.program) {
				needed = append(needed, peer.program)
			}
		}
	}
	return needed
}
