package vm

// A mapped file may be truncated at any time, and its lost pages then fault. Every thread
// has Go turn a fault into a panic, which [Thread.protect] turns into HotSpot's error if the
// address is in such a file. Compiled code traps instead, and so leaves the access to Go.

// NoteMapping says that a file has been mapped at an address.
func (vm *VM) NoteMapping(address, size uintptr) {
	vm.mappings.Store(address, size)
	vm.mapsFiles.Store(true)
}

// ForgetMapping comes before the file is unmapped.
func (vm *VM) ForgetMapping(address uintptr) { vm.mappings.Delete(address) }

func (vm *VM) isInMappedFile(panicked any) bool {
	fault, ok := panicked.(interface{ Addr() uintptr })
	if !ok {
		return false
	}
	for address, size := range vm.mappings.Range {
		if fault.Addr()-address.(uintptr) < size.(uintptr) {
			return true
		}
	}
	return false
}

func (t *Thread) throwMemoryFault() {
	t.Throw("java/lang/InternalError", "a fault occurred in an unsafe memory access operation")
}
