//go:build linux

package javatest

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenure-gc/tenure/internal/jdk/jdktest"
)

// BenchmarkSpeed prints the table of docs/java.md: the wall time of whole processes on
// Tenure, on HotSpot's interpreter and on HotSpot as it comes. It chooses its own rounds.
func BenchmarkSpeed(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "tenure")
	if output, err := exec.CommandContext(b.Context(), "go", "build", "-o", binary, "../../../cmd/tenure").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	java, commands := jdktest.Need(b, 17).Tool("java"), applications(b)
	classes := compile(b, slices.Concat(find(b, "../../../bench/java/*.java"), find(b, "testdata/runtime/Hello.java"))...)

	table := "| Program | Tenure | `-Xint` | Ratio | With the JIT | Ratio |\n|---|--:|--:|--:|--:|--:|\n"
	row := func(name string, rounds int, args []string, interpreter ...string) {
		ms := race(b, rounds, append([]string{"-Xmx256m"}, args...), []string{binary, "java"}, append([]string{java}, interpreter...), []string{java})
		table += fmt.Sprintf("| %s | %.0f | %.0f | %.2f | %.0f | %.2f |\n", name, ms[0], ms[1], ms[1]/ms[0], ms[2], ms[2]/ms[0])
	}
	for _, name := range []string{"javac", "ecj", "Rhino", "H2InMemory", "H2OnDisk", "Guava"} {
		row(name, 2, commands[name], "-Xint")
	}
	for _, workload := range [][]string{
		{"BinaryTrees", "16"},
		{"Cache", "100000", "3000000"},
		{"Graph", "1000000", "random"},
		{"Treap", "100000", "600000"},
		{"Window", "20000", "500000"},
		{"WordIndex", find(b, "../../..")[0]},
	} {
		row(workload[0], 2, append([]string{"-cp", classes}, workload...), "-Xint")
	}
	row("Hello world, against `-Xint -Xshare:off`", 20, []string{"-cp", classes, "Hello"}, "-Xint", "-Xshare:off")
	fmt.Printf("\n%s\n", table)
}

// race gives the launchers turns, so that a drift of the machine touches all alike,
// and returns the least wall time of each in milliseconds.
func race(b *testing.B, rounds int, args []string, launchers ...[]string) (least []float64) {
	times := make([][]time.Duration, len(launchers))
	for range rounds {
		for i, launcher := range launchers {
			_, account, took := timedRun(b, launcher[0], slices.Concat(launcher[1:], args)...)
			if !strings.HasSuffix(account, succeeded) {
				b.Fatal(launcher, args, account)
			}
			times[i] = append(times[i], took)
		}
	}
	for _, t := range times {
		least = append(least, slices.Min(t).Seconds()*1000)
	}
	return least
}
