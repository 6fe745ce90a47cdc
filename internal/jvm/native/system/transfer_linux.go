package system

import (
	"errors"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

// A channel's read or write must end when the channel is closed, so none may wait inside the
// kernel for as long as someone else likes. How that is avoided depends on the kind of file.
type fileKind int8

const (
	unknownKind fileKind = iota
	storedKind           // it waits only for a disk
	socketKind           // each call can be told not to wait
	pipeKind             // or a terminal: it must be asked first
)

// facts are what a java.io.FileDescriptor remembers, to spare system calls.
type facts struct {
	kind fileKind
	// eager says that the library has made the file one that does not block.
	eager bool
}

func factsIn(t *vm.Thread, descriptor vm.Ref) *facts {
	return (*facts)(unsafe.Pointer(vm.Scalar[int16](t, descriptor, "vmFacts")))
}

func kindOf(t *vm.Thread, descriptor vm.Ref) fileKind {
	known := &factsIn(t, descriptor).kind
	if *known == unknownKind {
		switch st, err := fstat(int(*fdIn(t, descriptor))); {
		case err != nil:
			return storedKind // the call itself will say why
		case isType(&st, unix.S_IFSOCK):
			*known = socketKind
		case isType(&st, unix.S_IFIFO) || isType(&st, unix.S_IFCHR):
			*known = pipeKind
		default:
			*known = storedKind
		}
	}
	return *known
}

// A direction is reading or writing.
type direction struct {
	event                     int16
	vectored, plain, messages uintptr // system calls
}

var (
	reading = &direction{unix.POLLIN, unix.SYS_READV, unix.SYS_RECVFROM, unix.SYS_RECVMSG}
	writing = &direction{unix.POLLOUT, unix.SYS_WRITEV, unix.SYS_SENDTO, unix.SYS_SENDMSG}
)

// A transfer is one read or write of a channel.
type transfer struct {
	*direction
	facts
	fd      int
	buffers []unix.Iovec
	// peer is a socket address, to send to or to be filled in. It may be empty.
	peer []byte
}

// oneBuffer and manyBuffers take the second argument and the third.
func oneBuffer(a vm.Args) []unix.Iovec {
	return []unix.Iovec{{Base: (*byte)(vm.Address(nil, a.Long(1))), Len: uint64(a.Int(2))}}
}

func manyBuffers(a vm.Args) []unix.Iovec {
	return unsafe.Slice((*unix.Iovec)(vm.Address(nil, a.Long(1))), a.Int(2))
}

// transferOf takes the file from the first argument.
func transferOf(t *vm.Thread, a vm.Args, way *direction, buffers []unix.Iovec) transfer {
	return transferWith(t, a.NonNull(0), way, buffers)
}

func transferWith(t *vm.Thread, descriptor vm.Ref, way *direction, buffers []unix.Iovec) transfer {
	known := factsIn(t, descriptor)
	if known.kind == unknownKind {
		kindOf(t, descriptor)
	}
	return transfer{direction: way, fd: int(*fdIn(t, descriptor)), facts: *known, buffers: buffers}
}

// run does what the system call would, in the file's own mode: one that blocks writes
// everything, and one that does not gives EAGAIN.
func (p *poller) run(t *vm.Thread, x transfer) (done int, err error) {
	if x.kind == storedKind || x.kind == pipeKind && !x.blocks() {
		return x.direct(t, x.buffers)
	}
	for {
		var n int
		if x.kind == socketKind {
			n, err = x.onSocket()
		} else {
			n, err = p.onPipe(t, x)
		}
		done += n
		if err == nil && (x.direction == reading || x.advance(n)) {
			return done, nil
		}
		if err == nil || errors.Is(err, unix.EAGAIN) {
			if !x.blocks() {
				break
			}
			err = nil
			if x.kind == socketKind {
				err = p.await(t, x.fd, x.event, forever)
			}
		}
		if err != nil {
			break
		}
	}
	if done > 0 { // the next call meets the error
		return done, nil
	}
	return 0, err
}

func blocks(fd int) bool { return !hasFlag(fd, unix.O_NONBLOCK) }

func (x *transfer) blocks() bool { return !x.eager && blocks(x.fd) }

func (x *transfer) direct(t *vm.Thread, buffers []unix.Iovec) (int, error) {
	return syscall(t, func() (int, error) {
		n, _, errno := unix.Syscall(x.vectored, uintptr(x.fd), uintptr(unsafe.Pointer(unsafe.SliceData(buffers))), uintptr(len(buffers)))
		if errno != 0 {
			return 0, errno
		}
		return int(n), nil
	})
}

func (x *transfer) onSocket() (int, error) {
	const flags = unix.MSG_DONTWAIT | unix.MSG_NOSIGNAL
	if len(x.buffers) == 1 && len(x.peer) == 0 { // the kernel has less to copy in
		return instant(x.plain, x.fd, unsafe.Pointer(x.buffers[0].Base), int(x.buffers[0].Len), flags)
	}
	message := unix.Msghdr{
		Name: unsafe.SliceData(x.peer), Namelen: uint32(len(x.peer)), Iov: unsafe.SliceData(x.buffers), Iovlen: uint64(len(x.buffers)),
	}
	return instant(x.messages, x.fd, unsafe.Pointer(&message), flags, 0)
}

// onPipe writes no more than a pipe that is ready is sure to take.
func (p *poller) onPipe(t *vm.Thread, x transfer) (int, error) {
	if _, err := p.poll(t, x.fd, x.event, forever); err != nil {
		return 0, err
	}
	if x.direction == reading {
		return x.direct(t, x.buffers)
	}
	const pipeBuf = 4096
	var some []unix.Iovec
	for i, room := 0, uint64(pipeBuf); room > 0 && i < len(x.buffers); i++ {
		some = append(some, unix.Iovec{Base: x.buffers[i].Base, Len: min(x.buffers[i].Len, room)})
		room -= some[i].Len
	}
	return x.direct(t, some)
}

// advance drops n bytes from the buffers, and reports whether those were all.
func (x *transfer) advance(n int) bool {
	for i, b := range x.buffers {
		if uint64(n) < b.Len {
			x.buffers = slices.Clone(x.buffers[i:]) // the array is the library's
			x.buffers[0] = unix.Iovec{Base: (*byte)(unsafe.Add(unsafe.Pointer(b.Base), n)), Len: b.Len - uint64(n)}
			return false
		}
		n -= int(b.Len)
	}
	return true
}

// A complaint throws the exception for an error, if it has one of its own.
type complaint func(t *vm.Thread, err error)

func (p *poller) transferNative(way *direction, buffers func(vm.Args) []unix.Iovec, complain complaint) vm.Native {
	return func(t *vm.Thread, a vm.Args) vm.Value {
		n, err := p.run(t, transferOf(t, a, way, buffers(a)))
		if err != nil && complain != nil {
			complain(t, err)
		}
		return counted(t, way, n, err)
	}
}

func counted(t *vm.Thread, way *direction, n int, err error) vm.Value {
	if n == 0 && way == reading {
		n = statusEOF
	}
	return status(t, n, err)
}

func (p *poller) addTransfers(all vm.Natives) {
	add := func(class string, onRead, onWrite complaint) {
		all.Add(class, vm.Natives{
			"read0": p.transferNative(reading, oneBuffer, onRead), "readv0": p.transferNative(reading, manyBuffers, onRead),
			"write0": p.transferNative(writing, oneBuffer, onWrite), "writev0": p.transferNative(writing, manyBuffers, onWrite),
		})
	}
	add(fileDispatcher, nil, nil)
	add("sun/nio/ch/SocketDispatcher", complainOfReset, nil)
	add("sun/nio/ch/DatagramDispatcher", complainOfPort, complainOfPort)
	positioned := func(way *direction, f func(int, []byte, int64) (int, error)) vm.Native {
		return func(t *vm.Thread, a vm.Args) vm.Value {
			fd, buffer, at := fdArg(t, a, 0), first(inMemory(t, a, 1)), a.Long(3)
			n, err := syscall(t, func() (int, error) { return f(fd, buffer, at) })
			return counted(t, way, n, err)
		}
	}
	all.Add(fileDispatcher, vm.Natives{"pread0": positioned(reading, unix.Pread), "pwrite0": positioned(writing, unix.Pwrite)})

	const channel = "sun/nio/ch/FileChannelImpl."
	const maxTransfer = 0x7ffff000 // Linux's limit on one call
	all[channel+"maxDirectTransferSize0"] = constant(vm.Int(maxTransfer))
	all[channel+"transferTo0"] = p.sendFile(1)
	all[fileDispatcher+".transferTo0"] = p.sendFile(0)
	all[fileDispatcher+".transferFrom0"] = constant(vm.Long(statusUnsupported))
}

// sendFile takes a source, a position, a count and a target from the arguments at i and after.
func (p *poller) sendFile(i int) vm.Native {
	return func(t *vm.Thread, a vm.Args) vm.Value {
		from, at, count := fdArg(t, a, i), a.Long(i+1), int(a.Long(i+2))
		out := transferWith(t, a.NonNull(i+3), writing, nil)
		if out.kind != storedKind && out.blocks() {
			n, err := p.relay(t, from, at, count, out)
			return status(t, n, err)
		}
		n, err := syscall(t, func() (int, error) { return unix.Sendfile(out.fd, from, &at, count) })
		if errors.Is(err, unix.EINVAL) {
			return vm.Long(statusUnsupported)
		}
		return status(t, n, err)
	}
}

// relay does what sendfile would, in a way that can be interrupted.
func (p *poller) relay(t *vm.Thread, from int, at int64, count int, out transfer) (done int, err error) {
	const piece = 128 << 10
	buffer := make([]byte, min(count, piece))
	for done < count {
		var read, written int
		read, err = syscall(t, func() (int, error) { return unix.Pread(from, buffer[:min(count-done, piece)], at+int64(done)) })
		if read <= 0 {
			break
		}
		out.buffers = []unix.Iovec{{Base: &buffer[0], Len: uint64(read)}}
		written, err = p.run(t, out)
		if done += written; written < read {
			break
		}
	}
	if done > 0 { // the next call meets the error
		return done, nil
	}
	return 0, err
}
