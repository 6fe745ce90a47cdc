package parse

import (
	"bytes"
	"time"
)

// legacy is the state of reading the format of JDK 8 and before. A pause is a record,
// which is a nest of brackets:
//
//	0.1: [GC (Allocation Failure) [DefNew: 870K->108K(979K), 0.011 secs] 870K->299K(3168K), 0.012 secs]
//
// Other flags, other threads and the program glue text in anywhere, with line ends and
// with brackets that never close. So the reader relies on three facts and on no list
// of what may be glued in:
//
//   - A space's bracket closes after that space's sizes.
//   - A record closes after the whole heap's sizes, except for some of G1's.
//   - A record takes longer than anything within it.
//
// Any other bracket is an aside. One that outlasts its line is forgotten, and its end, if
// it has one, is passed over because it contradicts one of those facts.
type legacy struct {
	open bool
	nest // the record that is open

	closed  record
	waiting bool // closed has not been delivered, since more about it may follow
	early   bool // what closed it may have been the end of a forgotten aside

	asides     int  // open on this line
	understood bool // something on this line was
	marking    bool // CMS has had its initial mark, and neither its remark nor a full collection
}

// A nest is a record that is being read.
type nest struct {
	record
	doubtful  bool // the title was followed by other text, and may be the program's
	sized     bool // no more sizes need come
	remarking bool // a young collection may come within, once
	forgot    bool // an aside outlasted its line
	onLine    bool // the title is on this line

	space       space // the one whose bracket is open
	spaceSized  bool
	spaceOnLine bool
}

// readLegacy reports whether any of line belongs to the format.
func (p *Parser) readLegacy(line []byte) (understood bool) {
	l := &p.legacy
	l.understood = l.open && !l.doubtful
	for i := 0; i < len(line); i++ {
		if !l.open && !l.early {
			next := bytes.IndexByte(line[i:], '[')
			if next < 0 {
				break
			}
			i += next
		}
		switch line[i] {
		case '[':
			i += p.openBracket(line[:i], line[i+1:])
		case ']':
			p.closeBracket(line[:i])
		case '(':
			l.readParenthesis(line, i)
		case '-':
			i += p.readDash(line, i)
		}
	}
	l.forgot = l.forgot || l.asides > 0
	l.asides, l.onLine, l.spaceOnLine = 0, false, false
	return l.understood
}

// openBracket returns how much of text it has used.
func (p *Parser) openBracket(before, text []byte) (used int) {
	l := &p.legacy
	c := at(text)
	switch {
	case len(text) == 0 || text[0] < 'A' && text[0] != '1':
	case starts(text, "GC concurrent-"), starts(text, "CMS-concurrent-"), starts(text, "Pause "), starts(text, "Concurrent "):
		// These are written in one piece.
		if end := bytes.IndexAny(text[:min(len(text), 200)], "[]"); end > 0 && text[end] == ']' {
			l.understood = true
			p.legacyPhase(before, text[:end])
			return end + 1
		}
	case c.accept("Full GC"):
		return p.openRecord(before, text, c, Full)
	case c.accept("GC"):
		return p.openRecord(before, text, c, Young)
	case starts(text, "Operation ("):
		return p.openRecord(before, text, at(text[len("Operation"):]), Other)
	case starts(text, "Times: "):
		l.early = false
	case c.accept("Eden: ") && l.waiting:
		l.early = false
		l.closed.readRegions(c)
	case c.accept("Metaspace: ") && l.waiting && (!l.open || l.doubtful): // G1's
		if change, _ := c.change(); c.ok {
			l.closed.Spaces.Metaspace = change.After
		}
	case !l.open:
		if c.accept("ParNew") && starts(c.rest, " ") && len(c.rest) > 1 && isDigit(c.rest[1]) { // a title, up to JDK 6
			return p.openRecord(before, text, c, Young)
		}
	case starts(text, "1 CMS-initial-mark"):
		l.become(InitialMark)
	case starts(text, "1 CMS-remark"):
		l.become(Remark)
	case starts(text, "YG occupancy"):
		l.become(Remark)
		l.remarking = true
	default:
		if space, collector := spaceNamed(text); space != noSpace {
			l.space, l.spaceSized, l.spaceOnLine, l.asides = space, false, true, 0
			p.suspected = collector
			return 0
		}
	}
	l.asides++
	return 0
}

// become corrects the kind of a record whose title is a plain "GC".
func (n *nest) become(kind Kind) {
	if n.doubtful = false; n.Kind == Young && n.space == noSpace {
		n.Kind = kind
	}
}

// openRecord reads a title, of which c has passed the first words.
func (p *Parser) openRecord(before, text []byte, c cursor, kind Kind) (used int) {
	l := &p.legacy
	g1 := kind == Young
	switch {
	case g1 && c.accept(" pause"):
	case g1 && c.accept(" remark"):
		kind = Remark
	case g1 && c.accept(" cleanup"):
		kind = Cleanup
	default:
		g1 = false
	}
	// A sure title is followed by a cause, a size, a time or a space.
	next := bytes.TrimLeft(c.rest[:min(len(c.rest), 8)], " ")
	doubtful := !g1 && (len(next) == 0 || !isDigit(next[0]) && next[0] != '(' && next[0] != '[' && next[0] != '#' && !starts(next, "--"))
	cause, rest, _ := parenthesized(bytes.TrimPrefix(c.rest, []byte(" ")))
	if g1 && (string(cause) == "young" || string(cause) == "mixed" || string(cause) == "partial") {
		cause, rest = nil, c.rest
	}
	used = len(text) - len(rest)
	stamp := p.dated(legacyStamp(before))

	plain := kind == Young && !g1 && len(cause) == 0
	nested := l.onLine && !l.doubtful || l.marking && !doubtful && l.stamp.clock == stamp.clock
	switch {
	case !l.open:
	case doubtful && (!l.doubtful || l.stamp.clock > stamp.clock):
		l.asides++
		return 0
	case l.remarking && (plain || string(cause) == "CMS Final Remark"), // -XX:+CMSScavengeBeforeRemark
		plain && nested && l.Kind == Young && l.Cause == "" && !l.sized && l.space == noSpace && !l.Young.Known():
		l.become(Remark)
		l.remarking = false
		return used
	}
	if !doubtful {
		p.abandonRecords()
		p.releaseLegacy()
	}
	l.nest = nest{record: p.newRecord(), doubtful: doubtful, sized: g1 || kind == Other, onLine: true}
	l.Kind, l.stamp, l.open, l.asides = kind, stamp, true, 0
	l.understood = l.understood || !doubtful
	switch string(cause) {
	case "CMS Initial Mark":
		l.Kind = InitialMark
	case "CMS Final Remark":
		l.Kind, l.remarking = Remark, true
	case "":
	default:
		l.Cause = p.cause(cause)
	}
	if g1 {
		p.noteCollector(G1)
	}
	return used
}

// closingTime reads the ", 0.012 secs" that ends text.
func closingTime(text []byte) (length time.Duration, ok bool) {
	if !ends(text, " secs") {
		return 0, false
	}
	end := len(text) - len(" secs")
	start := numberBefore(text, end)
	c := at(text[start:end])
	length = c.duration(time.Second, maxPause)
	return length, c.ok && !ends(text[:start], "=") && !ends(text[:start], "/") // CPU times
}

func (p *Parser) closeBracket(before []byte) {
	l := &p.legacy
	if l.asides > 0 {
		l.asides--
		return
	}
	length, timed := closingTime(before)
	switch {
	case l.open && l.space != noSpace:
		if l.spaceSized || !timed && l.spaceOnLine {
			l.space = noSpace
		}
	case !timed:
		l.open = l.open && (!l.doubtful || !l.onLine)
	case l.open && l.sized:
		l.Length = length
		p.closeRecord()
	case l.early:
		l.closed.Length, l.understood = max(l.closed.Length, length), true
	}
}

func (p *Parser) closeRecord() {
	l := &p.legacy
	p.releaseLegacy()
	if l.Kind == InitialMark || l.Kind == Remark && p.collector != G1 {
		p.noteCollector(CMS)
	}
	l.marking = l.Kind == InitialMark || l.marking && l.Kind == Young
	if l.Young.Known() && l.Heap.Known() {
		if l.Kind == Full && l.Young.After > 0 && l.Spaces.Old != Unknown { // the young pause that gave up, not the full one
			l.Young.After = max(0, l.Heap.After-l.Spaces.Old)
		}
		l.promote(max(0, l.Young.Before-l.Young.After-(l.Heap.Before-l.Heap.After)))
		l.Spaces.Young, l.Spaces.Old = l.Young, max(0, l.Heap.After-l.Young.After)
	}
	l.closed, l.open, l.waiting, l.early, l.understood = l.record, false, true, l.forgot, true
}

// cutShort reports whether a record is open that is surely one.
func (l *legacy) cutShort() bool { return l.open && (!l.doubtful || l.stamp.clock != noClock) }

func (p *Parser) releaseLegacy() {
	if l := &p.legacy; l.waiting {
		l.waiting, l.early = false, false
		p.runs.add(l.closed)
	}
}
