package main

import (
	"math"
	"slices"
	"testing"
)

func TestLogsGiveEveryStopAndNothingElse(t *testing.T) {
	for name, c := range map[string]struct {
		read func(string) (pauses, error)
		log  string
		want pauses
	}{
		"unified": {readGCLog, `[gc] Using G1
[gc] GC(0) Pause Young (Normal) (G1 Evacuation Pause) 15M->5M(32M) 10.615ms
[safepoint] Safepoint "G1CollectForAllocation", Time since last: 1 ns, Reaching safepoint: 1 ns, Total: 10700000 ns
[gc       ] GC(1) Concurrent Mark Cycle
[gc       ] GC(1) Pause Remark 9M->9M(32M) 0.500ms
[safepoint] Safepoint "G1PauseRemark", Time since last: 1 ns, Reaching safepoint: 1 ns, Total: 600000 ns
[gc       ] GC(1) Concurrent Mark Cycle 25.000ms
[safepoint] Safepoint "Cleanup", Time since last: 1 ns, Reaching safepoint: 1 ns, Total: 3000 ns
[gc       ] GC(2) Pause Young (Normal) (G1 Evacuation Pause) 31M->31M(32M) 2.000ms
[gc       ] GC(3) Pause Full (G1 Compaction Pause) 31M->12M(32M) 7.250ms
`, pauses{millis: []float64{10.615, 0.5, 9.25}, full: 1}},

		"JDK 8": {readGCLog, `CommandLine flags: -XX:+PrintGCDetails
0.232: [GC (Allocation Failure) 0.232: [ParNew: 4416K->511K(4928K), 0.0062616 secs] 4416K->1587K(15872K), 0.0063335 secs] [Times: user=0.01 sys=0.00, real=0.00 secs] 
0.258: [GC (CMS Initial Mark) [1 CMS-initial-mark: 6909K(10944K)] 7422K(15872K), 0.0001495 secs] [Times: user=0.00 sys=0.00, real=0.00 secs] 
0.259: [CMS-concurrent-mark-start]
0.259: [CMS-concurrent-mark: 0.001/0.001 secs] [Times: user=0.00 sys=0.00, real=0.00 secs] 
0.281: [GC (CMS Final Remark) [YG occupancy: 511 K (4928 K)]0.281: [Rescan (parallel) , 0.0004494 secs]0.281: [weak refs processing, 0.0000070 secs][1 CMS-remark: 7199K(10944K)] 7710K(15872K), 0.0011026 secs] [Times: user=0.00 sys=0.00, real=0.00 secs] 
0.292: [GC (Allocation Failure) 0.292: [ParNew: 4926K->4926K(4928K), 0.0000102 secs]0.292: [CMS: 10122K->6235K(10944K), 0.0023891 secs] 15049K->6235K(15872K), [Metaspace: 2728K->2728K(1056768K)], 0.0024259 secs] [Times: user=0.00 sys=0.00, real=0.00 secs] 
0.666: [Full GC (System.gc()) 0.666: [CMS0.666: [CMS-concurrent-abortable-preclean: 0.000/0.065 secs] [Times: user=0.00 sys=0.00, real=0.07 secs] 
 (concurrent mode interrupted): 6238K->10330K(21888K), 0.0026303 secs] 11593K->10330K(31680K), [Metaspace: 2728K->2728K(1056768K)], 0.0026890 secs] [Times: user=0.01 sys=0.00, real=0.00 secs] 
Heap
`, pauses{millis: []float64{6.3335, 0.1495, 1.1026, 2.4259, 2.689}, full: 2}},

		"Go": {readGoTrace, `gc 1 @0.003s 4%: 0.015+1.2+0.003 ms clock, 0.030+0.1/0.5/0+0.006 ms cpu, 3->4->1 MB, 4 MB goal, 0 MB stacks, 0 MB globals, 2 P
gc 2 @0.910s 9%: 12+130+0.25 ms clock, 24+0/60/70+0.50 ms cpu, 90->90->40 MB, 100 MB goal, 0 MB stacks, 0 MB globals, 2 P (forced)
`, pauses{millis: []float64{0.015, 0.003, 12, 0.25}, full: 0}},
	} {
		got, err := c.read(c.log)
		if err != nil || got.full != c.want.full || !slices.EqualFunc(got.millis, c.want.millis, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
			t.Errorf("%s: got %v and %v, want %v", name, got, err, c.want)
		}
	}
}

func TestPercentileIsTheNearestRank(t *testing.T) {
	for count, want := range map[int]float64{0: 0, 1: 1, 99: 99, 100: 99, 101: 100, 1000: 990} {
		var p pauses
		for ms := count; ms > 0; ms-- {
			p.millis = append(p.millis, float64(ms))
		}
		if p99, longest := p.percentile(99), p.percentile(100); p99 != want || longest != float64(count) {
			t.Errorf("pauses of 1 to %d ms: p99 is %v, want %v; the longest is %v", count, p99, want, longest)
		}
	}
}
