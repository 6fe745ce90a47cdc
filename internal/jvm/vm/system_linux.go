package vm

import (
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

func reserveStacks(size int) []byte {
	memory, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return nil
	}
	_ = unix.Madvise(memory, unix.MADV_NOHUGEPAGE) // fails only where there are none
	return memory
}

func releasePages(pages []byte) {
	_ = unix.Madvise(pages, unix.MADV_DONTNEED) // at worst they stay
}

const futexWaitPrivate, futexWakePrivate = 128, 129

// futexWait may return early, for any reason.
func futexWait(word *atomic.Uint32, while uint32, longest time.Duration) {
	timeout := unix.NsecToTimespec(int64(longest))
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWaitPrivate, uintptr(while), uintptr(unsafe.Pointer(&timeout)), 0, 0)
}

func futexWake(word *atomic.Uint32) {
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWakePrivate, 1)
}
