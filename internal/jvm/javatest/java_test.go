//go:build linux

package javatest

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/internal/jvm/launcher"
)

func TestMain(m *testing.M) {
	if os.Getenv(asLauncher) != "" {
		os.Exit(launcher.Main(os.Args[1:], dropRoots, probeGo, besideEndlessLoop))
	}
	os.Exit(m.Run())
}

type collector struct {
	name    string
	inJDK17 bool
}

func (c collector) flag() string { return "-XX:+Use" + c.name + "GC" }

var collectors = []collector{{"Serial", true}, {"Parallel", true}, {"ConcMarkSweep", false}, {"G1", true}}

func onTenure(t testing.TB, args ...string) (dir, account string) {
	t.Helper()
	return run(t, self(t), args...)
}

// self returns the test binary, which acts as java.
func self(t testing.TB) string {
	t.Helper()
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func compare(t *testing.T, got, want string) {
	t.Helper()
	ours, theirs := strings.Split(got, "\n"), strings.Split(want, "\n")
	for i := range min(len(ours), len(theirs)) {
		if ours[i] != theirs[i] {
			t.Fatalf("line %d differs.\nHotSpot:\n%s\nTenure:\n%s", i+1, theirs[i], strings.Join(ours[i:min(len(ours), i+25)], "\n"))
		}
	}
}

// programs gives the exit status of each.
var programs = map[string]int{"Language": 3, "Reflection": 0, "Threads": 0, "Memory": 0, "Management": 0, "Diagnostics": 0, "Storage": 0, "Contention": 0, "Races": 0}

// checkProgram runs a program on both VMs, and on Tenure with more flags.
func checkProgram(t *testing.T, classes, program string, c collector, flags ...string) {
	args := []string{"-Xmx24m", "-Xmn2m", "-cp", classes, program, strconv.FormatBool(c.inJDK17)}
	reference := c
	if !c.inJDK17 {
		reference = collectors[0]
	}
	_, want := onHotSpot(t, slices.Concat([]string{reference.flag()}, args)...)
	if !strings.HasSuffix(want, fmt.Sprintf("exit status %d\n", programs[program])) {
		t.Fatalf("the program fails on HotSpot:\n%s", want)
	}
	_, got := onTenure(t, slices.Concat([]string{c.flag()}, flags, args)...)
	compare(t, got, want)
}

// TestPrograms tries every collector on the programs that watch the collector.
// The others get one each, unless the run is long.
func TestPrograms(t *testing.T) {
	classes := compile(t, find(t, "testdata/*.java")...)
	for i, program := range slices.Sorted(maps.Keys(programs)) {
		for j, c := range collectors {
			if *long || program == "Memory" || program == "Management" || program == "Diagnostics" && c.name == "G1" || (i+1)%len(collectors) == j {
				t.Run(program+"/"+c.name, func(t *testing.T) {
					t.Parallel()
					checkProgram(t, classes, program, c)
				})
			}
		}
	}
}

// TestStress shows up a reference that the VM holds without telling the
// collector: objects move all the time, and what they leave is poisoned.
func TestStress(t *testing.T) {
	needLong(t)
	classes := compile(t, find(t, "testdata/*.java")...)
	for i, program := range []string{"Language", "Reflection", "Threads", "Storage"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			checkProgram(t, classes, program, collectors[i], "-XX:+UnlockDiagnosticVMOptions", "-XX:+VerifyAfterGC",
				"-XX:+ScavengeALot", "-XX:ScavengeALotInterval=499")
		})
	}
}
