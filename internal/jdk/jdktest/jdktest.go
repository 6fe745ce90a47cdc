// Package jdktest gives a test the JDK it needs. Without one the test is
// skipped, except under CI=true, where a silent skip would hide lost coverage.
package jdktest

import (
	"os"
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
