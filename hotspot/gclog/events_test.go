package gclog_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/hotspot/gclog"
)

const (
	kb = config.KB
	mb = config.MB
	ms = time.Millisecond
)

var (
	start      = time.Date(2027, 1, 2, 7, 10, 40, 0, time.FixedZone("", 3600))
	collectors = []config.Collector{
		config.Serial, config.ParNew, config.Parallel, config.ParallelSerialOld, config.CMS, config.CMSSerialYoung, config.G1,
	}
	initEvent = event.Init{Stamp: at(0), Address: 0xfe000000, Size: 32 * mb}
)

func at(uptime time.Duration) event.Stamp { return event.Stamp{At: start.Add(uptime)} }

func resolve(t *testing.T, cfg config.Config) config.Config {
	t.Helper()
	cfg.MaxHeap, cfg.InitialHeap, cfg.Workers = 32*mb, 32*mb, new(2)
	cfg, err := cfg.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func xlog(options ...string) gclog.Options { return gclog.Options{Xlog: options} }

// run logs an Init and then events.
func run(t *testing.T, opts gclog.Options, cfg config.Config, events ...event.Event) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	log, err := gclog.Open(opts, resolve(t, cfg), &out, &errs)
	if err != nil {
		t.Fatal(err)
	}
	log.Listen(initEvent)
	for _, e := range events {
		log.Listen(e)
	}
	if err := log.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String(), errs.String()
}

// usage is a heap laid out as JDK 17's Serial lays out 32 MB. Sizes are in KB.
func usage(eden, from, old event.Bytes) event.Usage {
	return event.Usage{
		Eden:      event.Space{Start: 0xfe000000, Used: eden * kb, Capacity: 8704 * kb, Regions: int(eden / 1024)},
		From:      event.Space{Start: 0xfe880000, Used: from * kb, Capacity: 1088 * kb, Regions: int(from / 1024)},
		To:        event.Space{Start: 0xfe990000, Capacity: 1088 * kb},
		Young:     event.Space{Start: 0xfe000000, Capacity: 10880 * kb, Reserved: 10880 * kb},
		Old:       event.Space{Start: 0xfeaa0000, Used: old * kb, Capacity: 21888 * kb, Reserved: 21888 * kb, Regions: int(old / 1024)},
		Permanent: event.Space{Start: 0x100000000, Used: 128 * kb, Capacity: 320 * kb, Reserved: 64 * mb},
		Used:      (eden + from + old) * kb,
		Capacity:  31680 * kb,
	}
}

// step takes 3 ms. [pause] gives it its times.
func step(id int, kind event.Kind, cause event.Cause, failure event.Failure) event.Step {
	s := event.Step{
		ID: id, Kind: kind, Cause: cause, Failure: failure, Duration: 3 * ms, Workers: 1,
		CPU:    event.CPU{User: 20 * ms, System: 10 * ms},
		Before: usage(8704, 1000, 4096), After: usage(0, 0, 6230),
		Phases:     []event.Phase{{Name: "Mark", Duration: 2 * ms}, {Name: "Handles", Duration: ms, Detail: true}},
		References: event.References{Soft: 1, Weak: 2, Final: 3, Phantom: 4},
	}
	if kind.IsYoung() {
		s.After = usage(0, 1088, 5000)
		s.Tenuring = &event.Tenuring{Desired: 544 * kb, Threshold: 2, MaxThreshold: 15, Ages: [16]event.Bytes{1: 1000, 3: 24}}
		s.TLABs = []event.TLAB{
			{Mutator: 1, Desired: 88 * kb, NextDesired: 80 * kb, WasteLimit: 1408, Share: 0.5, Allocated: 4000 * kb, Refills: 45, Outside: 2, RefillWaste: 40 * kb},
			{Mutator: 2, Desired: 88 * kb, Allocated: 88 * kb, Refills: 1, PauseWaste: 44 * kb},
		}
	}
	return s
}

func pause(uptime time.Duration, steps ...event.Step) event.Pause {
	p := event.Pause{Stamp: at(uptime), TimeToStop: ms / 10, Steps: steps}
	for i := range steps {
		steps[i].Stamp = at(uptime + p.Duration)
		for j := range steps[i].Phases {
			steps[i].Phases[j].Stamp = steps[i].Stamp
		}
		p.Duration += steps[i].Duration
	}
	return p
}

func youngPause(id int) event.Pause {
	return pause(100*ms, step(id, event.Young, event.AllocationFailure, event.NoFailure))
}

func concurrent(phases ...event.ConcurrentPhase) []event.Event {
	var events []event.Event
	for _, p := range phases {
		events = append(events,
			event.Concurrent{Stamp: at(200 * ms), ID: 4, Phase: p},
			event.Concurrent{Stamp: at(204 * ms), ID: 4, Phase: p, Done: true, Wall: 4 * ms, Active: ms})
	}
	return events
}

// life is every kind of event that a heap with collector c sends.
func life(c config.Collector) []event.Event {
	plain := func(id int, kind event.Kind, cause event.Cause) event.Pause {
		return pause(200*ms, step(id, kind, cause, event.NoFailure))
	}
	events := []event.Event{
		event.Allocation{Stamp: at(ms), Mutator: 1, Path: event.Refill, Layout: "Node", Size: 24},
		youngPause(0),
		pause(150*ms, step(1, event.Young, event.AllocationFailure, event.PromotionFailed), step(2, event.Full, event.AllocationFailure, event.NoFailure)),
		plain(3, event.Full, event.Explicit),
		plain(3, event.Operation, event.HeapInspection),
	}
	switch {
	case c.IsCMS():
		events = slices.Concat(events, concurrent(event.Cycle, event.Mark, event.Preclean, event.Sweep, event.Reset), []event.Event{
			plain(4, event.InitialMark, event.CMSInitialMark),
			plain(4, event.Remark, event.CMSFinalRemark),
			pause(300*ms, step(5, event.Full, event.AllocationFailure, event.ConcurrentModeFailure)),
			pause(310*ms, step(6, event.Full, event.Explicit, event.ConcurrentModeInterrupted)),
		})
	case c == config.G1:
		events = slices.Concat(events, concurrent(event.Cycle, event.Mark, event.Preclean, event.Rebuild, event.Reset), []event.Event{
			plain(4, event.Remark, event.NoCause),
			plain(4, event.Cleanup, event.NoCause),
			plain(5, event.YoungPrepareMixed, event.G1Evacuation),
			plain(6, event.YoungMixed, event.G1Preventive),
			plain(7, event.YoungConcurrentStart, event.G1Humongous),
			event.Concurrent{Stamp: at(300 * ms), ID: 8, Phase: event.Cycle, Done: true, Aborted: true},
			event.Periodic{Stamp: at(310 * ms), Outcome: event.PeriodicTooSoon, Idle: 66 * ms, Interval: 200 * ms},
			event.Periodic{Stamp: at(320 * ms), Outcome: event.PeriodicTooBusy, Load: 3, MaxLoad: 1.5},
			event.Periodic{Stamp: at(330 * ms), Outcome: event.PeriodicMarking},
		})
	}
	return append(events, event.Exit{Stamp: at(400 * ms), Usage: usage(174, 0, 6426)})
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if want = strings.TrimPrefix(want, "\n"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func wantParts(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}
