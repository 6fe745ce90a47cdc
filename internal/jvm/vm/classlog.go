package vm

import "cmp"

func (t *Thread) logLoaded(c *Class, d Definition) {
	if !t.VM.LogsClasses.Load() {
		return
	}
	source := d.Source
	if d.FromImage {
		source = "jrt:/" + c.Module.Name
	} else if loader := c.Loader.Object(); source == "" && loader != nil {
		source = t.ClassOf(loader).String()
	}
	t.logUnloaded()
	t.M.Blocking(func() { t.VM.LogClass(c.String(), cmp.Or(source, "__JVM_DefineClass__")) })
}

// LogUnloaded brings the log of classes up to date with the collections so far.
func (t *Thread) LogUnloaded() {
	if t.VM.LogsClasses.Load() {
		t.VM.ClassCounts()
		t.logUnloaded()
	}
}

func (t *Thread) logUnloaded() {
	t.VM.mu.Lock()
	names := t.VM.unlogged
	t.VM.unlogged = nil
	t.VM.mu.Unlock()
	for _, name := range names {
		t.M.Blocking(func() { t.VM.LogClass(name, "") })
	}
}

// countUnloaded is for a caller that holds mu, and may be in a pause.
func (vm *VM) countUnloaded(c *Class) {
	if vm.unloaded++; vm.LogsClasses.Load() && !c.IsArray() {
		vm.unlogged = append(vm.unlogged, c.String())
	}
}
