package management

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/hotspot/flags"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

const flagClass = "com/sun/management/internal/Flag"

// origins names the constants of VMOption.Origin.
var origins = map[string]string{
	"default": "DEFAULT", "command line": "VM_CREATION", "environment": "ENVIRON_VAR",
	"config file": "CONFIG_FILE", "ergonomic": "ERGONOMIC", "management": "MANAGEMENT", "attach": "ATTACH_ON_DEMAND",
}

func (b *Beans) addFlags(all vm.Natives) {
	all[flagClass+".initialize"] = vm.Nothing
	all[flagClass+".getInternalFlagCount"] = figure(func(*vm.Thread) int64 { return int64(len(b.flags.Flags())) })
	all[flagClass+".getAllFlagNames"] = func(t *vm.Thread, _ vm.Args) vm.Value {
		found := b.flags.Flags()
		return vm.Object(t.ArrayOf(t.VM.StringClass, len(found), func(i int) vm.Ref { return t.NewString(found[i].Name) }))
	}
	all[flagClass+".getFlags"] = func(t *vm.Thread, a vm.Args) vm.Value {
		found := b.flags.Flags()
		if a.Ref(0) != nil {
			found = named(t, found, a.Ref(0))
		}
		found = found[:min(len(found), int(a.Int(2)))]
		for i, f := range found {
			if f.Name != "" {
				t.M.Scope(func() {
					flag := newFlag(t, f)
					t.SetElement(a.Ref(1), i, flag)
				})
			}
		}
		return vm.Long(int64(len(found)))
	}
	for kind, text := range map[string]func(vm.Args) string{
		"Long":    func(a vm.Args) string { return strconv.FormatInt(a.Long(1), 10) },
		"Double":  func(a vm.Args) string { return strconv.FormatFloat(a.Double(1), 'f', -1, 64) },
		"Boolean": func(a vm.Args) string { return strconv.FormatBool(a.Bool(1)) },
		"String":  func(a vm.Args) string { return a.String(1) },
	} {
		all[flagClass+".set"+kind+"Value"] = vm.Do(func(t *vm.Thread, a vm.Args) {
			if err := b.flags.SetFlag(a.String(0), text(a)); err != nil {
				t.Throw(illegalArgument, err.Error())
			}
		})
	}
	all["com/sun/management/internal/HotSpotDiagnostic.dumpHeap0"] = vm.Do(dumpHeap)
}

// named gives the zero Value for a name that is unknown.
func named(t *vm.Thread, all []flags.Value, names vm.Ref) []flags.Value {
	found := make([]flags.Value, vm.Length(names))
	for i := range found {
		name := t.GoString(t.Element(names, i))
		if at := slices.IndexFunc(all, func(f flags.Value) bool { return f.Name == name }); at >= 0 {
			found[i] = all[at]
		}
	}
	return found
}

func newFlag(t *vm.Thread, f flags.Value) vm.Ref {
	const originClass = "com/sun/management/VMOption$Origin"
	if strings.HasSuffix(f.Origin, "ergonomic") {
		f.Origin = "ergonomic"
	}
	origin := tenure.Keep(t.M, t.Get(t.Class(originClass).Statics(), origins[f.Origin]))
	value := tenure.Keep(t.M, box(t, f))
	name, writeable := t.NewString(f.Name), vm.Bool(f.IsManageable())
	return t.Construct(flagClass, "(Ljava/lang/String;Ljava/lang/Object;ZZL"+originClass+";)V",
		vm.Object(name), vm.Object(value.Get()), writeable, writeable, vm.Object(origin.Get()))
}

// box gives a value the class by which the library prints it and parses a new one.
func box(t *vm.Thread, f flags.Value) vm.Ref {
	class := "java/lang/Long"
	switch f.Type {
	case "ccstr", "ccstrlist":
		return t.NewString(f.Text)
	case "bool":
		class = "java/lang/Boolean"
	case "double":
		class = "java/lang/Double"
	}
	return t.CallStatic(class, "valueOf", "(Ljava/lang/String;)L"+class+";", vm.Object(t.NewString(f.Text))).Ref()
}
