//go:build !linux

package system

import "github.com/tenure-gc/tenure/internal/jvm/vm"

// Each system's JDK declares its own natives, and only Linux's are written. A
// call of any other is an UnsatisfiedLinkError.
func addSystem(vm.Natives) {}
