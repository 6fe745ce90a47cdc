package launcher

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/tenure-gc/tenure/internal/jvm/vm"
	"github.com/tenure-gc/tenure/internal/process"
)

// A report is an option that has the launcher print something before the program runs.
type report struct {
	print func(t *vm.Thread, option string)
	alone bool // no program runs afterwards
}

// reports is keyed by an option without its value.
var reports = map[string]report{
	"-version": {printVersion, true}, "--version": {printVersion, true},
	"-showversion": {printVersion, false}, "--show-version": {printVersion, false},
	"-fullversion": {printFullVersion, true}, "--full-version": {printFullVersion, true},
	"-Xinternalversion": {printInternalVersion, true},
	"-XshowSettings":    {showSettings, false},
	"--list-modules":    {askHelper("listModules"), true},
	"-d":                {describeModule, true}, "--describe-module": {describeModule, true},
	"--show-module-resolution": {func(*vm.Thread, string) {}, false}, // the library does it, while it boots
	"--validate-modules":       {func(*vm.Thread, string) {}, true},
}

func reportFor(option string) (report, bool) {
	name, _, _ := strings.Cut(option, "=")
	if strings.HasPrefix(option, "-XshowSettings:") {
		name = "-XshowSettings"
	}
	r, known := reports[name]
	return r, known && (name == option || !strings.Contains(option, "=") || takesValue(name))
}

// report prints the settings first, as java does, and then the rest as they were asked for.
func (c *command) report(t *vm.Thread) {
	for _, settings := range []bool{true, false} {
		for _, option := range c.reports {
			if r, _ := reportFor(option); strings.HasPrefix(option, "-XshowSettings") == settings {
				if r.print(t, option); r.alone {
					return
				}
			}
		}
	}
}

// With two dashes, an option prints on stdout.
func onStderr(option string) bool { return !strings.HasPrefix(option, "--") }

func printVersion(t *vm.Thread, option string) {
	t.CallStatic("java/lang/VersionProps", "print", "(Z)V", vm.Bool(onStderr(option)))
}

func versionOf(t *vm.Thread, field string) string {
	return t.GoString(t.Static(t.Class("java/lang/VersionProps"), field).Ref())
}

func printLine(t *vm.Thread, stderr bool, line string) {
	stream := "out"
	if stderr {
		stream = "err"
	}
	system := t.Class("java/lang/System")
	text := t.NewString(line)
	t.CallVirtual("println", "(Ljava/lang/String;)V", t.Static(system, stream), vm.Object(text))
}

func printFullVersion(t *vm.Thread, option string) {
	format := "%s %s"
	if onStderr(option) {
		format = `%s full version "%s"`
	}
	printLine(t, onStderr(option), fmt.Sprintf(format, versionOf(t, "launcher_name"), versionOf(t, "java_runtime_version")))
}

func printInternalVersion(t *vm.Thread, _ string) {
	printLine(t, false, fmt.Sprintf("%s (%s) for %s-%s JRE (%s), built with %s",
		t.VM.Properties["java.vm.name"], process.Version(), runtime.GOOS, runtime.GOARCH, versionOf(t, "java_runtime_version"), runtime.Version()))
}

func showSettings(t *vm.Thread, option string) {
	cfg := t.VM.Heap.Config()
	t.CallStatic(helper, "showSettings", "(ZLjava/lang/String;JJJ)V",
		vm.Bool(true), vm.Object(t.NewString(option)), vm.Value(0), vm.Value(cfg.MaxHeap), vm.Value(t.VM.StackSize))
}

func askHelper(method string) func(*vm.Thread, string) {
	return func(t *vm.Thread, _ string) { t.CallStatic(helper, method, "()V") }
}

func describeModule(t *vm.Thread, option string) {
	_, module, _ := strings.Cut(option, "=")
	t.CallStatic(helper, "describeModule", "(Ljava/lang/String;)V", vm.Object(t.NewString(module)))
}
