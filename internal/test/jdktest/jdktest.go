// Package jdktest gives a test the JDK it needs. Without one the test is
// skipped, except under CI=true, where a silent skip would hide lost coverage.
package jdktest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tenure-gc/tenure/internal/jdk"
)

// Need returns a JDK of the given major version, or ends the test.
func Need(t testing.TB, major int) jdk.JDK {
	t.Helper()
	j, err := jdk.Find(major)
	endIfMissing(t, err)
	return j
}

// Newest returns the newest JDK, or ends the test.
func Newest(t testing.TB) jdk.JDK {
	t.Helper()
	j, err := jdk.Newest()
	endIfMissing(t, err)
	return j
}

// Jar returns the path of a library that Debian's package pkg installs, or ends the test.
func Jar(t testing.TB, name, pkg string) string {
	t.Helper()
	path := "/usr/share/java/" + name + ".jar"
	if _, err := os.Stat(path); err != nil {
		endIfMissing(t, fmt.Errorf("install the Debian package %s: %w", pkg, err))
	}
	return path
}

// Program returns the path of a program that Debian's package pkg installs, or ends the test.
func Program(t testing.TB, name, pkg string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		endIfMissing(t, fmt.Errorf("install the Debian package %s: %w", pkg, err))
	}
	return path
}

// HeapLibrary returns the jar with which VisualVM reads heap dumps, or ends the test.
func HeapLibrary(t testing.TB) string {
	t.Helper()
	const jar = "/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar"
	cache, _ := os.UserCacheDir()
	if unpacked := filepath.Join(cache, "tenure-ci", "visualvm", jar); exists(unpacked) {
		return unpacked // by .ci/run
	} else if !exists(jar) {
		endIfMissing(t, errors.New("VisualVM's heap library is missing: run .ci/run, or install the Debian package visualvm"))
	}
	return jar
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func endIfMissing(t testing.TB, err error) {
	t.Helper()
	switch {
	case err == nil:
	case os.Getenv("CI") == "true":
		t.Fatal(err)
	default:
		t.Skip(err)
	}
}
