package hotspot

// These are for a language's runtime. They wait for the log, so inside Do they belong under
// [tenure.Mutator.Blocking]. A heap that [Start] did not make has no log of classes.

// LogsClasses reports whether the loading of classes is logged on stdout, as by -verbose:class,
// and whether [VM.LogClass] writes anywhere.
func (vm *VM) LogsClasses() (onStdout, anywhere bool) {
	if vm.log == nil {
		return false, false
	}
	return vm.log.LogsClasses()
}

// SetVerboseClasses turns the log of classes on stdout on or off.
func (vm *VM) SetVerboseClasses(on bool) {
	if vm.log != nil {
		vm.log.SetVerboseClasses(on)
	}
}

// LogClass logs that a class was loaded from a source, or was unloaded if that is empty.
func (vm *VM) LogClass(name, source string) {
	if vm.log != nil {
		vm.log.Class(name, source)
	}
}

// LogSharing writes a line of -Xlog:cds. One that warns is on stdout by default.
func (vm *VM) LogSharing(warns bool, message string) {
	if vm.log != nil {
		vm.log.Sharing(warns, message)
	}
}
