//go:build !linux

package hprof

import "os"

// allocate is advice that only Linux takes.
func allocate(*os.File, int64, int64) {}
