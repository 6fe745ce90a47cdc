//go:build !unix

package internals

import "errors"

// The launcher refuses to run here. These only let the package build.

func mapMemory(int) []byte            { return nil }
func unmapMemory([]byte)              {}
func osVersion() string               { return "unknown" }
func signalNumber(string) int         { return 0 }
func mapCounters(int) ([]byte, error) { return nil, errors.ErrUnsupported }
