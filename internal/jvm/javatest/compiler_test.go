//go:build linux

package javatest

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

var (
	seeds     = flag.Int("seeds", 1, "how many random programs to compare")
	firstSeed = flag.Uint64("seed", 1, "the first of them")
)

func needCompiler(t *testing.T) {
	t.Helper()
	if runtime.GOARCH != "amd64" {
		t.Skip("there is a compiler only for amd64")
	}
}

// Flags that compile early, with a little profile, at moments that do not depend on timing.
var eager = []string{"-Xbatch", "-XX:CompileThreshold=60"}

// heaps has one for each way of holding a reference, and for each barrier.
var heaps = [][]string{
	{"-Xmx32m", "-Xmn1m", "-XX:+UseSerialGC"},
	{"-Xmx6g", "-Xmn1m", "-XX:+UseParallelGC"},
	{"-Xmx32m", "-Xmn2m", "-XX:+UseG1GC", "-XX:-UseCompressedOops", "-XX:InitiatingHeapOccupancyPercent=0", "-XX:-G1UseAdaptiveIHOP"},
	{"-Xmx32m", "-Xmn1m", "-XX:+UseConcMarkSweepGC", "-XX:HeapBaseMinAddress=64g", "-XX:CMSInitiatingOccupancyFraction=0", "-XX:+UseCMSInitiatingOccupancyOnly"},
}

func TestRandomPrograms(t *testing.T) {
	needCompiler(t)
	for n := range uint64(*seeds) {
		seed := *firstSeed + n
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			source := filepath.Join(t.TempDir(), "Random.java")
			if err := os.WriteFile(source, []byte(randomProgram("Random", seed, 70)), 0o600); err != nil {
				t.Fatal(err)
			}
			args := []string{"-cp", compile(t, "-nowarn", "-Xlint:none", source), "Random"}
			_, want := onHotSpot(t, slices.Concat([]string{"-Xint"}, args)...)
			if !strings.HasSuffix(want, succeeded) {
				t.Fatalf("it fails on HotSpot:\n%s", want)
			}
			modes := [][]string{eager, {"-Xcomp", "-XX:+DeoptimizeRandom"}}
			if *seeds > 1 {
				modes = append(modes, []string{"-Xint"}, []string{"-Xcomp"})
			}
			for i, mode := range modes {
				t.Log(mode)
				_, got := onTenure(t, slices.Concat(mode, heaps[(int(seed)+i)%len(heaps)], args)...)
				compare(t, got, want)
			}
		})
	}
}

func TestCompiledCode(t *testing.T) {
	needCompiler(t)
	t.Parallel()
	classes := compile(t, find(t, "testdata/compiled/*.java")...)
	args := []string{"-cp", classes, "Compiled"}
	_, want := onHotSpot(t, slices.Concat([]string{"-Xint"}, args)...)
	if !strings.HasSuffix(want, succeeded) {
		t.Fatalf("it fails on HotSpot:\n%s", want)
	}
	for _, heap := range heaps {
		t.Run(heap[2], func(t *testing.T) {
			_, got := onTenure(t, slices.Concat(eager, heap, args)...)
			compare(t, got, want)
		})
	}
	t.Run("full cache", func(t *testing.T) {
		_, got := onTenure(t, slices.Concat(eager, []string{"-XX:ReservedCodeCacheSize=64k"}, args)...)
		warning := regexp.MustCompile(`Tenure VM warning: CodeCache is full.*\n.*ReservedCodeCacheSize=\n`)
		if len(warning.FindAllString(got, -1)) != 1 {
			t.Errorf("want one warning:\n%s", got)
		}
		compare(t, warning.ReplaceAllString(got, ""), want)
	})
	t.Run("log", func(t *testing.T) {
		spin := []string{"-XX:+PrintCompilation", "-Xbatch", "-cp", classes, "Compiled", "overriding"}
		_, got := onTenure(t, spin...)
		for _, line := range []string{`\d+ +\d+ +Compiled::weigh \(\d+ bytes\)\n`, `% +Compiled::overriding @ \d+ `, `Compiled::weigh .* made not entrant`} {
			if !regexp.MustCompile(line).MatchString(got) {
				t.Errorf("nothing matches %q in:\n%s", line, got)
			}
		}
		if _, got = onTenure(t, slices.Concat([]string{"-Xint"}, spin)...); strings.Contains(got, "bytes)") {
			t.Errorf("-Xint compiles:\n%s", got)
		}
		// weight is called twice, or more, and change once.
		_, got = onTenure(t, slices.Concat([]string{"-Xcomp"}, spin)...)
		if !strings.Contains(got, "Compiled$Heavy::weight (") || strings.Contains(got, "Compiled::change (") {
			t.Errorf("-Xcomp does not compile at the second call:\n%s", got)
		}
	})
	t.Run("Go", func(t *testing.T) {
		_, got := onTenure(t, slices.Concat(eager, []string{"-Dendless=true", "-cp", classes, "Endless"})...)
		compare(t, got, "collected and profiled\n"+succeeded)
	})
	t.Run("cache", func(t *testing.T) {
		_, got := onTenure(t, slices.Concat(eager, []string{"-XX:ReservedCodeCacheSize=3m", "-cp", classes, "CodeCache"})...)
		compare(t, got, "CodeCache Non-heap memory 3145728 [CodeCacheManager]\ngrew true\nfreed true\nTenure true\n"+succeeded)
	})
}

// besideEndlessLoop is an agent that stops Go's world and profiles it while only compiled code is running.
func besideEndlessLoop(machine *vm.VM) {
	if machine.Properties["endless"] == "" {
		return
	}
	go func() {
		var profile bytes.Buffer
		if err := pprof.StartCPUProfile(&profile); err != nil {
			panic(err)
		}
		for spinning := 0; spinning < 10; runtime.GC() {
			time.Sleep(10 * time.Millisecond)
			if _, err := os.Stat("spinning"); err == nil {
				spinning++
			}
		}
		if pprof.StopCPUProfile(); profile.Len() > 0 && machine.CodeCache().Used > 0 {
			fmt.Println("collected and profiled")
		}
		os.Exit(0)
	}()
}

// The other programs, with everything compiled.
func TestCompiledPrograms(t *testing.T) {
	needCompiler(t)
	needLong(t)
	classes := compile(t, find(t, "testdata/*.java")...)
	for i, program := range []string{"Language", "Reflection", "Threads", "Storage", "Contention", "Races", "Diagnostics"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			checkProgram(t, classes, program, collectors[i%len(collectors)], "-Xcomp")
			checkProgram(t, classes, program, collectors[(i+1)%len(collectors)], "-Xcomp", "-XX:+DeoptimizeRandom")
		})
	}
	t.Run("every allocation", func(t *testing.T) {
		t.Parallel()
		args := []string{"-Xmx16m", "-cp", compile(t, find(t, "testdata/applications/Lambdas.java")...), "Lambdas"}
		_, want := onHotSpot(t, args...)
		_, got := onTenure(t, slices.Concat(stress("1"), []string{"-XX:+UseSerialGC", "-Xcomp"}, args)...)
		compare(t, got, want)
	})
}
