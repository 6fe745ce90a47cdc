//go:build linux

package javatest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenure-gc/tenure/internal/jdk"
	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

// asLauncher makes the test binary act as java. A VM needs a process of its own.
const asLauncher = "TENURE_TEST_LAUNCHER"

// run starts a program in an empty directory, and returns that, and an account
// of the program's output and exit status.
func run(t testing.TB, program string, args ...string) (dir, account string) {
	t.Helper()
	return runOn(t, jdktest.Need(t, 17), program, args...)
}

// runOn is run with the library of some JDK, if the program is Tenure.
func runOn(t testing.TB, j jdk.JDK, program string, args ...string) (dir, account string) {
	t.Helper()
	dir, account, _ = timedRun(t, j, program, args...)
	return dir, account
}

func timedRun(t testing.TB, j jdk.JDK, program string, args ...string) (dir, account string, took time.Duration) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute) // a hang must not outlive the test
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = append(jdktest.Environ(j), asLauncher+"=1", "LC_ALL=C.UTF-8")
	start := time.Now()
	output, err := cmd.CombinedOutput()
	took = time.Since(start)
	if err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return cmd.Dir, fmt.Sprintf("%s%v\n", output, cmd.ProcessState), took
}

func onHotSpot(t testing.TB, args ...string) (dir, account string) {
	t.Helper()
	return hotSpotOf(t, jdktest.Need(t, 17), args...)
}

func hotSpotOf(t testing.TB, j jdk.JDK, args ...string) (dir, account string) {
	t.Helper()
	return runOn(t, j, j.Tool("java"), slices.Concat([]string{"-XX:TieredStopAtLevel=1"}, args)...)
}

func find(t testing.TB, pattern string) []string {
	t.Helper()
	pattern, err := filepath.Abs(pattern)
	if err != nil {
		t.Fatal(err)
	}
	files, err := filepath.Glob(pattern)
	if err != nil || len(files) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return files
}

const succeeded = "exit status 0\n"

var javac = []string{"-m", "jdk.compiler/com.sun.tools.javac.Main", "-d", "."}

// compile returns the directory of the classes.
func compile(t testing.TB, args ...string) string {
	t.Helper()
	return compileOn(t, jdktest.Need(t, 17), args...)
}

func compileOn(t testing.TB, j jdk.JDK, args ...string) string {
	t.Helper()
	dir, account := hotSpotOf(t, j, slices.Concat(javac, args)...)
	if account != succeeded {
		t.Fatal(account)
	}
	return dir
}

func read(t testing.TB, file string) string {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// Compile returns the directory of the classes of the files that match some patterns.
func Compile(t testing.TB, patterns ...string) string {
	t.Helper()
	var files []string
	for _, pattern := range patterns {
		files = append(files, find(t, pattern)...)
	}
	return compile(t, files...)
}

// Time runs a program that must succeed, and returns its wall time.
func Time(t testing.TB, program string, args ...string) time.Duration {
	t.Helper()
	_, account, took := timedRun(t, jdktest.Need(t, 17), program, args...)
	if !strings.HasSuffix(account, succeeded) {
		t.Fatal(program, args, account)
	}
	return took
}
