package jit

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/cpu"
	"golang.org/x/sys/unix"
)

//go:noescape
func enter(x *Context)

// extendedFeatures returns the bits that package cpu leaves out.
func extendedFeatures() uint32

// An executable is memory that is never mapped for writing. It is written as a file.
type executable struct {
	file  int
	start uintptr
	// index is ordinary memory, with a word for each granule.
	index []uintptr
}

func mapExecutable(size int) (x executable, err error) {
	const leadingZeros = 1 << 5
	if !cpu.X86.HasSSE41 || !cpu.X86.HasPOPCNT || !cpu.X86.HasBMI1 || extendedFeatures()&leadingZeros == 0 {
		return x, errors.New("the processor lacks SSE 4.1, BMI1 or LZCNT")
	}
	if x.file, err = unix.MemfdCreate("code cache", unix.MFD_CLOEXEC); err != nil {
		return x, fmt.Errorf("no file for the code cache: %w", err)
	}
	// The file grows as it is written, and nothing runs what lies beyond its end.
	text, err := unix.Mmap(x.file, 0, size, unix.PROT_READ|unix.PROT_EXEC, unix.MAP_SHARED)
	if err != nil {
		return x, errors.Join(fmt.Errorf("no executable memory: %w", err), unix.Close(x.file))
	}
	index, err := unix.Mmap(-1, 0, size/granule*8, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return x, errors.Join(fmt.Errorf("no memory for the code cache: %w", err), unix.Munmap(text), unix.Close(x.file))
	}
	x.start, x.index = uintptr(unsafe.Pointer(&text[0])), unsafe.Slice((*uintptr)(unsafe.Pointer(&index[0])), size/granule)
	return x, nil
}

func (x *executable) write(offset int, text []byte) error {
	for len(text) > 0 {
		n, err := unix.Pwrite(x.file, text, int64(offset))
		if err != nil && !errors.Is(err, unix.EINTR) {
			return err
		}
		offset, text = offset+max(n, 0), text[max(n, 0):]
	}
	return nil
}

// busAction returns what SIGBUS has done so far, and changes that unless next is nil.
func busAction(next *signalAction) (old signalAction, err error) {
	const maskSize = 8
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGBUS), uintptr(unsafe.Pointer(next)), uintptr(unsafe.Pointer(&old)), maskSize, 0, 0)
	if errno != 0 {
		return old, fmt.Errorf("no handler for SIGBUS: %w", errno)
	}
	return old, nil
}
