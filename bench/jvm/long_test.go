//go:build linux

package jvm

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/internal/jvm/javatest"
	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

// BenchmarkLong has runs in which a compiler has time to pay for itself.
func BenchmarkLong(b *testing.B) {
	t := newTrack(b)
	input := func(name string) string { return filepath.Join(t.root, "bench/jvm/testdata/long", name) }
	b.Chdir(t.root + "/internal/jvm/javatest")
	sources := javatest.CompilerInput(b, 20_000)
	table := "| Program | Tenure | C1 alone | Ratio | JDK 17 | Ratio |\n|---|--:|--:|--:|--:|--:|\n"
	products, rows := [2]float64{1, 1}, 0.0
	row := func(name string, args ...string) {
		ms := t.race(1, append([]string{"-Xmx1g"}, args...), t.tenure, append(t.hotSpot, "-XX:TieredStopAtLevel=1"), t.hotSpot)
		table += fmt.Sprintf("| %s | %.0f | %.0f | %.2f | %.0f | %.2f |\n", name, ms[0], ms[1], ms[0]/ms[1], ms[2], ms[0]/ms[2])
		products, rows = [2]float64{products[0] * ms[0] / ms[1], products[1] * ms[0] / ms[2]}, rows+1
	}
	row("javac", slices.Concat([]string{"-m", "jdk.compiler/com.sun.tools.javac.Main", "-nowarn", "-d", "."}, sources)...)
	row("ecj", slices.Concat([]string{
		"-cp", jdktest.Jar(b, "eclipse-jdt-core", "libeclipse-jdt-core-java"), "org.eclipse.jdt.internal.compiler.batch.Main", "-proc:none", "-nowarn", "-17", "-d", ".",
	}, sources)...)
	row("Rhino", "-cp", jdktest.Jar(b, "js", "librhino-java"), "org.mozilla.javascript.tools.shell.Main", input("script.js"))
	row("H2", "-cp", jdktest.Jar(b, "h2", "libh2-java"), "org.h2.tools.RunScript", "-script", input("script.sql"), "-url", "jdbc:h2:mem:sales")
	// The compiler was not tuned on the rest.
	row("javadoc", slices.Concat([]string{"-m", "jdk.javadoc/jdk.javadoc.internal.tool.Main", "-quiet", "-private", "-Xdoclint:none", "-d", "."}, sources[:len(sources)/4])...)
	row("jdeps", "-m", "jdk.jdeps/com.sun.tools.jdeps.Main", "-s", "-m", "java.desktop")
	row("Clojure", "-cp", jdktest.Jar(b, "clojure", "libclojure-java"), "clojure.main", input("script.clj"))
	table += fmt.Sprintf("| Geometric mean | | | %.2f | | %.2f |\n", math.Pow(products[0], 1/rows), math.Pow(products[1], 1/rows))
	fmt.Printf("\n%s\n", table)
}

var pauseLine = regexp.MustCompile(`Pause .* ([\d.]+)ms`)

// BenchmarkCollectors runs the same class files on both VMs under each collector that they share.
func BenchmarkCollectors(b *testing.B) {
	t := newTrack(b)
	log := filepath.Join(b.TempDir(), "gc.log")
	table := "| Workload | Collector | Tenure | JDK 17 | Ratio |\n|---|---|--:|--:|--:|\n"
	for _, workload := range []string{
		"256m BinaryTrees 19", "768m Cache 2000000 20000000", "64m Treap 400000 2000000", "512m Window 250000 5000000",
		"512m WordIndex " + runtime.GOROOT() + "/src/cmd", //nolint:staticcheck // the benchmark runs where it is built
	} {
		heap, program, _ := strings.Cut(workload, " ")
		for _, collector := range []string{"Serial", "Parallel", "G1"} {
			args := append([]string{"-Xms" + heap, "-Xmx" + heap, "-XX:+Use" + collector + "GC", "-Xlog:gc:file=" + log, "-cp", t.classes}, strings.Fields(program)...)
			table += fmt.Sprintf("| %s | %s |", strings.Fields(program)[0], collector)
			var wall []float64
			for _, launcher := range [][]string{t.tenure, t.hotSpot} {
				wall = append(wall, t.race(1, args, launcher)[0])
				total, longest := pauses(b, log)
				table += fmt.Sprintf(" %.0f / %.0f / %.0f |", wall[len(wall)-1], total, longest)
			}
			table += fmt.Sprintf(" %.2f |\n", wall[0]/wall[1])
		}
	}
	fmt.Printf("\n%s\n", table)
}

func pauses(b *testing.B, log string) (total, longest float64) {
	b.Helper()
	text, err := os.ReadFile(log)
	if err != nil {
		b.Fatal(err)
	}
	for _, match := range pauseLine.FindAllSubmatch(text, -1) {
		ms, err := strconv.ParseFloat(string(match[1]), 64)
		if err != nil {
			b.Fatal(err)
		}
		total, longest = total+ms, max(longest, ms)
	}
	return total, longest
}

// BenchmarkLocks times a lock that no other thread wants.
func BenchmarkLocks(b *testing.B) {
	const turns = 200_000_000
	t := newTrack(b)
	ms := t.race(1, []string{"-cp", t.classes, "Locks", strconv.Itoa(turns)}, t.tenure, t.hotSpot, append(t.hotSpot, "-XX:+UseBiasedLocking"))
	fmt.Printf("\nns: Tenure %.1f, JDK 17 %.1f, biased %.1f\n", ms[0]*1e6/turns, ms[1]*1e6/turns, ms[2]*1e6/turns)
}
