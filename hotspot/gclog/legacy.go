package gclog

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/tenure-gc/tenure/event"
)

// legacy writes JDK 8's log.
type legacy struct {
	*heap
	opts         Options
	out, console *sink
	collections  collections
}

func (l *legacy) printf(format string, args ...any) { l.out.printf(format, args...) }

func (l *legacy) lines(lines ...string) {
	for _, line := range lines {
		l.printf("%s\n", line)
	}
}

func (l *legacy) dialect() dialect {
	if l.cfg.Permanent.PermGen {
		return jdk7
	}
	return jdk8
}

// fileHeader is the three lines that each -Xloggc file starts with.
func (l *legacy) fileHeader() string {
	return fmt.Sprintf("Tenure for %s-%s (%s)\nMemory: %dk page, physical %dk\nCommandLine flags: %s\n",
		runtime.GOOS, runtime.GOARCH, runtime.Version(), os.Getpagesize()/1024, kb(l.cfg.Machine.RAM),
		oneLine(strings.Join(l.opts.CommandLine, " ")))
}

func (l *legacy) log(e event.Event) {
	switch e := e.(type) {
	case event.Init:
		if l.opts.PrintCompressedOopsMode {
			for _, line := range l.addressLines("heap") {
				l.console.printf("%s\n", line)
			}
		}
	case event.Pause:
		l.pause(e)
	case event.Concurrent:
		if l.isG1() && l.opts.PrintGC {
			l.g1Concurrent(e)
		} else if l.opts.PrintGCDetails {
			l.cmsConcurrent(e)
		}
	case event.Exit:
		if l.opts.PrintGCDetails {
			l.lines("Heap")
			l.lines(l.summary(e.Usage, l.dialect())...)
		}
	}
}

func (l *legacy) pause(p event.Pause) {
	for rest := p.Steps; len(rest) > 0; {
		n := 1
		if len(rest) > 1 && l.sharesLine(rest[0], rest[1]) {
			n = 2
		}
		l.entry(rest[:n])
		rest = rest[n:]
	}
	if l.opts.PrintGCApplicationStoppedTime {
		l.printf("%sTotal time for which application threads were stopped: %.7f seconds, Stopping threads took: %.7f seconds\n",
			l.stamp(p.At.Add(p.Duration)), p.Duration.Seconds(), p.TimeToStop.Seconds())
	}
}

// sharesLine reports whether JDK 8 prints two steps as one collection.
func (l *legacy) sharesLine(first, second event.Step) bool {
	return l.opts.PrintGCDetails && !l.isG1() && !l.isParallel() && first.Kind.IsYoung() && second.Kind == event.Full
}

// entry prints one step, or two that share a line, and the tables around it.
func (l *legacy) entry(steps []event.Step) {
	first, last := steps[0], steps[len(steps)-1]
	showHeap := l.opts.PrintHeapAtGC && isCollection(first.Kind)
	if showHeap {
		l.lines("{" + l.collections.heading("before"))
		l.lines(l.summary(first.Before, l.dialect())...)
	}
	for _, s := range steps {
		l.tlabs(s)
	}
	switch {
	case !l.opts.PrintGC:
		l.tenuring(first.Tenuring)
	case first.Kind == event.Operation:
		l.open(first, "Operation")
		l.printf(" %s", heapChange(first, first))
		l.close(first)
	case l.isG1():
		l.g1Step(first)
	default:
		l.generational(steps)
	}
	if showHeap {
		l.collections.add(last.Kind)
		l.lines(l.collections.heading("after"))
		l.lines(l.summary(last.After, l.dialect())...)
		l.lines("}")
	}
}

func (l *legacy) tlabs(s event.Step) {
	if !l.opts.PrintTLAB || len(s.TLABs) == 0 {
		return
	}
	// "fast" is the waste of refills by compiled code, which has none here.
	for _, t := range s.TLABs {
		l.lines(tlabLine(t, s.Before.Eden.Used) + " fast: 0B")
	}
	l.lines(tlabTotals(s.TLABs) + " fast: 0B max: 0B")
}

// tenuring breaks into the line being written, as it does in JDK 8.
func (l *legacy) tenuring(t *event.Tenuring) {
	if t != nil && l.opts.PrintTenuringDistribution {
		l.printf("\nDesired survivor size %d bytes, new threshold %d (max %d)\n", t.Desired, t.Threshold, t.MaxThreshold)
		l.lines(l.ageRows(t)...)
	}
}

func (l *legacy) stamp(at time.Time) string {
	var stamp string
	if l.opts.PrintGCDateStamps {
		stamp = at.Format(isoMillis) + ": "
	}
	if l.opts.PrintGCTimeStamps {
		stamp += fmt.Sprintf("%.3f: ", l.uptime(at).Seconds())
	}
	return stamp
}

// open starts a pause's line, and leaves it after a space.
func (l *legacy) open(s event.Step, label string) {
	l.printf("%s[%s ", l.stamp(s.At), label)
	if !l.opts.NoGCCause && s.Cause != "" {
		l.printf("(%s) ", oneLine(string(s.Cause)))
	}
}

// close ends the line that covers steps.
func (l *legacy) close(steps ...event.Step) {
	var wall time.Duration
	var cpu event.CPU
	for _, s := range steps {
		wall += s.Duration
		cpu.User += s.CPU.User
		cpu.System += s.CPU.System
	}
	l.printf("%s", took(wall))
	l.times(cpu, wall)
}

// times ends a line. The space before the line break is JDK 8's.
func (l *legacy) times(c event.CPU, wall time.Duration) {
	if l.opts.PrintGCDetails {
		l.printf(" [Times: user=%.2f sys=%.2f, real=%.2f secs] ", c.User.Seconds(), c.System.Seconds(), wall.Seconds())
	}
	l.printf("\n")
}

func took(d time.Duration) string { return fmt.Sprintf(", %.7f secs]", d.Seconds()) }

// nestedPhases prints each phase of s in brackets, after gap.
func (l *legacy) nestedPhases(s event.Step, gap string) {
	for _, p := range s.Phases {
		if !p.Detail {
			l.printf("%s%s[%s%s", gap, l.stamp(p.At), oneLine(p.Name), took(p.Duration))
		}
	}
}

func spaceChange(before, after event.Space) string {
	return fmt.Sprintf("%dK->%dK(%dK)", kb(before.Used), kb(after.Used), kb(after.Capacity))
}

func heapChange(first, last event.Step) string {
	return spaceChange(event.Space{Used: first.Before.Used}, event.Space{Used: last.After.Used, Capacity: last.After.Capacity})
}

// permanentChange is the part of a full collection's line that follows the
// whole heap's.
func (l *legacy) permanentChange(s event.Step) string {
	after := s.After.Permanent
	var label string
	switch {
	case l.dialect() == jdk8:
		label, after.Capacity = ", [Metaspace", after.Reserved
	case l.isParallel():
		label = " [PSPermGen"
	case l.isCMS():
		label = ", [CMS Perm "
	case l.isG1():
		label = ", [Perm"
	default:
		label = ", [Perm "
	}
	return label + ": " + spaceChange(s.Before.Permanent, after) + "]"
}
