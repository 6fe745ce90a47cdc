package hotspot

import (
	"sync"

	"github.com/tenure-gc/tenure/hotspot/gclog"
)

// A lateLog is what SetVerbose gives a heap that started without a log.
type lateLog struct {
	mu  sync.Mutex
	end func() // nil while there is none
}

// Verbose reports whether each collection is logged on stdout, as by -Xlog:gc.
func (vm *VM) Verbose() bool {
	if vm.log != nil {
		return vm.log.Verbose()
	}
	vm.late.mu.Lock()
	defer vm.late.mu.Unlock()
	return vm.late.end != nil
}

// SetVerbose turns that on or off for the collections to come. It waits for the log, so
// inside Do it belongs under [tenure.Mutator.Blocking].
func (vm *VM) SetVerbose(on bool) {
	vm.Flush()
	if vm.log != nil {
		vm.log.SetVerbose(on)
		return
	}
	vm.late.mu.Lock()
	defer vm.late.mu.Unlock()
	if on && vm.late.end == nil {
		vm.late.end = vm.openLateLog()
	} else if !on && vm.late.end != nil {
		vm.late.end()
		vm.late.end = nil
	}
}

func (vm *VM) openLateLog() (end func()) {
	log, err := gclog.Open(gclog.Options{}, vm.Config(), vm.env.Stdout, vm.env.Stderr)
	if err != nil {
		vm.settings.Load().Warnf("collections cannot be logged: %v", err)
		return nil
	}
	log.Listen(vm.Placement())
	log.SetVerbose(true)
	unsubscribe, unhook := vm.Subscribe(log.Listen), vm.OnClose(func() { vm.SetVerbose(false) })
	return func() {
		unsubscribe()
		unhook()
		_ = log.Close() // it has no file, and has reported a failed write itself
	}
}
