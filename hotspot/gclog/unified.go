package gclog

import (
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
)

// unified writes JDK 17's log.
type unified struct {
	*heap
	outputs     []*output
	collections collections
	histograms  histograms
	resumed     time.Time // when the last pause ended

	// These two apply to the lines being written.
	now    time.Time
	prefix string // "GC(n) ", or empty
}

func (u *unified) enabled(l level, tags tagSet) bool {
	for _, o := range u.outputs {
		if l >= o.levels[tags] {
			return true
		}
	}
	return false
}

// printf logs one line, whatever the arguments hold.
func (u *unified) printf(l level, tags tagSet, format string, args ...any) {
	if !u.enabled(l, tags) {
		return
	}
	text := oneLine(fmt.Sprintf(format, args...))
	for _, o := range u.outputs {
		if l >= o.levels[tags] {
			o.decorators.print(o.sink, record{u.now, u.uptime(u.now), l, tags})
			o.sink.printf("%s%s\n", u.prefix, text)
		}
	}
}

func (u *unified) lines(l level, tags tagSet, lines ...string) {
	for _, line := range lines {
		u.printf(l, tags, "%s", line)
	}
}

func (u *unified) setID(id int) { u.prefix = fmt.Sprintf("GC(%d) ", id) }

func (u *unified) log(e event.Event) {
	u.now, u.prefix = e.Time(), ""
	switch e := e.(type) {
	case event.Init:
		u.resumed = e.At
		u.start()
	case event.Pause:
		u.pause(e)
	case event.Concurrent:
		u.concurrent(e)
	case event.GivenUp:
		u.printf(info, safepoint, "Attempt to stop the world given up after %d ns", e.Duration)
	case event.Stall:
		u.printf(info, gc, "Allocation Stall (%s, mutator %d) %.3fms", e.For, e.Mutator, e.Duration.Seconds()*1000)
	case event.Periodic:
		u.periodic(e)
	case event.Allocation:
		u.printf(trace, gcAlloc, "Allocation: mutator: %d path: %s size: %dB layout: %q", e.Mutator, pathNames[e.Path], e.Size, e.Layout)
	case event.SlowSafepoint:
		u.slowSafepoint(e)
	case event.Dropped:
		u.printf(warning, gc, "%d events are missing here: the log was written more slowly than they came", e.Count)
	case event.Exit:
		u.printf(info, gcHeapExit, "Heap")
		u.lines(info, gcHeapExit, u.summary(e.Usage, jdk17)...)
	}
}

var pathNames = map[event.Path]string{
	event.InTLAB:      "TLAB",
	event.Refill:      "refill",
	event.OutsideTLAB: "outside",
	event.InPermanent: "permanent",
}

func (u *unified) start() {
	cfg := u.cfg
	u.printf(debug, gcHeap, "Minimum heap %d  Initial heap %d  Maximum heap %d", cfg.MinHeap, cfg.InitialHeap, cfg.MaxHeap)
	u.printf(info, gc, "Using %s", u.using)
	u.lines(debug, gcHeapCoops, u.addressLines("Heap")...)

	setting := func(name, value string) { u.printf(info, gcInit, "%s: %s", name, value) }
	feature := func(name string, on bool, detail string) {
		if on {
			setting(name, "Enabled"+detail)
		} else {
			setting(name, "Disabled")
		}
	}
	setting("Version", "Tenure ("+runtime.Version()+")")
	setting("CPUs", fmt.Sprintf("%d total, %d available", runtime.NumCPU(), cfg.Machine.CPUs))
	setting("Memory", wholeSize(cfg.Machine.RAM))
	feature("Large Page Support", u.init.HugePages, " (Transparent)")
	feature("NUMA Support", cfg.Memory.NUMA, "")
	if cfg.Memory.NUMA {
		setting("NUMA Nodes", fmt.Sprint(u.init.Nodes))
	}
	feature("Compressed Oops", u.init.Mode != event.Wide, " ("+u.referenceMode()+")")
	if u.isG1() {
		setting("Heap Region Size", exactSize(cfg.G1.RegionSize))
	}
	setting("Heap Min Capacity", exactSize(cfg.MinHeap))
	setting("Heap Initial Capacity", exactSize(cfg.InitialHeap))
	setting("Heap Max Capacity", exactSize(cfg.MaxHeap))
	feature("Pre-touch", cfg.Memory.PreTouch, "")
	if cfg.Collector != config.Serial {
		setting("Parallel Workers", fmt.Sprint(*cfg.Workers))
	}
	if u.isG1() {
		setting("Concurrent Workers", fmt.Sprint(cfg.G1.ConcurrentWorkers))
		feature("Periodic GC", cfg.G1.PeriodicInterval > 0, "")
		if cfg.G1.PeriodicInterval > 0 {
			setting("Periodic GC Interval", fmt.Sprintf("%dms", cfg.G1.PeriodicInterval.Milliseconds()))
		}
	}
}

// JDK 17 has no CMS, so its phases have the names that JDK 9 to 13 gave them.
var (
	cmsPhases = map[event.ConcurrentPhase]string{
		event.Mark:     "Mark",
		event.Preclean: "Preclean",
		event.Sweep:    "Sweep",
		event.Reset:    "Reset",
	}
	g1Phases = map[event.ConcurrentPhase]string{
		event.Cycle:    "Mark Cycle",
		event.Mark:     "Mark",
		event.Preclean: "Preclean",
		event.Rebuild:  "Rebuild Remembered Sets",
		event.Reset:    "Cleanup for Next Mark",
	}
)

func (u *unified) concurrent(c event.Concurrent) {
	name, tags := cmsPhases[c.Phase], gc
	if u.isG1() {
		name = g1Phases[c.Phase]
		if c.Phase != event.Cycle {
			tags = gcMarking
		}
	}
	if name == "" {
		return
	}
	u.setID(c.ID)
	if !c.Done {
		u.printf(info, tags, "Concurrent %s", name)
		return
	}
	if c.Aborted && c.Phase == event.Cycle {
		u.printf(info, gcMarking, "Concurrent Mark Abort")
	}
	u.printf(info, tags, "Concurrent %s %.3fms", name, millis(c.Wall))
	if u.isCMS() {
		u.cpu(c.CPU, c.Wall)
	}
}

func (u *unified) cpu(c event.CPU, wall time.Duration) {
	u.printf(info, gcCPU, "User=%.2fs Sys=%.2fs Real=%.2fs", c.User.Seconds(), c.System.Seconds(), wall.Seconds())
}

func (u *unified) periodic(p event.Periodic) {
	u.printf(debug, gcPeriodic, "Checking for periodic GC.")
	switch p.Outcome {
	case event.PeriodicCollects: // the pause that follows says so
	case event.PeriodicTooSoon:
		u.printf(debug, gcPeriodic, "Last GC occurred %dms before which is below threshold %dms. Skipping.", p.Idle.Milliseconds(), p.Interval.Milliseconds())
	case event.PeriodicTooBusy:
		u.printf(debug, gcPeriodic, "Load %1.2f is higher than threshold %1.2f. Skipping.", p.Load, p.MaxLoad)
	case event.PeriodicMarking:
		u.printf(debug, gcPeriodic, "Concurrent cycle in progress. Skipping.")
	}
}

func (u *unified) slowSafepoint(s event.SlowSafepoint) {
	u.printf(warning, safepoint, "A pause has waited %.3fs for mutators %v to reach a safepoint. Code inside Do must allocate or poll, and may block only under Blocking or Lock.",
		s.Waited.Seconds(), s.Mutators)
	for line := range strings.Lines(s.Stacks) {
		// The mark keeps these apart from real lines in a log without decorators.
		u.printf(warning, safepoint, "# %s", strings.TrimSuffix(line, "\n"))
	}
}
