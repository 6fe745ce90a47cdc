// Bench runs the workloads on Tenure, on Go's heap and on the installed JDKs, as
// separate processes in interleaved rounds, and prints Markdown tables of the
// figures and of Tenure's targets.
//
//	go run ./bench -suites serial,g1 -sizes standard,other -peers jdk -rounds 5
//
// The tables go to stdout and the progress to stderr. After an interrupt it prints
// what it has. It exits 1 if Tenure fails or a checksum is wrong, but not for a
// missed target, since timings are noisy. With -chart, a run that succeeds also
// draws its wall times:
//
//	go run ./bench -suites defaults -chart docs/wall-time.svg
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return
	}
	if !errors.Is(err, errUsage) {
		fmt.Fprintln(os.Stderr, "bench:", err)
	}
	os.Exit(1)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (err error) {
	o, err := parseOptions(args, stderr)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "tenure-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	l, err := newLauncher(ctx, o, dir)
	if err != nil {
		return err
	}
	l.introduce(stdout)

	contests := make([][]contest, len(o.tables))
	for i, t := range o.tables {
		contests[i] = t.contests(o.jobs, l.available)
	}
	groups := schedule(slices.Concat(contests...))
	r := report{l.runRounds(ctx, groups, stderr), stdout, l.name, map[verdict]int{}}
	for i, t := range o.tables {
		r.table(t, contests[i])
	}
	fmt.Fprintf(stdout, "\nTargets: %d met, %d missed, %d not measured.\n", r.tally[met], r.tally[missed], r.tally[notMeasured])
	if ctx.Err() != nil {
		fmt.Fprintln(stdout, "\nThe run was interrupted, so some figures have fewer rounds.")
	}
	err = errors.Join(r.check(groups, l.name), context.Cause(ctx))
	if o.chart != "" && err == nil {
		err = os.WriteFile(o.chart, r.chart(o.tables[0], contests[0]), 0o666)
	}
	return err
}

func (l *launcher) introduce(out io.Writer) {
	fmt.Fprintf(out, "# Benchmarks\n\n%s, %s/%s, %d CPUs, rounds: %d.\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), l.rounds)
	fmt.Fprintln(out, "Times are medians; full GCs and peak RSS are those of the worst round.")
	fmt.Fprintln(out, "A ratio is Tenure's figure over the other one, so lower is better.")
	fmt.Fprintln(out, "-Xms is -Xmx, and Go has GOGC=off with GOMEMLIMIT at -Xmx, except on a side called default.")
	if len(l.jvmFlags) > 0 {
		fmt.Fprintf(out, "The JDKs also have `%s`.\n", strings.Join(l.jvmFlags, " "))
	}
	if len(l.tenureFlags) > 0 {
		fmt.Fprintf(out, "Tenure also has `%s`.\n", strings.Join(l.tenureFlags, " "))
	}
	for _, note := range l.notes {
		fmt.Fprintln(out, note)
	}
}
