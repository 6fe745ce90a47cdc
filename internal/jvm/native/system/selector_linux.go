package system

import (
	"encoding/binary"
	"errors"
	"math"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

func (p *poller) addSelectors(all vm.Natives) {
	opened := func(open func() (int, error)) vm.Native {
		return func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Value(doIO(t, open)) }
	}
	all.Add("sun/nio/ch/EPoll", vm.Natives{
		"eventSize":    constant(vm.Value(unsafe.Sizeof(unix.EpollEvent{}))),
		"eventsOffset": constant(vm.Value(unsafe.Offsetof(unix.EpollEvent{}.Events))),
		"dataOffset":   constant(vm.Value(unsafe.Offsetof(unix.EpollEvent{}.Fd))),
		"create":       opened(func() (int, error) { return unix.EpollCreate1(unix.EPOLL_CLOEXEC) }),
		"ctl": func(_ *vm.Thread, a vm.Args) vm.Value {
			event := unix.EpollEvent{Events: uint32(a.Int(3)), Fd: a.Int(2)}
			return vm.Int(errorNumber(unix.EpollCtl(int(a.Int(0)), int(a.Int(1)), int(a.Int(2)), &event)))
		},
		"wait": p.selectEvents,
	})
	all.Add("sun/nio/ch/EventFD", vm.Natives{
		"eventfd0": opened(func() (int, error) { return unix.Eventfd(0, unix.EFD_CLOEXEC) }),
		"set0": func(t *vm.Thread, a vm.Args) vm.Value {
			return writeNow(t, a, binary.NativeEndian.AppendUint64(nil, 1))
		},
	})
	all.Add("sun/nio/ch/IOUtil", vm.Natives{
		"write1": func(t *vm.Thread, a vm.Args) vm.Value { return writeNow(t, a, []byte{byte(a.Int(1))}) },
		"drain1": func(t *vm.Thread, a vm.Args) vm.Value { return vm.Value(readNow(t, a, make([]byte, 1))) },
		"drain": func(t *vm.Thread, a vm.Args) vm.Value {
			var buffer [16]byte
			n := readNow(t, a, buffer[:])
			for more := n; more == len(buffer); {
				more = readNow(t, a, buffer[:])
			}
			return vm.Bool(n > 0)
		},
		"fdLimit": func(t *vm.Thread, _ vm.Args) vm.Value {
			var limit unix.Rlimit
			checkIO(t, unix.Getrlimit(unix.RLIMIT_NOFILE, &limit))
			return vm.Value(min(limit.Max, math.MaxInt32))
		},
	})
	all["sun/nio/ch/PollSelectorImpl.poll"] = func(t *vm.Thread, a vm.Args) vm.Value {
		address, count, millis := a.Long(0), a.Int(1), int(a.Int(2))
		var n int
		var err error
		t.M.Blocking(func() { n, err = unix.Poll(unsafe.Slice((*unix.PollFd)(unsafe.Add(nil, address)), count), millis) })
		if errors.Is(err, unix.EINTR) {
			err = errSignalled // the library knows how much time is left
		}
		return status(t, n, err)
	}
}

func (p *poller) selectEvents(t *vm.Thread, a vm.Args) vm.Value {
	epoll, room, deadline := int(a.Int(0)), int(a.Int(2)), deadlineIn(a.Long(3))
	for {
		n, err := readyEvents(epoll, vm.Address(nil, a.Long(1)), room)
		if n == 0 && err == nil {
			err = p.await(t, epoll, unix.POLLIN, deadline)
		}
		if errors.Is(err, errTimeout) {
			return vm.Int(0)
		} else if n > 0 || err != nil {
			return status(t, n, err)
		}
	}
}

// writeNow and readNow are for the files that wake a selector, whose number is the first
// argument. They are never full, and are read only if they do not block.
func writeNow(t *vm.Thread, a vm.Args, data []byte) vm.Value {
	n, err := instant(unix.SYS_WRITE, int(a.Int(0)), unsafe.Pointer(&data[0]), len(data), 0)
	return status(t, n, err)
}

func readNow(t *vm.Thread, a vm.Args, buffer []byte) int {
	n, err := instant(unix.SYS_READ, int(a.Int(0)), unsafe.Pointer(&buffer[0]), len(buffer), 0)
	if !errors.Is(err, unix.EAGAIN) {
		checkIO(t, err)
	}
	return n
}
