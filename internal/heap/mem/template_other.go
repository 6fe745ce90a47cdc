//go:build !linux

package mem

import "os"

// Only Linux has files that are nothing but memory.

func memoryFile() *os.File { return nil }

func gatherHuge(*os.File, Addr, Range) {}
