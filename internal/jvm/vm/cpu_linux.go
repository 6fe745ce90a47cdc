package vm

import (
	"time"

	"golang.org/x/sys/unix"
)

func systemThread() int { return unix.Gettid() }

func readClocks(thread int) CPUTime {
	// The id of a clock is made as pthread_getcpuclockid makes it.
	const user, scheduled, ofThread = 1, 2, 4
	read := func(kind int32) time.Duration {
		var used unix.Timespec
		if err := unix.ClockGettime(^int32(thread)<<3|ofThread|kind, &used); err != nil {
			return 0 // a sandbox may have no such clocks
		}
		return time.Duration(used.Nano())
	}
	return CPUTime{read(scheduled), read(user)}
}
