package main

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tenure-gc/tenure/internal/test/jdktest"
)

func bench(t *testing.T, args string) (string, error) {
	var out strings.Builder
	err := run(t.Context(), strings.Fields(args), &out, io.Discard)
	return out.String(), err
}

// A ratio needs a peer's figure above zero, so these rows show that its log was read.
func wantPauseRatios(t *testing.T, report string, peers ...string) {
	t.Helper()
	for _, peer := range peers {
		if !regexp.MustCompile(`\| ` + peer + `( \| [\d.]+ \([\d.]+×\)){4}`).MatchString(report) {
			t.Errorf("no ratios for %s in:\n%s", peer, report)
		}
	}
}

func TestGoHeapAgreesOnEveryWorkload(t *testing.T) {
	t.Parallel()
	report, err := bench(t, "-sizes quick -rounds 1 -suites serial,parallel -peers go")
	if err != nil || strings.Contains(report, "failed") {
		t.Fatalf("%v\n%s", err, report)
	}
	wantPauseRatios(t, report, "Go default", "Tenure Parallel")
}

func TestBesideJDKs(t *testing.T) {
	t.Parallel()
	jdktest.Need(t, 8)
	report, err := bench(t, "-sizes quick -rounds 1 -suites cms,g1 -workloads cache -jvm-flags -XX:TieredStopAtLevel=1")
	if err != nil || !strings.Contains(report, " 0 not measured") {
		t.Fatalf("%v\n%s", err, report)
	}
	wantPauseRatios(t, report, "JDK 8 CMS", `JDK \d+ G1`, `JDK \d+ G1, 10 ms`)
}

func TestBadOptionsAreNamed(t *testing.T) {
	for args, want := range map[string]string{
		"-suites serial,zgc":           `"zgc" is not one of serial, parallel, cms, g1, brief, defaults`,
		"-rounds 0":                    "-rounds must be at least 1",
		"serial":                       `unexpected argument "serial"`,
		"-suites cms -workloads graph": "none of those suites runs",
	} {
		var stderr strings.Builder
		if _, err := parseOptions(strings.Fields(args), &stderr); err == nil || !strings.Contains(stderr.String()+err.Error(), want) {
			t.Errorf("%s: got %v and %q, want %q", args, err, stderr.String(), want)
		}
	}
}

func label(s side) string { return string(s.program) + " " + s.label }

func rounds(seconds ...int) (samples []sample) {
	for _, s := range seconds {
		samples = append(samples, sample{wall: time.Duration(s) * time.Second, peakRSS: 40 * float64(s)})
	}
	return samples
}

func TestTargetsAreJudged(t *testing.T) {
	j := job{"cache", "1 1", 100}
	ours, slow, fast, failed := trial{g1(tenure), j}, trial{serial(newestJDK), j}, trial{g1(newestJDK), j}, trial{parallel(newestJDK), j}
	other := trial{goDefault, j}
	measured := results{
		map[trial][]sample{ours: rounds(9, 1, 2), slow: rounds(8), fast: rounds(3, 5), other: rounds(1)},
		map[trial]error{failed: errors.New("out of memory")},
	}
	peers := []trial{failed, slow, fast, other}
	for _, c := range []struct {
		subject trial
		goal    target
		want    string
	}{
		{ours, target{measure: wall, times: 0.5, of: newestJDK}, "| 2.00 | jdk G1: 4.00 | 0.50× | ≤ 0.5× | yes |"},
		{ours, target{measure: wall, times: 0.4, of: newestJDK}, "| 0.50× | ≤ 0.4× | **no** |"},
		{ours, target{measure: wall, times: 1, of: jdk8}, "| not measured |"},
		{ours, withinMemory, "| 360 |  | 3.00× | ≤ 120 | **no** |"},
		{ours, target{measure: fullCount, limit: constant(0)}, "| ≤ 0 | yes |"},
		{failed, withinMemory, "| **no** |"},
	} {
		var out strings.Builder
		r := report{measured, &out, label, map[verdict]int{}}
		if r.target(c.goal, contest{c.subject, peers}); !strings.HasSuffix(out.String(), c.want+"\n") {
			t.Errorf("got %q, want it to end in %q", out.String(), c.want)
		}
	}
}

func TestWrongChecksumsAndFailuresAreErrors(t *testing.T) {
	j := job{"treap", "1 1", 8}
	ours, peer, known := trial{g1(tenure), j}, trial{goDefault, j}, trial{g1(tenure), job{"binarytrees", "20", 256}}
	for want, r := range map[string]results{
		"checksum 2 on go default, but 1 on tenure G1":               {samples: map[trial][]sample{ours: {{checksum: "1"}}, peer: {{checksum: "1"}, {checksum: "2"}}}},
		"checksum 1 on tenure G1, but 172945134 on the Java version": {samples: map[trial][]sample{known: {{checksum: "1"}}}},
		"failed on tenure G1: EOF":                                   {failures: map[trial]error{ours: io.EOF}},
	} {
		if err := r.check([][]trial{{ours, peer}, {known}}, label); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
