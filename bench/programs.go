package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tenure-gc/tenure/internal/jdk"
	"github.com/tenure-gc/tenure/internal/workload/java"
)

const (
	module  = "github.com/tenure-gc/tenure"
	logFile = "gc.log" // in a launcher's folder
)

// A launcher builds the programs in a folder of its own, and runs trials there.
type launcher struct {
	options
	dir, goRoot string
	names       map[program]string // of those that are ready
	kits        map[program]jdk.JDK
	notes       []string // on those that are not
}

func newLauncher(ctx context.Context, o options, dir string) (*launcher, error) {
	goRoot, err := exec.CommandContext(ctx, "go", "env", "GOROOT").Output()
	if err != nil {
		return nil, fmt.Errorf("go env GOROOT: %w", err)
	}
	l := &launcher{
		options: o, dir: dir, goRoot: strings.TrimSpace(string(goRoot)),
		names: map[program]string{}, kits: map[program]jdk.JDK{},
	}
	for _, p := range o.programs() {
		if err := l.prepare(ctx, p); errors.Is(err, jdk.ErrNotFound) {
			l.notes = append(l.notes, fmt.Sprintf("Skipped the peer `%s`: %v.", p, err))
		} else if err != nil {
			return nil, err
		}
	}
	return l, nil
}

func (l *launcher) available(p program) bool { return l.names[p] != "" }

func (l *launcher) name(s side) string { return l.names[s.program] + " " + s.label }

func (l *launcher) prepare(ctx context.Context, p program) (err error) {
	switch p {
	case tenure:
		l.names[p] = "Tenure"
		return l.build(ctx, "/cmd/tenure")
	case goHeap:
		l.names[p] = "Go"
		return l.build(ctx, "/bench/goheap")
	case jdk8:
		l.kits[p], err = jdk.Find(8)
	case newestJDK:
		l.kits[p], err = jdk.Newest()
	}
	if err != nil {
		return err
	}
	l.names[p] = fmt.Sprint("JDK ", l.kits[p].Major)
	return java.Compile(ctx, l.kits[p], filepath.Join(l.dir, string(p)))
}

func (l *launcher) build(ctx context.Context, pkg string) error {
	build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", l.dir+string(filepath.Separator), module+pkg)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("go build %s: %w\n%s", module+pkg, err, out)
	}
	return nil
}

func (l *launcher) executable(name string) string {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(l.dir, name)
}

// environment leaves out what would tune one side unseen, and fixes the decimal point.
func environment() []string {
	tuning := []string{"GOGC", "GOMEMLIMIT", "GODEBUG", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"}
	return append(slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains(tuning, name)
	}), "LC_ALL=C.UTF-8")
}

// command returns the process for t, and the reader of its GC log.
func (l *launcher) command(ctx context.Context, t trial) (cmd *exec.Cmd, read func(log string) (pauses, error)) {
	flags := append(strings.Fields(t.flags), fmt.Sprintf("-Xmx%dm", t.heapMB))
	if !t.growing {
		flags = append(flags, fmt.Sprintf("-Xms%dm", t.heapMB))
	}
	var line []string
	env, read := environment(), readGCLog
	switch t.program {
	case tenure:
		line = slices.Concat([]string{l.executable("tenure"), "run"}, flags, l.tenureFlags, []string{unifiedLog, t.workload})
	case goHeap:
		line, read = []string{l.executable("goheap"), t.workload}, readGoTrace
		env = append(env, "GODEBUG=gctrace=1")
		if !t.growing {
			env = append(env, "GOGC=off", fmt.Sprintf("GOMEMLIMIT=%dMiB", t.heapMB))
		}
	case newestJDK, jdk8:
		kit, logging := l.kits[t.program], []string{unifiedLog}
		if kit.Major <= 8 {
			logging = []string{"-XX:+PrintGCDetails", "-Xloggc:" + logFile}
		} else if t.side == zgc { // which logs its pauses as phases
			logging = []string{strings.Replace(unifiedLog, "gc,", "gc,gc+phases,", 1)}
		}
		line = slices.Concat([]string{kit.Tool("java")}, flags, l.jvmFlags, logging, []string{"-cp", string(t.program), java.Classes[t.workload]})
	}
	for arg := range strings.FieldsSeq(t.args) {
		line = append(line, strings.Replace(arg, "$GOROOT", l.goRoot, 1))
	}
	cmd = exec.CommandContext(ctx, line[0], line[1:]...)
	cmd.Dir, cmd.Env = l.dir, env
	return cmd, read
}

var (
	checksumLine  = regexp.MustCompile(`(?m)^checksum (-?\d+)`)
	timedFullLine = regexp.MustCompile(`(?m)^full collection ms ` + decimal)
)

// run runs a trial once. Its wall time is the whole life of the process.
func (l *launcher) run(ctx context.Context, t trial) (sample, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, l.timeout, fmt.Errorf("not done in %v", l.timeout))
	defer cancel()
	logPath := filepath.Join(l.dir, logFile)
	if err := os.RemoveAll(logPath); err != nil { // so that t is not credited with another's
		return sample{}, err
	}
	cmd, read := l.command(ctx, t)
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	err := cmd.Run()
	took := time.Since(start)

	// A Java thread that runs out of memory dies alone, and the process exits 0.
	checksum := checksumLine.FindStringSubmatch(stdout.String())
	switch {
	case err != nil && ctx.Err() != nil:
		return sample{}, context.Cause(ctx)
	case strings.Contains(stderr.String(), "OutOfMemoryError"):
		return sample{}, errors.New("out of memory")
	case err != nil:
		return sample{}, fmt.Errorf("%w: %.300s", err, strings.Join(strings.Fields(stderr.String()+stdout.String()), " "))
	case strings.Contains(stdout.String(), "events are missing"):
		return sample{}, errors.New("the GC log is incomplete")
	case checksum == nil:
		return sample{}, errors.New("printed no checksum")
	}
	s := sample{checksum: checksum[1], wall: took, timedFull: math.NaN(), peakRSS: peakMegabytes(cmd.ProcessState)}
	if timed := timedFullLine.FindStringSubmatch(stdout.String()); timed != nil {
		s.timedFull = number(timed[1])
	}
	log := []byte(stderr.String())
	if t.program != goHeap {
		if log, err = os.ReadFile(logPath); err != nil {
			return sample{}, err
		}
	}
	s.pauses, err = read(string(log))
	return s, err
}
