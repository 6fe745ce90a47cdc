package gclog_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/hotspot/gclog"
	"github.com/tenure-gc/tenure/internal/test/testkit"
)

func files(t *testing.T) []string {
	t.Helper()
	names, err := filepath.Glob("*")
	must(t, err)
	return names
}

func wantFiles(t *testing.T, want ...string) {
	t.Helper()
	if got := files(t); !slices.Equal(got, want) {
		t.Fatalf("the files are %q, want %q", got, want)
	}
}

var must = testkit.Must

func youngPauses(n int) []event.Event {
	var events []event.Event
	for id := range n {
		events = append(events, youngPause(id))
	}
	return events
}

func TestUnifiedRotation(t *testing.T) {
	t.Chdir(t.TempDir())
	// A file is full after two pauses.
	out, errs := run(t, xlog("-Xlog:gc+start,gc+cpu:gc.log:tg:filecount=2,filesize=110"), serial, youngPauses(7)...)
	wantText(t, out+errs, "")
	wantFiles(t, "gc.log", "gc.log.0", "gc.log.1")
	for name, ids := range map[string][]int{"gc.log.1": {2, 3}, "gc.log.0": {4, 5}, "gc.log": {6}} {
		var want strings.Builder
		for _, id := range ids {
			fmt.Fprintf(&want, "[gc,start] GC(%d) Pause Young (Allocation Failure)\n[gc,cpu  ] GC(%[1]d) User=0.02s Sys=0.01s Real=0.00s\n", id)
		}
		wantText(t, read(t, name), want.String())
	}
}

func TestExistingFileIsArchived(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("gc.log", []byte("first\n"), 0o600))
	run(t, xlog("-Xlog:gc:gc.log:none:filecount=11"), serial)
	run(t, xlog("-Xlog:gc:gc.log:none:filecount=11"), serial)
	wantFiles(t, "gc.log", "gc.log.00", "gc.log.01")
	wantText(t, read(t, "gc.log.00"), "first\n")

	run(t, xlog("-Xlog:gc:gc.log:none:filecount=0,filesize=1"), serial)
	wantFiles(t, "gc.log", "gc.log.00", "gc.log.01")
	wantText(t, read(t, "gc.log"), "Using Serial\n")
}

func TestOldestArchiveIsReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, age := range map[string]time.Duration{"a": 0, "a.0": time.Hour, "a.1": 3 * time.Hour, "a.2": 2 * time.Hour} {
		must(t, os.WriteFile(name, []byte(name), 0o600))
		must(t, os.Chtimes(name, start, start.Add(-age)))
	}
	run(t, xlog("-Xlog:gc:a::filecount=3"), serial)
	wantText(t, read(t, "a.0")+" "+read(t, "a.1")+" "+read(t, "a.2"), "a.0 a a.2")
}

func TestFailedRotationLosesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.MkdirAll("gc.log.0/obstacle", 0o700))
	_, errs := run(t, xlog("-Xlog:gc:gc.log::filecount=1,filesize=1"), serial, youngPauses(3)...)
	if n := len(lines(read(t, "gc.log"))); n != 4 || strings.Count(errs, "Could not write log: gc.log") != 1 {
		t.Errorf("the log has %d lines, and stderr %q", n, errs)
	}
}

func TestFileNames(t *testing.T) {
	t.Chdir(t.TempDir())
	opts := xlog(`-Xlog:gc:file="a =%p_%t"`, `-Xlog:gc+cpu:"a =%p_%t"`)
	opts.Xloggc = "b%p"
	run(t, opts, serial, youngPause(0))
	names := files(t)
	want := fmt.Sprintf(`^a =%d_\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d bpid%[1]d$`, os.Getpid())
	if !regexp.MustCompile(want).MatchString(strings.Join(names, " ")) {
		t.Fatalf("the files are %q", names)
	}
	wantParts(t, read(t, names[0]), "Using Serial", "User=")
	wantParts(t, read(t, names[1]), "\n0.100: [GC (Allocation Failure)  13800K->")
}

func TestLegacyRotation(t *testing.T) {
	t.Chdir(t.TempDir())
	opts := gclog.Options{
		Xloggc: "gc.log", UseGCLogFileRotation: true, NumberOfGCLogFiles: 3, GCLogFileSize: 8 * kb,
		CommandLine: []string{"-Xmx32m", "-Dx=\n"},
	}
	run(t, opts, serial, youngPauses(150)...)
	wantFiles(t, "gc.log.0", "gc.log.1.current")
	if n := strings.Count(read(t, "gc.log.0")+read(t, "gc.log.1.current"), "[GC "); n != 150 {
		t.Errorf("the files hold %d pauses of 150", n)
	}

	out, errs := run(t, opts, serial, youngPauses(400)...)
	wantText(t, out+errs, "")
	wantFiles(t, "gc.log.0.current", "gc.log.1", "gc.log.2")
	full := lines(read(t, "gc.log.2"))
	wantText(t, full[0], "2027-01-02 07:10:40 GC log file created gc.log.2")
	wantText(t, full[3], `CommandLine flags: -Xmx32m -Dx=\n`)
	wantText(t, full[len(full)-1], "2027-01-02 07:10:40 GC log file has reached the maximum size. Saved as gc.log.2")
	legacyGrammar.check(t, strings.Join(full[4:], "\n")+"\n")
}

// A disk takes room bytes, and counts the attempts.
type disk struct {
	text         []byte
	room, writes int
}

func (d *disk) Write(p []byte) (int, error) {
	n := min(len(p), d.room)
	d.text, d.room, d.writes = append(d.text, p[:n]...), d.room-n, d.writes+1
	if n < len(p) {
		return n, errors.New("disk full")
	}
	return n, nil
}

func TestOneWritePerEvent(t *testing.T) {
	opts := xlog("-Xlog:all=trace")
	opts.PrintGCDetails = true
	out := &disk{room: 1 << 20}
	log := open(t, opts, out, io.Discard)
	log.Listen(youngPause(0))
	must(t, log.Close())
	log.Listen(youngPause(1))
	if out.writes != 1 {
		t.Errorf("%d writes, want one before Close and none after", out.writes)
	}
}

func TestWriteErrorIsReportedOnce(t *testing.T) {
	var errs strings.Builder
	out := &disk{room: 8}
	log := open(t, xlog("-Xlog:gc+start::none"), out, &errs)
	for id := range 3 {
		log.Listen(youngPause(id))
	}
	out.room = 100
	log.Listen(youngPause(3))
	wantText(t, errs.String(), "Could not write log: stdout (disk full)\n")
	wantText(t, string(out.text), "GC(0) Pa\nGC(3) Pause Young (Allocation Failure)\n")
}
