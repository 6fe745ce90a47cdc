package main

import (
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestProgressIsDrawnAndErased(t *testing.T) {
	for total, want := range map[int64]string{4 << 20: "[==========          ] 2 of 4 MB", 1 << 20: "[====================] 2 of 1 MB", 0: "2 MB read"} {
		var screen strings.Builder
		p := &progress{terminal: &screen, total: total}
		if _, err := io.WriteString(p, strings.Repeat("x", 2<<20)); err != nil {
			t.Fatal(err)
		}
		p.erase()
		if screen.String() != "\r"+want+"\r\r"+strings.Repeat(" ", len(want))+"\r" {
			t.Errorf("got %q, want %q and then blanks", &screen, want)
		}
	}
}

// Templates call methods by name, so the linker must keep every exported method of
// every type, and the command's code counts toward the memory of "tenure run".
func TestCommandLinksNoTemplates(t *testing.T) {
	t.Parallel()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil || slices.Contains(strings.Fields(string(out)), "text/template") {
		t.Errorf("the command imports text/template, or: %v", err)
	}
}
