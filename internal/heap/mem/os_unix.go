//go:build unix

package mem

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/event"
)

const (
	canMapWhole = true
	anonymous   = unix.MAP_PRIVATE | unix.MAP_ANON | unix.MAP_NORESERVE
	readWrite   = unix.PROT_READ | unix.PROT_WRITE
)

func reserve(hint Addr, size Bytes, whole bool) (Addr, error) {
	access := unix.PROT_NONE
	if whole {
		access = readWrite
	}
	p, err := unix.MmapPtr(-1, 0, hint.Pointer(), uintptr(size), access, anonymous)
	return Addr(p), err
}

// The calls that give memory back fail only when the system cannot split a
// mapping. The pages then stay as they are, which costs memory but no data.

func unreserve(r Range) { _ = unix.MunmapPtr(r.Start.Pointer(), uintptr(r.Size())) }

// uncommit maps r anew. Taking away the access would keep it charged where the system
// counts what is committed.
func uncommit(r Range) {
	if _, err := unix.MmapPtr(-1, 0, r.Start.Pointer(), uintptr(r.Size()), unix.PROT_NONE, anonymous|unix.MAP_FIXED); err != nil {
		discard(r)
	}
}

func commit(r Range) error { return unix.Mprotect(Slice[byte](r), readWrite) }

// CPUTime returns the processor time that the process has used.
func CPUTime() event.CPU {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // fails only on bad arguments
	return event.CPU{User: time.Duration(usage.Utime.Nano()), System: time.Duration(usage.Stime.Nano())}
}
