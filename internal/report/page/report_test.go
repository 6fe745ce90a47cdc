package page

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func source(name, text string) Source {
	return Source{Name: name, Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }}
}

func read(t testing.TB, sources ...Source) []*Log {
	t.Helper()
	logs, err := Read(sources, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	return logs
}

func sample(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("../parse/testdata/" + name + ".log")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// pause is the line of a pause that ends at id+1 seconds.
func pause(id int, title string, before, after, capacity int, ms float64) string {
	return fmt.Sprintf("[%d.000s][info][gc] GC(%d) Pause %s %dM->%dM(%dM) %.3fms\n", id+1, id, title, before, after, capacity, ms)
}

func young(id int) string { return pause(id, "Young (Allocation Failure)", 30, 10, 100, 1) }

func repeated(n int, line func(i int) string) string {
	var log strings.Builder
	for i := range n {
		log.WriteString(line(i))
	}
	return log.String()
}

func TestPercentilesAreExactOrWithinTheStatedError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for count, tolerance := range map[int]float64{1: 0, 99: 0, exactLimit: 0, exactLimit + 1: 0.004, 50_000: 0.004} {
		var d distribution
		lengths := make([]time.Duration, count)
		for i := range lengths {
			lengths[i] = time.Duration(math.Exp(random.Float64() * 25))
			d.add(lengths[i])
		}
		slices.Sort(lengths)
		for perMille := 1; perMille <= 1000; perMille += 9 {
			want := lengths[int(math.Ceil(float64(count*perMille)/1000))-1]
			if got := d.percentile(perMille); float64((got - want).Abs()) > tolerance*float64(want) {
				t.Errorf("%d pauses, %d per mille: got %v, want %v", count, perMille, got, want)
			}
		}
	}
}

func TestRates(t *testing.T) {
	cms := func(at, young, old int) string {
		return fmt.Sprintf("%d.000: [GC (Allocation Failure) [ParNew: %dK->1024K(99999K), 0.001 secs] %dK->%dK(999999K), 0.001 secs]\n",
			at, young<<10, (young+old)<<10, (1+old+5)<<10)
	}
	const remark = "2.500: [GC (CMS Final Remark) [1 CMS-remark: 1K(2K)] 1K(2K), 0.001 secs]\n"
	steady := func(id int) string { return pause(id, "Young (Allocation Failure)", 30, 10, 100, 0) }
	for _, c := range []struct{ name, log, allocation, promotion string }{
		{"from the start", steady(0) + steady(1), "25.0 MB/s", notLogged},
		{"after a rotation", steady(50) + steady(51), "20.0 MB/s", notLogged},
		{"around a gap", steady(50) + steady(51) + steady(99) + steady(100), "20.0 MB/s", notLogged},
		{"in two runs", steady(0) + steady(1) + steady(0) + steady(1), "25.0 MB/s", notLogged},
		{"across a sweep", cms(1, 41, 100) + cms(2, 41, 105) + remark + cms(3, 41, 20), "40.0 MB/s", "5.00 MB/s"},
		{"across a sweep, without details", "1.000: [GC 30M->10M(99M), 0.001 secs]\n2.000: [GC 30M->10M(99M), 0.001 secs]\n" + remark +
			"3.000: [GC 22M->2M(99M), 0.001 secs]\n", "20.0 MB/s", notLogged},
	} {
		l := read(t, source("gc.log", c.log))[0]
		if a, p := rate(l.flows.allocation, true), rate(l.flows.promotion, true); a != c.allocation || p != c.promotion {
			t.Errorf("%s: got %s and %s, want %s and %s", c.name, a, p, c.allocation, c.promotion)
		}
	}
}

func TestRateChartSpansPausesWithoutSizes(t *testing.T) {
	d := read(t, source("gc.log", "CommandLine flags: \n1.000: [GC 30M->10M(99M), 0.000 secs]\n"+
		"2.000: [GC (CMS Initial Mark)  20M(99M), 0.500 secs]\n3.000: [GC 30M->10M(99M), 0.000 secs]\n"))[0].chartData()
	const want = "[0 1 2.5 3] [30 30 10 10] [NaN NaN NaN NaN] [0 0 33 0]"
	if got := fmt.Sprintf("%v %v %v %.0f", d.Windows, d.Allocation, d.Promotion, d.Paused); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func longLog(pauses int) string {
	return repeated(pauses, func(i int) string {
		switch i {
		case 7001:
			return pause(i, "Young (Allocation Failure)", 99, 80, 100, 1234.5)
		case 13002:
			return pause(i, "Full (Allocation Failure)", 30, 1, 100, 77)
		}
		return young(i)
	})
}

func TestLongLogsKeepTheirExtremes(t *testing.T) {
	timed := longLog(30_000)
	for _, log := range []string{timed, strings.ReplaceAll(timed, "s][", "][")} {
		l := read(t, source("gc.log", log))[0]
		d := l.chartData()
		most := func(s series) float64 { return slices.Max(slices.DeleteFunc(slices.Clone(s), math.IsNaN)) }
		got := []float64{most(d.Before), most(d.MostAfter), slices.Min(d.LeastAfter), most(d.AfterFull), most(d.Pauses["Young"]), most(d.Pauses["Full"])}
		if want := []float64{99, 80, 1, 1, 1234.5, 77}; !slices.Equal(got, want) || len(d.At) > maxSlices || len(d.At) < maxSlices/2 || !slices.IsSorted(d.At) {
			t.Errorf("got %v in %d points, want %v", got, len(d.At), want)
		}
		if at := d.At[slices.Index(d.Before, 99)]; math.Abs(at-7001) > 16 || d.Timed != (log == timed) || l.longest[0].Line != 7002 {
			t.Errorf("the longest pause is drawn at %v, and listed as %+v", at, l.longest[0])
		}
	}
}

func TestFindings(t *testing.T) {
	full := func(cause string, after func(i int) int) string {
		return repeated(6, func(i int) string { return pause(i, "Full ("+cause+")", 99, after(i), 100, 5) })
	}
	constant := func(n int) func(int) int { return func(int) int { return n } }
	busy := func(before int) string {
		return repeated(20, func(i int) string { return pause(i, "Young (Allocation Failure)", before, 5, 100, 150) })
	}
	const g1, serial = "[0.000s] Using G1\n", "[0.000s] Using Serial\n"
	for _, c := range []struct{ log, want string }{
		{serial + repeated(50, young), ""},
		{serial + full("Allocation Failure", constant(20)), ""},
		{serial + young(0) + "java.lang.OutOfMemoryError: unable to create native thread\n", ""},
		{serial + pause(0, "Full (Heap Dump Initiated GC)", 9, 5, 100, 900), ""},
		{sample(t, "jdk17-g1-oom"), "-Xmx32m -XX:+HeapDumpOnOutOfMemoryError; -XX:G1ReservePercent=20 -Xmx32m; -Xms32m -Xmx32m"},
		{serial + full("Allocation Failure", constant(95)), "-Xmx200m"},
		{serial + full("Allocation Failure", func(i int) int { return 10 + 5*i }), "-XX:+HeapDumpOnOutOfMemoryError"},
		{serial + full("System.gc()", constant(20)), "-XX:+DisableExplicitGC"},
		{g1 + full("System.gc()", constant(20)), "-XX:+ExplicitGCInvokesConcurrent"},
		{g1 + full("G1 Compaction Pause", constant(20)), "-Xmx200m"},
		{serial + full("Metadata GC Threshold", constant(20)), "-XX:MetaspaceSize=256m"},
		{serial + "GC(0) Promotion failed\n" + young(0), "-Xmx200m"},
		{serial + pause(0, "Young (Allocation Failure)", 9, 5, 100, 300), "-XX:+UseG1GC"},
		{g1 + pause(0, "Young (Normal) (G1 Evacuation Pause)", 9, 5, 100, 300), "-XX:MaxGCPauseMillis=100"},
		{g1 + strings.ReplaceAll(repeated(5, young), "Allocation Failure", "G1 Humongous Allocation"), "-XX:G1HeapRegionSize=4m"},
		{serial + "Heap Max Capacity: 1G\n" + busy(60), "-Xms200m"},
		{serial + busy(15), "-Xmn56m"},
		{g1 + busy(60), "-Xms200m -Xmx200m"},
		{g1 + busy(40), "-XX:MaxGCPauseMillis=300"},
		{sample(t, "jdk8-parnew-cms-failures"),
			"-XX:CMSInitiatingOccupancyFraction=60 -XX:+UseCMSInitiatingOccupancyOnly; -Xms32m -Xmx32m; -XX:NewRatio=1 -XX:SurvivorRatio=4"},
	} {
		var tries []string
		for _, f := range read(t, source("gc.log", c.log))[0].findings() {
			tries = append(tries, f.Try)
		}
		if got := strings.Join(tries, "; "); got != c.want {
			t.Errorf("got %q, want %q, for\n%.400s", got, c.want, c.log)
		}
	}
}

func TestRotatedFilesAreJoinedInOrder(t *testing.T) {
	const header = "[0.000s] Using Serial\n"
	untimed := func(id int) string { return young(id)[len("[0.000s]"):] }
	written := func(s Source, minute int64) Source {
		s.Modified = time.Unix(60*minute, 0)
		return s
	}
	for want, sources := range map[string][]Source{
		"[g.2 g.0 g.1 g]": {source("g", ""), source("g.0", young(8)), source("g.1", young(9)), source("g.2", young(7))},
		"[g.0 g] [h.0 h]": {source("g", young(1)), source("h", young(6)), source("g.0", header+young(0)), source("h.0", young(5))},
		"[g.0 g.1 g]":     {source("g", "GC(1) Pause Remark 1M->1M(9M) 1.000ms\n"+untimed(3)), source("g.0", untimed(0)+"GC(1) Concurrent Mark\n"), source("g.1", untimed(2))},
		"[g] [g.0]":       {source("g", header+young(0)), source("g.0", header+young(0))},
		"[g.0 g.1] [g.2 g]": {
			written(source("g", young(1)), 4), written(source("g.0", header+young(0)), 1),
			written(source("g.1", young(1)), 2), written(source("g.2", header+young(0)), 3),
		},
		"[g.1 g.0.current]": {
			source("g.0.current", strings.ReplaceAll(sample(t, "jdk8-serial-rotated"), "0.08", "0.09")), source("g.1", sample(t, "jdk8-serial-rotated")),
		},
	} {
		var got []string
		for _, l := range read(t, sources...) {
			if got = append(got, fmt.Sprint(l.Files)); l.Runs != 1 || l.Missing > 0 {
				t.Errorf("%s: %+v", want, l.Facts)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestGzipIsReadAndProgressCountsItsBytes(t *testing.T) {
	var packed, progress strings.Builder
	w := gzip.NewWriter(&packed)
	if _, err := io.WriteString(w, repeated(500, young)); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	logs, err := Read([]Source{source("gc.log.gz", packed.String())}, &progress)
	if err != nil || logs[0].all.count != 500 || progress.Len() != packed.Len() {
		t.Errorf("%v; progress %d of %d", err, progress.Len(), packed.Len())
	}
}

func FuzzReport(f *testing.F) {
	for _, name := range []string{"jdk17-g1-oom", "jdk8-parallel", "jdk8-parnew-cms-interrupted"} {
		f.Add(sample(f, name))
	}
	f.Add("Using G1\n")
	f.Add("[0.000s] GC(0) Pause Full 0M->0M(0M) 0.000ms\n")
	f.Fuzz(func(t *testing.T, log string) {
		logs, err := Read([]Source{source("gc.log", log)}, io.Discard)
		if err != nil {
			return
		}
		var summary strings.Builder
		if err := WritePage(io.Discard, logs); err != nil { // as it is for a number that JSON lacks
			t.Error(err)
		}
		if err := logs[0].WriteSummary(&summary); err != nil || strings.ContainsAny(summary.String(), "\x1b\r") {
			t.Errorf("%v: %q", err, summary.String())
		}
	})
}
