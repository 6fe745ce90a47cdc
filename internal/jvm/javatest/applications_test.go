//go:build linux

package javatest

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/internal/jdk"
)

var long = flag.Bool("long", false, "run javac, ecj, Rhino, H2, Guava and Jetty from Debian's packages, and the programs under stress")

func needLong(t *testing.T) {
	t.Helper()
	if !*long {
		t.Skip("takes minutes; run with -long")
	}
}

// classFiles identifies what a compiler has written for [CompilerInput].
func classFiles(t *testing.T, dir string) string {
	t.Helper()
	var list strings.Builder
	for _, file := range find(t, filepath.Join(dir, "*", "*.class")) {
		fmt.Fprintf(&list, "%s %x\n", strings.TrimPrefix(file, dir), sha256.Sum256([]byte(read(t, file))))
	}
	return list.String()
}

const logCollections = "-Xlog:gc:file=gc.log"

var collection = regexp.MustCompile(`Pause (Young|Full) .*->`)

// needCollections reads the log that [logCollections] asks for.
func needCollections(t *testing.T, dir string, least int) {
	t.Helper()
	n := len(collection.FindAllString(read(t, filepath.Join(dir, "gc.log")), -1))
	t.Logf("%d collections", n)
	if n < least {
		t.Errorf("want at least %d collections", least)
	}
}

func TestApplications(t *testing.T) {
	needLong(t)
	for name, command := range Applications(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := func(t *testing.T, dir, account string) string {
				if name == "javac" || name == "ecj" {
					return account + classFiles(t, dir)
				}
				return account
			}
			args := slices.Concat([]string{"-Xmx48m", "-Xmn1m"}, command)
			dir, want := onHotSpot(t, slices.Concat([]string{"-Xmx48m"}, command)...)
			if !strings.HasSuffix(want, succeeded) {
				t.Fatalf("it fails on HotSpot:\n%s", want)
			}
			want = result(t, dir, want)
			for _, c := range collectors {
				t.Run(c.name, func(t *testing.T) {
					dir, got := onTenure(t, slices.Concat([]string{c.flag(), logCollections}, args)...)
					compare(t, result(t, dir, got), want)
					if name != "Subroutines" { // which is there for its bytecodes, and is tiny
						needCollections(t, dir, 24)
					}
				})
			}
			t.Run("compiled", func(t *testing.T) {
				needCompiler(t)
				dir, got := onTenure(t, slices.Concat([]string{"-Xcomp", "-XX:+DeoptimizeRandom"}, args)...)
				compare(t, result(t, dir, got), want)
			})
			onReleases(t, "21 25", func(t *testing.T, j jdk.JDK) {
				dir, want := hotSpotOf(t, j, slices.Concat([]string{"-Xmx48m"}, command)...)
				if !strings.HasSuffix(want, succeeded) {
					t.Fatalf("it fails on HotSpot:\n%s", want)
				}
				ours, got := runOn(t, j, self(t), slices.Concat([]string{"-XX:+UseG1GC", "-Xmx48m"}, command)...)
				compare(t, result(t, ours, got), result(t, dir, want))
			})
		})
	}
}

// TestBootUnderConstantCollections collects far more often than [TestStress] can afford to.
func TestBootUnderConstantCollections(t *testing.T) {
	needLong(t)
	args := []string{"-Xmx16m", "-cp", compile(t, find(t, "testdata/applications/Lambdas.java")...), "Lambdas"}
	_, want := onHotSpot(t, args...)
	t.Run("every allocation", func(t *testing.T) { // which the verifier would make last three minutes
		t.Parallel()
		_, got := onTenure(t, slices.Concat(stress("1"), []string{"-XX:+UseSerialGC"}, args)...)
		compare(t, got, want)
	})
	for _, c := range collectors {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			dir, got := onTenure(t, slices.Concat([]string{
				c.flag(), logCollections, "-XX:+UnlockDiagnosticVMOptions", "-XX:+VerifyAfterGC",
				"-XX:+ScavengeALot", "-XX:ScavengeALotInterval=13", "-XX:+FullGCALot", "-XX:FullGCALotInterval=499",
			}, args)...)
			compare(t, got, want)
			needCollections(t, dir, 2000)
		})
	}
}
