package mem

import (
	"time"

	"golang.org/x/sys/windows"

	"github.com/tenure-gc/tenure/event"
)

// Windows charges for committed pages whether or not they are touched.
const canMapWhole = false

func reserve(hint Addr, size Bytes, _ bool) (Addr, error) {
	start, err := windows.VirtualAlloc(uintptr(hint), uintptr(size), windows.MEM_RESERVE, windows.PAGE_NOACCESS)
	if err != nil && hint != 0 {
		return reserve(0, size, false)
	}
	return Addr(start), err
}

func commit(r Range) error {
	_, err := windows.VirtualAlloc(uintptr(r.Start), uintptr(r.Size()), windows.MEM_COMMIT, windows.PAGE_READWRITE)
	return err
}

// VirtualFree fails only on a range that was never reserved.

func unreserve(r Range) { _ = windows.VirtualFree(uintptr(r.Start), 0, windows.MEM_RELEASE) }

func uncommit(r Range) {
	_ = windows.VirtualFree(uintptr(r.Start), uintptr(r.Size()), windows.MEM_DECOMMIT)
}

// discard keeps the pages: once decommitted, they might be refused when they
// are committed again.
func discard(r Range) {
	r.Zero()
	_ = windows.VirtualUnlock(uintptr(r.Start), uintptr(r.Size())) // always "fails", and trims the working set
}

func forget(pages []byte) {
	r := AddrOf(&pages[0]).Span(Bytes(len(pages)))
	_, _ = windows.VirtualAlloc(uintptr(r.Start), uintptr(r.Size()), windows.MEM_RESET, windows.PAGE_READWRITE) // only advice
	_ = windows.VirtualUnlock(uintptr(r.Start), uintptr(r.Size()))
}

// CPUTime returns the processor time that the process has used.
func CPUTime() event.CPU {
	var created, exited, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user) // fails only on a bad handle
	span := func(t windows.Filetime) time.Duration {
		return 100 * time.Duration(uint64(t.HighDateTime)<<32|uint64(t.LowDateTime))
	}
	return event.CPU{User: span(user), System: span(kernel)}
}
