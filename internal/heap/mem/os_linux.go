package mem

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

func discard(r Range) {
	if unix.Madvise(Slice[byte](r), unix.MADV_DONTNEED) != nil {
		r.Zero() // locked pages cannot be dropped, and callers count on zeros
	}
}

func forget(pages []byte) { _ = unix.Madvise(pages, unix.MADV_DONTNEED) } // only advice

// populateAdvice is a variable for the test of kernels that lack it.
var populateAdvice = unix.MADV_POPULATE_WRITE

// populate reports false before Linux 5.14, which lacks the call. Later ones refuse it
// only for memory that is not committed.
func populate(r Range) bool {
	return !errors.Is(unix.Madvise(Slice[byte](r), populateAdvice), unix.EINVAL)
}

// timed counts processor time, which a busy machine does not inflate.
func timed(f func()) time.Duration {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var start, end unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &start) // fails only on bad arguments
	f()
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &end)
	return time.Duration(end.Nano() - start.Nano())
}

func hugePageSize() Bytes {
	size := 2 * MB
	text, _ := os.ReadFile("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size") // absent without huge pages
	_, _ = fmt.Sscan(string(text), &size)
	return size
}

func suspendHuge(r Range, on bool) {
	advice := unix.MADV_HUGEPAGE
	if on {
		advice = unix.MADV_NOHUGEPAGE
	}
	_ = unix.Madvise(Slice[byte](r), advice) // only advice
}

func adviseHuge(r Range, on bool) bool {
	if !on {
		if hugePagePolicy() == "always" {
			_ = unix.Madvise(Slice[byte](r), unix.MADV_NOHUGEPAGE) // only advice
		}
		return false
	}
	return hugePagePolicy() != "never" && unix.Madvise(Slice[byte](r), unix.MADV_HUGEPAGE) == nil
}

// hugePagePolicy returns the bracketed word of "always [madvise] never".
var hugePagePolicy = sync.OnceValue(func() string {
	text, _ := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled") // unknown: let madvise decide
	_, text, _ = bytes.Cut(text, []byte("["))
	text, _, _ = bytes.Cut(text, []byte("]"))
	return string(text)
})

// LoadAverage returns the system's load over the last minute, if it is known.
func LoadAverage() (load float64, ok bool) {
	var info unix.Sysinfo_t
	err := unix.Sysinfo(&info)
	return float64(info.Loads[0]) / (1 << unix.SI_LOAD_SHIFT), err == nil
}

// AddressSpaceLeft returns how much more the process may map under "ulimit -v".
func AddressSpaceLeft() Bytes {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &limit) != nil || limit.Cur == unix.RLIM_INFINITY {
		return math.MaxUint64
	}
	// Go's runtime alone has mapped most of a gigabyte, which is the guess without /proc.
	pages := GB / PageSize
	sizes, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(sizes), &pages)
	return Less(Bytes(limit.Cur), pages*PageSize)
}
