package system

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

func addMappings(all vm.Natives) {
	const channel, utils = "sun/nio/ch/FileChannelImpl.", "java/nio/MappedMemoryUtils."
	all[channel+"map0"] = func(t *vm.Thread, a vm.Args) vm.Value { return mapFile(t, a, streamFD(t, a)) }
	all["sun/nio/ch/UnixFileDispatcherImpl.map0"] = func(t *vm.Thread, a vm.Args) vm.Value { return mapFile(t, a, fdArg(t, a, 0)) }
	// onPages is a native whose arguments from i on are an address and a length.
	onPages := func(i int, f func(pages []byte) error) vm.Native {
		return func(t *vm.Thread, a vm.Args) vm.Value {
			pages := vm.Memory(a.Long(i), int(a.Long(i+1)))
			return status(t, 0, attempt(t, func() error { return f(pages) }))
		}
	}
	unmap := onPages(0, func(pages []byte) error {
		return unix.MunmapPtr(unsafe.Pointer(unsafe.SliceData(pages)), uintptr(len(pages)))
	})
	all[channel+"unmap0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		t.VM.ForgetMapping(uintptr(a.Long(0)))
		return unmap(t, a)
	}
	all[utils+"force0"] = onPages(1, func(pages []byte) error { return unix.Msync(pages, unix.MS_SYNC) })
	all[utils+"load0"] = onPages(0, func(pages []byte) error { return unix.Madvise(pages, unix.MADV_WILLNEED) })
	all[utils+"unload0"] = onPages(0, func(pages []byte) error { return unix.Madvise(pages, unix.MADV_DONTNEED) })
	all[utils+"isLoaded0"] = func(t *vm.Thread, a vm.Args) vm.Value {
		resident := make([]byte, a.Long(2))
		_, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(a.Long(0)), uintptr(a.Long(1)), uintptr(unsafe.Pointer(unsafe.SliceData(resident))))
		if errno != 0 {
			checkIO(t, errno)
		}
		loaded := byte(1)
		for _, page := range resident {
			loaded &= page
		}
		return vm.Bool(loaded != 0)
	}
}

func mapFile(t *vm.Thread, a vm.Args, fd int) vm.Value {
	const readOnly, private = 0, 2
	offset, size := a.Long(2), uintptr(a.Long(3))
	protection, flags := unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED
	switch mode, synchronous := a.Int(1), a.Bool(4); {
	case synchronous:
		t.Throw(ioException, "map with mode MAP_SYNC unsupported")
	case mode == readOnly:
		protection = unix.PROT_READ
	case mode == private:
		flags = unix.MAP_PRIVATE
	}
	address, err := syscall(t, func() (unsafe.Pointer, error) { return unix.MmapPtr(fd, offset, nil, size, protection, flags) })
	if errors.Is(err, unix.ENOMEM) {
		t.Throw("java/lang/OutOfMemoryError", "Map failed") // the library collects, and tries again
	} else if err == nil {
		t.VM.NoteMapping(uintptr(address), size)
	}
	return status(t, int(uintptr(address)), err)
}
