//go:build !race

package mem

// Releasing is for the race detector.
func Releasing() {}

// Acquired is for the race detector.
func Acquired() {}
