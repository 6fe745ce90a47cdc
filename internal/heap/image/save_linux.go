package image

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// createDraft makes a file that has no name until it is whole, if the file system can, so
// that a process which is killed leaves nothing behind.
func createDraft(path string) (f *os.File, giveName func() error, err error) {
	if f, err = os.OpenFile(filepath.Dir(path), os.O_WRONLY|unix.O_TMPFILE, 0o600); err != nil {
		return createNamed(path)
	}
	self := fmt.Sprint("/proc/self/fd/", f.Fd())
	if _, err := os.Stat(self); err != nil {
		_ = f.Close() // it is empty
		return createNamed(path)
	}
	return f, func() error {
		return os.NewSyscallError("linkat", unix.Linkat(unix.AT_FDCWD, self, unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW))
	}, nil
}

// writeAll sends most of data, which starts a page, straight to the disk if the file system
// can. It has to go there anyway, and a copy in the page cache would take as long again, and
// as much memory.
func writeAll(f *os.File, data []byte) error {
	direct := data[:mem.RoundDown(mem.Bytes(len(data)), mem.TouchStep)]
	if _, err := unix.FcntlInt(f.Fd(), unix.F_SETFL, unix.O_DIRECT); err == nil {
		n, err := f.Write(direct)
		if err != nil && !errors.Is(err, unix.EINVAL) {
			return err
		}
		if _, err := unix.FcntlInt(f.Fd(), unix.F_SETFL, 0); err != nil {
			return err
		}
		data = data[n:]
	}
	_, err := f.Write(data)
	return err
}
