package system

import (
	"errors"
	"io"
	"math"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

func addStreams(all vm.Natives) {
	const (
		descriptor = "java/io/FileDescriptor."
		input      = "java/io/FileInputStream."
		output     = "java/io/FileOutputStream."
		random     = "java/io/RandomAccessFile."
	)
	for _, class := range []string{descriptor, input, output, random} {
		all[class+"initIDs"] = vm.Nothing
	}
	all[descriptor+"getHandle"] = constant(vm.Long(-1)) // only Windows has handles
	all[descriptor+"getAppend"] = func(_ *vm.Thread, a vm.Args) vm.Value { return vm.Bool(hasFlag(int(a.Int(0)), unix.O_APPEND)) }
	all[descriptor+"close0"] = closeDescriptor
	all[descriptor+"sync"] = func(t *vm.Thread, a vm.Args) vm.Value {
		if fd := int(*fdIn(t, a.Ref(0))); attempt(t, func() error { return unix.Fsync(fd) }) != nil {
			t.Throw("java/io/SyncFailedException", "sync failed")
		}
		return vm.Void
	}
	all["java/io/FileCleanable.cleanupClose0"] = closeNumber

	all[input+"open0"] = func(t *vm.Thread, a vm.Args) vm.Value { return openStream(t, a, unix.O_RDONLY) }
	all[output+"open0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		if a.Bool(2) {
			return openStream(t, a, unix.O_WRONLY|unix.O_CREAT|unix.O_APPEND)
		}
		return openStream(t, a, unix.O_WRONLY|unix.O_CREAT|unix.O_TRUNC)
	}
	all[random+"open0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		flags := 0
		for bit, flag := range []int{unix.O_RDONLY, unix.O_RDWR | unix.O_CREAT, unix.O_SYNC, unix.O_DSYNC} {
			flags |= flag * int(a.Int(2)>>bit&1)
		}
		return openStream(t, a, flags)
	}

	length := func(t *vm.Thread, a vm.Args) vm.Value { return vm.Long(sizeOf(t, streamFD(t, a))) }
	position := func(t *vm.Thread, a vm.Args) vm.Value { return vm.Long(seek(t, streamFD(t, a), 0, io.SeekCurrent)) }
	all[input+"read0"], all[random+"read0"] = readByte, readByte
	all[input+"readBytes"], all[random+"readBytes"] = readBytes, readBytes
	all[output+"write"], all[random+"write0"] = writeByte, writeByte
	all[output+"writeBytes"], all[random+"writeBytes"] = writeBytes, writeBytes
	all[input+"length0"], all[random+"length"] = length, length
	all[input+"position0"], all[random+"getFilePointer"] = position, position
	all[input+"available0"] = func(t *vm.Thread, a vm.Args) vm.Value { return available(t, streamFD(t, a)) }
	all[input+"isRegularFile0"] = func(t *vm.Thread, a vm.Args) vm.Value { return vm.Bool(kindOf(t, a.NonNull(1)) == storedKind) }
	all[input+"skip0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		seek(t, streamFD(t, a), a.Long(1), io.SeekCurrent)
		return a.Value(1)
	}
	all[random+"seek0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		seek(t, streamFD(t, a), a.Long(1), io.SeekStart)
		return vm.Void
	}
	all[random+"setLength"] = func(t *vm.Thread, a vm.Args) vm.Value {
		fd, size := streamFD(t, a), a.Long(1)
		checkIO(t, attempt(t, func() error { return unix.Ftruncate(fd, size) }))
		if seek(t, fd, 0, io.SeekCurrent) > size {
			seek(t, fd, size, io.SeekStart)
		}
		return vm.Void
	}
}

func hasFlag(fd, flag int) bool {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	return err == nil && flags&flag != 0
}

func closeNumber(t *vm.Thread, a vm.Args) vm.Value {
	checkIO(t, closeFD(t, int(a.Int(0))))
	return vm.Void
}

func closeDescriptor(t *vm.Thread, a vm.Args) vm.Value {
	fd := int(*fdIn(t, a.Ref(0)))
	*fdIn(t, a.Ref(0)) = -1
	if 0 <= fd && fd <= unix.Stderr {
		silence(t, fd)
	} else {
		checkIO(t, closeFD(t, fd))
	}
	return vm.Void
}

// streamFD returns the file of the receiver.
func streamFD(t *vm.Thread, a vm.Args) int {
	fd := *fdIn(t, t.Get(a.Ref(0), "fd"))
	if fd < 0 {
		t.Throw(ioException, "Stream Closed")
	}
	return int(fd)
}

func openStream(t *vm.Thread, a vm.Args, flags int) vm.Value {
	path := a.String(1)
	if trimmed := strings.TrimRight(path, "/"); trimmed != "" {
		path = trimmed
	}
	fd, err := syscall(t, func() (int, error) {
		fd, err := unix.Open(path, flags|unix.O_CLOEXEC, 0o666)
		if st, _ := fstat(fd); err == nil && isType(&st, unix.S_IFDIR) {
			return -1, errors.Join(unix.EISDIR, unix.Close(fd))
		}
		return fd, err
	})
	if err != nil {
		t.Throwf("java/io/FileNotFoundException", "%s (%s)", path, reason(err))
	}
	*fdIn(t, t.Get(a.Ref(0), "fd")) = int32(fd)
	*vm.Scalar[bool](t, t.Get(a.Ref(0), "fd"), "append") = flags&unix.O_APPEND != 0
	return vm.Void
}

// withBuffer lends a buffer outside the heap. One request is one system call
// however large it is, because programs count on whole reads and atomic appends.
func withBuffer(n int, use func([]byte) int) int {
	if n > len(pooledBuffer{}) {
		return use(make([]byte, n))
	}
	buffer := buffers.Get().(*pooledBuffer)
	defer buffers.Put(buffer)
	return use(buffer[:n])
}

type pooledBuffer [64 << 10]byte

var buffers = sync.Pool{New: func() any { return new(pooledBuffer) }}

// readStream returns -1 at the end of the file.
func readStream(t *vm.Thread, a vm.Args, buffer []byte) int {
	fd := streamFD(t, a)
	if n := doIO(t, func() (int, error) { return unix.Read(fd, buffer) }); n > 0 {
		return n
	}
	return -1
}

func readByte(t *vm.Thread, a vm.Args) vm.Value {
	var b [1]byte
	if readStream(t, a, b[:]) < 0 {
		return vm.Int(-1)
	}
	return vm.Int(int32(b[0]))
}

func readBytes(t *vm.Thread, a vm.Args) vm.Value {
	room, _ := inArray(t, a, 1)
	if len(room) == 0 {
		return vm.Int(0)
	}
	return vm.Int(int32(withBuffer(len(room), func(buffer []byte) int {
		n := readStream(t, a, buffer)
		moved, _ := inArray(t, a, 1)
		copy(moved, buffer[:max(n, 0)])
		return n
	})))
}

func writeStream(t *vm.Thread, a vm.Args, data []byte) {
	for len(data) > 0 {
		fd := streamFD(t, a)
		data = data[doIO(t, func() (int, error) { return unix.Write(fd, data) }):]
	}
}

func writeByte(t *vm.Thread, a vm.Args) vm.Value {
	writeStream(t, a, []byte{byte(a.Int(1))})
	return vm.Void
}

func writeBytes(t *vm.Thread, a vm.Args) vm.Value {
	withBuffer(len(first(inArray(t, a, 1))), func(buffer []byte) int {
		copy(buffer, first(inArray(t, a, 1)))
		writeStream(t, a, buffer)
		return len(buffer)
	})
	return vm.Void
}

func first(bytes []byte, _ int) []byte { return bytes }

func available(t *vm.Thread, fd int) vm.Value {
	if st := doIO(t, func() (unix.Stat_t, error) { return fstat(fd) }); !isType(&st, unix.S_IFREG) {
		if n, err := unix.IoctlGetUint32(fd, unix.TIOCINQ); err == nil {
			return vm.Int(int32(n))
		}
	}
	return vm.Int(int32(min(max(0, sizeOf(t, fd)-seek(t, fd, 0, io.SeekCurrent)), math.MaxInt32)))
}
