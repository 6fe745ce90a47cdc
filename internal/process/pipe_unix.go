//go:build unix

package process

import (
	"cmp"
	"errors"
	"io"
	"os"
	"syscall"
)

// SurvivePipe returns a writer for which a closed pipe is only an error.
// [os.File.Write] ends the process when that happens to stdout or stderr,
// unless SIGPIPE is handled, and signals are not a library's to take.
func SurvivePipe(w io.Writer) io.Writer {
	if f, ok := w.(*os.File); ok {
		return directWriter{f}
	}
	return w
}

type directWriter struct{ file *os.File }

func (w directWriter) Write(p []byte) (written int, err error) {
	conn, err := w.file.SyscallConn()
	if err != nil {
		return 0, err
	}
	waitErr := conn.Write(func(fd uintptr) (done bool) {
		for written < len(p) && err == nil {
			n, failure := syscall.Write(int(fd), p[written:])
			written += max(n, 0)
			switch {
			case errors.Is(failure, syscall.EAGAIN):
				return false
			case !errors.Is(failure, syscall.EINTR):
				err = failure
			}
		}
		return true
	})
	return written, cmp.Or(err, waitErr)
}
