package hotspot

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/hotspot/internal/perfdata"
	"github.com/tenure-gc/tenure/internal/process"
	"github.com/tenure-gc/tenure/monitor"
)

// causeRoom is above the length of any [event.Cause].
const causeRoom = 79

func causeCounter(cause event.Cause) perfdata.Counter {
	return perfdata.Text("sun.gc.cause", string(cause), causeRoom)
}

// withCause returns the counters of before a pause, as they are during it.
func withCause(counters []perfdata.Counter, cause event.Cause) []perfdata.Counter {
	counters = slices.Clone(counters)
	counters[slices.Index(counters, causeCounter(event.NoCause))] = causeCounter(cause)
	return counters
}

// saveCounters obeys PerfDataSaveToFile and PerfDataSaveFile.
func (vm *VM) saveCounters() {
	tools := vm.Tools()
	if tools.NoCounters || !tools.SaveCounters && tools.CounterPath == "" {
		return
	}
	path := withPID(cmp.Or(tools.CounterPath, "hsperfdata_%p"))
	if err := os.WriteFile(path, perfdata.Encode(vm.counters()), 0o600); err != nil {
		vm.settings.Load().Warnf("Could not create Perfdata save file: %v", err)
	}
}

// A counterList gathers counters under HotSpot's names.
type counterList struct {
	all     []perfdata.Counter
	started time.Time
	// padding is added to each capacity. jstat prints "-" for a share of nothing, and
	// G1's spaces are often empty.
	padding tenure.Bytes
}

// counters returns the same counters in the same order each time.
func (vm *VM) counters() []perfdata.Counter {
	s, cfg := monitor.Read(vm.Heap), vm.Config()
	c := counterList{all: make([]perfdata.Counter, 0, 96), started: vm.Placement().At}
	attachable := "1"
	if vm.Tools().NoAttach {
		attachable = "0"
	}
	c.constant("sun.rt.javaCommand", vm.Program.Command)
	c.constant("java.rt.vmArgs", strings.Join(vm.Program.Options, " "))
	c.constant("java.rt.vmFlags", "")
	c.constant("java.property.java.vm.name", vmName)
	c.constant("java.property.java.vm.version", process.Version())
	c.constant("sun.rt.jvmCapabilities", attachable+strings.Repeat("0", 63))
	c.number("sun.rt.createVmBeginTime", perfdata.None, c.started.UnixMilli())
	c.number("sun.os.hrt.frequency", perfdata.Hertz, int64(time.Second))
	c.ticks("sun.os.hrt.ticks", s.Uptime)

	// These are read between pauses. See withCause.
	c.all = append(c.all, causeCounter(event.NoCause), perfdata.Text("sun.gc.lastCause", string(s.LastCause), causeRoom))
	c.collector("sun.gc.collector.0", s.Collectors[0].Name, &s.Young)
	c.collector("sun.gc.collector.1", s.Collectors[1].Name, &s.Full)
	if cfg.Collector == config.G1 || cfg.Collector.IsCMS() {
		c.collector("sun.gc.collector.2", "Concurrent cycle pauses", &s.CyclePauses)
	}
	c.number("sun.gc.policy.tenuringThreshold", perfdata.None, int64(s.Tenuring.Threshold))
	c.number("sun.gc.policy.maxTenuringThreshold", perfdata.None, int64(s.Tenuring.MaxThreshold))
	c.bytes("sun.gc.policy.desiredSurvivorSize", s.Tenuring.Desired)

	c.generation("sun.gc.metaspace", 0, s.Usage.Permanent)
	c.bytes("sun.gc.metaspace.used", s.Usage.Permanent.Used)
	// As in a JVM without compressed class pointers.
	c.generation("sun.gc.compressedclassspace", 0, event.Space{})
	c.bytes("sun.gc.compressedclassspace.used", 0)
	c.generations(&s, &cfg)
	return c.all
}

func (c *counterList) generations(s *monitor.Snapshot, cfg *config.Config) {
	const youngName, oldName = "sun.gc.generation.0", "sun.gc.generation.1"
	u, old := &s.Usage, s.Usage.Pool(event.OldPool)
	leastYoung, leastOld := min(cfg.Generations.InitialYoung, u.Young.Capacity), min(cfg.Generations.InitialOld, old.Capacity)
	s0, s1 := u.From, u.To
	if cfg.Collector == config.G1 {
		c.padding, leastYoung, leastOld = 8, 0, 0
	}
	if s0.Start >= s1.Start { // G1's survivors are all in S1
		s0, s1 = s1, s0
	}
	c.generation(youngName, leastYoung, u.Young)
	c.number(youngName+".spaces", perfdata.None, 3)
	c.space(youngName+".space.0", "eden", u.Eden)
	c.space(youngName+".space.1", "s0", s0)
	c.space(youngName+".space.2", "s1", s1)
	c.generation(oldName, leastOld, old)
	c.number(oldName+".spaces", perfdata.None, 1)
	c.space(oldName+".space.0", "old", old)
}

func (c *counterList) generation(name string, least tenure.Bytes, s event.Space) {
	c.bytes(name+".minCapacity", least+c.padding)
	c.capacities(name, s)
}

func (c *counterList) space(name, title string, s event.Space) {
	c.constant(name+".name", title)
	c.bytes(name+".used", s.Used)
	c.capacities(name, s)
}

func (c *counterList) capacities(name string, s event.Space) {
	c.bytes(name+".capacity", s.Capacity+c.padding)
	c.bytes(name+".maxCapacity", s.Reserved+c.padding)
}

func (c *counterList) collector(name, title string, t *event.Tally) {
	var entry time.Duration
	if t.Count > 0 {
		entry = t.Last.At.Sub(c.started)
	}
	c.constant(name+".name", title)
	c.number(name+".invocations", perfdata.Events, int64(t.Count))
	c.ticks(name+".time", t.Time)
	c.ticks(name+".lastEntryTime", entry)
	c.ticks(name+".lastExitTime", entry+t.Last.Duration)
}

func (c *counterList) constant(name, text string) {
	c.all = append(c.all, perfdata.Constant(name, text))
}

func (c *counterList) number(name string, units perfdata.Units, n int64) {
	c.all = append(c.all, perfdata.Number(name, units, n))
}

func (c *counterList) bytes(name string, n tenure.Bytes)  { c.number(name, perfdata.Bytes, int64(n)) }
func (c *counterList) ticks(name string, d time.Duration) { c.number(name, perfdata.Ticks, int64(d)) }
