package reflection

import (
	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/internal/jvm/classfile"
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

func addSecurity(n vm.Natives) {
	n.Add("java/security/AccessController", vm.Natives{
		"getStackAccessControlContext": stackContext,
		"getInheritedAccessControlContext": func(t *vm.Thread, _ vm.Args) vm.Value {
			return vm.Object(t.Get(t.Object(), "inheritedAccessControlContext"))
		},
		"ensureMaterializedForStackWalk": vm.Nothing,
	})
	n["java/lang/SecurityManager.getClassContext"] = func(t *vm.Thread, _ vm.Args) vm.Value {
		var classes []*vm.Class
		for f := range t.Frames() {
			if !isPlumbing(f) && !f.Method.Flags.Has(classfile.Native) {
				classes = append(classes, f.Method.Class)
			}
		}
		return vm.Object(t.Mirrors(classes))
	}
}

// stackContext returns null if the JDK's own code has asked for all its privileges.
func stackContext(t *vm.Thread, _ vm.Args) vm.Value {
	found, privileged, given := t.Domains()
	if found == nil && privileged && given == nil {
		return vm.Null
	}
	context, domains := tenure.Keep(t.M, given), tenure.Keep[tenure.Object](t.M, nil)
	var kept []tenure.Handle[tenure.Object]
	for _, domain := range found {
		kept = append(kept, tenure.Keep(t.M, domain))
	}
	if kept != nil {
		domains.Set(t.ArrayOf(t.Class("java/security/ProtectionDomain"), len(kept), func(i int) vm.Ref { return kept[i].Get() }))
	}
	result := t.New(t.Class("java/security/AccessControlContext"))
	t.Set(result, "context", domains.Get())
	t.Set(result, "privilegedContext", context.Get())
	*vm.Scalar[bool](t, result, "isPrivileged"), *vm.Scalar[bool](t, result, "isAuthorized") = privileged, true
	return vm.Object(result)
}
