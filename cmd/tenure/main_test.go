package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

// TestMain puts the real main on PATH, as tenure.
func TestMain(m *testing.M) {
	testscript.Main(jdktest.Preferring{M: m, Major: 17}, map[string]func(){"tenure": main})
}

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// "fails ARGS" runs tenure, which must exit 1. A panic exits 2.
			"fails": func(ts *testscript.TestScript, _ bool, args []string) {
				if err := ts.Exec("tenure", args...); err == nil || err.Error() != "exit status 1" {
					ts.Fatalf("got %v, want exit status 1", err)
				}
			},
			// "notepad FILE" gives a file a byte order mark and CRLF line ends.
			"notepad": func(ts *testscript.TestScript, _ bool, args []string) {
				text := "\ufeff" + strings.ReplaceAll(ts.ReadFile(args[0]), "\n", "\r\n")
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o644))
			},
		},
	})
}

func TestInterruptKeepsTheEndOfTheLog(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot signal another process")
	}
	for signal, want := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		cmd := exec.CommandContext(t.Context(), "tenure", "run", "-Xmx8m", "-XX:+UseSerialGC", "-Xlog:gc,gc+heap+exit::none", "cache", "1000", "999999999999")
		cmd.Stderr = t.Output()
		stdout, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			t.Fatal(err)
		}
		pauses, ended := 0, false
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			line := lines.Text()
			ended = ended || strings.HasPrefix(line, " Metaspace")
			if !strings.HasPrefix(line, "GC(") {
				continue
			}
			if !strings.HasPrefix(line, fmt.Sprintf("GC(%d) ", pauses)) || !strings.HasSuffix(line, "ms") {
				t.Fatalf("%v: pause %d is logged as %q", signal, pauses, line)
			}
			if pauses++; pauses == 10 {
				if err := cmd.Process.Signal(signal); err != nil {
					t.Fatal(err)
				}
			}
		}
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != want || !ended {
			t.Errorf("%v: got %v, want exit status %d; table of spaces logged: %v", signal, err, want, ended)
		}
	}
}

var spaceSize = regexp.MustCompile(`(?:generation +total|space) \d+K`)

func TestSerialSpacesAreThoseOfJDK17(t *testing.T) {
	t.Parallel()
	java := jdktest.Need(t, 17).Tool("java")
	sizes := func(line ...string) []string {
		out, err := exec.CommandContext(t.Context(), line[0], line[1:]...).Output()
		if err != nil {
			t.Fatalf("%v: %v\n%s", line, err, out)
		}
		return spaceSize.FindAllString(string(out), -1)
	}
	for _, flags := range []string{
		"-Xms512m -Xmx512m", "-Xms33m -Xmx1g", "-Xms8m -Xmx8m", "-Xms100m -Xmx100m -Xmn37m",
		"-Xms200m -Xmx300m -XX:NewRatio=5 -XX:SurvivorRatio=3", "-Xms16m -Xmx40g", "-XX:MaxRAM=3g",
	} {
		args := strings.Fields(flags + " -XX:+UseSerialGC -Xlog:gc+heap+exit")
		want := sizes(slices.Concat([]string{java}, args, []string{"-version"})...)
		got := sizes(slices.Concat([]string{"tenure", "run"}, args, []string{"binarytrees", "0"})...)
		if len(want) != 6 || !slices.Equal(got, want) {
			t.Errorf("%s: got %q; JDK 17 has %q", flags, got, want)
		}
	}
}
