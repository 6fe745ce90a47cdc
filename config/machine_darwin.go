package config

import "golang.org/x/sys/unix"

func findAllowance() allowance {
	ram, _ := unix.SysctlUint64("hw.memsize") // zero if the system will not say
	return allowance{ram: Bytes(ram)}
}
