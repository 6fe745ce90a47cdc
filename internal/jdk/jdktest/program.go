package jdktest

import (
	"fmt"
	"os/exec"
	"testing"
)

// Program returns the path of a program that Debian's package pkg installs, or ends the test.
func Program(t testing.TB, name, pkg string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		endIfMissing(t, fmt.Errorf("install the Debian package %s: %w", pkg, err))
	}
	return path
}
