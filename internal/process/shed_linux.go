package process

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// ShedStartupCode unmaps the read-only pages of the program and its libraries. Linux
// maps 64 KB or more around each byte that is read, so starting up leaves most of them
// resident. What is needed again comes back from the page cache.
func ShedStartupCode() {
	mappings, _ := os.ReadFile("/proc/self/smaps") // without it, nothing is shed
	var start, end uintptr
	for line := range strings.Lines(string(mappings)) {
		switch fields := strings.Fields(line); {
		case len(fields) > 5 && strings.HasPrefix(fields[5], "/") && (fields[1] == "r--p" || fields[1] == "r-xp"):
			_, _ = fmt.Sscanf(fields[0], "%x-%x", &start, &end)
		case len(fields) > 1 && fields[0] == "Anonymous:":
			// Anonymous pages hold relocations or a debugger's breakpoints, which the file lacks.
			if fields[1] == "0" && start < end {
				shed(start, end)
			}
			start, end = 0, 0
		}
	}
}

// shed also cuts the mapping into pieces, by giving every other one some harmless advice. A
// fault maps 64 KB or more of the page cache, but never goes beyond its piece.
func shed(start, end uintptr) {
	piece := max(16<<10, uintptr(os.Getpagesize()))
	advise := func(from, to, advice uintptr) { _, _, _ = unix.Syscall(unix.SYS_MADVISE, from, to-from, advice) } // only advice
	for at := start; at < end; at += 2 * piece {
		advise(at, min(at+piece, end), unix.MADV_RANDOM)
	}
	advise(start, end, unix.MADV_DONTNEED)
}
