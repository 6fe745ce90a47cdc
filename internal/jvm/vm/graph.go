package vm

import (
	"errors"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/archive"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
)

// Half of a boot goes into making the layer of modules, which is the same every time. So that
// can come from an [archive.Graph]. The library runs the rest of its boot as usual, and so
// nothing that belongs to a run, such as a property or a seed, is ever in an archive.

// The parts of the root of a graph.
const (
	graphStatics = iota
	graphModules
	graphStrings
	graphParts
)

// standIns follow the modules of a graph, among those that one can name.
var standIns = []*Module{Everyone, AllUnnamed}

// loadGraph comes before any class is initialized, and any string interned.
func (t *Thread) loadGraph(g *archive.Graph) {
	vm := t.VM
	for _, name := range g.Classes {
		t.LoadClass(vm.Boot, name) // the image's objects take the layouts that the heap has
	}
	holders := make([]*Class, len(g.Statics))
	for i, s := range g.Statics {
		holders[i] = t.LoadClass(vm.Boot, s.Class)
	}
	image, err := vm.graphImage() // no other thread could be waiting for a safepoint yet
	if err != nil {
		return // the system has refused it memory, so the library makes its own layer
	}
	root, err := tenure.LoadImage[tenure.Object](t.M, image)
	if err := errors.Join(err, image.Close()); err != nil {
		panic(bootFailure(err.Error()))
	}
	for i, c := range holders {
		t.M.SetRef(c.Statics(), c.DeclaredField(g.Statics[i].Field, "").Offset, t.Element(t.Element(root, graphStatics), i))
		if c.Flags.Has(classfile.Enum) {
			c.markReady() // its initializer would make a second set of constants
		}
	}
	for interned, i := t.Element(root, graphStrings), 0; i < Length(interned); i++ {
		t.Intern(t.Element(interned, i))
	}
	vm.archivedModules = vm.Permanent(t.Element(root, graphModules))
}

// DefineArchivedModules is for when the library has taken its boot layer from [Options.Graph].
func (t *Thread) DefineArchivedModules() {
	vm, g := t.VM, t.VM.Graph
	modules := make([]*Module, len(g.Modules), len(g.Modules)+len(standIns))
	for i, m := range g.Modules {
		obj := t.Element(*vm.archivedModules, i)
		t.DefineModule(obj, Module{Name: m.Name, Version: m.Version, Location: m.Location, Open: m.Open, Loader: t.LoaderOf(t.Get(obj, "loader"))}, m.Packages)
		modules[i] = t.ModuleOf(t.Element(*vm.archivedModules, i))
	}
	modules = append(modules, standIns...)
	for i, m := range g.Modules {
		for _, to := range m.Reads {
			vm.AddReads(modules[i], modules[to])
		}
		for _, e := range m.Exports {
			vm.AddExports(modules[i], e.Package, modules[e.To])
		}
	}
	for _, name := range g.Classes {
		t.Class(name) // as making their instances would have
	}
}
