//go:build unix

package mem

import (
	"os"

	"golang.org/x/sys/unix"
)

// mapFile puts the start of a file at r.
func mapFile(f *os.File, r Range, how sharing) error {
	access, flags := readWrite, unix.MAP_SHARED
	switch how {
	case readOnly:
		access = unix.PROT_READ
	case copyOnWrite:
		flags = unix.MAP_PRIVATE | unix.MAP_NORESERVE
	case writable:
	}
	_, err := unix.MmapPtr(int(f.Fd()), 0, r.Start.Pointer(), uintptr(r.Size()), access, flags|unix.MAP_FIXED)
	return err
}
