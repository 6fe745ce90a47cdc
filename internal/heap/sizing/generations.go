package sizing

import (
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// Tenuring returns the age at which the next young collection promotes: the
// first at which the survivors up to that age exceed their share of the space.
func Tenuring(cfg *config.Generations, ages [16]mem.Bytes, survivor mem.Bytes) event.Tenuring {
	t := event.Tenuring{
		Desired:      mem.RoundDown(survivor*mem.Bytes(*cfg.TargetSurvivorPercent)/100, mem.Word),
		Threshold:    *cfg.MaxTenuringThreshold,
		MaxThreshold: *cfg.MaxTenuringThreshold,
		Ages:         ages,
	}
	if cfg.NeverTenures() {
		return t
	}
	var total mem.Bytes
	for age := 1; age < t.Threshold; age++ {
		if total += ages[age]; total > t.Desired {
			t.Threshold = age
		}
	}
	return t
}

// A FreeRatio keeps the free part of a space between MinHeapFreeRatio and
// MaxHeapFreeRatio.
type FreeRatio struct {
	// AtOnce shrinks all the way in one step.
	AtOnce bool
	// shrinkPercent is how much of its excess the space gives up next time. It
	// starts at nothing, so that one collection in a lull costs no memory that
	// has to be committed again.
	shrinkPercent mem.Bytes
}

// Capacity returns the capacity that a space should have after a collection.
func (f *FreeRatio) Capacity(cfg *config.Sizing, used, capacity, least, most mem.Bytes) mem.Bytes {
	withFree := func(percent int) mem.Bytes {
		if percent >= 100 {
			return most
		}
		return min(max(used*100/mem.Bytes(100-percent), least), most)
	}
	step := f.shrinkPercent
	f.shrinkPercent = 0
	next := capacity
	if floor := withFree(*cfg.MinFreePercent); capacity < floor {
		next = floor
	} else if ceiling := withFree(*cfg.MaxFreePercent); capacity > ceiling {
		f.shrinkPercent = min(100, max(10, step*4))
		if f.AtOnce || cfg.ShrinkAtOnce {
			step = 100
		}
		next = capacity - (capacity-ceiling)*step/100
	}
	if max(next, capacity)-min(next, capacity) < cfg.MinDelta {
		return capacity
	}
	return next
}

// Ageing judges whether it pays to copy objects between survivor spaces before promoting
// them. It is futile when nearly all of one collection's survivors survive the next: that
// costs more than promoting the few that would have died. A policy then uses a threshold of
// one and a small survivor space, which is enough to notice when that changes.
type Ageing struct{ futile bool }

// Learn takes the share of the last collection's survivors that this one found still alive,
// which is negative if there were none.
func (a *Ageing) Learn(cfg *config.Generations, persistence float64) {
	if persistence >= 0 && *cfg.MaxTenuringThreshold > 0 && !cfg.NeverTenures() {
		a.futile = persistence >= 0.8
	}
}

// IsFutile is never true under AlwaysTenure or NeverTenure.
func (a *Ageing) IsFutile() bool { return a.futile }

// A Leak notices a heap that is creeping up on its limit. Each collection would leave room
// for a little less, and hundreds would come before the error.
type Leak struct {
	free mem.Bytes
	run  int
}

// Note takes what was free after a full collection that an allocation caused. It reports
// whether that has been little, and falling, too many times in a row. Little is 2% of the
// limit, or in a small heap a sixteenth, up to a region of G1.
func (l *Leak) Note(free, limit mem.Bytes) bool {
	const longestRun = 8
	if l.run++; free >= l.free || free >= max(limit/50, min(limit/16, mem.MB)) || l.run > longestRun {
		l.run = 0
	}
	l.free = free
	return l.run == longestRun
}
