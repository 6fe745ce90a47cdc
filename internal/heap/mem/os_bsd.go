//go:build unix && !linux

package mem

import "golang.org/x/sys/unix"

// discard maps fresh pages over r, since madvise does not promise zeros here.
func discard(r Range) {
	if _, err := unix.MmapPtr(-1, 0, r.Start.Pointer(), uintptr(r.Size()), readWrite, anonymous|unix.MAP_FIXED); err != nil {
		r.Zero()
	}
}

func forget(pages []byte) { _ = unix.Madvise(pages, unix.MADV_FREE) } // only advice
