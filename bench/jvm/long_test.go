//go:build linux

package jvm

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/internal/jvm/javatest"
	"github.com/tenure-gc/tenure/internal/report/parse"
	"github.com/tenure-gc/tenure/internal/test/jdktest"
	"github.com/tenure-gc/tenure/internal/workload/java"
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

// BenchmarkCollectors runs the same class files on both VMs under each collector. Of HotSpot's, only JDK 8 has CMS.
func BenchmarkCollectors(b *testing.B) {
	t := newTrack(b)
	log, old, oldClasses := filepath.Join(b.TempDir(), "gc.log"), jdktest.Need(b, 8), b.TempDir()
	if err := java.Compile(b.Context(), old, oldClasses); err != nil {
		b.Fatal(err)
	}
	unified := []string{"-Xlog:gc:file=" + log}
	table := "| Workload | Collector | Tenure | HotSpot | Ratio |\n|---|---|--:|--:|--:|\n"
	for _, workload := range []string{
		"256m BinaryTrees 19", "768m Cache 2000000 20000000", "64m Treap 400000 2000000", "512m Window 250000 5000000",
		"512m WordIndex " + runtime.GOROOT() + "/src/cmd", //nolint:staticcheck // the benchmark runs where it is built
	} {
		heap, program, _ := strings.Cut(workload, " ")
		t.race(1, append([]string{"-Xmx" + heap, "-cp", t.classes}, strings.Fields(program)...), t.tenure) // or the first would read from the disk
		for _, collector := range []string{"Serial", "Parallel", "CMS", "G1"} {
			flag, classes, peer := collector, t.classes, slices.Concat(t.hotSpot, unified)
			if collector == "CMS" {
				flag, classes, peer = "ConcMarkSweep", oldClasses, []string{old.Tool("java"), "-XX:+PrintGCDetails", "-Xloggc:" + log}
			}
			args := append([]string{"-Xms" + heap, "-Xmx" + heap, "-XX:+Use" + flag + "GC", "-cp", classes}, strings.Fields(program)...)
			table += fmt.Sprintf("| %s | %s |", strings.Fields(program)[0], collector)
			var wall []float64
			for _, launcher := range [][]string{slices.Concat(t.tenure, unified), peer} {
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
	parser := parse.New(func(pause parse.Pause) {
		ms := pause.Length.Seconds() * 1000
		total, longest = total+ms, max(longest, ms)
	})
	if err := parser.Read(bytes.NewReader(text)); err != nil {
		b.Fatal(err)
	}
	parser.Close()
	return total, longest
}

// BenchmarkLocks times a lock that no other thread wants.
func BenchmarkLocks(b *testing.B) {
	const turns = 200_000_000
	t := newTrack(b)
	ms := t.race(1, []string{"-cp", t.classes, "Locks", strconv.Itoa(turns)}, t.tenure, t.hotSpot, append(t.hotSpot, "-XX:+UseBiasedLocking"))
	fmt.Printf("\nns: Tenure %.1f, JDK 17 %.1f, biased %.1f\n", ms[0]*1e6/turns, ms[1]*1e6/turns, ms[2]*1e6/turns)
}

// BenchmarkWakes times threads that wait. The kernel's choice of cores decides much, so it takes the mean of several runs.
func BenchmarkWakes(b *testing.B) {
	const rounds = 5
	t := newTrack(b)
	table := "| Microseconds for each | Tenure | JDK 17 |\n|---|--:|--:|\n"
	for _, row := range []struct {
		title, work string
		turns       int
	}{
		{"A busy thread wakes another, and has its answer", "0", 100_000},
		{"The same beside one more busy thread", "1", 100_000},
		{"The same beside three more", "3", 50_000},
		{"`parkNanos` for 100 µs", "nap", 5000},
	} {
		var sums [2]float64
		for range rounds {
			ms := t.race(1, []string{"-cp", t.classes, "Wakes", strconv.Itoa(row.turns), row.work}, t.tenure, t.hotSpot)
			sums = [2]float64{sums[0] + ms[0], sums[1] + ms[1]}
		}
		scale := 1000 / float64(rounds*row.turns)
		table += fmt.Sprintf("| %s | %.0f | %.0f |\n", row.title, sums[0]*scale, sums[1]*scale)
	}
	fmt.Printf("\n%s\n", table)
}
