//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

func peakMegabytes(process *os.ProcessState) float64 {
	peak := float64(process.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" { // counts bytes where the others count kilobytes
		return peak / (1 << 20)
	}
	return peak / (1 << 10)
}
