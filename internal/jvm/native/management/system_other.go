//go:build !linux

package management

import "github.com/tenure-gc/tenure/internal/jvm/vm"

// The operating system's bean has natives only on Linux.
func addSystem(vm.Natives) {}
