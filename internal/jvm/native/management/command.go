package management

import (
	"slices"
	"strings"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/hotspot"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

const commandInfo = "com/sun/management/internal/DiagnosticCommandInfo"

// addCommands offers jcmd's commands through a bean. As in HotSpot, that leaves out the one
// that writes a file wherever it is told to.
func (b *Beans) addCommands(all vm.Natives) {
	const withheld = "GC.heap_dump"
	offered := func() []hotspot.Command {
		return slices.DeleteFunc(b.flags.Commands(), func(c hotspot.Command) bool { return c.Name == withheld })
	}
	all.Add("com/sun/management/internal/DiagnosticCommandImpl", vm.Natives{
		"setNotificationEnabled": vm.Nothing, // the commands never change
		"getDiagnosticCommands": func(t *vm.Thread, _ vm.Args) vm.Value {
			commands := offered()
			return vm.Object(t.ArrayOf(t.VM.StringClass, len(commands), func(i int) vm.Ref { return t.NewString(commands[i].Name) }))
		},
		"getDiagnosticCommandInfo": func(t *vm.Thread, a vm.Args) vm.Value {
			commands := offered()
			return vm.Object(t.ArrayOf(t.Class(commandInfo), vm.Length(a.NonNull(1)), func(i int) vm.Ref {
				name := t.GoString(t.Element(a.Ref(1), i))
				at := slices.IndexFunc(commands, func(c hotspot.Command) bool { return c.Name == name })
				if at < 0 {
					t.Throw(illegalArgument, "Unknown diagnostic command")
				}
				return newCommandInfo(t, commands[at])
			}))
		},
		"executeDiagnosticCommand": func(t *vm.Thread, a vm.Args) vm.Value {
			line := a.String(1)
			if strings.Contains(line, "\n") { // an argument must not bring a command of its own
				t.Throw(illegalArgument, "Invalid syntax")
			}
			var out strings.Builder
			var err error
			if t.M.Blocking(func() { err = b.flags.RunCommand(&out, line) }); err != nil {
				t.Throw(illegalArgument, strings.TrimPrefix(err.Error(), "java.lang.IllegalArgumentException: "))
			}
			return vm.Object(t.NewString(out.String()))
		},
	})
}

const illegalArgument = "java/lang/IllegalArgumentException"

// withTexts returns an instance on which no constructor has run, with some strings in its fields.
func withTexts(t *vm.Thread, class string, texts map[string]string) tenure.Handle[tenure.Object] {
	obj := tenure.Keep(t.M, t.New(t.Class(class)))
	for field, text := range texts {
		t.SetSymbol(obj, field, text)
	}
	return obj
}

func newCommandInfo(t *vm.Thread, c hotspot.Command) vm.Ref {
	const parameterInfo = "com/sun/management/internal/DiagnosticCommandArgumentInfo"
	texts := map[string]string{"name": c.Name, "description": c.About, "impact": c.Impact}
	if t.VM.Release.CommandPermissions {
		texts["permissionClass"], texts["permissionName"] = "java.lang.management.ManagementPermission", "monitor"
		if c.Name == "VM.set_flag" {
			texts["permissionName"] = "control"
		}
	}
	info, position := withTexts(t, commandInfo, texts), int32(0)
	parameters := t.ArrayOf(t.VM.ObjectClass, len(c.Parameters), func(i int) vm.Ref {
		p, kind := c.Parameters[i], "STRING"
		if p.IsSwitch {
			kind = "BOOLEAN"
		}
		obj := withTexts(t, parameterInfo, map[string]string{"name": p.Name, "description": p.About, "type": kind}).Get()
		isOption := strings.HasPrefix(p.Name, "-")
		*vm.Scalar[bool](t, obj, "mandatory"), *vm.Scalar[bool](t, obj, "option") = p.IsRequired, isOption
		*vm.Scalar[int32](t, obj, "position") = position
		position += vm.Bool(!isOption).Int()
		return obj
	})
	list := t.CallStatic("java/util/Arrays", "asList", "([Ljava/lang/Object;)Ljava/util/List;", vm.Object(parameters)).Ref()
	t.Set(info.Get(), "arguments", list)
	*vm.Scalar[bool](t, info.Get(), "enabled") = true
	return info.Get()
}
