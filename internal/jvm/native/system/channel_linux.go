package system

import (
	"errors"
	"io"
	"math"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// The negative results of sun.nio.ch.IOStatus.
const (
	statusEOF         = -1
	statusUnavailable = -2
	statusInterrupted = -3
	statusUnsupported = -6 // for these files
)

// errSignalled is not EINTR, which would be retried.
var errSignalled = errors.New("signalled")

func status(t *vm.Thread, n int, err error) vm.Value {
	switch {
	case errors.Is(err, unix.EAGAIN):
		return vm.Long(statusUnavailable)
	case errors.Is(err, errSignalled):
		return vm.Long(statusInterrupted)
	}
	checkIO(t, err)
	return vm.Long(int64(n))
}

func fdArg(t *vm.Thread, a vm.Args, i int) int { return int(*fdIn(t, a.NonNull(i))) }

func addChannels(all vm.Natives) {
	const class = "sun/nio/ch/FileDispatcherImpl."
	w := new(waiters)
	w.addNatives(all)
	w.addTransfers(all, class)
	addChannelSupport(all)
	addMappings(all)
	all[class+"init"] = vm.Nothing
	all[class+"canTransferToFromOverlappedMap0"] = constant(vm.Bool(true))
	all[class+"closeIntFD"] = closeNumber
	all[class+"close0"] = func(t *vm.Thread, a vm.Args) vm.Value { return status(t, 0, closeFD(t, fdArg(t, a, 0))) }
	all[class+"preClose0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		silence(t, fdArg(t, a, 0))
		return vm.Void
	}
	all[class+"size0"] = func(t *vm.Thread, a vm.Args) vm.Value { return vm.Long(sizeOf(t, fdArg(t, a, 0))) }
	all[class+"seek0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		if a.Long(1) < 0 {
			return vm.Long(seek(t, fdArg(t, a, 0), 0, io.SeekCurrent))
		}
		return vm.Long(seek(t, fdArg(t, a, 0), a.Long(1), io.SeekStart))
	}
	all[class+"truncate0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		fd, size := fdArg(t, a, 0), a.Long(1)
		return status(t, 0, attempt(t, func() error { return unix.Ftruncate(fd, size) }))
	}
	all[class+"force0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		fd, sync := fdArg(t, a, 0), unix.Fdatasync
		if metadata := a.Bool(1); metadata {
			sync = unix.Fsync
		}
		return status(t, 0, attempt(t, func() error { return sync(fd) }))
	}
	all[class+"lock0"] = w.lock
	all[class+"release0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		fd, start, size := fdArg(t, a, 0), a.Long(1), a.Long(2)
		return status(t, 0, attempt(t, func() error { return setLock(fd, unix.F_UNLCK, start, size) }))
	}
}

func setLock(fd int, kind int16, start, size int64) error {
	if size == math.MaxInt64 {
		size = 0 // to the end, however far that moves
	}
	return unix.FcntlFlock(uintptr(fd), unix.F_SETLK, &unix.Flock_t{Type: kind, Start: start, Len: size})
}

func (w *waiters) lock(t *vm.Thread, a vm.Args) vm.Value {
	const refused, locked, interrupted = -1, 0, 2
	fd, mayWait, start, size, kind := fdArg(t, a, 0), a.Bool(1), a.Long(2), a.Long(3), int16(unix.F_WRLCK)
	if shared := a.Bool(4); shared {
		kind = unix.F_RDLCK
	}
	err := attempt(t, func() error {
		try := func() error { return setLock(fd, kind, start, size) }
		if !mayWait {
			return try()
		}
		return w.retry(t, nil, try)
	})
	switch {
	case errors.Is(err, errSignalled):
		return vm.Int(interrupted)
	case errors.Is(err, unix.EAGAIN):
		return vm.Int(refused)
	}
	return status(t, locked, err)
}

// vectors returns the buffers that an array of struct iovec describes.
func vectors(a vm.Args) [][]byte {
	count := int(a.Int(2))
	raw := vm.Memory(a.Long(1), count*unix.SizeofIovec)
	buffers := make([][]byte, count)
	for i, v := range unsafe.Slice((*unix.Iovec)(unsafe.Pointer(unsafe.SliceData(raw))), count) {
		buffers[i] = unsafe.Slice(v.Base, v.Len)
	}
	return buffers
}

func (w *waiters) addTransfers(all vm.Natives, class string) {
	// Each form reads its arguments, and returns the call to make outside the heap.
	type call = func(fd int) (int, error)
	plain := func(f func(int, []byte) (int, error)) func(vm.Args) call {
		return func(a vm.Args) call {
			buffer := first(inMemory(nil, a, 1))
			return func(fd int) (int, error) { return f(fd, buffer) }
		}
	}
	positioned := func(f func(int, []byte, int64) (int, error)) func(vm.Args) call {
		return func(a vm.Args) call {
			buffer, at := first(inMemory(nil, a, 1)), a.Long(3)
			return func(fd int) (int, error) { return f(fd, buffer, at) }
		}
	}
	scattered := func(f func(int, [][]byte) (int, error)) func(vm.Args) call {
		return func(a vm.Args) call {
			buffers := vectors(a)
			return func(fd int) (int, error) { return f(fd, buffers) }
		}
	}
	add := func(name string, event int16, form func(vm.Args) call) {
		all[class+name] = func(t *vm.Thread, a vm.Args) vm.Value {
			fd, transfer := fdArg(t, a, 0), form(a)
			n, err := syscall(t, func() (int, error) {
				if err := w.await(t, fd, event); err != nil {
					return 0, err
				}
				return transfer(fd)
			})
			if n == 0 && event == unix.POLLIN {
				n = statusEOF
			}
			return status(t, n, err)
		}
	}
	add("read0", unix.POLLIN, plain(unix.Read))
	add("pread0", unix.POLLIN, positioned(unix.Pread))
	add("readv0", unix.POLLIN, scattered(unix.Readv))
	add("write0", unix.POLLOUT, plain(unix.Write))
	add("pwrite0", unix.POLLOUT, positioned(unix.Pwrite))
	add("writev0", unix.POLLOUT, scattered(unix.Writev))
}

func addChannelSupport(all vm.Natives) {
	const util, channel = "sun/nio/ch/IOUtil.", "sun/nio/ch/FileChannelImpl."
	const maxVectors, maxTransfer = 1024, 0x7ffff000 // Linux's limits on one call
	all[util+"initIDs"] = vm.Nothing
	all[util+"iovMax"] = constant(vm.Int(maxVectors))
	all[util+"writevMax"] = constant(vm.Long(math.MaxInt32))
	all[util+"fdVal"] = func(t *vm.Thread, a vm.Args) vm.Value { return vm.Int(int32(fdArg(t, a, 0))) }
	all[util+"setfdVal"] = func(t *vm.Thread, a vm.Args) vm.Value {
		*fdIn(t, a.NonNull(0)) = a.Int(1)
		return vm.Void
	}
	all[util+"configureBlocking"] = func(t *vm.Thread, a vm.Args) vm.Value {
		return status(t, 0, unix.SetNonblock(fdArg(t, a, 0), !a.Bool(1)))
	}
	all[util+"makePipe"] = func(t *vm.Thread, a vm.Args) vm.Value {
		ends, flags := make([]int, 2), unix.O_CLOEXEC
		if blocking := a.Bool(0); !blocking {
			flags |= unix.O_NONBLOCK
		}
		checkIO(t, unix.Pipe2(ends, flags))
		return vm.Long(int64(ends[0])<<32 | int64(ends[1]))
	}
	all["sun/nio/ch/FileKey.initIDs"] = vm.Nothing
	all["sun/nio/ch/FileKey.init"] = func(t *vm.Thread, a vm.Args) vm.Value {
		fd := fdArg(t, a, 1)
		st := doIO(t, func() (unix.Stat_t, error) { return fstat(fd) })
		setFields(t, a.Ref(0), map[string]int64{"st_dev": int64(st.Dev), "st_ino": int64(st.Ino)})
		return vm.Void
	}
	all[channel+"initIDs"] = constant(vm.Long(int64(os.Getpagesize())))
	all[channel+"maxDirectTransferSize0"] = constant(vm.Int(maxTransfer))
	all[channel+"transferTo0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		from, at, count, to := fdArg(t, a, 1), a.Long(2), int(a.Long(3)), fdArg(t, a, 4)
		n, err := syscall(t, func() (int, error) { return unix.Sendfile(to, from, &at, count) })
		if errors.Is(err, unix.EINVAL) {
			return vm.Long(statusUnsupported)
		}
		return status(t, n, err)
	}
}

func setFields[T int32 | int64](t *vm.Thread, obj vm.Ref, values map[string]T) {
	for name, v := range values {
		*vm.Scalar[T](t, obj, name) = v
	}
}
