package reflection

import (
	"github.com/tenure-gc/tenure/internal/jvm/vm"
)

func addCallers(n vm.Natives) {
	n["jdk/internal/reflect/Reflection.getCallerClass"] = func(t *vm.Thread, _ vm.Args) vm.Value {
		depth := 0
		for f := range t.Frames() {
			if depth++; depth > 2 && !isPlumbing(f) {
				return vm.MirrorOf(f.Method.Class)
			}
		}
		return vm.Null
	}
	n["jdk/internal/misc/VM.latestUserDefinedLoader0"] = func(t *vm.Thread, _ vm.Args) vm.Value {
		for f := range t.Frames() {
			if l := f.Method.Class.Loader; !l.IsJDK() && !t.IsInstance(l.Object(), "jdk/internal/reflect/DelegatingClassLoader") {
				return vm.Object(l.Object())
			}
		}
		return vm.Null
	}
	addSecurity(n)
	addWalker(n)
}

// isPlumbing reports whether a frame only passes on a reflective call.
func isPlumbing(f vm.Frame) bool {
	m := f.Method
	if m.Class.Name == methodClass && m.Name == "invoke" {
		return true
	}
	for c := m.Class.Super; c != nil; c = c.Super {
		if c.Name == "jdk/internal/reflect/MethodAccessorImpl" && c.Loader.IsJDK() {
			return true
		}
	}
	return f.IsHidden() && m.Annotated("Ljava/lang/invoke/LambdaForm$Compiled;")
}
