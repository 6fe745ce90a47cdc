package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// execute runs a command line, which must not hang.
func execute(t *testing.T, line ...string) (stdout, stderr string, status int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var out, errs strings.Builder
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil || ctx.Err() != nil {
		t.Fatalf("%v: %v\n%s%s", line, err, &out, &errs)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

func namedPipe(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// busy has hundreds of pauses, whose details are more than a pipe holds.
var busy = []string{"-Xmx4m", "-Xmn256k", "-XX:+UseSerialGC", "binarytrees", "12"}

func TestLogThatCannotBeWrittenStopsNothing(t *testing.T) {
	t.Parallel()
	want, _, _ := execute(t, slices.Concat([]string{"tenure", "run"}, busy)...)
	unread := namedPipe(t)
	reader, err := os.OpenFile(unread, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = reader.Close() })
	for name, test := range map[string]struct{ option, complaint string }{
		"full disk":            {"-Xlog:gc*:/dev/full", "no space left on device"},
		"full disk, JDK 8":     {"-Xloggc:/dev/full", "no space left on device"},
		"unread pipe":          {"-Xlog:gc*=debug:" + unread, "nothing is reading it"},
		"unopened pipe":        {"-Xlog:gc:" + namedPipe(t), "nothing is reading it"},
		"unopened pipe, JDK 8": {"-Xloggc:" + namedPipe(t), "nothing is reading it"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			other := filepath.Join(t.TempDir(), "gc.log")
			got, errs, status := execute(t, slices.Concat([]string{"tenure", "run", test.option, "-Xlog:gc+heap+exit:" + other}, busy)...)
			if status != 0 || got != want || strings.Count(errs, "\n") != 1 || !strings.Contains(errs, test.complaint) {
				t.Errorf("exit status %d, stdout %q, stderr %q", status, got, errs)
			}
			if text, err := os.ReadFile(other); !strings.Contains(string(text), "Metaspace") {
				t.Errorf("the other log has %q, %v", text, err)
			}
		})
	}
}

func TestNamedPipeGetsTheWholeLog(t *testing.T) {
	t.Parallel()
	path, read := namedPipe(t), make(chan string)
	go func() {
		text, _ := os.ReadFile(path) // a failure shows as a missing log
		read <- string(text)
	}()
	_, errs, _ := execute(t, slices.Concat([]string{"tenure", "run", "-XX:+PrintGCDetails", "-Xloggc:" + path}, busy)...)
	if text := <-read; errs != "" || !strings.Contains(text, "CommandLine flags:") || !strings.Contains(text, " Metaspace") {
		t.Errorf("stderr %q, log:\n%s", errs, text)
	}
}

func TestStartUnderALimitOnAddressSpace(t *testing.T) {
	t.Parallel()
	eachLauncher(t, func(t *testing.T, command string, args []string) {
		limited := []string{"sh", "-c", `ulimit -v 3000000 && exec tenure "$@"`, "sh", command}
		if out, errs, status := execute(t, slices.Concat(limited, []string{"-XX:MaxRAM=64g"}, args)...); status != 0 {
			t.Errorf("exit status %d\n%s%s", status, out, errs)
		}
		const refusal = "Error occurred during initialization of VM\nCould not reserve enough space for 4194304KB object heap"
		if out, errs, status := execute(t, slices.Concat(limited, []string{"-Xmx4g"}, args)...); status != 1 || !strings.HasPrefix(out, refusal) {
			t.Errorf("with -Xmx4g: exit status %d\n%s%s", status, out, errs)
		}
	})
}
