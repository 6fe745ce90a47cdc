//go:build linux

package javatest

import (
	"maps"
	"math"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tenure-gc/tenure/internal/jdk/jdktest"
)

// BenchmarkSpeed times whole processes on Tenure, on HotSpot's interpreter and on HotSpot
// as it comes. Each figure is the least of the rounds, of processor time and of wall time.
func BenchmarkSpeed(b *testing.B) {
	java, commands := jdktest.Need(b, 17).Tool("java"), applications(b)
	classes := compile(b, slices.Concat(find(b, "../../../bench/java/*.java"), find(b, "testdata/runtime/Hello.java"))...)
	for _, line := range []string{
		"Hello", "BinaryTrees 16", "Cache 100000 3000000", "Graph 1000000 random", "Treap 100000 600000", "Window 20000 500000",
		"WordIndex " + find(b, "../../..")[0],
	} {
		class, _, _ := strings.Cut(line, " ")
		commands[class] = append([]string{"-cp", classes}, strings.Fields(line)...)
	}
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		args := append([]string{"-Xmx256m"}, commands[name]...)
		b.Run(name, func(b *testing.B) {
			least := map[string]float64{}
			measure := func(side string, f func() (string, string)) {
				cpu, start := childTime(b), time.Now()
				if _, account := f(); !strings.HasSuffix(account, succeeded) {
					b.Fatal(account)
				}
				for unit, took := range map[string]time.Duration{side + "-cpu-ms": childTime(b) - cpu, side + "-wall-ms": time.Since(start)} {
					if old, ok := least[unit]; !ok || took.Seconds()*1000 < old {
						least[unit] = math.Round(took.Seconds() * 1000)
					}
				}
			}
			for b.Loop() {
				measure("tenure", func() (string, string) { return onTenure(b, args...) })
				measure("Xint", func() (string, string) { return run(b, java, append([]string{"-Xint"}, args...)...) })
				measure("JIT", func() (string, string) { return run(b, java, args...) })
			}
			for unit, ms := range least {
				b.ReportMetric(ms, unit)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// childTime returns the processor time of the child processes that have ended.
func childTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
