package mem

import (
	"os"

	"golang.org/x/sys/unix"
)

// memoryFile returns an empty file that is only memory, or nil.
func memoryFile() *os.File {
	const name = "tenure-image"
	fd, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(fd), name)
}

// gatherHuge backs r, a part of the file at start, with huge pages, which fill several
// times as fast as small ones. By default such a file gets them only by collapsing a range
// that has a page already.
func gatherHuge(f *os.File, start Addr, r Range) {
	if hugePagePolicy() == "never" {
		return
	}
	for a := r.Start; a < r.End; a = a.Plus(HugePage()) {
		// Without either, the pages are small.
		_ = unix.Fallocate(int(f.Fd()), 0, int64(a-start), 1)
		_ = unix.Madvise(Slice[byte](a.Span(HugePage())), unix.MADV_COLLAPSE)
	}
}
