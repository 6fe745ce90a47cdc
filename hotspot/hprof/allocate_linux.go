package hprof

import (
	"os"

	"golang.org/x/sys/unix"
)

// allocate is only advice: if there is no room, a write will say so.
func allocate(file *os.File, at, size int64) { _ = unix.Fallocate(int(file.Fd()), 0, at, size) }
