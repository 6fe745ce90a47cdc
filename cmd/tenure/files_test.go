package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

// eachLauncher runs f for both commands that take flags, with the arguments of a brief run.
func eachLauncher(t *testing.T, f func(t *testing.T, command string, args []string)) {
	t.Helper()
	for command, args := range map[string][]string{"run": {"binarytrees", "4"}, "java": {"-version"}} {
		t.Run(command, func(t *testing.T) {
			if command == "java" {
				jdktest.Need(t, 17)
			}
			f(t, command, args)
		})
	}
}

func TestFilesOfOptionsAsNotepadSavesThem(t *testing.T) {
	t.Parallel()
	eachLauncher(t, func(t *testing.T, command string, args []string) {
		dir := t.TempDir()
		for name, text := range map[string]string{
			"größe 1": "\"-XX:VMOptionsFile=größe 2\"\n\n-XX:Flags='größe 3'\n",
			"größe 2": "'-Xlog:gc,gc+init:file=日志 run.log:none'\n-Xmx34m\n",
			"größe 3": "+UseParallelGC\n",
		} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		cmd := exec.CommandContext(t.Context(), "tenure", slices.Concat([]string{command, "@größe 1"}, args)...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		log, err := os.ReadFile(filepath.Join(dir, "日志 run.log"))
		if !strings.Contains(string(log), "Using Parallel\n") || !strings.Contains(string(log), "Heap Max Capacity: 34M\n") {
			t.Errorf("got the log %q, %v", log, err)
		}
	})
}
