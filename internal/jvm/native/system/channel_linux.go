package system

import (
	"errors"
	"io"
	"math"
	"os"
	"sync"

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

const fileDispatcher = "sun/nio/ch/FileDispatcherImpl"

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

func (p *poller) addChannels(all vm.Natives) {
	const class = fileDispatcher + "."
	p.addSignals(all)
	p.addTransfers(all)
	addChannelSupport(all)
	addMappings(all)
	all[class+"init"] = vm.Do(func(t *vm.Thread, _ vm.Args) {
		_, err := deadSocket() // now, since a program that has run out of numbers must be able to close
		checkIO(t, err)
	})
	all[class+"canTransferToFromOverlappedMap0"] = constant(vm.Bool(true))
	all[class+"closeIntFD"] = closeNumber
	all[class+"close0"] = func(t *vm.Thread, a vm.Args) vm.Value { return status(t, 0, closeFD(t, fdArg(t, a, 0))) }
	all[class+"preClose0"] = vm.Do(func(t *vm.Thread, a vm.Args) {
		dead, err := deadSocket()
		checkIO(t, err)
		p.replace(t, dead, a.NonNull(0))
	})
	all[class+"dup0"] = vm.Do(func(t *vm.Thread, a vm.Args) { p.replace(t, fdArg(t, a, 0), a.NonNull(1)) })
	all[class+"setDirect0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		fd := fdArg(t, a, 0)
		return vm.Value(doIO(t, func() (int64, error) { return setDirect(fd) }))
	}
	const later = "sun/nio/ch/UnixFileDispatcherImpl."
	all[later+"allocationGranularity0"] = constant(vm.Long(int64(os.Getpagesize())))
	all[later+"available0"] = func(t *vm.Thread, a vm.Args) vm.Value { return available(t, fdArg(t, a, 0)) }
	all[later+"isOther0"] = func(t *vm.Thread, a vm.Args) vm.Value { return vm.Bool(kindOf(t, a.NonNull(0)) != storedKind) }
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
	all[class+"lock0"] = p.lock
	all[class+"release0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		fd, start, size := fdArg(t, a, 0), a.Long(1), a.Long(2)
		return status(t, 0, attempt(t, func() error { return setLock(fd, unix.F_UNLCK, start, size) }))
	}
}

// deadSocket is at its end for reading, and refuses writes. It is never closed.
var deadSocket = sync.OnceValues(func() (int, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	return ends[0], unix.Close(ends[1])
})

// replace closes the file of a java.io.FileDescriptor, and makes its number stand for another.
func (p *poller) replace(t *vm.Thread, with int, descriptor vm.Ref) {
	fd := int(*fdIn(t, descriptor))
	err := attempt(t, func() error { return unix.Dup3(with, fd, unix.O_CLOEXEC) })
	p.wake(fd)
	checkIO(t, err)
}

// setDirect returns the size of a block.
func setDirect(fd int) (int64, error) {
	var fs unix.Statfs_t
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	if err == nil {
		_, err = unix.FcntlInt(uintptr(fd), unix.F_SETFL, flags|unix.O_DIRECT)
	}
	if err == nil {
		err = unix.Fstatfs(fd, &fs)
	}
	return fs.Frsize, err
}

func setLock(fd int, kind int16, start, size int64) error {
	if size == math.MaxInt64 {
		size = 0 // to the end, however far that moves
	}
	return unix.FcntlFlock(uintptr(fd), unix.F_SETLK, &unix.Flock_t{Type: kind, Start: start, Len: size})
}

func (p *poller) lock(t *vm.Thread, a vm.Args) vm.Value {
	const refused, locked, interrupted = -1, 0, 2
	fd, mayWait, start, size, kind := fdArg(t, a, 0), a.Bool(1), a.Long(2), a.Long(3), int16(unix.F_WRLCK)
	if shared := a.Bool(4); shared {
		kind = unix.F_RDLCK
	}
	call := attempt
	if mayWait {
		call = p.inTurns
	}
	err := call(t, func() error { return setLock(fd, kind, start, size) })
	switch {
	case errors.Is(err, errSignalled):
		return vm.Int(interrupted)
	case errors.Is(err, unix.EAGAIN):
		return vm.Int(refused)
	}
	return status(t, locked, err)
}

func addChannelSupport(all vm.Natives) {
	const util, channel = "sun/nio/ch/IOUtil.", "sun/nio/ch/FileChannelImpl."
	const maxVectors = 1024 // Linux's limit on one call
	all[util+"initIDs"] = vm.Nothing
	all[util+"iovMax"] = constant(vm.Int(maxVectors))
	all[util+"writevMax"] = constant(vm.Long(math.MaxInt32))
	all[util+"fdVal"] = func(t *vm.Thread, a vm.Args) vm.Value { return vm.Int(int32(fdArg(t, a, 0))) }
	all[util+"setfdVal"] = func(t *vm.Thread, a vm.Args) vm.Value {
		*fdIn(t, a.NonNull(0)) = a.Int(1)
		return vm.Void
	}
	all[util+"configureBlocking"] = func(t *vm.Thread, a vm.Args) vm.Value {
		checkIO(t, unix.SetNonblock(fdArg(t, a, 0), !a.Bool(1)))
		factsIn(t, a.Ref(0)).eager = !a.Bool(1)
		return vm.Void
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
	all["sun/nio/ch/FileKey.init(Ljava/io/FileDescriptor;[J)V"] = vm.Do(func(t *vm.Thread, a vm.Args) {
		fd := fdArg(t, a, 0)
		st := doIO(t, func() (unix.Stat_t, error) { return fstat(fd) })
		copy(vm.Elements[int64](a.Ref(1)), []int64{int64(st.Dev), int64(st.Ino)})
	})
	all[channel+"initIDs"] = constant(vm.Long(int64(os.Getpagesize())))
}

func setFields[T int32 | int64](t *vm.Thread, obj vm.Ref, values map[string]T) {
	for name, v := range values {
		*vm.Scalar[T](t, obj, name) = v
	}
}
