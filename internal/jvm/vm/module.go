package vm

import (
	"maps"
	"slices"

	"github.com/tenure-gc/tenure"
)

// A Module is the VM's record of a java.lang.Module. VM.mu guards what it reads and
// exports.
type Module struct {
	Name, Version, Location string // Name is empty for an unnamed module
	Loader                  *Loader
	Open                    bool

	// object is nil if the loader's field has it. The handle is weak, unless the loader is
	// permanent: a dead loader takes its modules with it.
	object  handle
	reads   map[*Module]bool
	exports map[export]bool
}

// A handle is a global handle, weak or not.
type handle interface {
	Get(*tenure.Mutator) Ref
	Release()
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
	if l == vm.Boot && !vm.modular.Load() {
		return vm.javaBase
	}
	return l.unnamed
}

func (t *Thread) moduleObject(m *Module) Ref {
	switch {
	case m.object != nil:
		return m.object.Get(t.M)
	case m.Loader == t.VM.Boot: // the library has yet to make it
		return nil
	}
	return t.Get(m.Loader.Object(), "unnamedModule")
}

// ModuleOf returns the record of a java.lang.Module. It is not a safepoint.
func (t *Thread) ModuleOf(obj Ref) *Module {
	if m := at[bare[Module]](obj, t.offsetOf(obj, "vmRecord")).get(); m != nil {
		return m
	}
	return t.LoaderOf(t.Get(obj, "loader")).unnamed
}

// SetBootUnnamedModule takes the boot loader's unnamed module from the library.
func (t *Thread) SetBootUnnamedModule(obj Ref) { t.VM.Boot.unnamed.object = tenure.NewGlobal(t.M, obj) }

// DefineModule gives a module its packages, by their internal names.
func (t *Thread) DefineModule(obj Ref, described Module, packages []string) {
	vm, m, l := t.VM, &described, described.Loader
	switch {
	case l == vm.Boot && m.Name == vm.javaBase.Name:
		m = vm.javaBase
		m.Version, m.Location, m.object = described.Version, described.Location, tenure.NewGlobal(t.M, obj)
		for _, c := range vm.classes { // only the main thread is loading classes yet
			t.M.SetRef(c.Mirror(), vm.mirrorModule, obj)
		}
		defer vm.modular.Store(true)
	case l.permanent:
		m.object = tenure.NewGlobal(t.M, obj)
	default:
		obj = t.hold(l.Object(), obj)
		m.object = tenure.NewWeakGlobal(t.M, obj)
	}
	at[bare[Module]](obj, t.offsetOf(obj, "vmRecord")).set(m)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.modules = append(l.modules, m)
	for _, pkg := range packages {
		l.packages[pkg] = m
	}
}

// forgetDead drops the module's ties to those of dead loaders. The caller holds VM.mu.
func (m *Module) forgetDead() {
	isDead := func(other *Module) bool { return other.Loader != nil && other.Loader.isDead() }
	maps.DeleteFunc(m.reads, func(other *Module, _ bool) bool { return isDead(other) })
	maps.DeleteFunc(m.exports, func(e export, _ bool) bool { return isDead(e.to) })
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
	return slices.Sorted(maps.Keys(vm.Boot.used))
}

// BootLocation returns where the boot loader has loaded a package from, or nothing if it
// has not.
func (vm *VM) BootLocation(pkg string) string {
	vm.Boot.mu.Lock()
	used := vm.Boot.used[pkg]
	vm.Boot.mu.Unlock()
	if !used {
		return ""
	}
	if appended, ok := vm.appended.origins.Load(pkg); ok {
		return appended.(string)
	}
	return vm.moduleOf(vm.Boot, pkg).Location
}
