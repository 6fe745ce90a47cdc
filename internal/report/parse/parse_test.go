package parse

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func parse(t testing.TB, log string) (pauses []Pause, facts Facts) {
	t.Helper()
	p := New(func(p Pause) { pauses = append(pauses, p) })
	if err := p.Read(strings.NewReader(log)); err != nil {
		t.Fatal(err)
	}
	facts = p.Close()
	return pauses, facts
}

// samples returns real JDKs' logs by name.
func samples(t testing.TB) map[string]string {
	t.Helper()
	paths, err := filepath.Glob("testdata/*.log")
	if err != nil || len(paths) == 0 {
		t.Fatal("no samples", err)
	}
	logs := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		logs[strings.TrimSuffix(filepath.Base(path), ".log")] = string(text)
	}
	return logs
}

// outline gives a letter for each pause, and a "!" after one with trouble.
func outline(pauses []Pause) (letters string, total time.Duration) {
	for _, p := range pauses {
		letters += p.Kind.String()[:1]
		if total += p.Length; p.Trouble != 0 {
			letters += "!"
		}
	}
	return letters, total
}

func TestSamples(t *testing.T) {
	logs := samples(t)
	for name, want := range map[string]string{
		"jdk17-g1-oom":                     "[G1] YYYYYRCYYY!Y!FFRYF 32.389ms",
		"jdk17-parallel":                   "[Parallel] YYYYYF 33.643ms",
		"jdk25-g1":                         "[G1] YF 18.489ms",
		"jdk8-g1-printgcdetails":           "[G1] YYF 19.279ms",
		"jdk8-parallel":                    "[Parallel] YYYFY 23.874ms",
		"jdk8-parnew-cms-failures":         "[CMS] YYYYYIYYF!YIRYYYFF 50.276ms",
		"jdk8-parnew-cms-interrupted":      "[CMS] YRF 18.128ms",
		"jdk8-parnew-cms-promotion-failed": "[CMS] YYF!IRFIR 26.969ms",
		"jdk8-parnew-tenuring":             "[CMS] YYYF 13.251ms",
		"jdk8-serial-rotated":              "[Serial] YYYY 1.505ms",
	} {
		pauses, facts := parse(t, logs[name])
		letters, total := outline(pauses)
		if got := fmt.Sprint(facts.Collectors, " ", letters, " ", total.Round(time.Microsecond)); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
		if facts.Runs != 1 || facts.Untimed || facts.CutOff || facts.Damaged+facts.Missing > 0 || facts.Continues != strings.HasSuffix(name, "rotated") {
			t.Errorf("%s: %+v", name, facts)
		}
	}
}

func describe(p Pause) string {
	k := func(b Bytes) string {
		if b == Unknown {
			return "?"
		}
		return fmt.Sprint(b >> 10)
	}
	return fmt.Sprintf("%v/%s/%d %v %s>%s/%s +%s", p.Kind, p.Cause, p.Trouble, p.Length, k(p.Heap.Before), k(p.Heap.After), k(p.Capacity), k(p.Promoted))
}

func TestRecords(t *testing.T) {
	for _, c := range []struct{ log, want string }{
		{"GC(3) Pause Young (Mixed) (G1 Evacuation Pause) (Evacuation Failure: Allocation) 9M->8M(10M) 1.500ms", "Mixed/G1 Evacuation Pause/4 1.5ms 9216>8192/10240 +?"},
		{"GC(3) Pause Initial Mark (G1 Humongous Allocation) 2M->1M(4M) 1.000ms", "Young/G1 Humongous Allocation/0 1ms 2048>1024/4096 +?"},
		{"GC(3) Pause Operation (heap walk) 2M->2M(4M) 1.000ms", "Other/heap walk/0 1ms 2048>2048/4096 +?"},
		{"GC(0) DefNew: 900K(990K)->90K(990K) Eden: 9K(9K)->0K(9K)\nGC(0) Tenured: 1000K(2000K)->1200K(2000K)\nGC(0) Pause Young (Allocation Failure) 1M->1M(2M) 0.100ms",
			"Young/Allocation Failure/0 100µs 1900>1290/2048 +200"},
		// The size of a region is not given, and must be 4 MB.
		{"GC(9) Eden regions: 20->0(9)\nGC(9) Old regions: 10->13\nGC(9) Pause Young (Normal) (G1 Evacuation Pause) 117M->50M(200M) 2.000ms",
			"Young/G1 Evacuation Pause/0 2ms 119808>51200/204800 +12288"},
		// JDK 11's young pause includes the full one.
		{"GC(9) Pause Full (Allocation Failure) 3M->1M(4M) 5.000ms\nGC(8) Pause Young (Allocation Failure) 3M->1M(4M) 5.250ms",
			"Full/Allocation Failure/0 5ms 3072>1024/4096 +?; Young/Allocation Failure/0 250µs ?>?/4096 +?"},
		{"GC(3) Pause Young (Normal) hello\n (G1 Evacuation Pause) 2M->1M(4M) after 7ms 1.000ms, then 2.5ms", "Young/G1 Evacuation Pause/0 1ms 2048>1024/4096 +?"},

		{"[GC 900K->100K(2000K), 0.0010000 secs]", "Young//0 1ms 900>100/2000 +?"},
		{"[GC (Allocation Failure) --[PSYoungGen: 900K->900K(990K)] 1900K->2000K(2000K), 0.002 secs]", "Young/Allocation Failure/1 2ms 1900>2000/2000 +?"},
		{"[GC pause (G1 Evacuation Pause) (mixed)-- 31M->30M(32M), 0.003 secs]", "Mixed/G1 Evacuation Pause/4 3ms 31744>30720/32768 +?"},
		{"[GC pause (young) (to-space exhausted), 0.003 secs]", "Young//4 3ms ?>?/? +?"},
		{"[GC pause (G1 Evacuation Pause) (young) 0.1: [G1Ergonomics (CSet Construction) start, base time: 10.00 ms]\n, 0.004 secs]\n   [Other: 0.3 ms]\n" +
			"   [Eden: 6144.0K(6144.0K)->0.0B(11.0M) Survivors: 1024.0K->1024.0K Heap: 8676.5K(32.0M)->4637.0K(32.0M)]", "Young/G1 Evacuation Pause/0 4ms 8676>4637/32768 +2104"},
		{"[GC remark 0.1: [Finalize Marking, 0.0003 secs] 0.1: [GC ref-proc0.1: [SoftReference, 0 refs, 0.00001 secs], 0.00006 secs], 0.001 secs]", "Remark//0 1ms ?>?/? +?"},
		{"[Full GC (Allocation Failure) 0.1: [GC concurrent-root-region-scan-end, 0.0001 secs]\n0.1: [GC concurrent-mark-start]\n 30M->9M(32M), 0.02 secs]",
			"Full/Allocation Failure/0 20ms 30720>9216/32768 +?"},
		{"[GC (CMS Final Remark) [YG occupancy: 511 K (4928 K)]0.2: [GC (CMS Final Remark) 0.2: [ParNew: 511K->11K(4928K), 0.001 secs] 900K->500K(9000K), 0.001 secs] [Times: user=0.00 sys=0.00, real=0.00 secs] \n" +
			"0.2: [Rescan (parallel) , 0.0004 secs][1 CMS-remark: 489K(4000K)] 500K(9000K), 0.003 secs]", "Remark//0 3ms 900>500/9000 +?"},
		{"[GC [DefNew: 900K->900K(990K), 0.0001 secs][Tenured: 900K->500K(1000K), 0.004 secs] 1800K->500K(1990K), [Perm : 27K->27K(99K)], 0.005 secs]", "Full//0 5ms 1800>500/1990 +?"},
		{"[GC (Allocation Failure) [main [ok] ] :-( a -> b\n[ParNew: 900K->100K(990K), 0.001 secs] 1000K->300K(2000K), 0.002 secs]", "Young/Allocation Failure/0 2ms 1000>300/2000 +100"},
		{"[GC is mentioned] and GC(1) too, as is Pause Young", ""},
		{"GC(3) hello Pause Full 2M->1M(4M) 1.000ms", "Full//0 1ms 2048>1024/4096 +?"},
	} {
		pauses, facts := parse(t, c.log+"\n")
		var got []string
		for _, p := range pauses {
			got = append(got, describe(p))
		}
		if strings.Join(got, "; ") != c.want || facts.CutOff || facts.Damaged > 0 {
			t.Errorf("%s\ngot  %s\nwant %s\n%+v", c.log, strings.Join(got, "; "), c.want, facts)
		}
	}
}

func TestDecoratorsGiveTheSameTimes(t *testing.T) {
	start := time.Date(2027, 1, 2, 23, 59, 58, 0, time.FixedZone("", -5*3600))
	for name, decorate := range map[string]func(time.Duration) string{
		"uptime":       func(d time.Duration) string { return fmt.Sprintf("[%.3fs][info ][gc   ] ", d.Seconds()) },
		"uptimemillis": func(d time.Duration) string { return fmt.Sprintf("[%dms ][123][124] ", d.Milliseconds()) },
		"timemillis":   func(d time.Duration) string { return fmt.Sprintf("[%dms] ", start.Add(d).UnixMilli()) },
		"timenanos":    func(d time.Duration) string { return fmt.Sprintf("[%dns][7host] ", start.Add(d).UnixNano()) },
		"both nanos":   func(d time.Duration) string { return fmt.Sprintf("[%dns][%dns] ", d+time.Hour, d) },
		"time":         func(d time.Duration) string { return start.Add(d).Format("[2006-01-02T15:04:05.000-0700] ") },
		"another's":    func(d time.Duration) string { return fmt.Sprintf("[99.000s] app: [%.3fs] ", d.Seconds()) },
	} {
		pauses, facts := parse(t, decorate(0)+"Using Serial\n"+
			decorate(time.Second)+"GC(0) Pause Young (Allocation Failure) 2M->1M(4M) 100.000ms\n"+
			decorate(3*time.Second)+"GC(1) Pause Full (System.gc()) 2M->1M(4M) 500.000ms\n"+decorate(4*time.Second)+"Heap\n")
		if len(pauses) != 2 || pauses[0].At != 900*time.Millisecond || pauses[1].At != 2500*time.Millisecond || facts.Elapsed != 4*time.Second || facts.Untimed {
			t.Errorf("%s: %+v\n%+v", name, pauses, facts)
		}
	}
}

func TestOtherSpellingsReadAlike(t *testing.T) {
	point := regexp.MustCompile(`(\d)\.(\d+(?:s\]|ms| secs|: |K\b|B\b|[-+]\d{4}))`)
	stamp := regexp.MustCompile(`(?m)^(\d+\.\d{3}: \[GC)`)
	prefixed := func(prefix string) func(string) string {
		return func(log string) string {
			return regexp.MustCompile(`(?m)^(\[\d|[\d.]+: |\d{4}-\d\d-\d\dT)`).ReplaceAllString(log, prefix+"$1")
		}
	}
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(log string) string {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(log, "\n", "\r\n"))
			return encoded
		}
	}
	for variant, change := range map[string]func(string) string{
		"CRLF and a mark": func(log string) string { return "\ufeff" + strings.ReplaceAll(log, "\n", "\r\n") },
		"UTF-16LE":        utf16(unicode.LittleEndian),
		"UTF-16BE":        utf16(unicode.BigEndian),
		"decimal commas":  func(log string) string { return point.ReplaceAllString(log, "$1,$2") },
		"no last newline": strings.TrimSpace,
		"CR":              func(log string) string { return strings.ReplaceAll(log, "\n", "\r") },
		"trailing spaces": func(log string) string { return strings.ReplaceAll(log, "\n", " \t\n") },
		"blank lines":     func(log string) string { return strings.ReplaceAll(log, "\n", "\n\n") },
		"output between": func(log string) string {
			return strings.ReplaceAll(log, "\n", "\n[main] INFO a->b (took 1.234ms) \xff\x00 [GC\n")
		},
		"output ahead":  prefixed("working [50%] ... "),
		"output within": func(log string) string { return strings.ReplaceAll(log, "Failure) ", "Failure) [pool-1] tick 7\n") },
		"a long line":   func(log string) string { return strings.Repeat("x", 3*bufferSize-2*lineTail-20) + "\n" + log },
		"long output ahead": func(log string) string {
			return strings.Replace(prefixed("@")(log), "@", strings.Repeat(".", bufferSize-20)+" ", 2)
		},
		"digits ahead": func(log string) string {
			n := 0
			return stamp.ReplaceAllStringFunc(log, func(line string) string {
				if n++; n%3 == 2 {
					return line
				}
				return fmt.Sprint("count=", n*37, line)
			})
		},
	} {
		for name, log := range samples(t) {
			want, wantFacts := parse(t, log)
			got, facts := parse(t, change(log))
			for i := range min(len(got), len(want)) {
				got[i].Line = want[i].Line
			}
			if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(facts, wantFacts) {
				t.Errorf("%s with %s:\ngot  %+v %+v\nwant %+v %+v", name, variant, facts, got, wantFacts, want)
			}
		}
	}
}

func TestACutOffLogKeepsItsWholePauses(t *testing.T) {
	for name, log := range samples(t) {
		all, _ := parse(t, log)
		most, flagged := 0, false
		for end := 0; end <= len(log); end += 7 {
			got, facts := parse(t, log[:end])
			if len(got) < most || facts.Damaged > 0 || !slices.EqualFunc(got, all[:len(got)], func(a, b Pause) bool { return a.Length == b.Length && a.Kind == b.Kind }) {
				t.Fatalf("%s, cut at %d: %+v %+v", name, end, facts, got)
			}
			most, flagged = len(got), flagged || facts.CutOff
		}
		if most < len(all)-1 || !flagged {
			t.Errorf("%s: %d of %d pauses; a cut was noticed: %v", name, most, len(all), flagged)
		}
	}
}

func TestRunsAreLaidEndToEnd(t *testing.T) {
	logs := samples(t)
	delete(logs, "jdk8-serial-rotated")
	for firstName, first := range logs {
		a, aFacts := parse(t, first)
		for secondName, second := range logs {
			b, bFacts := parse(t, second)
			if aFacts.Legacy && bFacts.Legacy && b[0].Uptime >= a[len(a)-1].Uptime {
				continue // nothing tells these from one run
			}
			both, facts := parse(t, first+second)
			if len(both) != len(a)+len(b) || facts.Runs != 2 || facts.Elapsed != aFacts.Elapsed+bFacts.Elapsed || !both[len(a)].First || facts.Missing > 0 {
				t.Errorf("%s, then %s: %d pauses, %+v", firstName, secondName, len(both), facts)
			}
		}
	}
}

func TestLossesAndRepeatsAreNoticed(t *testing.T) {
	young := func(id int) string {
		return fmt.Sprintf("[%d.000s] GC(%d) Pause Young (Allocation Failure) 2M->1M(4M) 1.%03dms\n", id+1, id, id)
	}
	legacy := func(id int) string {
		return fmt.Sprintf("[GC (Allocation Failure)  2048K->1024K(4096K), 0.001%03d1 secs]\n", id)
	}
	for _, c := range []struct{ name, log, want string }{
		{"a gap", young(0) + young(1) + young(12), "YYY runs 1, missing 10, damaged 0, untimed false"},
		{"an old cycle's number", "GC(3) Concurrent Mark 1.000ms\n" + young(20) + young(21), "YY runs 1, missing 0, damaged 0, untimed false"},
		{"a broken line", young(0) + young(1)[:56] + "\n" + young(2), "YY runs 1, missing 0, damaged 1, untimed false"},
		{"a lost mark", young(0) + young(1)[14:] + young(2), "YY runs 1, missing 0, damaged 1, untimed false"},
		{"a lost title", legacy(0) + legacy(1)[2:], "Y runs 1, missing 0, damaged 1, untimed true"},
		{"a broken record", legacy(0)[:30] + "\n" + legacy(1), "Y runs 1, missing 0, damaged 1, untimed true"},
		{"a killed run", young(0) + young(1)[:56] + "[0.001s] Using Serial\n" + young(0), "YY runs 2, missing 0, damaged 1, untimed false"},
		{"two outputs", young(0) + young(0) + young(1) + young(1), "YY runs 1, missing 0, damaged 0, untimed false"},
		{"two formats", young(0) + young(1) + legacy(0) + legacy(1) + young(2) + legacy(2), "YYY runs 1, missing 0, damaged 0, untimed false"},
		{"stamps that stop", "1.000: " + legacy(0) + legacy(1) + legacy(2) + legacy(3), "YYYY runs 1, missing 0, damaged 0, untimed true"},
	} {
		pauses, f := parse(t, c.log)
		letters, _ := outline(pauses)
		if got := fmt.Sprintf("%s runs %d, missing %d, damaged %d, untimed %v", letters, f.Runs, f.Missing, f.Damaged, f.Untimed); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestEpsilonIsRefused(t *testing.T) {
	if err := New(func(Pause) {}).Read(strings.NewReader("Using Epsilon")); !errors.Is(err, ErrEpsilon) {
		t.Error(err)
	}
}

func TestReadErrorsAreReturned(t *testing.T) {
	if err := New(func(Pause) {}).Read(iotest.ErrReader(io.ErrClosedPipe)); !errors.Is(err, io.ErrClosedPipe) {
		t.Error(err)
	}
}

func FuzzParser(f *testing.F) {
	for _, log := range samples(f) {
		lines := strings.SplitAfter(log, "\n")
		for part := range slices.Chunk(lines, 6) {
			f.Add(strings.Join(part, ""))
		}
	}
	f.Fuzz(func(t *testing.T, log string) {
		var last Pause
		p := New(func(p Pause) {
			if p.Length < 0 || p.At < last.At || p.At < p.RunAt || min(p.Heap.Before, p.Heap.After, p.Capacity, p.Promoted) < Unknown || p.Kind > Cycle {
				t.Errorf("%+v after %+v", p, last)
			}
			last = p
		})
		if err := p.Read(strings.NewReader(log)); err != nil && !errors.Is(err, ErrEpsilon) {
			t.Error(err)
		}
		if facts := p.Close(); facts.Elapsed < last.At {
			t.Errorf("%+v ends before %+v", facts, last)
		}
	})
}
