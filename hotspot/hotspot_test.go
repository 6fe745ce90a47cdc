package hotspot_test

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/hotspot"
	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

func options(stdout, stderr io.Writer) hotspot.Options {
	return hotspot.Options{Stdout: stdout, Stderr: stderr, Getenv: func(string) string { return "" }}
}

func TestLogsAreCompleteAfterClose(t *testing.T) {
	t.Chdir(t.TempDir())
	var stdout strings.Builder
	opts, pauses := options(&stdout, io.Discard), 0
	opts.Adjust = func(c *config.Config) {
		c.Checks.YoungEvery = 1
		c.Listener = func(e event.Event) {
			if _, ok := e.(event.Pause); ok {
				pauses++
			}
		}
	}
	vm, err := hotspot.Start(strings.Fields("-Xmx8m -Xlog:gc*,gc+alloc=trace -Xloggc:gc.log"), opts)
	if err != nil {
		t.Fatal(err)
	}
	err = vm.Do(func(m *tenure.Mutator) error {
		tenure.NewArray[byte](m, 100)
		return nil
	})
	if err := errors.Join(err, vm.Close(), vm.Close()); err != nil {
		t.Fatal(err)
	}
	file, err := os.ReadFile("gc.log")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(file), "CommandLine flags: -Xmx8m -Xlog") || pauses == 0 || strings.Count(string(file), "[GC (") != pauses {
		t.Errorf("after %d pauses the file holds:\n%s", pauses, file)
	}
	for _, want := range []string{"Pause Young", "Allocation: mutator", "[gc,heap,exit"} {
		if !strings.Contains(stdout.String(), want) {
			t.Errorf("no %q in:\n%s", want, &stdout)
		}
	}
}

func TestCheckComesBeforeAnyFile(t *testing.T) {
	t.Chdir(t.TempDir())
	opts, refusal := options(io.Discard, io.Discard), errors.New("no such workload")
	opts.Check = func([]string) error { return refusal }
	if _, err := hotspot.Start([]string{"-Xloggc:gc.log", "typo"}, opts); !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
	if files, _ := filepath.Glob("*"); len(files) > 0 {
		t.Errorf("made %v", files)
	}
	if _, err := hotspot.Start([]string{"-Xlog:help"}, opts); err == nil || opts.Report(err) != 0 {
		t.Errorf("-Xlog:help: got %v", err)
	}
}

var uptime = regexp.MustCompile(`\[\d+\.\d+s\]`)

// normal removes what may differ. JDK 17 alone puts no line break after a suggestion.
func normal(output *strings.Builder) string {
	return uptime.ReplaceAllString(strings.NewReplacer("\r", "", "? Error", "?\nError").Replace(output.String()), "")
}

func TestErrorsAgreeWithTheJDK(t *testing.T) {
	for major, lines := range map[int][]string{
		17: {
			"-XX:+Foo", "-Xfoo", "-XX:", "-XX:+UseG1Gc", "-XX:NewRati=1", "-XX:+TieredCompilatio",
			"-XX:NewRatio=abc", "-XX:NewRatio=-1", "-XX:NewRatio", "-XX:+NewRatio", "-XX:UseG1GC=true", "-XX:+UseG1GC=1", "-XX:UseNUMA",
			"-Xmx1.5g", "-Xmx64mb", "-Xmsfoo", "-Xmn0", "-XX:MaxHeapSize=0",
			"-XX:MaxTenuringThreshold=20", "-XX:GCTimeLimit=101", "-XX:MaxRAMPercentage=101.0", "-XX:G1HeapRegionSize=64m",
			"-XX:ObjectAlignmentInBytes=4", "-XX:ObjectAlignmentInBytes=12", "-XX:MinHeapFreeRatio=80",
			"-XX:G1NewSizePercent=3", "-XX:+VerifyAfterGC", "-XX:+IgnoreUnrecognizedVMOptions -XX:+VerifyAfterGC",
			"-Xms64m -Xmx32m", "-Xmx1k", "-Xms1k", "-XX:+UseG1GC -XX:ParallelGCThreads=0",
			"@missing", "-XX:Flags=missing", "-XX:VMOptionsFile=missing", "-Xlog:gc=loud",
		},
		8: {"-XX:+UseSerialGC -XX:+UseConcMarkSweepGC"},
	} {
		for _, line := range lines {
			t.Run(line, func(t *testing.T) {
				t.Parallel()
				var stdout, stderr, javaStdout, javaStderr strings.Builder
				java := exec.Command(jdktest.Need(t, major).Tool("java"), strings.Fields(line+" -version")...)
				java.Env, java.Stdout, java.Stderr = []string{}, &javaStdout, &javaStderr
				if err := java.Run(); !errors.As(err, new(*exec.ExitError)) {
					t.Fatalf("java did not refuse: %v", err)
				}
				opts := options(&stdout, &stderr)
				_, err := hotspot.Start(strings.Fields(line), opts)
				if got, want := opts.Report(err), java.ProcessState.ExitCode(); got != want {
					t.Errorf("status %d, want %d", got, want)
				}
				if got, want := normal(&stdout), normal(&javaStdout); got != want {
					t.Errorf("stdout:\n got %q\nwant %q", got, want)
				}
				if got, want := normal(&stderr), normal(&javaStderr); got != want {
					t.Errorf("stderr:\n got %q\nwant %q", got, want)
				}
			})
		}
	}
}
