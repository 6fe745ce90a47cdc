package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tenure-gc/tenure/internal/jdk"
	"github.com/tenure-gc/tenure/internal/test/jdktest"
	"github.com/tenure-gc/tenure/internal/test/testkit"
)

var must = testkit.Must

func match(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
			t.Errorf("nothing matches %#q in:\n%.4000s", pattern, text)
		}
	}
}

// command is ended with the test, or if it hangs.
func command(t *testing.T, line ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	cmd.Dir, cmd.WaitDelay = t.TempDir(), 10*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

// A child is a program that runs while a test looks at it.
type child struct {
	*exec.Cmd
	pid    string
	input  io.WriteCloser
	output *bufio.Scanner // stdout and stderr
}

// start returns once the program has written a line that holds ready.
func start(t *testing.T, ready string, line ...string) *child {
	t.Helper()
	p := &child{Cmd: command(t, line...)}
	output, err := p.StdoutPipe()
	must(t, err)
	p.input, err = p.StdinPipe()
	must(t, err)
	p.Stderr, p.output = p.Stdout, bufio.NewScanner(output)
	must(t, p.Start())
	t.Cleanup(func() { p.finish() })
	p.pid = strconv.Itoa(p.Process.Pid)
	p.readUntil(t, ready)
	return p
}

func (p *child) readUntil(t *testing.T, last string) (text string) {
	t.Helper()
	for p.output.Scan() {
		if text += p.output.Text() + "\n"; strings.Contains(p.output.Text(), last) {
			return text
		}
	}
	t.Fatalf("%v ended without %q:\n%s", p.Args, last, text)
	return ""
}

func (p *child) finish() (state string) {
	for p.output.Scan() {
		continue
	}
	_ = p.Wait() // the state says more
	return p.ProcessState.String()
}

// tool runs a line such as "jcmd PID help" on the process.
func (p *child) tool(t *testing.T, kit jdk.JDK, line string) string {
	t.Helper()
	words := strings.Fields(strings.ReplaceAll(line, "PID", p.pid))
	quick := []string{kit.Tool(words[0]), "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-J-XX:-UsePerfData", "-J-Duser.language=en"}
	cmd := command(t, append(quick, words[1:]...)...)
	cmd.Dir = p.Dir
	out, _ := cmd.CombinedOutput() // the state is added
	return fmt.Sprintf("%s%v\n", out, cmd.ProcessState)
}

// jcmd runs several commands with one JVM.
func (p *child) jcmd(t *testing.T, kit jdk.JDK, commands ...string) string {
	t.Helper()
	script := filepath.Join(t.TempDir(), "commands")
	must(t, os.WriteFile(script, []byte(strings.Join(commands, "\n")), 0o600))
	return p.tool(t, kit, "jcmd PID -f "+script)
}

func eachJDK(t *testing.T, test func(*testing.T, jdk.JDK)) {
	for _, major := range []int{17, 25} {
		t.Run(strconv.Itoa(major), func(t *testing.T) {
			t.Parallel()
			test(t, jdktest.Need(t, major))
		})
	}
}

// compile returns the folder with the classes of a program in testdata/java.
func compile(t *testing.T, program string) string {
	t.Helper()
	source, err := filepath.Abs("testdata/java/" + program + ".java")
	must(t, err)
	javac := command(t, jdktest.Need(t, 17).Tool("javac"), "-J-XX:TieredStopAtLevel=1", "-d", ".", source)
	if out, err := javac.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return javac.Dir
}
