package main

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

// countPauses adds up a clean log without the parser. One in JDK 8's format must
// have details, since only a whole pause has CPU times after it.
func countPauses(t *testing.T, path string) (count int, millis float64) {
	t.Helper()
	log, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	log = regexp.MustCompile(`\[(CMS-|GC )concurrent-[^\]]*\]( \[Times[^\]]*\])?`).ReplaceAll(log, nil)
	add := func(number []byte, unit float64) {
		length, _ := strconv.ParseFloat(string(number), 64)
		count, millis = count+1, millis+length*unit
	}
	for _, match := range regexp.MustCompile(`GC\(\d+\) Pause .* ([\d.]+)ms`).FindAllSubmatch(log, -1) {
		add(match[1], 1)
	}
	last := regexp.MustCompile(`(?s).*, ([\d.]+) secs\]`)
	records := bytes.Split(log, []byte("[Times:"))
	for _, record := range records[:len(records)-1] { // what follows the last is concurrent work
		if match := last.FindSubmatch(record); match != nil {
			add(match[1], 1000)
		}
	}
	return count, millis
}

func runIn(t *testing.T, dir string, line ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), line[0], line[1:]...)
	cmd.Dir, cmd.Stderr = dir, t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", line, err, out)
	}
	return out
}

// wantPauses checks that each of the patterns names one log, with the pauses of the clean one.
func wantPauses(t *testing.T, dir, clean string, patterns ...string) {
	t.Helper()
	count, millis := countPauses(t, filepath.Join(dir, clean))
	line := []string{"tenure", "report", "-o", "page.html"}
	for _, pattern := range patterns {
		files, _ := filepath.Glob(filepath.Join(dir, pattern))
		if strings.HasSuffix(pattern, "*") && len(files) < 2 {
			t.Errorf("%s did not rotate", pattern)
		}
		line = append(line, files...)
	}
	summary := runIn(t, dir, line...)
	page, err := os.ReadFile(filepath.Join(dir, "page.html"))
	rows := regexp.MustCompile(`All pauses</th><td>([\d,]+)</td><td>([\d,.]+)<`).FindAllStringSubmatch(string(page), -1)
	if err != nil || count < 5 || len(rows) != len(patterns) || regexp.MustCompile(`Note.*(runs|skips|damaged|partway|middle)`).Match(summary) {
		t.Fatalf("%v; %d pauses in %s, and the report says\n%s", err, count, clean, summary)
	}
	for i, row := range rows {
		total, _ := strconv.ParseFloat(strings.ReplaceAll(row[2], ",", ""), 64)
		if strings.ReplaceAll(row[1], ",", "") != strconv.Itoa(count) || math.Abs(total-millis) > 0.001 {
			t.Errorf("%s: got %s pauses of %s ms, want %d of %.3f", patterns[i], row[1], row[2], count, millis)
		}
	}
}

// unifiedLogs asks for one run to be logged in many ways.
func unifiedLogs() (flags, patterns []string) {
	flags, patterns = []string{"-Xlog:gc*:rotated.log::filecount=99,filesize=4k", "-Xlog:gc"}, []string{"rotated.log*", "stdout"}
	for i, decorators := range []string{"uptime", "none", "time,level", "utctime,pid,tid", "uptimemillis,hostname,tags", "timemillis", "timenanos,uptimenanos"} {
		flags = append(flags, fmt.Sprintf("-Xlog:%s:%d.log:%s", []string{"gc", "gc*,safepoint", "gc*=debug"}[i%3], i, decorators))
		patterns = append(patterns, fmt.Sprintf("%d.log", i))
	}
	return flags, patterns
}

// logged runs a program in a new folder, with its output in the file stdout.
func logged(t *testing.T, line ...[]string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "stdout"), runIn(t, dir, slices.Concat(line...)...), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestReportCountsOurPauses(t *testing.T) {
	t.Parallel()
	flags, patterns := unifiedLogs()
	for _, collector := range []string{"Serial", "Parallel", "ConcMarkSweep", "G1"} {
		dir := logged(t, []string{"tenure", "run", "-Xmx16m", "-XX:+Use" + collector + "GC"}, flags,
			strings.Fields("-Xloggc:legacy.log -XX:+PrintGCDetails -XX:+PrintGCDateStamps cache 50000 500000"))
		wantPauses(t, dir, "0.log", patterns...)
		wantPauses(t, dir, "legacy.log", "legacy.log")
	}
}

func TestReportCountsTheJDKsPauses(t *testing.T) {
	t.Parallel()
	jdk8, classes := jdktest.Need(t, 8), t.TempDir()
	runIn(t, "testdata", jdk8.Tool("javac"), "-J-XX:TieredStopAtLevel=1", "-d", classes, "Churn.java")
	program := []string{"-Xms32m", "-Xmx32m", "-XX:TieredStopAtLevel=1", "-cp", classes, "Churn"}
	flags, patterns := unifiedLogs()
	for _, collector := range []string{"Serial", "Parallel", "ConcMarkSweep", "G1"} {
		use := "-XX:+Use" + collector + "GC"
		dir := logged(t, []string{jdk8.Tool("java"), use},
			strings.Fields("-XX:+PrintGCDetails -XX:+PrintGCTimeStamps -XX:+PrintTenuringDistribution -XX:+PrintReferenceGC -XX:+PrintHeapAtGC"), program)
		wantPauses(t, dir, "stdout", "stdout")
		if collector == "ConcMarkSweep" {
			continue
		}
		for _, java := range slices.Compact([]string{jdktest.Need(t, 17).Tool("java"), jdktest.Newest(t).Tool("java")}) {
			wantPauses(t, logged(t, []string{java, use}, flags, program), "0.log", patterns...)
		}
	}
}
