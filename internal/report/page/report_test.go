package page

import (
	"archive/zip"
	"cmp"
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

func stop(reaching, total int64) string {
	return fmt.Sprintf("[9.000s] Safepoint \"ThreadDump\", Reaching safepoint: %d ns, Total: %d ns\n", reaching, total)
}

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
	const g1, serial, limited = "[0.000s] Using G1\n", "[0.000s] Using Serial\n", "Heap Max Capacity: 100M\n"
	slow := pause(1, "Young (Normal) (G1 Evacuation Pause)", 9, 5, 100, 300)
	humongous := strings.ReplaceAll(repeated(5, young), "Allocation Failure", "G1 Humongous Allocation")
	lateCMS := func(flags string) string {
		return "CommandLine flags: -Xmx64m " + flags + "\n9.000: [Full GC [CMS (concurrent mode failure): 9M->5M(9M), 0.01 secs] 9M->5M(64M), 0.01 secs]\n"
	}
	for _, c := range []struct{ log, want string }{
		{serial + repeated(50, young), ""},
		{serial + full("Allocation Failure", constant(20)), ""},
		{serial + young(0) + "java.lang.OutOfMemoryError: unable to create native thread\n", ""},
		{serial + pause(0, "Full (Heap Dump Initiated GC)", 9, 5, 100, 900), ""},
		{sample(t, "jdk17-g1-oom"), "-Xmx32m -XX:+HeapDumpOnOutOfMemoryError; -Xmx32m -XX:G1ReservePercent=20; -Xms32m -Xmx32m"},
		{serial + limited + full("Allocation Failure", constant(95)), "-Xmx200m"},
		{serial + full("Allocation Failure", constant(95)), "a higher -Xmx"}, // the limit may be far above what is committed
		{serial + limited + "Memory: 192M\n" + full("Allocation Failure", constant(95)), "-Xmx144m"},
		{serial + limited + "Memory: 128M\n" + full("Allocation Failure", constant(95)), "a machine with more memory"},
		{serial + full("Allocation Failure", func(i int) int { return 10 + 5*i }), "-XX:+HeapDumpOnOutOfMemoryError"},
		{serial + full("System.gc()", constant(20)), "no flag"},
		{g1 + full("System.gc()", constant(20)), "-XX:+ExplicitGCInvokesConcurrent"},
		{g1 + full("G1 Compaction Pause", constant(20)), "-Xmx200m"},
		{serial + full("Metadata GC Threshold", constant(20)), "-XX:MetaspaceSize=256m"},
		{serial + "jvm_args: -XX:MetaspaceSize=256m -XX:MaxMetaspaceSize=300m\n" + full("Metadata GC Threshold", constant(20)), "-XX:MetaspaceSize=512m -XX:MaxMetaspaceSize=512m"},
		{serial + "GC(0) Promotion failed\n" + young(0), "-Xmx200m"},
		{serial + pause(0, "Young (Allocation Failure)", 9, 5, 100, 300), "-XX:-UseSerialGC -XX:+UseG1GC"},
		{"CommandLine flags: -XX:+UseConcMarkSweepGC -XX:+UseParNewGC\n1.000: [GC 9M->5M(99M), 0.3 secs]\n", "-XX:-UseConcMarkSweepGC -XX:-UseParNewGC -XX:+UseG1GC"},
		{g1 + slow, "-XX:MaxGCPauseMillis=100"},
		{g1 + pause(0, "Full (Heap Dump Initiated GC)", 9, 5, 100, 900) + slow, "-XX:MaxGCPauseMillis=100"},
		{g1 + "jvm_args: -XX:MaxGCPauseMillis=50\n" + slow, "no flag"},
		{g1 + "jvm_args: -XX:MaxGCPauseMillis=500\n" + slow, ""},
		{g1 + "jvm_args: -Xmn50m\n" + slow, "leaving out -Xmn and -XX:NewSize"},
		{g1 + humongous, "-XX:G1HeapRegionSize=4m"},
		{g1 + "Heap Max Capacity: 32M\nHeap Region Size: 512K\n" + humongous, "-XX:G1HeapRegionSize=2m"},
		{g1 + "Heap Max Capacity: 1G\nHeap Region Size: 16M\n" + humongous, "-XX:G1HeapRegionSize=32m"},
		{g1 + "Heap Max Capacity: 1G\nHeap Region Size: 32M\n" + humongous, "-Xmx2g"},
		{serial + "Heap Max Capacity: 1G\n" + busy(60), "-Xms200m"},
		{serial + busy(15), "-Xmn56m"},
		{g1 + limited + busy(60), "-Xms200m -Xmx200m"},
		{g1 + busy(60), "a higher -Xms and -Xmx"},
		{g1 + busy(40), "-XX:MaxGCPauseMillis=300"},
		{lateCMS(""), "-XX:CMSInitiatingOccupancyFraction=60 -XX:+UseCMSInitiatingOccupancyOnly"},
		{lateCMS("-XX:CMSInitiatingOccupancyFraction=60 -XX:+UseCMSInitiatingOccupancyOnly"), "-XX:CMSInitiatingOccupancyFraction=45"},
		{lateCMS("-XX:CMSInitiatingOccupancyFraction=35"), "-Xmx128m"},
		{g1 + young(0) + stop(4e9, 4.1e9), "-XX:+SafepointTimeout -XX:SafepointTimeoutDelay=200"},
		{g1 + young(0) + stop(1e3, 4e9), "no flag"},
		{g1 + young(0) + stop(1e3, 2e6), ""},
		{"[0.000s] Using The Z Garbage Collector\nMax Capacity: 64M\n[1.000s] Allocation Stall (main) 50.000ms\n", "-Xmx128m"},
		{g1 + limited + young(0) + "[9.000s] Allocation Stall (Concurrent Cycle, mutator 3) 20.000ms\n", "-Xmx200m"},
		{g1 + limited + young(0) + "[9.000s] Allocation Stall (Cleanups, mutator 3) 20.000ms\n", "no flag"},
	} {
		var tries []string
		for _, f := range read(t, source("gc.log", c.log))[0].findings() {
			tries = append(tries, cmp.Or(f.Try, "no flag"))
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

func TestZipArchivesAreRead(t *testing.T) {
	archive := func(files ...string) []Source {
		var packed strings.Builder
		w := zip.NewWriter(&packed)
		for pair := range slices.Chunk(files, 2) {
			file, err := w.Create(pair[0])
			if err == nil {
				_, err = io.WriteString(file, pair[1])
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		sources, err := Unzip("a.zip", strings.NewReader(packed.String()), int64(packed.Len()))
		if err != nil {
			t.Fatal(err)
		}
		return sources
	}
	logs := read(t, archive("README", "Logs of the outage", "empty.gz", "", "logs/", "", "logs/gc.log", young(8), "logs/gc.log.0", young(7), "__MACOSX/logs/._gc.log", young(0), "other.log", young(0))...)
	if len(logs) != 2 || fmt.Sprint(logs[0].Files, logs[1].Files) != "[a.zip/logs/gc.log.0 a.zip/logs/gc.log] [a.zip/other.log]" || logs[0].all.count != 2 {
		t.Errorf("%d logs, the first of %v", len(logs), logs[0].Files)
	}
	if _, err := Read(archive("README", "Nothing else"), io.Discard); !errors.Is(err, errNoLines) {
		t.Error(err)
	}
}

func TestClockTimeFollowsTheLog(t *testing.T) {
	line := func(id int, date string) string {
		return "[" + date + "]" + pause(id, "Young (Allocation Failure)", 3, 1, 9, 0)
	}
	l := read(t, source("gc.log", line(0, "2026-03-29T01:59:58.000+0100")+line(1, "2026-03-29T01:59:59.000+0100")+line(2, "2026-03-29T03:00:00.000+0200")))[0]
	var marks []string
	for _, m := range l.chartData().Calendar {
		marks = append(marks, fmt.Sprint(m[0], " ", time.Unix(int64(m[1]), 0).UTC().Format(time.TimeOnly)))
	}
	if got := fmt.Sprint(marks, " ", l.calendar.period()); got != "[1 01:59:58 3 03:00:00] 2026-03-29 01:59:57 +0100 to 2026-03-29 03:00:00 +0200" {
		t.Error(got)
	}
}

func TestSpansTakeBoundedRoomAndKeepTheirExtremes(t *testing.T) {
	l := read(t, source("gc.log", "[0.000s] Using G1\n"+repeated(20_000, func(i int) string {
		return young(i) + fmt.Sprintf("[%d.000s] Safepoint \"Op\", Reaching safepoint: %d ns, Total: 9000000 ns\n[%[1]d.500s] GC(%[3]d) Concurrent Mark 1.000ms\n", i+1, 1000*(1+i%7001), i)
	})))[0]
	d := l.chartData()
	if len(d.WaitsAt) > maxSlices || len(d.Lanes[0].Bars) > 2*maxBars || slices.Max(d.Waits[reachingSeries]) != 7.001 || l.spans.phases["mark"].total != 20*time.Second {
		t.Errorf("%d stops and %d bars are drawn; the slowest took %v ms", len(d.WaitsAt), len(d.Lanes[0].Bars)/2, slices.Max(d.Waits[reachingSeries]))
	}
}

func FuzzReport(f *testing.F) {
	for _, name := range []string{"jdk17-g1-oom", "jdk8-parallel", "jdk8-parnew-cms-interrupted"} {
		f.Add(sample(f, name))
	}
	f.Add("Using G1\n")
	f.Add(stop(1, 2))
	f.Add("[1.000s] GC(0) Y: Concurrent Mark 1.000ms\n[1.000s] GC(0) Minor Collection (Timer) 2M(9%)->1M(5%) 0.001s\nAllocation Stall (main) 1.000ms\n")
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
