//go:build unix

package mem

import (
	"os"

	"golang.org/x/sys/unix"
)

// mapFile puts the start of a file at r: read-only, or to be copied on writing.
func mapFile(f *os.File, r Range, private bool) error {
	access, flags := unix.PROT_READ, unix.MAP_SHARED
	if private {
		access, flags = readWrite, unix.MAP_PRIVATE|unix.MAP_NORESERVE
	}
	_, err := unix.MmapPtr(int(f.Fd()), 0, r.Start.Pointer(), uintptr(r.Size()), access, flags|unix.MAP_FIXED)
	return err
}
