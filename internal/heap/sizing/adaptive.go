package sizing

import (
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// adaptiveWeight is how much the newest collection counts.
const adaptiveWeight = 0.25

// Adaptive steers the generations toward three goals, each only while those
// before it are met: the pause goal, the time ratio, and a small footprint.
type Adaptive struct {
	cfg *config.Config

	// Eden and Survivor are the sizes wanted, before rounding.
	Eden, Survivor mem.Bytes
	Threshold      int

	youngPause, fullPause Average // seconds
	youngCost, fullCost   Average // fractions of the time between collections
	survived              Average
	ageing                Ageing
}

// NewAdaptive starts from the sizes that the configuration gives.
func NewAdaptive(cfg *config.Config) *Adaptive {
	a := &Adaptive{cfg: cfg, Threshold: *cfg.Generations.InitialTenuringThreshold}
	a.Eden, a.Survivor = cfg.Generations.Split(cfg.Generations.InitialYoung, cfg.Collector)
	return a
}

// A Collection is what the policy is told of one.
type Collection struct {
	Pause time.Duration
	// Interval runs from the end of the last collection of the same kind to the
	// end of this one.
	Interval time.Duration
}

func (c Collection) cost() float64 { return c.Pause.Seconds() / max(c.Interval, c.Pause, 1).Seconds() }

// A YoungCollection adds what became of the young objects.
type YoungCollection struct {
	Collection
	Survived, Promoted mem.Bytes
	Overflowed         bool // the survivor space was too small
	// Persistence is the share of the last collection's survivors that this one
	// found still alive, or negative if there were none.
	Persistence float64
}

// AfterYoung revises the young sizes and the tenuring threshold.
func (a *Adaptive) AfterYoung(c YoungCollection) {
	gens := &a.cfg.Generations
	a.youngPause.Add(c.Pause.Seconds(), adaptiveWeight)
	a.youngCost.Add(c.cost(), adaptiveWeight)

	need := c.Survived
	if c.Overflowed {
		need += c.Promoted
	}
	a.survived.Add(float64(need), adaptiveWeight)
	a.Survivor = mem.Bytes(a.survived.Padded(3))

	a.ageing.Learn(gens, c.Persistence)
	switch most := *gens.MaxTenuringThreshold; {
	case most == 0 || most > 15:
		a.Threshold = most
	case a.ageing.IsFutile():
		a.Threshold, a.Survivor, a.survived = 1, 0, Average{}
	case c.Overflowed:
		a.Threshold = max(1, a.Threshold-1)
	default:
		a.Threshold = min(most, a.Threshold+1)
	}

	a.Eden = a.steer(a.Eden, &a.youngPause, c.Pause)
	grain := a.cfg.Collector.Grain()
	// Survivor spaces grow at eden's expense, which makes young collections dearer
	// to make full ones rarer.
	most := gens.MaxYoung / mem.Bytes(gens.MinSurvivorRatio)
	if a.fullCost.Mean <= a.youngCost.Mean && a.Eden+2*a.Survivor > gens.MaxYoung {
		_, usual := gens.Split(gens.MaxYoung, a.cfg.Collector)
		most = min(most, usual)
	}
	a.Survivor = max(grain, min(a.Survivor, most))
	a.Eden = max(grain, min(a.Eden, mem.Less(gens.MaxYoung, 2*a.Survivor)))
}

// AfterFull returns the free space that old should have, given what it has.
func (a *Adaptive) AfterFull(c Collection, free mem.Bytes) mem.Bytes {
	a.fullPause.Add(c.Pause.Seconds(), adaptiveWeight)
	a.fullCost.Add(c.cost(), adaptiveWeight)
	return a.steer(free, &a.fullPause, c.Pause)
}

// steer returns the next size of a space whose collections take the given pauses.
func (a *Adaptive) steer(size mem.Bytes, pauses *Average, last time.Duration) mem.Bytes {
	goal := a.cfg.Sizing.PauseGoal.Seconds()
	switch pause := min(pauses.Padded(1), last.Seconds()*2); {
	case goal > 0 && pause > goal:
		return mem.Bytes(float64(size) * max(0.5, min(0.95, goal/pause)))
	case a.youngCost.Mean+a.fullCost.Mean > 1/float64(1+*a.cfg.Sizing.TimeRatio):
		if goal > 0 {
			return mem.Bytes(float64(size) * min(2, goal/max(pause, last.Seconds(), 1e-9)))
		}
		return size * 2
	}
	return size - size/20
}

// Overhead notices a heap that is all but full, and spends its time collecting.
type Overhead struct{ count int }

// overheadRun is how many full collections in a row must be over the limit.
const overheadRun = 5

// Note takes a full collection that an allocation caused, with the free and the
// greatest size of old and eden together. It reports whether the limit is
// exceeded, and then starts counting again.
func (o *Overhead) Note(cfg *config.Sizing, c Collection, free, most mem.Bytes) bool {
	if cfg.NoOverheadLimit || c.cost()*100 <= float64(*cfg.OverheadTimePercent) || free*100 >= most*mem.Bytes(*cfg.OverheadFreePercent) {
		o.count = 0
		return false
	}
	o.count = (o.count + 1) % overheadRun
	return o.count == 0
}

// IsNear reports whether the next collection could exceed the limit, and so
// should clear soft references.
func (o *Overhead) IsNear() bool { return o.count == overheadRun-1 }
