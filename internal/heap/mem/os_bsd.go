//go:build unix && !linux

package mem

import "golang.org/x/sys/unix"

// discard maps fresh pages over r, since madvise does not promise zeros here.
func discard(r Range) {
	if _, err := unix.MmapPtr(-1, 0, r.Start.Pointer(), uintptr(r.Size()), readWrite, anonymous|unix.MAP_FIXED); err != nil {
		r.Zero()
	}
}

// forget is given Go's memory by its address, which the race detector's checks would refuse.
//
//go:nocheckptr
func forget(r Range) { _ = unix.Madvise(Slice[byte](r), unix.MADV_FREE) } // only advice
