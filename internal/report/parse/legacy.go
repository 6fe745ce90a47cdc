package parse

import (
	"bytes"
	"time"
)

// legacy is the state of reading JDK 8's format. A pause is a nest of brackets,
//
//	0.1: [GC (Allocation Failure) [DefNew: 870K->108K(979K), 0.011 secs] 870K->299K(3168K), 0.012 secs]
//
// which other flags, other threads and the program break over any number of lines.
// So only brackets with known names count as nesting, and other text is passed over.
type legacy struct {
	record
	open    bool // the outer bracket has not closed
	waiting bool // it has, but G1's sizes may follow
	records int

	oldAfter Bytes
	nest     [8]bracket
	depth    int
}

type bracket struct {
	space space
	whole bool // is a collection within a remark
}

func (p *Parser) readLegacy(line []byte) {
	l := &p.legacy
	for i := 0; i < len(line); i++ {
		if !l.open {
			next := bytes.IndexByte(line[i:], '[')
			if next < 0 {
				return
			}
			i += next
		}
		switch line[i] {
		case '[':
			i += p.openBracket(line[:i], line[i+1:])
		case ']':
			p.closeBracket(line[:i])
		case '(':
			l.readLabel(line[i+1:])
		case '-':
			i += l.readDash(line, i)
		}
	}
}

// openBracket returns how much of text it has used.
func (p *Parser) openBracket(before, text []byte) (used int) {
	l := &p.legacy
	if len(text) == 0 || text[0] < 'A' && text[0] != '1' {
		return 0
	}
	c := at(text)
	switch {
	case starts(text, "GC concurrent-"), starts(text, "CMS-concurrent-"):
		return max(bytes.IndexByte(text[:min(len(text), 100)], ']')+1, 0)
	case c.accept("Full GC"):
		return p.openRecord(before, text, c, Full)
	case c.accept("Operation"):
		if starts(c.rest, " (") {
			return p.openRecord(before, text, c, Other)
		}
	case starts(text, "GC ref-proc"):
		l.push(bracket{})
	case c.accept("GC"):
		return p.openRecord(before, text, c, Young)
	case starts(text, "Pause Init Mark"), starts(text, "Pause Final Mark"):
		p.err = shenandoah
	case !l.open:
		if l.waiting && c.accept("Eden: ") {
			l.readRegions(c)
			p.releaseLegacy()
		}
	default:
		return p.openInner(text)
	}
	return 0
}

// openRecord reads a title, of which c has passed the first words.
func (p *Parser) openRecord(before, text []byte, c cursor, kind Kind) (used int) {
	l := &p.legacy
	g1 := true
	switch {
	case kind == Young && c.accept(" pause"):
	case kind == Young && c.accept(" remark"):
		kind = Remark
	case kind == Young && c.accept(" cleanup"):
		kind = Cleanup
	default:
		g1 = false
		// What follows is a cause, a size, a time or a space, and never a word.
		next := bytes.TrimLeft(c.rest, " ")
		if len(next) == 0 || !isDigit(next[0]) && next[0] != '(' && next[0] != '[' && !starts(next, "--") {
			return 0
		}
	}
	cause, rest, _ := parenthesized(bytes.TrimPrefix(c.rest, []byte(" ")))
	if g1 && (string(cause) == "young" || string(cause) == "mixed") {
		cause, rest = nil, c.rest
	}
	used = len(text) - len(rest)
	if l.open && l.Kind == Remark && kind == Young && !g1 && l.depth == 0 && (len(cause) == 0 || string(cause) == "CMS Final Remark") {
		l.push(bracket{whole: true}) // -XX:+CMSScavengeBeforeRemark
		return used
	}

	p.abandonRecords()
	p.releaseLegacy()
	l.record, l.open, l.depth, l.oldAfter = p.newRecord(), true, 0, 0
	l.Kind, l.stamp = kind, legacyStamp(before)
	l.records++
	switch string(cause) {
	case "CMS Initial Mark":
		l.Kind = InitialMark
		p.noteCollector(CMS)
	case "CMS Final Remark":
		l.Kind = Remark
	case "":
	default:
		l.Cause = p.cause(cause)
	}
	if g1 {
		p.noteCollector(G1)
	}
	return used
}

func (p *Parser) openInner(text []byte) (used int) {
	l := &p.legacy
	word := leadingWord(text)
	space, collector, named := spaceNamed(word)
	switch {
	case starts(text, "CMS Perm"):
		l.push(bracket{})
	case named:
		p.noteCollector(collector)
		if l.push(bracket{space: space}); space == oldSpace && l.Kind == Young {
			l.Kind = Full // a young pause that fails keeps its title
		}
	case starts(text, "1 CMS-initial-mark"):
		l.Kind = InitialMark
	case starts(text, "1 CMS-remark"), starts(text, "YG occupancy"):
		l.Kind = Remark
	case starts(text, "weak refs processing"), starts(text, "Rescan "), starts(text, "Class Histogram"), starts(text, "Heap Dump"), starts(text, "Preclean "):
		l.push(bracket{})
	default:
		// A phase with nothing inside, such as "[Unloading, 0.0005 secs]".
		text = text[:min(len(text), 100)]
		end := bytes.IndexByte(text, ']')
		if end > 0 && ends(text[:end], " secs") && !bytes.ContainsAny(text[:end], "[(>") {
			return end + 1
		}
	}
	return 0
}

func (l *legacy) push(b bracket) {
	if l.open && l.depth < len(l.nest) {
		l.nest[l.depth] = b
		l.depth++
	}
}

// closeBracket handles the brackets that end in a time. Others end with their sizes.
func (p *Parser) closeBracket(before []byte) {
	l := &p.legacy
	if !ends(before, " secs") {
		return
	}
	end := len(before) - len(" secs")
	start := numberBefore(before, end)
	if ends(before[:start], "=") { // CPU times, of a concurrent phase or of an inner collection
		return
	}
	if l.depth > 0 {
		l.depth--
		return
	}
	c := at(before[start:end])
	if l.Length = c.duration(time.Second, maxPause); !c.ok {
		return
	}
	l.open, l.waiting = false, true
	if l.Young.Known() && l.Heap.Known() {
		if l.Kind == Full && l.Young.After > 0 { // the young pause that gave up, not the full one
			l.Young.After = max(0, l.Heap.After-l.oldAfter)
		}
		l.promote(max(0, l.Young.Before-l.Young.After-(l.Heap.Before-l.Heap.After)))
	}
}

func (l *legacy) readLabel(text []byte) {
	switch {
	case starts(text, "mixed)") && l.Kind == Young:
		l.Kind = Mixed
	case starts(text, "to-space "):
		l.Trouble |= EvacuationFailed
	case starts(text, "promotion failed"):
		l.Trouble |= PromotionFailed
	case starts(text, "concurrent mode failure"):
		l.Trouble |= ConcurrentModeFailure
	}
}

// readDash reads the change of size around line[i], or the "--" that marks a failure.
func (l *legacy) readDash(line []byte, i int) (used int) {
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
	if l.depth == 0 || l.nest[l.depth-1].whole {
		l.Heap, l.Capacity = change, capacity
	} else {
		switch l.nest[l.depth-1].space {
		case youngSpace:
			l.Young = change
		case oldSpace:
			l.oldAfter = change.After
		}
		if c.accept("]") {
			l.depth--
		}
	}
	return max(len(line)-len(c.rest)-i-1, 0)
}

// readRegions reads G1's "6M(6M)->0B(11M) Survivors: 1M->1M Heap: 8M(32M)->4M(32M)".
func (l *legacy) readRegions(c cursor) {
	eden, _ := c.change()
	c.expect(" Survivors: ")
	survivors, _ := c.change()
	c.expect(" Heap: ")
	heap, capacity := c.change()
	if !c.ok || capacity == Unknown {
		return
	}
	l.Heap, l.Capacity = heap, capacity
	// Eden is given in whole regions and humongous objects may have died, so this is a floor.
	l.promote(max(0, eden.Before+survivors.Before-eden.After-survivors.After-(heap.Before-heap.After)))
}

func (p *Parser) releaseLegacy() {
	if l := &p.legacy; l.waiting {
		l.waiting = false
		p.runs.add(l.record)
	}
}
