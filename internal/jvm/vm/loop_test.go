package vm

import (
	"os/exec"
	"regexp"
	"testing"
)

// The compiler gives up on these once the loop has grown past its limit.
func TestTheLoopInlinesItsHelpers(t *testing.T) {
	report, err := exec.CommandContext(t.Context(), "go", "build", "-gcflags=-m", ".").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, report)
	}
	for _, name := range []string{"Get", "Set", "New", "ClassOf", "LayoutID", "displays", "chosen", "lookup", "finish", "pop", "passFirst"} {
		if !regexp.MustCompile(`(?m)loop\.go:\d+:\d+: inlining call to (.*\.)?` + name + `$`).Match(report) {
			t.Errorf("%s is not inlined", name)
		}
	}
}
