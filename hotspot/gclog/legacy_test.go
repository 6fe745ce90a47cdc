package gclog_test

import (
	"strings"
	"testing"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/hotspot/gclog"
)

var details = gclog.Options{PrintGCDetails: true}

func TestLegacyFollowsTheGrammar(t *testing.T) {
	everything := gclog.Options{
		PrintGCDetails: true, PrintGCTimeStamps: true, PrintGCDateStamps: true, PrintTenuringDistribution: true,
		PrintTLAB: true, PrintGCApplicationStoppedTime: true, PrintHeapAtGC: true, PrintCompressedOopsMode: true,
	}
	for _, c := range collectors {
		t.Run(c.String(), func(t *testing.T) {
			for _, opts := range []gclog.Options{everything, details, {PrintGC: true}, {PrintGC: true, NoGCCause: true, PrintTenuringDistribution: true}} {
				for _, permGen := range []bool{false, true} {
					out, _ := run(t, opts, config.Config{Collector: c, Permanent: config.Permanent{PermGen: permGen}}, life(c)...)
					legacyGrammar.check(t, out)
				}
			}
		})
	}
}

func TestLegacyFailedPromotion(t *testing.T) {
	const (
		times = " [Times: user=0.02 sys=0.01, real=0.00 secs] \n"
		tail  = ": 4096K->6230K(21888K), 0.0030000 secs] 13800K->6230K(31680K), [Metaspace: 128K->128K(65536K)], 0.0060000 secs] [Times: user=0.04 sys=0.02, real=0.01 secs] \n"
	)
	for _, tt := range []struct {
		collector config.Collector
		details   bool
		want      string
	}{
		{config.Serial, true, "0.150: [GC (Allocation Failure) 0.150: [DefNew (promotion failed) : 9704K->1088K(9792K), 0.0030000 secs]0.153: [Tenured" + tail},
		{config.CMS, true, "0.150: [GC (Allocation Failure) 0.150: [ParNew (promotion failed): 9704K->1088K(9792K), 0.0030000 secs]0.153: [CMS (concurrent mode failure)" + tail},
		{config.Parallel, true, "0.150: [GC (Allocation Failure) --[PSYoungGen: 9704K->1088K(9792K)] 13800K->6088K(31680K), 0.0030000 secs]" + times +
			"0.153: [Full GC (Allocation Failure) [PSYoungGen: 9704K->0K(9792K)] [ParOldGen: 4096K->6230K(21888K)] 13800K->6230K(31680K), [Metaspace: 128K->128K(65536K)], 0.0030000 secs]" + times},
		{config.Serial, false, "0.150: [GC (Allocation Failure) -- 13800K->6088K(31680K), 0.0030000 secs]\n" +
			"0.153: [Full GC (Allocation Failure)  13800K->6230K(31680K), 0.0030000 secs]\n"},
		{config.G1, true, "0.150: [GC pause (Allocation Failure) (young) (to-space exhausted), 0.0030000 secs]\n   [Mark: 2.0 ms]\n      [Handles: 1.0 ms]\n" +
			"   [Eden: 8704.0K(8704.0K)->0.0B(8704.0K) Survivors: 1000.0K->1088.0K Heap: 13800.0K(31680.0K)->6088.0K(31680.0K)]\n" + times +
			"0.153: [Full GC (Allocation Failure)  13800K->6230K(31680K), 0.0030000 secs]\n" +
			"   [Eden: 8704.0K(8704.0K)->0.0B(8704.0K) Survivors: 1000.0K->0.0B Heap: 13800.0K(31680.0K)->6230.0K(31680.0K)], [Metaspace: 128K->128K(65536K)]\n" + times},
	} {
		full := step(2, event.Full, event.AllocationFailure, event.NoFailure)
		if tt.collector.IsCMS() {
			full.Failure = event.ConcurrentModeFailure
		}
		out, _ := run(t, gclog.Options{PrintGC: true, PrintGCDetails: tt.details, PrintGCTimeStamps: true}, config.Config{Collector: tt.collector},
			pause(150*ms, step(1, event.Young, event.AllocationFailure, event.PromotionFailed), full))
		wantText(t, out, tt.want)
	}
}

func TestLegacyFamily(t *testing.T) {
	opts := gclog.Options{VerboseGC: true, PrintGCDateStamps: true, PrintTenuringDistribution: true, PrintGCApplicationStoppedTime: true}
	out, _ := run(t, opts, serial, youngPause(0))
	wantText(t, out, "2027-01-02T07:10:40.100+0100: [GC (Allocation Failure) "+`
Desired survivor size 557056 bytes, new threshold 2 (max 15)
- age   1:       1000 bytes,       1000 total
- age   3:         24 bytes,       1024 total
 13800K->6088K(31680K), 0.0030000 secs]
2027-01-02T07:10:40.103+0100: Total time for which application threads were stopped: 0.0030000 seconds, Stopping threads took: 0.0001000 seconds
`)

	out, _ = run(t, gclog.Options{PrintHeapAtGC: true, PrintTLAB: true, PrintGCDetails: true}, serial, life(config.Serial)...)
	wantParts(t, out, "{Heap before GC invocations=1 (full 0):\n def new generation   total 9792K, used 9704K",
		"Heap after GC invocations=3 (full 2):\n def new generation   total 9792K, used 0K", "\nTLAB totals: thrds: 2 ",
		"[Operation (Heap Inspection Initiated GC)  13800K->6230K(31680K), 0.0030000 secs]")
}

func TestLegacyCycles(t *testing.T) {
	out, _ := run(t, details, config.Config{Collector: config.CMS}, life(config.CMS)...)
	wantParts(t, out, "[GC (CMS Initial Mark) [1 CMS-initial-mark: 6230K(21888K)] 6230K(31680K), ",
		"[GC (CMS Final Remark) [YG occupancy: 9704 K (9792 K)][Mark, 0.0020000 secs][1 CMS-remark: 6230K(21888K)] ",
		"[CMS-concurrent-sweep-start]\n[CMS-concurrent-sweep: 0.001/0.004 secs] ", "[Full GC (System.gc()) [CMS (concurrent mode interrupted): ")

	out, _ = run(t, gclog.Options{PrintGC: true}, config.Config{Collector: config.G1}, life(config.G1)...)
	wantParts(t, out, "[GC concurrent-mark-start]\n[GC concurrent-mark-end, 0.0040000 secs]\n", "[GC remark, 0.0030000 secs]\n[GC cleanup 13800K->",
		"(G1 Preventive Collection) (mixed) ", "(young) (initial-mark) ", "[GC concurrent-mark-abort]\n")
}

func TestPermGenNames(t *testing.T) {
	for c, parts := range map[config.Collector][]string{
		config.Serial:   {"K), [Perm : 128K->128K(320K)], ", "\n compacting perm gen  total 320K, used 128K ["},
		config.CMS:      {"K), [CMS Perm : 128K->128K(320K)], ", "\n concurrent-mark-sweep perm gen total 320K"},
		config.Parallel: {"K) [PSPermGen: 128K->128K(320K)], ", "\n PSPermGen       total 320K"},
		config.G1:       {"K)], [Perm: 128K->128K(320K)]\n", "\n compacting perm gen  total 320K"},
	} {
		out, _ := run(t, details, config.Config{Collector: c, Permanent: config.Permanent{PermGen: true}}, life(c)...)
		wantParts(t, out, parts...)
		if strings.Contains(out, "Metaspace") {
			t.Errorf("%v mentions Metaspace", c)
		}
	}
}
