package system

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
	"github.com/tenure-gc/tenure/internal/process"
)

func addSystem(all vm.Natives) {
	addEnvironment(all)
	addStreams(all)
	addFileSystem(all)
	p := newPoller()
	p.addChannels(all)
	p.addSockets(all)
	p.addSelectors(all)
	addPaths(all)
	addListings(all)
	addProcesses(all)
	addHost(all)
	addUser(all)
	addWatches(all)
}

// syscall runs f outside the heap, again whenever a signal interrupts it.
func syscall[T any](t *vm.Thread, f func() (T, error)) (result T, err error) {
	t.M.Blocking(func() {
		for result, err = f(); errors.Is(err, unix.EINTR); {
			result, err = f()
		}
	})
	return result, err
}

// attempt is syscall for a call that has no result.
func attempt(t *vm.Thread, f func() error) error {
	_, err := syscall(t, func() (struct{}, error) { return struct{}{}, f() })
	return err
}

// reason words an error as the C library does.
func reason(err error) string { return process.Reason(errnoOf(err)) }

func errnoOf(err error) unix.Errno {
	errno := unix.EIO
	errors.As(err, &errno)
	return errno
}

func checkIO(t *vm.Thread, err error) {
	if err != nil {
		t.Throw(ioException, reason(err))
	}
}

// doIO is syscall with an IOException for an error.
func doIO[T any](t *vm.Thread, f func() (T, error)) T {
	result, err := syscall(t, f)
	checkIO(t, err)
	return result
}

// fdIn returns the number in a java.io.FileDescriptor.
func fdIn(t *vm.Thread, descriptor vm.Ref) *int32 { return vm.Scalar[int32](t, descriptor, "fd") }

func fstat(fd int) (st unix.Stat_t, err error) {
	err = unix.Fstat(fd, &st)
	return st, err
}

func isType(st *unix.Stat_t, format uint32) bool { return st.Mode&unix.S_IFMT == format }

func sizeOf(t *vm.Thread, fd int) int64 {
	return doIO(t, func() (int64, error) {
		st, err := fstat(fd)
		if err == nil && isType(&st, unix.S_IFBLK) {
			size, err := unix.IoctlGetInt(fd, unix.BLKGETSIZE64)
			return int64(size), err
		}
		return st.Size, err
	})
}

// seek stays in the heap, since it does not wait for a device.
func seek(t *vm.Thread, fd int, offset int64, whence int) int64 {
	at, err := unix.Seek(fd, offset, whence)
	checkIO(t, err)
	return at
}

// closeFD never retries: even when interrupted, close has released the number.
func closeFD(t *vm.Thread, fd int) error {
	if fd < 0 {
		return nil
	}
	return attempt(t, func() error {
		if err := unix.Close(fd); !errors.Is(err, unix.EINTR) {
			return err
		}
		return nil
	})
}

// silence closes a file but keeps its number in use, so that nothing that is
// opened later can be taken for it.
func silence(t *vm.Thread, fd int) {
	null := doIO(t, func() (int, error) { return unix.Open("/dev/null", unix.O_RDWR|unix.O_CLOEXEC, 0) })
	checkIO(t, errors.Join(attempt(t, func() error { return unix.Dup3(null, fd, 0) }), closeFD(t, null)))
}
