//go:build linux

package jvm

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tenure-gc/tenure/internal/jvm/javatest"
	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

// A track has what the benchmarks run. They time whole processes, and choose their own rounds.
type track struct {
	*testing.B
	root, classes   string
	tenure, hotSpot []string
}

func newTrack(b *testing.B) track {
	b.Helper()
	root, err := filepath.Abs("../..")
	if err != nil {
		b.Fatal(err)
	}
	java, binary := jdktest.Need(b, 17).Tool("java"), filepath.Join(b.TempDir(), "tenure")
	if output, err := exec.CommandContext(b.Context(), "go", "build", "-o", binary, root+"/cmd/tenure").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	classes := javatest.Compile(b, root+"/internal/workload/java/*.java", "testdata/*.java", root+"/internal/jvm/javatest/testdata/runtime/Hello.java",
		root+"/internal/jvm/javatest/testdata/system/Wide.java")
	return track{b, root, classes, []string{binary, "java"}, []string{java}}
}

// race gives the launchers turns, so that a drift of the machine touches all alike,
// and returns the least wall time of each in milliseconds.
func (t track) race(rounds int, args []string, launchers ...[]string) (least []float64) {
	times := make([][]time.Duration, len(launchers))
	for range rounds {
		for i, launcher := range launchers {
			times[i] = append(times[i], javatest.Time(t, launcher[0], slices.Concat(launcher[1:], []string{"-Xmx256m"}, args)...))
		}
	}
	for _, all := range times {
		least = append(least, slices.Min(all).Seconds()*1000)
	}
	return least
}

// BenchmarkSpeed has short runs. It sets Tenure beside its own interpreter, and HotSpot as it comes.
func BenchmarkSpeed(b *testing.B) {
	t := newTrack(b)
	b.Chdir(t.root + "/internal/jvm/javatest")
	commands := javatest.Applications(b)

	table := "| Program | Tenure | With `-Xint` | Ratio | JDK 17 | Ratio |\n|---|--:|--:|--:|--:|--:|\n"
	row := func(name string, args []string) {
		ms := t.race(2, args, t.tenure, slices.Concat(t.tenure, []string{"-Xint"}), t.hotSpot)
		table += fmt.Sprintf("| %s | %.0f | %.0f | %.2f | %.0f | %.2f |\n", name, ms[0], ms[1], ms[1]/ms[0], ms[2], ms[2]/ms[0])
	}
	for _, name := range []string{"javac", "ecj", "Rhino", "H2InMemory", "H2OnDisk", "Guava"} {
		row(name, commands[name])
	}
	for _, workload := range [][]string{
		{"BinaryTrees", "16"},
		{"Cache", "100000", "3000000"},
		{"Graph", "1000000", "random"},
		{"Treap", "100000", "600000"},
		{"Window", "20000", "500000"},
		{"WordIndex", t.root},
	} {
		row(workload[0], append([]string{"-cp", t.classes}, workload...))
	}
	fmt.Printf("\n%s\n", table)
}

// BenchmarkStart shows what shared archives save.
func BenchmarkStart(b *testing.B) {
	t := newTrack(b)
	table := "| Program | `-Xshare:off` | First run | Default archive | Its own | JDK 17, default | JDK 17, its own |\n|---|--:|--:|--:|--:|--:|--:|\n"
	row := func(name string, rounds int, args ...string) {
		inJar := strings.HasSuffix(args[1], ".jar") // neither VM archives a folder's classes
		own := func(launcher []string) []string {
			file := filepath.Join(b.TempDir(), "own.jsa")
			if !inJar {
				return launcher
			}
			t.race(1, args, slices.Concat(launcher, []string{"-XX:ArchiveClassesAtExit=" + file}))
			return slices.Concat(launcher, []string{"-Xshare:on", "-XX:SharedArchiveFile=" + file})
		}
		first := append([]string{"sh", "-c", `TENURE_CACHE=$0/$$ exec "$@"`, b.TempDir()}, t.tenure...)
		table += "| " + name
		for i, ms := range t.race(rounds, args, slices.Concat(t.tenure, []string{"-Xshare:off"}), first, t.tenure, own(t.tenure), t.hotSpot, own(t.hotSpot)) {
			if table += " |"; inJar || i != 3 && i != 5 {
				table += fmt.Sprintf(" %.1f", ms)
			}
		}
		table += " |\n"
	}
	hello := filepath.Join(b.TempDir(), "hello.jar")
	javatest.Time(b, t.hotSpot[0], "-m", "jdk.jartool/sun.tools.jar.Main", "cf", hello, "-C", t.classes, "Hello.class")
	row("Hello world", 100, "-cp", t.classes, "Hello")
	row("Hello world in a jar", 100, "-cp", hello, "Hello")
	row("One query in H2", 10, "-cp", jdktest.Jar(b, "h2", "libh2-java"), "org.h2.tools.Shell", "-url", "jdbc:h2:mem:", "-sql", "select 1")
	fmt.Printf("\n%s\n", table)
}

// BenchmarkScaling runs each part of Scaling.java at a small size and at a large one.
func BenchmarkScaling(b *testing.B) {
	t := newTrack(b)
	table := "| Work | Small | Tenure | `-Xint` | Large | Tenure | `-Xint` |\n|---|--:|--:|--:|--:|--:|--:|\n"
	for _, row := range []struct {
		title, part  string
		small, large int
	}{
		{"Classes in one loader", "classes", 5000, 50000},
		{"Loaders with a class each", "loaders", 2000, 20000},
		{"Fields of a class", "fields", 6000, 60000},
		{"Methods of a class and its parent", "methods", 6000, 60000},
		{"Interfaces of a class", "interfaces", 2000, 20000},
		{"Members of a nest", "nest", 2000, 20000},
		{"Threads that share 1,000,000 turns at a monitor", "monitor", 10, 1000},
		{"Threads that pass a token 100,000 times", "ring", 10, 1000},
		{"Threads that share 2 GB of allocation", "allocation", 10, 1000},
	} {
		table += "| " + row.title
		for _, n := range []int{row.small, row.large} {
			program := []string{"-cp", t.classes, "Scaling", row.part, strconv.Itoa(n)}
			if strings.Contains(row.title, " of a ") {
				program = []string{"-cp", t.classes, "Wide", strconv.Itoa(n), row.part}
			}
			ms := t.race(2, program, slices.Concat(t.tenure, []string{"-Xint"}), slices.Concat(t.hotSpot, []string{"-Xint"}))
			table += fmt.Sprintf(" | %d | %.0f | %.0f", n, ms[0], ms[1])
		}
		table += " |\n"
	}
	fmt.Printf("\n%s\n", table)
}
