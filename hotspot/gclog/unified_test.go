package gclog_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/hotspot/gclog"
)

var serial = config.Config{Collector: config.Serial}

func TestUnifiedFollowsTheGrammar(t *testing.T) {
	for _, c := range collectors {
		t.Run(c.String(), func(t *testing.T) {
			events := life(c)
			out, errs := run(t, xlog("-Xlog:all=trace,gc+alloc=trace"), config.Config{Collector: c}, events...)
			unifiedGrammar.check(t, out)
			wantText(t, errs, "")

			steps := 0
			for _, e := range events {
				if p, ok := e.(event.Pause); ok {
					steps += len(p.Steps)
				}
			}
			out, _ = run(t, xlog("-Xlog:gc"), config.Config{Collector: c}, events...)
			if strings.Count(out, ") Pause ") != steps || strings.Count(out, "M) 3.000ms\n") != steps {
				t.Errorf("want %d pauses of 3 ms in:\n%s", steps, out)
			}
		})
	}
}

func TestUnifiedSerial(t *testing.T) {
	out, _ := run(t, xlog("-Xlog:gc*,gc+init=off,safepoint"), serial,
		pause(150*ms, step(1, event.Young, event.AllocationFailure, event.PromotionFailed), step(2, event.Full, event.AllocationFailure, event.NoFailure)),
		event.Exit{Stamp: at(207 * ms), Usage: usage(174, 0, 6426)})
	wantText(t, out, `
[0.000s][info][gc] Using Serial
[0.150s][info][gc,start] GC(1) Pause Young (Allocation Failure)
[0.153s][info][gc,promotion] GC(1) Promotion failed
[0.153s][info][gc,heap     ] GC(1) DefNew: 9704K(9792K)->1088K(9792K) Eden: 8704K(8704K)->0K(8704K) From: 1000K(1088K)->1088K(1088K)
[0.153s][info][gc,heap     ] GC(1) Tenured: 4096K(21888K)->5000K(21888K)
[0.153s][info][gc,metaspace] GC(1) Metaspace: 128K(320K)->128K(320K)
[0.153s][info][gc          ] GC(1) Pause Young (Allocation Failure) 13M->5M(30M) 3.000ms
[0.153s][info][gc,cpu      ] GC(1) User=0.02s Sys=0.01s Real=0.00s
[0.153s][info][gc,start    ] GC(2) Pause Full (Allocation Failure)
[0.153s][info][gc,phases,start] GC(2) Mark
[0.155s][info][gc,phases      ] GC(2) Mark 2.000ms
[0.156s][info][gc,heap        ] GC(2) DefNew: 9704K(9792K)->0K(9792K) Eden: 8704K(8704K)->0K(8704K) From: 1000K(1088K)->0K(1088K)
[0.156s][info][gc,heap        ] GC(2) Tenured: 4096K(21888K)->6230K(21888K)
[0.156s][info][gc,metaspace   ] GC(2) Metaspace: 128K(320K)->128K(320K)
[0.156s][info][gc             ] GC(2) Pause Full (Allocation Failure) 13M->6M(30M) 3.000ms
[0.156s][info][gc,cpu         ] GC(2) User=0.02s Sys=0.01s Real=0.00s
[0.156s][info][safepoint      ] Safepoint "GenCollectForAllocation", Time since last: 150000000 ns, Reaching safepoint: 100000 ns, Cleanup: 0 ns, At safepoint: 5900000 ns, Total: 6000000 ns
[0.207s][info][gc,heap,exit   ] Heap
[0.207s][info][gc,heap,exit   ]  def new generation   total 9792K, used 174K [0x00000000fe000000, 0x00000000feaa0000, 0x00000000feaa0000)
[0.207s][info][gc,heap,exit   ]   eden space 8704K,   1% used [0x00000000fe000000, 0x00000000fe02b800, 0x00000000fe880000)
[0.207s][info][gc,heap,exit   ]   from space 1088K,   0% used [0x00000000fe880000, 0x00000000fe880000, 0x00000000fe990000)
[0.207s][info][gc,heap,exit   ]   to   space 1088K,   0% used [0x00000000fe990000, 0x00000000fe990000, 0x00000000feaa0000)
[0.207s][info][gc,heap,exit   ]  tenured generation   total 21888K, used 6426K [0x00000000feaa0000, 0x0000000100000000, 0x0000000100000000)
[0.207s][info][gc,heap,exit   ]    the space 21888K,  29% used [0x00000000feaa0000, 0x00000000ff0e6800, 0x00000000ff0e6a00, 0x0000000100000000)
[0.207s][info][gc,heap,exit   ]  Metaspace       used 128K, committed 320K, reserved 65536K
`)
}

func TestUnifiedDetails(t *testing.T) {
	out, _ := run(t, xlog("-Xlog:gc+age=trace,gc+tlab=trace,gc+ref=debug,gc+phases=debug::none"), serial, youngPause(7))
	wantText(t, out, `
GC(7) TLAB: gc thread: 0x0000000000000001 [id:  1] desired_size: 88KB slow allocs: 2  refill waste: 1408B alloc: 0.50000     4352KB refills: 45 waste  1.0% gc: 0B slow: 40960B
GC(7) TLAB: gc thread: 0x0000000000000002 [id:  2] desired_size: 88KB slow allocs: 0  refill waste: 0B alloc: 0.00000        0KB refills: 1 waste 50.0% gc: 45056B slow: 0B
GC(7) TLAB totals: thrds: 2  refills: 46 max: 45 slow allocs: 2 max 2 waste:  2.1% gc: 45056B max: 45056B slow: 40960B max: 40960B
GC(7)   Handles 1.000ms
GC(7) Mark 2.000ms
GC(7) Ref Counts: Soft: 1 Weak: 2 Final: 3 Phantom: 4
GC(7) Desired survivor size 557056 bytes, new threshold 2 (max threshold 15)
GC(7) Age table with threshold 2 (max threshold 15)
GC(7) - age   1:       1000 bytes,       1000 total
GC(7) - age   3:         24 bytes,       1024 total
GC(7) TLAB new size: thread: 0x0000000000000001 [id:  1] refills 50  alloc: 0.500000 desired_size: 11264 -> 10240
GC(7) TLAB new size: thread: 0x0000000000000002 [id:  2] refills 50  alloc: 0.000000 desired_size: 11264 -> 0
`)
}

func TestUnifiedNamesEachCollector(t *testing.T) {
	cms := []string{
		"Using Concurrent Mark Sweep\n", " CMS: 4096K", "GC(4) Pause Initial Mark 13M", "GC(4) Pause Remark 13M",
		"GC(4) Concurrent Sweep\nGC(4) Concurrent Sweep 4.000ms\n", "GC(5) Concurrent mode failure", `"CMS_Final_Remark"`,
	}
	for c, parts := range map[config.Collector][]string{
		config.ParNew:            {"Using ParNew\n", " ParNew: ", " Tenured: ", " par new generation "},
		config.Parallel:          {"Using Parallel\n", " PSYoungGen: ", " ParOldGen: ", `"ParallelGCSystemGC"`},
		config.ParallelSerialOld: {"Using Parallel\n", " PSOldGen: "},
		config.CMS:               append([]string{" ParNew: "}, cms...),
		config.CMSSerialYoung:    append([]string{" DefNew: "}, cms...),
		config.G1: {
			"Heap Region Size: 1M\n", "GC(0) Pause Young (Normal) (Alloc", "GC(0) Using 1 workers of 2 for evacuation\nGC(0)   Mark: 2.0ms\n" +
				"GC(0) Eden regions: 8->0(8)\nGC(0) Survivor regions: 0->1(1)\nGC(0) Old regions: 4->4\n",
			"GC(1) To-space exhausted", "GC(4) Concurrent Mark Cycle 4.000ms", "GC(4) Pause Cleanup 13M", "GC(5) Pause Young (Prepare Mixed)",
			"GC(6) Pause Young (Mixed) (G1 Preventive Collection)", "GC(7) Pause Young (Concurrent Start)", "GC(8) Concurrent Mark Abort",
		},
	} {
		out, _ := run(t, xlog("-Xlog:::none"), config.Config{Collector: c}, life(c)...)
		wantParts(t, out, parts...)
	}
}

func TestCompressedOopsModes(t *testing.T) {
	for want, e := range map[string]event.Init{
		"": {Mode: event.Wide},
		"Heap address: 0x00000000fc000000, size: 64 MB, Compressed Oops mode: 32-bit\n": {Address: 0xfc000000, Size: 64 * mb},
		"Heap address: 0x000000077fe00000, size: 2050 MB, Compressed Oops mode: Zero based, Oop shift amount: 3\n": {
			Mode: event.ZeroBased, Address: 0x77fe00000, Size: 2050 * mb, Shift: 3,
		},
		"Protected page at the reserved heap base: 0x0000001000000000 / 2097152 bytes\n" +
			"Heap address: 0x0000001000200000, size: 31744 MB, Compressed Oops mode: Non-zero disjoint base: 0x0000001000000000, Oop shift amount: 3\n": {
			Mode: event.Based, Address: 0x1000200000, Size: 31744 * mb, Base: 0x1000000000, Shift: 3, Protected: 2 * mb,
		},
		"Heap address: 0x0000000a00200000, size: 64 MB, Compressed Oops mode: Non-zero based: 0x0000000a00000000, Oop shift amount: 3\n": {
			Mode: event.Based, Address: 0xa00200000, Size: 64 * mb, Base: 0xa00000000, Shift: 3,
		},
	} {
		opts := xlog("-Xlog:gc+heap+coops=debug::none")
		opts.PrintCompressedOopsMode = true
		var out strings.Builder
		open(t, opts, &out, &out).Listen(e)
		wantText(t, out.String(), want+strings.Replace(want, "Heap address", "heap address", 1))
	}
}

func TestDecorators(t *testing.T) {
	host, err := os.Hostname()
	if err != nil {
		t.Fatal(err)
	}
	out, _ := run(t, xlog("-Xlog:gc=warning::TAGS,l,ti,p,hn,un,tn,um,tm,u,utc,t"), serial, event.Dropped{Stamp: at(1500 * ms), Count: 3})
	wantParts(t, out, fmt.Sprintf("[2027-01-02T07:10:41.500+0100][2027-01-02T06:10:41.500+0000][1.500s][1798870241500ms][1500ms]"+
		"[1798870241500000000ns][1500000000ns][%s][%d][%[2]d][warning][gc] 3 events", host, os.Getpid()))
}

func TestWarningsShowByDefault(t *testing.T) {
	events := []event.Event{
		youngPause(0),
		event.SlowSafepoint{Stamp: at(10 * time.Second), Waited: 10 * time.Second, Mutators: []int{2, 5}, Stacks: "goroutine 7:\n\tmain.go:3\n"},
		event.Dropped{Stamp: at(10 * time.Second), Count: 12},
	}
	out, _ := run(t, gclog.Options{}, serial, events...)
	wantParts(t, out, "[10.000s][warning][safepoint] A pause has waited 10.000s for mutators [2 5] ",
		"\n[10.000s][warning][safepoint] # goroutine 7:\n[10.000s][warning][safepoint] # \tmain.go:3\n[10.000s][warning][gc       ] 12 events")
	if n := len(lines(out)); n != 4 {
		t.Errorf("got %d lines, want the 4 of the warnings", n)
	}
	out, _ = run(t, xlog("-Xlog:disable"), serial, events...)
	wantText(t, out, "")
}

func TestNamesCannotForgeLines(t *testing.T) {
	const name = "x\nFORGED\rFORGED\u2028FORGED\x1b[2K\x85"
	for _, c := range []config.Collector{config.CMS, config.G1} {
		events := []event.Event{event.Allocation{Stamp: at(0), Layout: name}}
		for _, kind := range []event.Kind{event.Young, event.Full, event.Remark, event.Operation} {
			s := step(0, kind, name, event.NoFailure)
			s.Phases[0].Name, s.Phases[1].Name = name, name
			events = append(events, pause(0, s))
		}
		opts := xlog("-Xlog:all=trace,gc+alloc=trace")
		opts.PrintGCDetails = true
		out, _ := run(t, opts, config.Config{Collector: c}, events...)
		wantParts(t, out, `layout: "x\nFORGED\rFORGED\u2028FORGED\x1b[2K\x85"`, `[x\nFORGED`)
		if strings.Contains(out, "\nFORGED") || strings.ContainsAny(out, "\r\u2028\x1b") || !utf8.ValidString(out) {
			t.Errorf("a name escaped its line:\n%s", out)
		}
	}
}
