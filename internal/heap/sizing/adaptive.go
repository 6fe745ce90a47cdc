package sizing

import (
	"cmp"
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// Adaptive steers the generations toward three goals, each only while those
// before it are met: the pause goal, the time ratio, and a small footprint.
type Adaptive struct {
	cfg        *config.Config
	weight     float64 // of the newest collection
	young, old course

	// Eden and Survivor are the sizes wanted, before rounding.
	Eden, Survivor mem.Bytes
	Threshold      int

	youngPause, fullPause Average // seconds
	youngCost, fullCost   Average // fractions of the time between collections
	survived              Average
	ageing                Ageing
}

// A course is how one generation is steered.
type course struct {
	goal              float64 // for pauses, in seconds, or zero
	growth, shrinkage float64 // factors
}

func newCourse(cfg *config.Steering, goal time.Duration, increment, supplement int) course {
	c := course{goal.Seconds(), 1 + float64(increment+supplement)/100, 1 - float64(increment)/100/float64(cfg.DecrementScale)}
	if cfg.NoFootprintGoal {
		c.shrinkage = 1
	}
	return c
}

// NewAdaptive starts from the sizes that the configuration gives.
func NewAdaptive(cfg *config.Config) *Adaptive {
	a := &Adaptive{cfg: cfg, Threshold: *cfg.Generations.InitialTenuringThreshold}
	steering := &cfg.Sizing.Steering
	a.weight = float64(*steering.Weight) / 100
	a.young = newCourse(steering, cmp.Or(cfg.Sizing.YoungPauseGoal, cfg.Sizing.PauseGoal), *steering.YoungIncrement, *steering.YoungSupplement)
	a.old = newCourse(steering, cfg.Sizing.PauseGoal, *steering.OldIncrement, *steering.OldSupplement)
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
	a.youngPause.Add(c.Pause.Seconds(), a.weight)
	a.youngCost.Add(c.cost(), a.weight)
	a.Eden = a.steer(a.Eden, &a.youngPause, c.Pause, a.young)
	if !a.cfg.Sizing.Steering.FixedSurvivors {
		a.fitSurvivors(c)
	}
	a.Eden = max(a.cfg.Collector.Grain(), min(a.Eden, mem.Less(a.cfg.Generations.MaxYoung, 2*a.Survivor)))
}

func (a *Adaptive) fitSurvivors(c YoungCollection) {
	gens := &a.cfg.Generations
	need := c.Survived
	if c.Overflowed {
		need += c.Promoted
	}
	a.survived.Add(float64(need), a.weight)
	a.Survivor = mem.Bytes(a.survived.Padded(float64(*gens.SurvivorPadding)))

	a.ageing.Learn(gens, c.Persistence)
	switch most := *gens.MaxTenuringThreshold; {
	case most == 0 || gens.NeverTenures():
		a.Threshold = most
	case a.ageing.IsFutile():
		a.Threshold, a.Survivor, a.survived = 1, 0, Average{}
	case c.Overflowed:
		a.Threshold = max(1, a.Threshold-1)
	default:
		a.Threshold = min(most, a.Threshold+1)
	}

	// Survivor spaces grow at eden's expense, which makes young collections dearer
	// to make full ones rarer.
	most := gens.MaxYoung / mem.Bytes(gens.MinSurvivorRatio)
	if a.fullCost.Mean <= a.youngCost.Mean && a.Eden+2*a.Survivor > gens.MaxYoung {
		_, usual := gens.Split(gens.MaxYoung, a.cfg.Collector)
		most = min(most, usual)
	}
	a.Survivor = max(a.cfg.Collector.Grain(), min(a.Survivor, most))
}

// AfterFull returns the free space that old should have, given what it has.
func (a *Adaptive) AfterFull(c Collection, free mem.Bytes) mem.Bytes {
	a.fullPause.Add(c.Pause.Seconds(), a.weight)
	a.fullCost.Add(c.cost(), a.weight)
	return a.steer(free, &a.fullPause, c.Pause, a.old)
}

// steer returns the next size of a space whose collections take the given pauses.
func (a *Adaptive) steer(size mem.Bytes, pauses *Average, last time.Duration, c course) mem.Bytes {
	goal := c.goal
	switch pause := min(pauses.Padded(1), last.Seconds()*2); {
	case goal > 0 && pause > goal:
		return mem.Bytes(float64(size) * max(0.5, min(0.95, goal/pause)))
	case a.youngCost.Mean+a.fullCost.Mean > 1/float64(1+*a.cfg.Sizing.TimeRatio):
		if goal > 0 {
			return mem.Bytes(float64(size) * min(c.growth, goal/max(pause, last.Seconds(), 1e-9)))
		}
		return mem.Bytes(float64(size) * c.growth)
	}
	return mem.Bytes(float64(size) * c.shrinkage)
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
