package vm

import (
	"slices"
)

// A Module is the VM's record of a java.lang.Module. VM.mu guards what it reads and
// exports.
type Module struct {
	Name, Version, Location string // Name is empty for an unnamed module
	Loader                  *Loader
	Open                    bool

	object  *Ref // nil if the loader's field has it
	reads   map[*Module]bool
	exports map[export]bool
}

type export struct {
	pkg string
	to  *Module
}

// Stand-ins for a module in [VM.AddReads] and [VM.AddExports].
var (
	Everyone   = new(Module)
	AllUnnamed = new(Module)
)

func (vm *VM) moduleOf(l *Loader, pkg string) *Module {
	l.mu.Lock()
	defer l.mu.Unlock()
	if m := l.packages[pkg]; m != nil {
		return m
	}
	if l == vm.Boot && *vm.javaBase.object == nil {
		return vm.javaBase
	}
	return l.unnamed
}

func (t *Thread) moduleObject(m *Module) Ref {
	if m.object == nil {
		return t.Get(m.Loader.Object(), "unnamedModule")
	}
	return *m.object
}

// ModuleOf returns the record of a java.lang.Module. It is not a safepoint.
func (t *Thread) ModuleOf(obj Ref) *Module {
	if m := at[bare[Module]](obj, t.offsetOf(obj, "vmRecord")).get(); m != nil {
		return m
	}
	return t.LoaderOf(t.Get(obj, "loader")).unnamed
}

// SetBootUnnamedModule takes the boot loader's unnamed module from the library.
func (vm *VM) SetBootUnnamedModule(obj Ref) { *vm.Boot.unnamed.object = obj }

// DefineModule gives a module its packages, by their internal names.
func (t *Thread) DefineModule(obj Ref, described Module, packages []string) {
	vm, m, l := t.VM, &described, described.Loader
	switch {
	case l == vm.Boot && m.Name == vm.javaBase.Name:
		m = vm.javaBase
		m.Version, m.Location, *m.object = described.Version, described.Location, obj
		for _, c := range vm.classes { // only the main thread is loading classes yet
			t.M.SetRef(c.Mirror(), vm.mirrorModule, obj)
		}
	case l.permanent:
		m.object = vm.addRoot(&vm.dictionary, obj)
	default:
		m.object = vm.addRoot(&l.own, t.hold(l.Object(), obj))
	}
	at[bare[Module]](*m.object, t.offsetOf(*m.object, "vmRecord")).set(m)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.modules = append(l.modules, m)
	for _, pkg := range packages {
		l.packages[pkg] = m
	}
}

// AddReads lets one module use what another exports.
func (vm *VM) AddReads(from, to *Module) {
	vm.mu.Lock()
	defer vm.mu.Unlock()
	if from.reads == nil {
		from.reads = map[*Module]bool{}
	}
	from.reads[to] = true
}

// AddExports opens the public classes of a package to a module.
func (vm *VM) AddExports(from *Module, pkg string, to *Module) {
	vm.mu.Lock()
	defer vm.mu.Unlock()
	if from.exports == nil {
		from.exports = map[export]bool{}
	}
	from.exports[export{pkg, to}] = true
}

func (vm *VM) isExported(c *Class, to *Module) bool {
	from, pkg := c.Module, c.Package()
	vm.mu.Lock()
	defer vm.mu.Unlock()
	reads := to.Name == "" || from == vm.javaBase || to.reads[from] || from.Name == "" && to.reads[AllUnnamed]
	return reads && (from.Name == "" || from.Open || from.exports[export{pkg, Everyone}] || from.exports[export{pkg, to}] ||
		to.Name == "" && from.exports[export{pkg, AllUnnamed}])
}

// BootPackages returns the packages in which the boot loader has loaded a class.
func (vm *VM) BootPackages() []string {
	vm.Boot.mu.Lock()
	defer vm.Boot.mu.Unlock()
	var names []string
	for name := range vm.Boot.classes {
		names = append(names, packageOf(name))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// BootModule returns the module of a package of the boot loader.
func (vm *VM) BootModule(pkg string) *Module { return vm.moduleOf(vm.Boot, pkg) }
