package lint

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

// A wrapper that inlines around a call that does not would gain nothing, so the caller
// names both.
func TestHotPathsInlineIntoACaller(t *testing.T) {
	source, err := os.ReadFile("testdata/caller/caller.go")
	if err != nil {
		t.Fatal(err)
	}
	report := goTool(t, "build", "-gcflags=-m", "./testdata/caller")
	checked := 0
	for i, line := range strings.Split(string(source), "\n") {
		code, names, _ := strings.Cut(line, " // ")
		for _, name := range strings.Fields(names) {
			checked++
			inlined := fmt.Sprintf(`(?m)caller\.go:%d:\d+: inlining call to (.*\.)?%s(\[.*\])?$`, i+1, regexp.QuoteMeta(name))
			if !regexp.MustCompile(inlined).MatchString(report) {
				t.Errorf("%s is not inlined in: %s", name, strings.TrimSpace(code))
			}
		}
	}
	if checked == 0 {
		t.Error("the caller names no function")
	}
}
