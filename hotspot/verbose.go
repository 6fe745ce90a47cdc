package hotspot

// Verbose reports whether each collection is logged on stdout, as by -Xlog:gc.
func (vm *VM) Verbose() bool { return vm.log.Verbose() }

// SetVerbose turns that on or off for the collections to come. It waits for the log, so
// inside Do it belongs under [tenure.Mutator.Blocking].
func (vm *VM) SetVerbose(on bool) {
	vm.Flush()
	vm.log.SetVerbose(on)
}
