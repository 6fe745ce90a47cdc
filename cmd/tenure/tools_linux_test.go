package main

import (
	"compress/gzip"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/tenure-gc/tenure/internal/jdk"
	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

const succeeded = `^exit status 0$`

// startStill starts a workload that fills its heap and then stands still, waiting for a
// command that reads the test's input. Its heap is then the same for every tool.
func startStill(t *testing.T, flags ...string) *child {
	t.Helper()
	wait := "-XX:OnOutOfMemoryError=echo still && read _ < /proc/%p/fd/0"
	const noCycle = "-XX:CMSWaitDuration=3600000" // or CMS would collect the full heap unasked
	p := start(t, "Executing", slices.Concat([]string{"tenure", "run", "-Xmx8m", wait, noCycle}, flags, []string{"binarytrees", "22"})...)
	p.readUntil(t, "still")
	t.Cleanup(func() { _ = p.input.Close() })
	return p
}

// columns reads the two lines that jstat prints.
func columns(t *testing.T, output string) map[string]string {
	t.Helper()
	lines := strings.Split(output, "\n")
	if len(lines) != 4 || lines[2] != "exit status 0" {
		t.Fatalf("jstat printed:\n%s", output)
	}
	names, values := strings.Fields(lines[0]), regexp.MustCompile(`[A-Z].*?  |\S+`).FindAllString(lines[1]+"  ", -1)
	if len(names) != len(values) {
		t.Fatalf("jstat printed:\n%s", output)
	}
	table := map[string]string{}
	for i, name := range names {
		table[name] = strings.TrimSpace(values[i])
	}
	return table
}

func TestJstatAgreesWithTheLog(t *testing.T) {
	t.Parallel()
	for i, collector := range []string{"Serial", "Parallel", "ConcMarkSweep", "G1"} {
		t.Run(collector, func(t *testing.T) {
			t.Parallel()
			kit := jdktest.Need(t, []int{17, 25}[i%2])
			p := startStill(t, "-XX:+Use"+collector+"GC", "-Xlog:gc:gc.log", "-XX:PerfDataSamplingInterval=10")
			info := p.jcmd(t, kit, "GC.heap_info")
			log, err := os.ReadFile(filepath.Join(p.Dir, "gc.log"))
			must(t, err)
			got := columns(t, p.tool(t, kit, "jstat -gc PID"))
			for column, pause := range map[string]string{"YGC": `Pause Young.*ms\n`, "FGC": `Pause Full.*ms\n`} {
				if want := len(regexp.MustCompile(pause).FindAll(log, -1)); got[column] != strconv.Itoa(want) || want == 0 {
					t.Errorf("%s is %s, and the log has %d", column, got[column], want)
				}
			}
			var used, want float64
			for _, column := range []string{"S0U", "S1U", "EU", "OU"} {
				kilobytes, _ := strconv.ParseFloat(got[column], 64)
				used += kilobytes
			}
			for _, total := range regexp.MustCompile(`total \d+K, used (\d+)K`).FindAllStringSubmatch(info, -1) {
				kilobytes, _ := strconv.ParseFloat(total[1], 64)
				want += kilobytes
			}
			if used < want-1 || used > want+3 || want < 4096 { // each figure is rounded
				t.Errorf("jstat has %v, and jcmd:\n%s", got, info)
			}
		})
	}
}

func TestJstatFindsEveryColumn(t *testing.T) {
	t.Parallel()
	eachJDK(t, func(t *testing.T, kit jdk.JDK) {
		p := startStill(t, "-XX:+UseG1GC", "-XX:MaxTenuringThreshold=9")
		all := map[string]string{}
		for _, option := range []string{"-gc -t", "-gcutil", "-gccause", "-gccapacity", "-gcnew", "-gcold"} {
			for name, value := range columns(t, p.tool(t, kit, "jstat "+option+" PID")) {
				if all[name] = value; value == "-" && name != "CCS" { // there is no class space
					t.Errorf("%s has no %s", option, name)
				}
			}
		}
		for name, want := range map[string]string{"MTT": "9", "OGCMX": "8192.0", "LGCC": "G1 Compaction Pause", "GCC": "No GC"} {
			if all[name] != want {
				t.Errorf("%s is %q, want %q", name, all[name], want)
			}
		}
		if uptime, err := strconv.ParseFloat(all["Timestamp"], 64); err != nil || uptime > 1000 {
			t.Errorf("the timestamp is %q", all["Timestamp"])
		}
	})
}

func wantDump(t *testing.T, path, holds string) {
	t.Helper()
	file, err := os.Open(path)
	must(t, err)
	defer func() { must(t, file.Close()) }()
	var from io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		from, err = gzip.NewReader(file)
		must(t, err)
	}
	content, err := io.ReadAll(from)
	must(t, err)
	info, err := file.Stat()
	must(t, err)
	if text := string(content); !strings.HasPrefix(text, "JAVA PROFILE 1.0.2\x00") || !strings.Contains(text, holds) || info.Mode() != 0o600 {
		t.Errorf("%s has the mode %v, and begins %.30q", path, info.Mode(), text)
	}
}

func TestToolsOnAWorkload(t *testing.T) {
	t.Parallel()
	eachJDK(t, func(t *testing.T, kit jdk.JDK) {
		p := startStill(t, "-XX:+UseG1GC", "-Xlog:gc")
		const nodes = `^ +1: +\d{6} +\d{7}  workload\.`
		match(t, p.jcmd(t, kit, "help", "GC.run", "GC.heap_info", "GC.class_histogram", "GC.heap_dump -gz=1 'a b.gz'", "GC.heap_dump -all 'a b.gz'",
			"VM.set_flag MaxHeapFreeRatio 77", "VM.set_flag NewRatio 3", "VM.flags", "VM.version", "VM.uptime", "Thread.print", "Nope"),
			`^GC\.heap_dump$`, `^ garbage-first heap +total 8192K`, nodes, `^Heap dump file created \[\d+ bytes in \d+\.\d{3} secs\]$`,
			`^Unable to create a b.gz: File exists$`, `^only 'writeable' flags can be set$`, ` -XX:MaxHeapFreeRatio=77 -XX:MaxHeapSize=8388608 `,
			`^Tenure 64-Bit VM version `, `^\d+\.\d{3} s$`, `^goroutine 1 \[select`, `IllegalArgumentException: Unknown diagnostic command$`, `^exit status 1$`)
		wantDump(t, filepath.Join(p.Dir, "a b.gz"), "workload")
		p.readUntil(t, "Pause Full (Diagnostic Command)")

		match(t, p.tool(t, kit, "jmap -histo PID"), nodes, succeeded)
		match(t, p.tool(t, kit, "jmap -dump:live,format=b,file=b.hprof PID"), `^Heap dump file created`, succeeded)
		wantDump(t, filepath.Join(p.Dir, "b.hprof"), "workload")
		match(t, p.tool(t, kit, "jinfo -flag G1PeriodicGCInterval=500 PID"), succeeded)
		p.readUntil(t, "(G1 Periodic Collection)")
		match(t, p.tool(t, kit, "jinfo -flag G1PeriodicGCInterval PID"), `^-XX:G1PeriodicGCInterval=500$`)
		if left, _ := os.ReadDir(p.Dir); len(left) != 2 {
			t.Errorf("the folder holds %v", left)
		}
	})
}

var address = regexp.MustCompile(`0x[0-9a-f]+`)

// stacks returns what a thread dump says of Stuck's threads and their deadlock. Addresses
// are numbered in their order, so that they still show which locks are the same.
func stacks(dump string) string {
	var kept []string
	for _, name := range []string{"one", "two", "waiter", "parker", "sleeper"} {
		if m := regexp.MustCompile(`(?s)\n("` + name + `") #\d+( daemon prio=5) [^\n]* nid=\w+ ([^[]*)\[\w+\](\n.*?\n\n.*?\n\n)`).FindStringSubmatch(dump); m != nil {
			kept = append(kept, m[1:]...)
		}
	}
	_, deadlock, _ := strings.Cut(dump, "Found one")
	text := strings.Join(kept, "") + regexp.MustCompile(`monitor 0x\w+`).ReplaceAllString(deadlock, "monitor")
	var seen []string
	return address.ReplaceAllStringFunc(regexp.MustCompile(`Lambda\$\d+/\w+`).ReplaceAllString(text, "Lambda"), func(a string) string {
		if !slices.Contains(seen, a) {
			seen = append(seen, a)
		}
		return strconv.Itoa(slices.Index(seen, a))
	})
}

func TestToolsOnJava(t *testing.T) {
	t.Parallel()
	classes, jdk17 := compile(t, "Stuck"), jdktest.Need(t, 17)
	reference := start(t, "ready", jdk17.Tool("java"), "-Xint", "-cp", classes, "Stuck")
	want := stacks(reference.tool(t, jdk17, "jstack -l PID"))
	must(t, reference.input.Close())
	match(t, want, `^"sleeper"`, `^Found 1 deadlock`)

	eachJDK(t, func(t *testing.T, kit jdk.JDK) {
		collector := map[int]string{17: "-XX:+UseConcMarkSweepGC", 25: "-XX:+UseParallelGC"}[kit.Major]
		p := start(t, "ready", "tenure", "java", "-Xmx32m", collector, "-XX:-StartAttachListener", "-cp", classes, "Stuck")
		if len(jdktest.ToolFiles(p.pid)) != 1 {
			t.Errorf("before any tool has come, there are %v", jdktest.ToolFiles(p.pid))
		}
		dump := p.tool(t, kit, "jstack -l PID")
		if got := stacks(dump); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
		match(t, dump, `Stuck.main.*\n\n +Locked ownable synchronizers:\n\t- <\w+> \(a java.util.concurrent.locks.ReentrantLock\$NonfairSync\)`)
		match(t, p.jcmd(t, kit, "PerfCounter.print"), `^sun.gc.collector.1.invocations=0$`) // no full collection
		match(t, p.tool(t, kit, "jmap -histo:live PID"), `: +1234 +\d+  Stuck$`, ` java.lang.String \(java.base@17`)
		match(t, p.tool(t, kit, "jinfo PID"), `^set.later=yes$`, `^java_command: Stuck$`, ` -XX:MaxHeapSize=33554432 `, succeeded)

		must(t, os.Remove("/tmp/.java_pid"+p.pid)) // as a cleaner of temporary files would
		match(t, p.jcmd(t, kit, "GC.run_finalization", "GC.heap_dump a.hprof", "VM.set_flag PrintClassHistogram true",
			"VM.set_flag ShowCodeDetailsInExceptionMessages false"), succeeded)
		wantDump(t, filepath.Join(p.Dir, "a.hprof"), "java/lang/String")

		must(t, p.Process.Signal(syscall.SIGQUIT))
		match(t, p.readUntil(t, "Total  "), `\A\d{4}-.*\nFull thread dump`, `^Found 1 deadlock.\n\nHeap\n.* total \d+K`, `1234 +\d+  Stuck$`)
		_, err := io.WriteString(p.input, "\n")
		must(t, err)
		match(t, p.readUntil(t, "message"), `^message: null$`)
		must(t, p.input.Close())
		if state := p.finish(); state != "exit status 0" || len(jdktest.ToolFiles(p.pid)) > 0 {
			t.Errorf("got %s, leaving %v", state, jdktest.ToolFiles(p.pid))
		}
	})
}

func TestSignalsLeaveNoFiles(t *testing.T) {
	t.Parallel()
	classes := compile(t, "Stuck")
	if signal.Ignored(os.Interrupt) { // as in a background job, whose children would inherit that
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	}
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		for _, p := range []*child{
			start(t, "Pause", "tenure", "run", "-Xmx8m", "-Xlog:gc", "cache", "1000", "999999999999"),
			start(t, "ready", "tenure", "java", "-cp", classes, "Stuck"),
		} {
			before := jdktest.ToolFiles(p.pid)
			must(t, p.Process.Signal(signal))
			if state := p.finish(); state != "exit status "+strconv.Itoa(128+int(signal)) || len(before) != 2 || len(jdktest.ToolFiles(p.pid)) > 0 {
				t.Errorf("%v, %v: got %s; %v became %v", p.Args, signal, state, before, jdktest.ToolFiles(p.pid))
			}
		}
	}
}

func TestClosedPipeLeavesNoFiles(t *testing.T) {
	t.Parallel()
	reader, writer, err := os.Pipe()
	must(t, err)
	must(t, reader.Close())
	cmd := command(t, "tenure", "run", "binarytrees", "4")
	cmd.Stdout = writer
	err = cmd.Run()
	must(t, writer.Close())
	if left := jdktest.ToolFiles(strconv.Itoa(cmd.Process.Pid)); cmd.ProcessState.String() != "signal: broken pipe" || len(left) > 0 {
		t.Errorf("got %v, leaving %v", err, left)
	}
}

func TestFlagsKeepToolsOut(t *testing.T) {
	t.Parallel()
	kit := jdktest.Need(t, 17)
	for flag, c := range map[string]struct{ file, answer string }{
		"-XX:-UsePerfData":            {"java_pid", `:\nCommand executed successfully$`},
		"-XX:+PerfDisableSharedMem":   {"java_pid", `^sun.gc.collector.1.invocations=[1-9]`},
		"-XX:+DisableAttachMechanism": {"hsperfdata", "The VM does not support the attach mechanism"},
	} {
		p := startStill(t, flag)
		if got := jdktest.ToolFiles(p.pid); len(got) != 1 || !strings.Contains(got[0], c.file) {
			t.Errorf("%s: there are %v", flag, got)
		}
		match(t, p.jcmd(t, kit, "PerfCounter.print"), c.answer)
	}
}

// alone runs a script that sees no other process, and an empty /tmp. "./tenure" is the command.
func alone(t *testing.T, script string, args ...string) string {
	t.Helper()
	unshare := []string{"unshare", "--map-root-user", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c"}
	if out, err := command(t, append(unshare, "mount -t tmpfs none /tmp")...).CombinedOutput(); err != nil {
		t.Skipf("this machine gives no namespaces: %v %s", err, out)
	}
	tenure, err := exec.LookPath("tenure")
	must(t, err)
	cmd := command(t, slices.Concat(unshare, []string{"mount -t tmpfs none /tmp\n" + script, "sh"}, args)...)
	cmd.Dir = filepath.Dir(tenure) // which stays in reach even if it is in /tmp
	out, _ := cmd.CombinedOutput() // the output says more
	return string(out)
}

func TestJps(t *testing.T) {
	t.Parallel()
	eachJDK(t, func(t *testing.T, kit jdk.JDK) {
		if strings.HasPrefix(kit.Home, "/tmp/") {
			t.Skip("the JDK would be hidden")
		}
		list := `-XX:OnOutOfMemoryError=cd / && echo "is %p" && ` + kit.Tool("jps") + " -J-XX:-UsePerfData -mv"
		out := alone(t, `./tenure run -Xmx8m "$1" binarytrees 22`, list)
		_, pid, _ := strings.Cut(regexp.MustCompile(`(?m)^is \d+`).FindString(out), " ")
		match(t, out, `^`+pid+` tenure run -Xmx8m .* binarytrees 22 -Xmx8m `)
	})
}

func TestPlantedLinksAreReportedAndLeftAlone(t *testing.T) {
	t.Parallel()
	out := alone(t, `mkdir /tmp/bait; ln -s bait /tmp/hsperfdata_root
		sh -c 'ln -s bait/socket /tmp/.java_pid$$; exec ./tenure run binarytrees 4'
		echo status $?, bait $(ls -A /tmp/bait)`)
	match(t, out, `warning: jps and jstat will not see this process: /tmp/hsperfdata_root is a link`,
		`warning: jcmd, .* cannot attach: /tmp/.java_pid\d+ is a link`, `^status 0, bait$`)
}
