//go:build unix

package internals

import (
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

func mapMemory(size int) []byte {
	block, _ := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON) // nil says enough
	return block
}

func unmapMemory(block []byte) {
	_ = unix.Munmap(block) // fails only for what Mmap did not return
}

func osVersion() string {
	var name unix.Utsname
	if unix.Uname(&name) != nil {
		return "unknown"
	}
	return unix.ByteSliceToString(name.Release[:])
}

func signalNumber(name string) int { return int(unix.SignalNum("SIG" + name)) }

// mapCounters maps a process's file of counters. A store to the pages goes no further.
func mapCounters(pid int) ([]byte, error) {
	var process, file unix.Stat_t
	if err := unix.Stat("/proc/"+strconv.Itoa(pid), &process); err != nil {
		return nil, err
	}
	paths, _ := filepath.Glob("/tmp/hsperfdata_*/" + strconv.Itoa(pid)) // the pattern is well formed
	for _, path := range paths {
		fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		if err != nil {
			continue
		}
		var counters []byte
		if unix.Fstat(fd, &file) == nil && file.Uid == process.Uid { // another user's is left over, or forged
			counters, _ = unix.Mmap(fd, 0, int(file.Size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE)
		}
		if err := unix.Close(fd); counters != nil {
			return counters, err
		}
	}
	return nil, unix.ENOENT
}
