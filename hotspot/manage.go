package hotspot

import (
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/hotspot/flags"
)

// Flags returns the flags as they are now.
func (vm *VM) Flags() []flags.Value { return vm.settings.Load().Values(vm.Config()) }

// Tools returns the present values of the flags that are not the heap's own.
func (vm *VM) Tools() flags.Tools { return vm.settings.Load().Tools }

// SetFlag changes a manageable flag, as jcmd's VM.set_flag does. A boolean is "true" or
// "false". SetFlag may be called inside Do or outside, and is not a safepoint.
func (vm *VM) SetFlag(name, value string) error { return vm.setFlag(name, value, flags.Management) }

func (vm *VM) setFlag(name, value string, by flags.Setter) error {
	return vm.Tune(func(cfg *config.Config) error { // Tune makes the changes one at a time
		next, err := vm.settings.Load().Change(cfg, name, value, by)
		if err == nil {
			vm.settings.Store(next)
			vm.followDumpFlags()
		}
		return err
	})
}
