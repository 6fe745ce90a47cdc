//go:build !linux

package vm

// Java programs run only on Linux.

func systemThread() int { panic("vm: threads have no clocks on this system") }

func readClocks(int) CPUTime { return CPUTime{} }
