package parse

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// read describes each pause and span of a log that must need no note.
func read(t *testing.T, log string) string {
	t.Helper()
	var got []string
	p := New(func(p Pause) { got = append(got, describe(p)) })
	p.OnSpan(func(s Span) {
		got = append(got, fmt.Sprintf("%s %q %v at %v", [...]string{"stop", "stall", "pacing", "phase"}[s.Kind], s.Name, s.Length, s.At))
		if s.Reaching != Unknown {
			got[len(got)-1] += fmt.Sprint(" after ", s.Reaching)
		}
	})
	if err := p.Read(strings.NewReader(log)); err != nil {
		t.Fatal(err)
	}
	if facts := p.Close(); facts.CutOff || facts.Damaged > 0 || facts.Runs > 1 {
		t.Errorf("%s\n%+v", log, facts)
	}
	return strings.Join(got, "; ")
}

func TestTextMayBeGluedInAnywhere(t *testing.T) {
	// A JVM writes a record in these pieces, and anything may come between two of them.
	for want, pieces := range map[string][]string{
		"Young//0 30ms 800>200/4000 +100":                      {"[GC", " [PSYoungGen: 800K->100K(900K)]", " 800K->200K(4000K)", ", 0.0300000 secs]"},
		"Young//0 31ms 800>200/4000 +?":                        {"[GC ", " 800K->200K(4000K)", ", 0.0310000 secs]"},
		"Young/GCLocker Initiated GC/0 32ms 800>200/4000 +100": {"[GC (GCLocker Initiated GC) ", "[ParNew", ": 800K->100K(900K)", ", 0.0200000 secs]", " 800K->200K(4000K)", ", 0.0320000 secs]"},
		"Full//3 3s 3800>900/4000 +?": {
			"[GC ", "[ParNew", " (promotion failed)", ": 800K->800K(900K)", ", 1.0000000 secs]", "[CMS", " (concurrent mode failure)",
			"[YG occupancy: 800 K (900 K)]", "[Rescan (parallel) ", ", 0.1000000 secs]", "[1 CMS-remark: 3000K(3100K)]", ": 3000K->900K(3100K)", ", 2.0000000 secs]",
			" 3800K->900K(4000K)", ", [CMS Perm : 70K->70K(99K)]", ", 3.0000000 secs]",
		},
		"Remark//0 70ms 800>200/4000 +?": {
			"[GC", "[YG occupancy: 800 K (900 K)]", "[GC ", "[ParNew", ": 800K->100K(900K)", ", 0.0100000 secs]", " 800K->200K(4000K)", ", 0.0200000 secs]",
			"[weak refs processing", "[SoftReference, 0 refs, 0.0000100 secs]", ", 0.0010000 secs]", " [1 CMS-remark: 100K(3100K)]", " 200K(4000K)", ", 0.0700000 secs]",
		},
		"Remark//0 9ms ?>?/? +?": {"[GC remark ", "[A phase of some later JDK", "[Its part", ", 0.0010000 secs]", ", 0.0020000 secs]", " [Unloading", ", 0.0030000 secs]", ", 0.0090000 secs]"},
	} {
		for _, glue := range []string{
			"", "\n", "Before GC:\nTotal Free Space: 7\n", "CMS: Large block 0x01\n", "\n   1:  23  456  [B\n   2:  1  16  [[Ljava.lang.Object;\n",
			"[Unloading class Foo]\n", " eden space 8K, 9% used [0x01, 0x02, 0x03)\n", "[Some phase\n, 0.0001000 secs]", "[GC\n", " [Times: user=0.01 sys=0.00, real=0.02 secs]\n",
		} {
			for at := 1; at < len(pieces); at++ {
				if strings.HasPrefix(glue, "[Some") && strings.HasPrefix(pieces[at], ", 0.0") && at < len(pieces)-1 && strings.HasSuffix(pieces[at-1], "K)") ||
					strings.Contains(glue, "Times") && strings.Contains(want, "9ms") {
					continue // no JVM puts these there
				}
				log := strings.Join(slices.Insert(slices.Clone(pieces), at, glue), "") + "\n"
				if got := read(t, log); got != want {
					t.Errorf("%s\ngot  %s\nwant %s", log, got, want)
				}
			}
		}
	}
}

func TestOlderFormsAndSpans(t *testing.T) {
	for _, c := range []struct{ log, want string }{
		{"[GC 500K(900K), 0.001 secs]\n[GC [GC 500K->400K(900K), 0.002 secs]\n 400K(900K), 0.003 secs]\n[GC 500K(900K), 0.004 secs]\n[GC 500K(900K), 0.005 secs]",
			"Initial mark//0 1ms ?>?/? +?; Remark//0 3ms 500>400/900 +?; Initial mark//0 4ms ?>?/? +?; Remark//0 5ms ?>?/? +?"},
		{"[ParNew 500K->400K(900K), 0.002 secs]", "Young//0 2ms 500>400/900 +?"},
		{"GC(1) Pause Young (Normal) (G1 Evacuation Pause) (Evacuation Failure: Pinned) 2M->1M(4M) 1.000ms", "Young/G1 Evacuation Pause/0 1ms 2048>1024/4096 +?"},
		{"GC(1) Pause Young (Normal) (G1 Evacuation Pause) (Evacuation Failure: Allocation / Pinned) 2M->1M(4M) 1.000ms", "Young/G1 Evacuation Pause/4 1ms 2048>1024/4096 +?"},
		{"3.000: [GC concurrent-string-deduplication, 8.0K->2.0K(6.0K), avg 75.0%, 0.0010000 secs]", ""},

		{"CommandLine flags: -XX:+PrintGC\n1.000: [GC 2K->1K(4K), 0.5 secs]\n1.600: Total time for which application threads were stopped: 0.7 seconds, Stopping threads took: 0.1 seconds\n" +
			"3.000: [CMS-concurrent-abortable-preclean: 0.100/0.250 secs]\n4.000: [GC concurrent-mark-end, 0.5 secs]\n",
			`Young//0 500ms 2>1/4 +?; stop "" 700ms at 900ms after 100ms; phase "abortable preclean" 250ms at 2.75s; phase "mark" 500ms at 3.5s`},
		{"[0.001s] Using G1\n[9.000s] Safepoint \"ThreadDump\", Time since last: 5 ns, Reaching safepoint: 7000000000 ns, At safepoint: 999 ns, Leaving safepoint: 1 ns, Total: 8000000000 ns, Threads: 1 runnable, 9 total\n" +
			"9.000: Total time for which application threads were stopped: 8.0 seconds\n[9.500s] GC(0) Concurrent Mark (9.250s, 9.500s) 250.000ms",
			`stop "ThreadDump" 8s at 1s after 7s; phase "mark" 250ms at 9.25s`},
		{"[0.001s] Using The Z Garbage Collector\n[1.000s] GC(0) Major Collection (Warmup)\n[1.002s] GC(0) Y: Pause Mark Start (Major) 0.010ms\n[1.001s] GC(0) O: Pause Relocate Start 0.020ms\n" +
			"[1.500s] Allocation Stall (pool[1] (x)) 400.000ms\n[1.600s] GC(0) O: Concurrent Mark 100.000ms\n[1.600s] GC(0) O:  Capacity:   64M (100%)   64M (100%)\n" +
			"[1.600s] GC(0) O: Old Generation 8M(12%)->8M(12%) 0.5s\n[1.700s] GC(0) Major Collection (Warmup) 32M(50%)->16M(25%) 0.7s",
			`Initial mark/young Mark Start/0 10µs ?>?/? +?; Relocation/old Relocate Start/0 20µs ?>?/? +?; stall "Allocation Stall" 400ms at 1.1s; phase "old mark" 100ms at 1.5s; Cycle//0 0s 32768>16384/65536 +?`},
		{"[0.001s] Using Shenandoah\n[1.000s] GC(0) Pause Init Update Refs 0.010ms\n[1.000s] GC(0) Pause Final Update Refs 0.010ms\n[1.001s] GC(0) Concurrent cleanup (Young) 9M->4M(32M) 1.000ms\n" +
			"[1.100s]     100 of   900 ms ( 11.1%): <total>\n[2.000s] GC(1) Pause Degenerated GC (Roots) 30M->12M(32M) 2.000ms",
			`Relocation/Init Update Refs/0 10µs ?>?/? +?; Relocation/Final Update Refs/0 10µs ?>?/? +?; phase "cleanup" 1ms at 1s; Cycle//0 0s 9216>4096/32768 +?; pacing "Pacing" 100ms at 1s; Degenerated/Roots/0 2ms 30720>12288/32768 +?`},
		{"1.000: [Pause Init Mark, start]\n1.001: [Pause Init Mark, 0.300 ms]\n2.000: [Pause Full 30M->9M(32M), 12.000 ms]", "Initial mark/Init Mark/0 300µs ?>?/? +?; Full//0 12ms 30720>9216/32768 +?"},
	} {
		if got := read(t, c.log+"\n"); got != c.want {
			t.Errorf("%s\ngot  %s\nwant %s", c.log, got, c.want)
		}
	}
}

func TestTenuresStallsAndAttemptsAreRead(t *testing.T) {
	const log = "[1.000s] Allocation Stall (Concurrent Cycle, mutator 3) 1.200ms\n[2.000s] Attempt to stop the world given up after 2000000 ns\n" +
		"[3.000s] GC(7) Pause Young (Normal) (G1 Evacuation Pause) 2M->1M(4M) 1.000ms\n"
	want := `stall "Allocation Stall" 1.2ms at 998.8ms; stop "Attempt given up" 2ms at 1.998s after 2ms; Young/G1 Evacuation Pause/0 1ms 2048>1024/4096 +?`
	if got := read(t, "[0.000s] Using G1\n"+log); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	for _, header := range []string{"", "[0.000s] Using G1\n"} {
		if _, facts := parse(t, header+log); fmt.Sprint(facts.Collectors) != "[G1]" {
			t.Errorf("the collectors are %v", facts.Collectors)
		}
	}
}

func TestPastedAndPrefixedLogsReadAlike(t *testing.T) {
	const log = "Memory: 4k page, physical 1024k(9k free)\nCommandLine flags: -Xmx8m\n1.000: [GC (Allocation Failure) 2K->1K(4K), 0.5 secs]\n"
	for _, text := range []string{strings.ReplaceAll(log, " ", "\u00a0"), "app | " + strings.ReplaceAll(log, "\n", "\napp | ")} {
		_, facts := parse(t, text)
		if got, want := read(t, text), read(t, log); got != want || facts.MaxHeap != 8<<20 || facts.RAM != 1<<20 {
			t.Errorf("%s\ngot %s with %+v, want %s", text, got, facts, want)
		}
	}
}

func TestSpacesAreRead(t *testing.T) {
	for log, want := range map[string]Spaces{
		"[Full GC [PSYoungGen: 9K->1K(9K)] [ParOldGen: 2K->6K(20K)] 11K->7K(29K), [Metaspace: 4K->3K(99K)], 0.1 secs]":                                                   {Change{9 << 10, 1 << 10}, 6 << 10, 3 << 10},
		"[Full GC (System.gc())  9M->5M(32M), 0.1 secs]\n [Eden: 2.0M(8.0M)->0.0B(8.0M) Survivors: 1.0M->0.0B Heap: 9.0M(32.0M)->5.0M(32.0M)], [Metaspace: 4K->3K(99K)]": {Change{3 << 20, 0}, 5 << 20, 3 << 10},
		"Using G1\nHeap Region Size: 2M\nGC(0) Eden regions: 4->0(4)\nGC(0) Survivor regions: 1->1(1)\nGC(0) Old regions: 1->2\nGC(0) Metaspace: 4K(9K)->3K(9K) NonClass: 1K(2K)->1K(2K)\n" +
			"GC(0) Pause Young (Normal) (G1 Evacuation Pause) 12M->6M(32M) 1.000ms": {Change{10 << 20, 2 << 20}, 4 << 20, 3 << 10},
	} {
		if pauses, _ := parse(t, log); len(pauses) != 1 || pauses[0].Spaces != want {
			t.Errorf("%s\ngot %+v, want %+v", log, pauses, want)
		}
	}
}

func TestDockersLinesReadAsTheProgramWroteThem(t *testing.T) {
	const when = "2026-05-06T07:08:09Z"
	for name, log := range samples(t) {
		var wrapped strings.Builder
		for line := range strings.Lines(log) {
			for part := range slices.Chunk([]byte(line), 100) {
				text, _ := json.Marshal(string(part))
				fmt.Fprintf(&wrapped, `{"log":%s,"stream":"stdout","time":%q}`+"\n", text, when)
			}
		}
		want, wantFacts := parse(t, log)
		got, facts := parse(t, wrapped.String())
		for i := range min(len(got), len(want)) {
			if want[i].Date.IsZero() && got[i].Date.Round(time.Minute/2).Format(time.RFC3339) != "2026-05-06T07:08:00Z" {
				t.Errorf("%s: pause %d has the date %v", name, i, got[i].Date)
			}
			got[i].Line, got[i].Date = want[i].Line, want[i].Date
		}
		if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(facts, wantFacts) {
			t.Errorf("%s:\ngot  %+v %+v\nwant %+v %+v", name, facts, got, wantFacts, want)
		}
	}
}

func TestRemarkWithNoNameAndTextBeforeItsYoungCollection(t *testing.T) {
	const mark, rest = "[GC  500K(4000K), 0.0010000 secs]\n[GC ", "[GC  800K->200K(4000K), 0.0200000 secs]\n 200K(4000K), 0.0700000 secs]\n"
	want := read(t, mark+rest)
	if got := read(t, mark+"Before GC:\nTree      Height: 1\n"+rest); got != want || !strings.Contains(got, "Remark//0 70ms") {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAStopMendsTheStampOfItsPause(t *testing.T) {
	const rest = "0.124: [GC  800K->200K(4000K), 0.0040000 secs]\n0.128: Total time for which application threads were stopped: 0.0041000 seconds\n" +
		"0.157: [GC  800K->200K(4000K), 0.0040000 secs]\n"
	if got, want := read(t, "step 5000"+rest), read(t, rest); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
