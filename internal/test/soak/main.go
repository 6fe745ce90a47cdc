// Soak runs random programs under every collector for as long as it is told to.
//
//	go run ./internal/test/soak -for 1h
//	go run ./internal/test/soak -for 1m -seed 123   # one round, until it fails
//	go run ./internal/test/soak -for 10m -churn     # a steady live size, in steady memory
//
// Each round has a process of its own, so even a crash or a hang is reported with its
// seed and configuration. The exit status is 1 if any failed.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"time"
)

func main() {
	length := flag.Duration("for", time.Minute, "how long to run")
	seed := flag.Uint64("seed", 0, "repeat the round with this seed, in this process")
	churning := flag.Bool("churn", false, "replace live objects at a steady pace instead, and fail if resident memory grows")
	collector := flag.String("collector", "", "churn under this collector alone, in this process")
	flag.Parse()
	var err error
	switch {
	case flag.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q", flag.Arg(0))
	case *churning && *seed != 0, !*churning && *collector != "":
		err = errors.New("-collector goes only with -churn, and -seed only without it")
	case *collector != "":
		err = churn(os.Stdout, *collector, *length)
	case *churning:
		err = churnAll(os.Stdout, *length, inChild)
	case *seed != 0:
		err = repeat(os.Stdout, newRound(*seed), *length)
	default:
		err = soak(os.Stdout, rand.Uint64N(1<<48)+1, *length, inChild)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "soak:", err)
		os.Exit(1)
	}
}

// A child runs this program again, and returns all that it prints.
type child func(args ...string) ([]byte, error)

func inChild(args ...string) ([]byte, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return exec.Command(self, args...).CombinedOutput()
}

// soak runs rounds with consecutive seeds, which take the setups in turn.
func soak(out io.Writer, first uint64, length time.Duration, run child) error {
	var rounds, programs, failures int
	start := time.Now()
	for seed := first; rounds == 0 || time.Since(start) < length; seed++ {
		r := newRound(seed)
		rounds, programs = rounds+1, programs+r.programs()
		if output, err := run("-for", "0", "-seed", strconv.FormatUint(seed, 10)); err != nil {
			failures++
			fmt.Fprintf(out, "FAIL %v\n%s%v\nTo repeat it: go run ./internal/test/soak -seed %d\n\n", r, output, err, seed)
		}
	}
	fmt.Fprintf(out, "%.1f minutes, %d rounds from seed %d, %d programs, %d failures\n", time.Since(start).Minutes(), rounds, first, programs, failures)
	if failures > 0 {
		return errors.New("some rounds failed")
	}
	return nil
}

// repeat runs one round again and again, because its goroutines' timing is not seeded.
func repeat(out io.Writer, r round, length time.Duration) error {
	start := time.Now()
	for runs := 1; ; runs++ {
		if err := r.run(); err != nil {
			return fmt.Errorf("run %d: %w", runs, err)
		}
		if time.Since(start) >= length {
			fmt.Fprintf(out, "%d runs passed of %v\n", runs, r)
			return nil
		}
	}
}
