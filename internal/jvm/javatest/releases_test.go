//go:build linux

package javatest

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/internal/jdk"
	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

// onReleases runs a parallel subtest for each JDK. "early" is an early update of 17.
func onReleases(t *testing.T, names string, test func(*testing.T, jdk.JDK)) {
	for name := range strings.FieldsSeq(names) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if major, err := strconv.Atoi(name); err == nil {
				test(t, jdktest.Need(t, major))
			} else {
				test(t, jdktest.Early(t))
			}
		})
	}
}

// ifLong chooses by the length of the run.
func ifLong[T any](then, otherwise T) T {
	if *long {
		return then
	}
	return otherwise
}

// agree runs a command that must succeed on a JDK's own VM, and on Tenure with more flags.
func agree(t *testing.T, j jdk.JDK, ours []string, args ...string) {
	t.Helper()
	_, want := hotSpotOf(t, j, args...)
	if !strings.HasSuffix(want, succeeded) {
		t.Fatalf("it fails on HotSpot:\n%s", want)
	}
	_, got := runOn(t, j, self(t), slices.Concat(ours, args)...)
	compare(t, got, want)
}

func TestProgramsOnOtherReleases(t *testing.T) {
	needLong(t)
	t.Parallel()
	classes := compile(t, find(t, "testdata/*.java")...)
	onReleases(t, "early 21 25", func(t *testing.T, j jdk.JDK) {
		for _, program := range []string{"Reflection", "Threads", "Memory", "Management", "Diagnostics", "Storage", "Contention"} {
			if program == "Contention" && j.Major == 17 {
				continue // it calls a method of later updates
			}
			t.Run(program, func(t *testing.T) {
				agree(t, j, nil, "-XX:+UseSerialGC", "-Xmx24m", "-Xmn2m", "-cp", classes, program, "true")
			})
		}
	})
}

func TestNewerFeatures(t *testing.T) {
	t.Parallel()
	onReleases(t, ifLong("21 25", "25"), func(t *testing.T, j jdk.JDK) {
		preview, sources := []string{"--enable-preview"}, slices.Concat(find(t, "testdata/modern/*.java"), find(t, "testdata/Check.java"))
		classes := compileOn(t, j, slices.Concat(preview, []string{"--release", strconv.Itoa(j.Major), "-XDsuppressNotes"}, sources)...)
		command := slices.Concat(preview, []string{"-cp", classes})
		agree(t, j, nil, append(command, "-Xmx16m", "-esa", "Modern")...)
		agree(t, j, nil, append(command, "-Xmx1g", "Virtual", ifLong("100000", "2000"))...)
		if *long {
			agree(t, j, nil, append(preview, "--source", strconv.Itoa(j.Major), write(t, `void main() { System.out.println("compact"); }`))...)
		}
		_, refusal := onTenure(t, append(command, "Modern")...)
		if !strings.Contains(refusal, "only recognizes class file versions up to 61.0") {
			t.Errorf("the library of 17 took a newer class:\n%s", refusal)
		}
	})
}

func TestAnEarlyUpdateBoots(t *testing.T) {
	t.Parallel()
	onReleases(t, "early", func(t *testing.T, j jdk.JDK) {
		_, got := runOn(t, j, self(t), "-m", "jdk.compiler/com.sun.tools.javac.Main", "-version") // which joins a thread as it exits
		compare(t, got, "javac 17.0.3-internal\n"+succeeded)
	})
}
