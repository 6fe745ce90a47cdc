//go:build unix

package internals

import "golang.org/x/sys/unix"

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
