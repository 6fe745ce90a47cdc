package config

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func findAllowance() allowance {
	var status struct { // MEMORYSTATUSEX
		length, _ uint32
		physical  Bytes // stays zero if the call fails
		_         [6]uint64
	}
	status.length = uint32(unsafe.Sizeof(status))
	_, _, _ = windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx").Call(uintptr(unsafe.Pointer(&status)))
	return allowance{ram: status.physical}
}
