package gclog_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/hotspot/gclog"
	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

func open(t *testing.T, opts gclog.Options, stdout, stderr io.Writer) *gclog.Log {
	t.Helper()
	log, err := gclog.Open(opts, resolve(t, serial), stdout, stderr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := log.Close(); err != nil {
			t.Error(err)
		}
	})
	return log
}

func TestSelections(t *testing.T) {
	for options, want := range map[string]string{
		"-Xlog:gc::tags":                                 "gc",
		"-Xlog:HEAP+gc=Info:#0:tags":                     "gc,heap",
		"-Xlog:heap*::tags":                              "gc,heap gc,heap,exit",
		"-Xlog:heap*=debug,exit*=off::tags":              "gc,heap gc,heap,coops",
		"-Xlog:gc+age::tags":                             "",
		"-Xlog:gc -Xlog:async -Xlog:safepoint::tags":     "gc safepoint",
		"-Xlog -Xlog:disable -Xlog:gc+cpu:stdout:tags":   "gc,cpu",
		"-Xlog:all,gc*=warning,gc+alloc=trace::tags":     "gc,alloc safepoint",
		"-Xlog:gc:stderr -Xlog:gc+ref*=trace:stdout:tg:": "gc,ref",
	} {
		out, _ := run(t, xlog(strings.Fields(options)...), serial, life(config.Serial)...)
		var got []string
		for line := range strings.Lines(out) {
			tags, _, _ := strings.Cut(line, "]")
			got = append(got, strings.Trim(tags, "[ "))
		}
		slices.Sort(got)
		if got := strings.Join(slices.Compact(got), " "); got != want {
			t.Errorf("%s logged %q, want %q", options, got, want)
		}
	}
}

func TestWhatALogNeeds(t *testing.T) {
	for _, tt := range []struct {
		opts           gclog.Options
		writes, traces bool
	}{
		{gclog.Options{}, false, false},
		{gclog.Options{PrintGCTimeStamps: true}, false, false},
		{xlog("-Xlog:gc", "-Xlog:disable"), false, false},
		{gclog.Options{VerboseGC: true}, true, false},
		{gclog.Options{PrintGCDetails: true}, true, false},
		{gclog.Options{PrintCompressedOopsMode: true}, true, false},
		{xlog("-Xlog:gc*=trace"), true, false},
		{xlog("-Xlog:gc+alloc=trace:stderr"), true, true},
		{xlog("-Xlog:gc+alloc=trace,gc*=off"), false, false},
	} {
		out, errs := run(t, tt.opts, serial, youngPause(0), event.Allocation{})
		if log := open(t, tt.opts, io.Discard, io.Discard); (out+errs != "") != tt.writes || log.TracesAllocations() != tt.traces {
			t.Errorf("%+v: it wrote %q, and TracesAllocations is %t", tt.opts, out+errs, log.TracesAllocations())
		}
	}
	out, _ := run(t, gclog.Options{VerboseGC: true}, serial)
	wantText(t, out, "[0.000s][info][gc] Using Serial\n")
}

// badOptions maps the text after "-Xlog:" to JDK 17's complaints.
var badOptions = map[string]string{
	"foo":                      "Invalid tag 'foo' in log selection.",
	"gcc":                      "Invalid tag 'gcc' in log selection.",
	"gc,":                      "Invalid tag '' in log selection.",
	"gc*x":                     "Invalid tag 'gc*x' in log selection.",
	"all*=off":                 "Invalid tag 'all' in log selection. Did you mean 'alloc'?",
	"gc=inf":                   "Invalid level 'inf' in log selection. Did you mean 'info'?",
	"gc+gc":                    "Log selection contains duplicates of tag gc.",
	"gc+heap+age+ref+cpu+task": "Too many tags in log selection 'gc' (can only have up to 5 tags).",
	"gc::none,uptime":          "Invalid decorator 'none'.",
	"gc:foo=bar":               "Unsupported log output type: foo=bar",
	"gc:#5":                    "Invalid output index '#5'",
	`gc:"a.log`:                `Missing terminating quote in -Xlog option '"a.log'`,
	`gc:file="a"b`:             "Output name can not be partially quoted. Either surround the whole name with quotation marks, or do not use quotation marks at all.",
	"gc:a::filesize":           "Invalid option 'filesize' for log file output.\nInitialization of output 'file=a' using options 'filesize' failed.",
	"gc:a::filecount=1001":     "Invalid option: filecount must be in range [0, 1000]\nInitialization of output 'file=a' using options 'filecount=1001' failed.",
	"gc:a::filesize=1kk":       "Invalid option: filesize must be in range [0, 18446744073709551615]\nInitialization of output 'file=a' using options 'filesize=1kk' failed.",
	"gc:a::filesize=16777216t": "Invalid option: filesize must be in range [0, 18446744073709551615]\nInitialization of output 'file=a' using options 'filesize=16777216t' failed.",
	"gc:.":                     "Unable to log to file . with log file rotation: . is not a regular file\nInitialization of output 'file=.' using options '(null)' failed.",
}

func complaint(option string) string {
	const prefix = "[0.000s][error][logging] "
	return prefix + strings.ReplaceAll(badOptions[option], "\n", "\n"+prefix) +
		"\nInvalid -Xlog option '-Xlog:" + option + "', see error log for details."
}

func TestBadOptions(t *testing.T) {
	t.Chdir(t.TempDir())
	for option := range badOptions {
		if _, err := gclog.Open(xlog("-Xlog:"+option), resolve(t, serial), io.Discard, io.Discard); err == nil || err.Error() != complaint(option) {
			t.Errorf("got %v\nwant %s", err, complaint(option))
		}
	}
}

func TestJDKRefusesTheSameOptions(t *testing.T) {
	java := jdktest.Need(t, 17).Tool("java")
	t.Chdir(t.TempDir())
	uptime := regexp.MustCompile(`\[\d+\.\d{3}s\]`)
	for option := range badOptions {
		out, err := exec.CommandContext(t.Context(), java, "-Xlog:"+option, "-version").CombinedOutput()
		if err == nil {
			t.Errorf("java accepted %s", option)
		}
		wantParts(t, uptime.ReplaceAllString(string(out), "[0.000s]"), lines(complaint(option))...)
	}
}

func TestBadOptionTouchesNoFile(t *testing.T) {
	t.Chdir(t.TempDir())
	if _, err := gclog.Open(xlog("-Xlog:gc:gc.log", "-Xlog:foo"), resolve(t, serial), io.Discard, io.Discard); err == nil {
		t.Error("the options were accepted")
	}
	wantFiles(t)
}

func TestUnopenableFile(t *testing.T) {
	t.Chdir(t.TempDir())
	for want, opts := range map[string]gclog.Options{
		"Error opening log file 'no/gc.log': ": xlog("-Xlog:gc:no/gc.log"),
		"Cannot open file no/gc.log due to ":   {Xloggc: "no/gc.log"},
	} {
		if _, err := gclog.Open(opts, resolve(t, serial), io.Discard, io.Discard); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestUnresolvedConfig(t *testing.T) {
	if _, err := gclog.Open(gclog.Options{}, config.Config{}, os.Stdout, os.Stderr); err == nil || !strings.Contains(err.Error(), "resolved") {
		t.Errorf("got %v", err)
	}
}

func TestOptionWarnings(t *testing.T) {
	out, errs := run(t, xlog("-Xlog:class+init*,jit=off", "-Xlog:gc+cpu:stdout::filecount=1:x"), serial)
	wantText(t, out, "")
	wantText(t, errs, `
[0.000s][warning][logging] No tag set matches selection: class+init*.
[0.000s][warning][logging] Ignoring excess -Xlog options: "x"
[0.000s][warning][logging] Output options for existing outputs are ignored.
`)
	_, errs = run(t, xlog("-Xlog:disable", "-Xlog:class+init"), serial)
	wantText(t, errs, "")
}

func TestHelp(t *testing.T) {
	var out strings.Builder
	if _, err := gclog.Open(xlog("-Xlog:help"), resolve(t, serial), &out, io.Discard); !errors.Is(err, gclog.ErrHelp) {
		t.Errorf("got %v, want ErrHelp", err)
	}
	wantParts(t, out.String(), "-Xlog Usage: ", "gc+heap+coops", "uptimemillis (um)", "%p in the name")

	var examples []string
	for line := range strings.Lines(out.String()) {
		if strings.HasPrefix(line, " -Xlog") {
			examples = append(examples, strings.Fields(line)...)
		}
	}
	t.Chdir(t.TempDir())
	open(t, xlog(examples...), io.Discard, io.Discard)
}
