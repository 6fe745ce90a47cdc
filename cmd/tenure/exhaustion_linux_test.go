package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

// account returns a program's output and end, without what differs from run to run, and
// the folder that it ran in.
func account(t *testing.T, line ...string) (text, folder string) {
	t.Helper()
	// No core file is wanted.
	cmd := command(t, append([]string{"sh", "-c", `ulimit -c 0; mkdir dumps; : > taken; exec "$@"`, "sh"}, line...)...)
	out, _ := cmd.CombinedOutput() // the state is added
	pid := strconv.Itoa(cmd.Process.Pid)
	if left := jdktest.ToolFiles(pid); len(left) > 0 && line[0] == "tenure" {
		t.Errorf("%v left %v", line, left)
	}
	text = regexp.MustCompile(`\[\d+ bytes in \d+\.\d{3} secs\]`).ReplaceAllString(string(out), "[...]")
	text = regexp.MustCompile(`(?m)^(#  Internal Error|# JRE version|# Java VM|# No core dump|# Core dump).*\n`).ReplaceAllString(text, "")
	text = regexp.MustCompile(`(?s)(hs_err_pid\d+.log\n).*`).ReplaceAllString(text, "$1")
	return strings.NewReplacer(cmd.Dir, "DIR", pid, "PID").Replace(text) + strings.TrimSuffix(cmd.ProcessState.String(), " (core dumped)"), cmd.Dir
}

func TestOutOfMemoryFlagsAgreeWithJDK17(t *testing.T) {
	t.Parallel()
	const dump, exit, crash = "-XX:+HeapDumpOnOutOfMemoryError", "-XX:+ExitOnOutOfMemoryError", "-XX:+CrashOnOutOfMemoryError"
	classes := compile(t, "Greedy")
	for name, c := range map[string]struct {
		flags []string
		dump  string
	}{
		"goes on": {[]string{dump, "-XX:OnOutOfMemoryError=echo a %p %% %x;  false;;", "-XX:OnOutOfMemoryError=echo b"}, "java_pid*.hprof"},
		"exits":   {[]string{exit, "-XX:OnOutOfMemoryError=echo a", dump, "-XX:HeapDumpPath=dumps", "-XX:HeapDumpGzipLevel=1"}, "dumps/java_pid*.hprof.gz"},
		"crashes": {[]string{exit, crash, dump, "-XX:HeapDumpPath=taken"}, ""},
		"no core": {[]string{crash, "-XX:-CreateCoredumpOnCrash", dump, "-XX:HeapDumpPath=no/folder"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			args := slices.Concat(c.flags, []string{"-Xmx16m", "-XX:+UseSerialGC", "-cp", classes, "Greedy"})
			want, _ := account(t, append([]string{jdktest.Need(t, 17).Tool("java"), "-XX:-UsePerfData"}, args...)...)
			got, folder := account(t, append([]string{"tenure", "java"}, args...)...)
			if got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
			if c.dump != "" {
				wantDump(t, only(t, folder, c.dump), "Greedy")
				return
			}
			report, err := os.ReadFile(only(t, folder, "hs_err_pid*.log"))
			must(t, err)
			match(t, string(report), `OutOfMemory encountered: Java heap space`, `^\tat Greedy.fill\(`, `^ tenured generation`, `CrashOnOutOfMemoryError += true`)
		})
	}
}

func only(t *testing.T, folder, pattern string) string {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join(folder, pattern))
	if len(found) != 1 {
		t.Fatalf("%s matches %v", pattern, found)
	}
	return found[0]
}

func TestWorkloadDumpsItsFullHeap(t *testing.T) {
	t.Parallel()
	for _, collector := range []string{"Serial", "Parallel", "ConcMarkSweep", "G1"} {
		got, folder := account(t, "tenure", "run", "-Xmx8m", "-XX:+Use"+collector+"GC", "-Xlog:gc", "-XX:+HeapDumpOnOutOfMemoryError",
			"-XX:HeapDumpPath=%p.hprof", "-XX:+ExitOnOutOfMemoryError", "binarytrees", "22")
		match(t, got, `ms\n(?:.*Concurrent.*\n)*java.lang.OutOfMemoryError: .*\nDumping heap to PID.hprof ...\n(?:.*GC\(.*\n)*Heap dump file created \[...\]\n`,
			`^Terminating due to java.lang.OutOfMemoryError: .*\n(?:.*GC\(.*\n)*exit status 3\z`)
		if info, err := os.Stat(only(t, folder, "*.hprof")); err != nil || info.Size() < 4<<20 {
			t.Errorf("%s: got %v, %v", collector, info, err)
		}
	}
}
