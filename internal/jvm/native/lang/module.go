package lang

import (
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

func addModules(n vm.Natives) {
	exportTo := func(to *vm.Module) vm.Native {
		return vm.Do(func(t *vm.Thread, a vm.Args) { t.VM.AddExports(t.ModuleOf(a.Ref(0)), t.InternalName(a.Ref(1)), to) })
	}
	n.Add("java/lang/Module", vm.Natives{
		"defineModule0": vm.Do(defineModule),
		"addReads0": vm.Do(func(t *vm.Thread, a vm.Args) {
			to := vm.AllUnnamed
			if a.Ref(1) != nil {
				to = t.ModuleOf(a.Ref(1))
			}
			t.VM.AddReads(t.ModuleOf(a.Ref(0)), to)
		}),
		"addExports0":             func(t *vm.Thread, a vm.Args) vm.Value { return exportTo(t.ModuleOf(a.Ref(2)))(t, a) },
		"addExportsToAll0":        exportTo(vm.Everyone),
		"addExportsToAllUnnamed0": exportTo(vm.AllUnnamed),
	})
	n.Add("jdk/internal/loader/BootLoader", vm.Natives{
		"setBootLoaderUnnamedModule0": vm.Do(func(t *vm.Thread, a vm.Args) { t.SetBootUnnamedModule(a.Ref(0)) }),
		"getSystemPackageNames":       func(t *vm.Thread, _ vm.Args) vm.Value { return vm.Object(t.NewStrings(t.VM.BootPackages())) },
		"getSystemPackageLocation": func(t *vm.Thread, a vm.Args) vm.Value {
			if location := t.VM.BootLocation(a.String(0)); location != "" {
				return vm.Object(t.NewString(location))
			}
			return vm.Null
		},
	})
}

func defineModule(t *vm.Thread, a vm.Args) {
	text := func(s vm.Ref) string {
		if s == nil {
			return ""
		}
		return t.GoString(s)
	}
	var packages []string
	if array := a.Ref(4); array != nil {
		for i := range vm.Length(array) {
			packages = append(packages, t.InternalName(t.Element(array, i)))
		}
	}
	obj := a.Ref(0)
	t.DefineModule(obj, vm.Module{
		Name: text(t.Get(obj, "name")), Version: text(a.Ref(2)), Location: text(a.Ref(3)),
		Loader: t.LoaderOf(t.Get(obj, "loader")), Open: a.Bool(1),
	}, packages)
}
