package parse

import (
	"bytes"
	"slices"
	"time"
)

// readParenthesis reads the label that begins at line[i], or the capacity.
func (l *legacy) readParenthesis(line []byte, i int) {
	switch text := line[i+1:]; {
	case !l.open:
	case (starts(text, "mixed)") || starts(text, "partial)")) && l.Kind == Young:
		l.Kind = Mixed
	case starts(text, "to-space "):
		l.Trouble |= EvacuationFailed
	case starts(text, "promotion failed"):
		l.Trouble |= PromotionFailed
	case starts(text, "concurrent mode failure"):
		l.Trouble |= ConcurrentModeFailure
	case i > 0 && l.space == noSpace:
		// The pauses of CMS's cycle free nothing, and give the heap as "500K(9000K)".
		c := at(line[numberBefore(line, i-1):])
		if _, capacity := c.occupancy(); !c.ok || capacity == Unknown || starts(c.rest, "]") || starts(c.rest, "->") {
			return
		}
		if l.Kind == Young && !l.sized && l.Cause == "" && starts(c.rest, ", ") { // JDK 7 does not say which
			if l.become(InitialMark); l.marking {
				l.Kind = Remark
			}
		}
		if l.Kind == InitialMark || l.Kind == Remark {
			l.sized, l.asides = true, 0
		}
	}
}

// readDash reads the change of size around line[i], or the "--" that marks a failure.
func (p *Parser) readDash(line []byte, i int) (used int) {
	l := &p.legacy
	if !l.open {
		return 0
	}
	if c := at(line[i:]); c.accept("--") && !ends(line[:i], "-") {
		if next := bytes.TrimLeft(c.rest[:min(len(c.rest), 4)], " "); starts(next, "[") || len(next) > 0 && isDigit(next[0]) {
			if ends(line[:i], "(young)") || ends(line[:i], "(mixed)") || ends(line[:i], "(initial-mark)") {
				l.Trouble |= EvacuationFailed
			} else {
				l.Trouble |= PromotionFailed
			}
		}
		return 0
	}
	if !starts(line[i:], "->") {
		return 0
	}
	c := changeAround(line, i)
	change, capacity := c.change()
	if !c.ok || capacity == Unknown {
		return 0
	}
	used = max(len(line)-len(c.rest)-i-1, 0)
	if l.space == noSpace && l.asides > 0 && starts(c.rest, "]") { // of some other space
		return used
	}
	switch l.space {
	case noSpace:
		l.Heap, l.Capacity = change, capacity
		l.sized = l.sized || l.Kind != Remark // whose own sizes follow those of its young collection
	case youngSpace:
		l.Young = change
	case oldSpace:
		if l.Spaces.Old = change.After; l.Kind == Young {
			l.Kind = Full // a young pause that fails keeps its title
		}
	case metaspace:
		l.Spaces.Metaspace = change.After
	}
	if l.space != noSpace {
		p.noteCollector(p.suspected)
	}
	l.spaceSized, l.doubtful, l.understood, l.asides = true, false, true, 0
	return used
}

// readRegions reads G1's "6M(6M)->0B(11M) Survivors: 1M->1M Heap: 8M(32M)->4M(32M)".
func (r *record) readRegions(c cursor) {
	eden, _ := c.change()
	c.expect(" Survivors: ")
	survivors, _ := c.change()
	c.expect(" Heap: ")
	heap, capacity := c.change()
	if !c.ok || capacity == Unknown {
		return
	}
	young := Change{eden.Before + survivors.Before, eden.After + survivors.After}
	r.Heap, r.Capacity = heap, capacity
	r.Spaces.Young, r.Spaces.Old = young, max(0, heap.After-young.After)
	// Eden is given in whole regions and humongous objects may have died, so this is a floor.
	r.promote(max(0, young.Before-young.After-(heap.Before-heap.After)))
}

// legacyPhase reads the text of a bracket that is written in one piece.
func (p *Parser) legacyPhase(before, text []byte) {
	stamp := p.dated(legacyStamp(before))
	c := at(text)
	switch {
	case c.accept("CMS-concurrent-"): // "mark: 0.003/0.017 secs"
		name, times, _ := bytes.Cut(c.rest, []byte(": "))
		_, wall, _ := bytes.Cut(times, []byte("/"))
		p.addPhase(stamp, name, at(wall))
	case c.accept("GC concurrent-"): // "mark-end, 0.0051 secs"
		name, wall, _ := bytes.Cut(c.rest, []byte("-end, "))
		p.addPhase(stamp, name, at(wall))
	case ends(text, " ms"): // Shenandoah's "Pause Init Mark, 0.300 ms" holds what the unified line does
		if comma := bytes.LastIndex(text, []byte(", ")); comma > 0 {
			message := slices.Concat(text[:comma], text[comma+1:len(text)-len(" ms")], []byte("ms"))
			if starts(text, "Pause Init Mark") || starts(text, "Pause Final Mark") {
				p.noteCollector(Shenandoah)
			}
			if p.collector == Shenandoah {
				p.concurrentLine(stamp, Unknown, message)
			}
		}
	}
}

func (p *Parser) addPhase(end stamp, name []byte, seconds cursor) {
	if length := seconds.duration(time.Second, maxPause); seconds.ok {
		p.runs.addSpan(p.newSpan(Phase, p.phaseName(bytes.ReplaceAll(name, []byte("-"), []byte(" "))), length), end, false)
	}
}
