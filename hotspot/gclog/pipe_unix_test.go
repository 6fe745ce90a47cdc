//go:build unix

package gclog_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Only descriptors 1 and 2 raise a fatal SIGPIPE, so this needs a process.
func TestClosedStdoutDoesNotEndTheProcess(t *testing.T) {
	const child = "GCLOG_TEST_CLOSED_STDOUT"
	if os.Getenv(child) != "" {
		log := open(t, xlog("-Xlog:gc"), os.Stdout, os.Stderr)
		log.Listen(initEvent)
		log.Listen(youngPause(0))
		os.Exit(3)
	}
	r, w, err := os.Pipe()
	must(t, err)
	must(t, r.Close())
	var errs strings.Builder
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), child+"=1"), w, &errs
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != 3 {
		t.Errorf("the process ended early: %v", err)
	}
	must(t, w.Close())
	wantText(t, errs.String(), "Could not write log: stdout (broken pipe)\n")
}

func TestLinkIsNeitherRotatedNorEmptied(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("target", []byte("kept\n"), 0o600))
	must(t, os.Symlink("target", "link"))
	run(t, xlog("-Xlog:gc:link:none:filesize=1"), serial)
	wantFiles(t, "link", "target")
	wantText(t, read(t, "target"), "kept\nUsing Serial\n")
}
