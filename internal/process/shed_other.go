//go:build !linux

package process

// ShedStartupCode does nothing on this system.
func ShedStartupCode() {}
