package vm

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// An idle Go waits for its timers in whole milliseconds, so a shorter wait would take one. An alarm is a timer
// of the kernel's that Go's poller watches. Nobody reads it: it only wakes Go in time to find its own timer due.
type alarm struct {
	file *os.File
	fd   int
}

// alarms has those that are not set. When more threads than these nap at once, each is woken by another's.
var alarms = func() chan alarm {
	all := make(chan alarm, 8)
	for range cap(all) {
		all <- alarm{}
	}
	return all
}()

// setAlarm comes after Go's timer is made. It returns what to call once the wait is over.
func setAlarm(after time.Duration) (release func()) {
	var a alarm
	select {
	case a = <-alarms:
	default:
		return func() {}
	}
	if a.file == nil {
		if fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC); err == nil {
			a = alarm{os.NewFile(uintptr(fd), "alarm"), fd}
		}
	}
	if a.file != nil {
		_ = unix.TimerfdSettime(a.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(after))}, nil) // at worst the thread wakes late
	}
	return func() { alarms <- a }
}
