package gclog

import (
	"strings"

	"github.com/tenure-gc/tenure/event"
)

// generational prints the line of any collector but G1.
func (l *legacy) generational(steps []event.Step) {
	first, last := steps[0], steps[len(steps)-1]
	if first.Kind == event.Full {
		l.open(first, "Full GC")
	} else {
		l.open(first, "GC")
	}
	if !isCollection(first.Kind) {
		l.cmsPause(first)
		return
	}
	for _, s := range steps {
		switch {
		case l.isParallel() || !l.opts.PrintGCDetails:
			l.untimedGenerations(s)
		case s.Kind == event.Full:
			l.oldGeneration(s)
		default:
			l.youngGeneration(s)
		}
	}
	l.printf(" %s", heapChange(first, last))
	if last.Kind == event.Full && l.opts.PrintGCDetails {
		l.printf("%s", l.permanentChange(last))
	}
	l.close(steps...)
}

// untimedGenerations is the middle of Parallel's line, and of every line
// without details.
func (l *legacy) untimedGenerations(s event.Step) {
	if s.Failure == event.PromotionFailed {
		l.printf("--")
	}
	l.tenuring(s.Tenuring)
	if !l.opts.PrintGCDetails {
		return
	}
	l.printf("[%s: %s]", l.young, spaceChange(young(s.Before), young(s.After)))
	if s.Kind == event.Full {
		l.printf(" [%s: %s]", l.old, spaceChange(s.Before.Old, s.After.Old))
	}
}

func (l *legacy) youngGeneration(s event.Step) {
	l.printf("%s[%s", l.stamp(s.At), l.young)
	if s.Failure == event.PromotionFailed {
		l.printf(" (promotion failed)")
		if l.young == "DefNew" {
			l.printf(" ")
		}
	}
	l.tenuring(s.Tenuring)
	l.printf(": %s%s", spaceChange(young(s.Before), young(s.After)), took(s.Duration))
}

var cmsFailures = map[event.Failure]string{
	event.ConcurrentModeFailure:     " (concurrent mode failure)",
	event.ConcurrentModeInterrupted: " (concurrent mode interrupted)",
}

func (l *legacy) oldGeneration(s event.Step) {
	l.printf("%s[%s%s: %s%s", l.stamp(s.At), l.old, cmsFailures[s.Failure], spaceChange(s.Before.Old, s.After.Old), took(s.Duration))
}

func (l *legacy) cmsPause(s event.Step) {
	if l.opts.PrintGCDetails {
		name := "initial-mark"
		if s.Kind == event.Remark {
			name = "remark"
			y := young(s.Before)
			l.printf("[YG occupancy: %d K (%d K)]", kb(y.Used), kb(y.Capacity))
			l.nestedPhases(s, "")
		}
		l.printf("[1 CMS-%s: %dK(%dK)]", name, kb(s.After.Old.Used), kb(s.After.Old.Capacity))
	}
	l.printf(" %dK(%dK)", kb(s.After.Used), kb(s.After.Capacity))
	l.close(s)
}

func (l *legacy) cmsConcurrent(c event.Concurrent) {
	name, ok := cmsPhases[c.Phase]
	if !ok {
		return
	}
	l.printf("%s[CMS-concurrent-%s", l.stamp(c.At), strings.ToLower(name))
	if !c.Done {
		l.printf("-start]\n")
		return
	}
	l.printf(": %.3f/%.3f secs]", c.Active.Seconds(), c.Wall.Seconds())
	l.times(c.CPU, c.Wall)
}
