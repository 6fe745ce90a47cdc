package flags

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tenure-gc/tenure/config"
)

// reconcile settles the flags that depend on each other.
func (s *Settings) reconcile() (err error) {
	c, x := &s.Config, &s.switches
	if x.machine.aggressive && x.parallel == nil {
		x.parallel = new(true)
	}
	// JDK 17 has no CMS, ParNew or UseParallelOldGC, so to a command line written for it they are unknown flags.
	if x.ignoreUnknown && (isOn(x.serial) || isOn(x.parallel) || isOn(x.g1)) {
		x.cms, x.parNew = nil, nil
		if !isOn(x.parallel) {
			x.parallelOld = nil
		}
	}
	if c.Collector, err = x.collector(); err != nil {
		return err
	}
	if c.Collector.IsParallel() && x.initialSurvivorRatio != 0 {
		// Only the SurvivorRatio that the user gave may raise MinSurvivorRatio.
		g := &c.Generations
		g.MinSurvivorRatio = cmp.Or(g.MinSurvivorRatio, max(g.SurvivorRatio+2, 3))
		g.SurvivorRatio = x.initialSurvivorRatio - 2
	}
	c.Checks.YoungEvery, c.Checks.FullEvery = x.youngALot.every(), x.fullALot.every()
	if x.noSafepointTimeout {
		c.SafepointTimeout = 100 * 365 * 24 * time.Hour
	}
	s.checkRotation()
	return s.narrowVerification()
}

type stress struct {
	on       bool
	interval int
}

func (s stress) every() int {
	if !s.on {
		return 0
	}
	return max(s.interval, 1)
}

func isOn(b *bool) bool  { return b != nil && *b }
func isOff(b *bool) bool { return b != nil && !*b }

func (x *switches) collector() (config.Collector, error) {
	var chosen []config.Collector
	if isOn(x.serial) {
		chosen = append(chosen, config.Serial)
	}
	switch {
	case isOn(x.cms) && isOff(x.parNew):
		chosen = append(chosen, config.CMSSerialYoung)
	case isOn(x.cms):
		chosen = append(chosen, config.CMS)
	case isOn(x.parNew):
		chosen = append(chosen, config.ParNew)
	}
	switch {
	case isOn(x.parallel) && isOff(x.parallelOld):
		chosen = append(chosen, config.ParallelSerialOld)
	case isOn(x.parallel), isOn(x.parallelOld):
		chosen = append(chosen, config.Parallel)
	}
	if isOn(x.g1) {
		chosen = append(chosen, config.G1)
	}
	switch len(chosen) {
	case 0:
		return config.Default, nil
	case 1:
		return chosen[0], nil
	default:
		return config.Default, refuse("Conflicting collector combinations in option list; please refer to the release notes for the combinations allowed")
	}
}

// showCollector is the inverse of collector.
func (x *switches) showCollector(c config.Collector) {
	x.serial, x.g1 = new(c == config.Serial), new(c == config.G1)
	x.cms, x.parNew = new(c.IsCMS()), new(c == config.CMS || c == config.ParNew)
	x.parallel, x.parallelOld = new(c.IsParallel()), new(c == config.Parallel)
}

// checkRotation makes JDK 7's checks, which it reports on stdout.
func (s *Settings) checkRotation() {
	switch log := &s.Log; {
	case !log.UseGCLogFileRotation:
	case log.Xloggc == "" || log.NumberOfGCLogFiles == 0 || log.GCLogFileSize == 0:
		log.UseGCLogFileRotation = false
		fmt.Fprint(s.env.Stdout, "To enable GC log rotation, use -Xloggc:<filename> -XX:+UseGCLogFileRotation "+
			"-XX:NumberOfGCLogFiles=<num_of_files> -XX:GCLogFileSize=<num_of_size>\n"+
			"where num_of_file > 0 and num_of_size > 0\nGC log rotation is turned off\n")
	case log.GCLogFileSize < 8*config.KB:
		log.GCLogFileSize = 8 * config.KB
		fmt.Fprintln(s.env.Stdout, "GCLogFileSize changed to minimum 8K")
	}
}

// checkResolved reports the wishes that the choices made go against.
func (s *Settings) checkResolved(cfg config.Config) error {
	x := &s.switches
	if s.Config.Collector == config.Default && (cfg.Collector == config.G1 && isOff(x.g1) || cfg.Collector == config.Serial && isOff(x.serial)) {
		return &config.Error{Stage: config.Building, Message: "Garbage collector not selected (default collector explicitly disabled)"}
	}
	if g := s.Config.Generations; cfg.Collector == config.G1 && g.OldRatio != 0 && (g.InitialYoung != 0 || g.MaxYoung != 0) {
		s.warnOfSize("-XX:NewSize and -XX:MaxNewSize override -XX:NewRatio")
	}
	const leastWords = 256 // JDK 8's CMS has other units, and takes less
	for i, size := range []config.Bytes{s.Config.Generations.SurvivorBuffer, s.Config.Generations.PromotionBuffer} {
		if size != 0 && size < 8*leastWords && (cfg.Collector == config.G1 || cfg.Collector.IsParallel()) {
			return refuse("%sPLABSize (%d) must be greater than or equal to ergonomic PLAB minimum size (%d)", [...]string{"Young", "Old"}[i], size/8, leastWords)
		}
	}
	if s.given["UseCompressedOops"] != "" && !s.Config.Memory.WideReferences && cfg.Memory.WideReferences {
		s.Warnf("Max heap size too large for Compressed Oops")
	}
	return nil
}
