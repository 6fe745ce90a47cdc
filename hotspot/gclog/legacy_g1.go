package gclog

import (
	"fmt"

	"github.com/tenure-gc/tenure/event"
)

func (l *legacy) g1Step(s event.Step) {
	change := fmt.Sprintf(" %s->%s(%s)", wholeSize(s.Before.Used), wholeSize(s.After.Used), wholeSize(s.After.Capacity))
	details := l.opts.PrintGCDetails
	switch s.Kind {
	case event.Remark:
		l.printf("%s[GC remark", l.stamp(s.At))
		if details {
			l.nestedPhases(s, " ")
		}
	case event.Cleanup:
		l.printf("%s[GC cleanup%s", l.stamp(s.At), change)
	case event.Full:
		l.open(s, "Full GC")
		l.printf("%s", change)
	default:
		l.g1Young(s)
		if !details {
			l.printf("%s", change)
		}
	}
	l.printf("%s", took(s.Duration))
	if details {
		l.printf("\n")
		l.g1Details(s)
	}
	l.times(s.CPU, s.Duration)
}

func (l *legacy) g1Young(s event.Step) {
	l.open(s, "GC pause")
	if s.Kind == event.YoungMixed {
		l.printf("(mixed)")
	} else {
		l.printf("(young)")
	}
	if s.Kind == event.YoungConcurrentStart {
		l.printf(" (initial-mark)")
	}
	l.tenuring(s.Tenuring)
	if s.Failure != event.PromotionFailed {
		return
	}
	if l.opts.PrintGCDetails {
		l.printf(" (to-space exhausted)")
	} else {
		l.printf("--")
	}
}

func (l *legacy) g1Details(s event.Step) {
	if !isCollection(s.Kind) {
		return
	}
	if s.Kind.IsYoung() {
		for _, p := range s.Phases {
			if p.Detail {
				l.printf("   ")
			}
			l.printf("   [%s: %.1f ms]\n", oneLine(p.Name), millis(p.Duration))
		}
	}
	b, a := s.Before, s.After
	both := func(used, capacity event.Bytes) string { return decimalSize(used) + "(" + decimalSize(capacity) + ")" }
	l.printf("   [Eden: %s->%s Survivors: %s->%s Heap: %s->%s]",
		both(b.Eden.Used, b.Eden.Capacity), both(a.Eden.Used, a.Eden.Capacity),
		decimalSize(b.From.Used), decimalSize(a.From.Used),
		both(b.Used, b.Capacity), both(a.Used, a.Capacity))
	if s.Kind == event.Full {
		l.printf("%s", l.permanentChange(s))
	}
	l.printf("\n")
}

// g1Concurrent leaves out the phases that JDK 8 has no name for.
func (l *legacy) g1Concurrent(c event.Concurrent) {
	name := map[event.ConcurrentPhase]string{event.Mark: "mark", event.Reset: "cleanup"}[c.Phase]
	switch {
	case c.Aborted && c.Phase == event.Cycle:
		l.printf("%s[GC concurrent-mark-abort]\n", l.stamp(c.At))
	case c.Aborted || name == "":
	case c.Done:
		l.printf("%s[GC concurrent-%s-end%s\n", l.stamp(c.At), name, took(c.Wall))
	default:
		l.printf("%s[GC concurrent-%s-start]\n", l.stamp(c.At), name)
	}
}
