package parse

import (
	"bytes"
	"math/bits"
	"slices"
	"time"
)

// unified is the state of reading -Xlog's format. A pause is one line,
//
//	[0.048s][info][gc] GC(0) Pause Young (Normal) (G1 Evacuation Pause) 6M->2M(32M) 3.018ms
//
// and its details, if any, come on earlier lines with the same number.
type unified struct {
	highestID  int64
	counting   bool // a collection has come, so highestID is not just that of a long cycle
	regionSize Bytes
	details    details
	metaspace  Bytes // what Shenandoah, which gives it no number, last said of it

	partial []byte // a pause's line without its end, which may follow other output
	broken  bool   // partial is more than the title that gc+start logs
}

type details struct {
	id                  int64
	trouble             Trouble
	young, old          Change
	regions             int64 // in use before the pause
	oldGrowth           int64 // in regions
	hasRegions          bool
	youngRegions        Change
	capacity, metaspace Bytes
}

func (u *unified) reset() {
	*u = unified{metaspace: Unknown, details: details{id: Unknown}, partial: u.partial[:0]}
}

// about returns the details of the given collection.
func (u *unified) about(id int64) *details {
	if u.details.id != id {
		u.details = details{id: id, young: noChange, old: noChange, capacity: Unknown, metaspace: Unknown}
	}
	return &u.details
}

// readUnified reports whether line belongs to a collection of a unified log.
func (p *Parser) readUnified(line []byte) (found bool) {
	const maxPartial = 1024
	u := &p.unified
	mark, id, message := lastMark(line)
	if mark < 0 {
		if len(u.partial) > 0 && has(line, "ms") && len(line) < maxPartial {
			joined := slices.Concat(u.partial, line)
			mark, id, message = lastMark(joined)
			if found = mark >= 0 && p.unifiedPause(joined[:mark], id, message); found {
				u.partial, u.broken = u.partial[:0], false
			}
		}
		return found
	}
	if u.broken {
		p.abandonRecords()
	}
	u.partial = u.partial[:0]
	// A concurrent cycle takes its number a little before it logs anything.
	if skipped := id - u.highestID - 1; u.counting && skipped > 2 {
		p.facts.Missing += int(min(skipped, 1<<30))
		p.runs.lose()
	}
	u.highestID = max(u.highestID, id)

	if p.isConcurrentLine(message) {
		p.releaseLegacy()
		p.concurrentLine(p.dated(decorators(line[:mark])), id, message)
		return true
	}
	if !starts(message, "Pause ") && ends(message, "ms") && endsAPause(message) {
		message = message[max(0, bytes.Index(message, []byte("Pause"))):] // other output came first
	}
	if !starts(message, "Pause") {
		p.unifiedDetail(id, message)
	} else if !p.unifiedPause(line[:mark], id, message) {
		u.partial = append(u.partial, line[max(0, mark-maxPartial):min(len(line), mark+maxPartial)]...)
		// A title ends with a word or with a parenthesis that holds words.
		u.broken = has(message, "M-") || isDigit(message[len(message)-1]) || ends(message, "M")
		p.unifiedRemark(message) // the next process appends to a line that was cut off
	}
	return true
}

// lastMark finds the last "GC(7) " in line. What is before it is the program's, or
// a line that was cut off.
func lastMark(line []byte) (mark int, id int64, message []byte) {
	mark = -1
	for from := 0; ; {
		i := bytes.Index(line[from:], []byte("GC("))
		if i < 0 {
			return mark, id, message
		}
		from += i + len("GC(")
		c := at(line[from:])
		n := c.integer()
		if c.expect(") "); c.ok {
			mark, id, message = from-len("GC("), n, c.rest
		}
	}
}

func (p *Parser) unifiedDetail(id int64, message []byte) {
	if p.collector == ZGC {
		_, message = cutGeneration(message)
		message = bytes.TrimLeft(message, " ")
	}
	word := leadingWord(message)
	c := at(message[len(word):])
	switch string(word) {
	case "":
	case "Eden", "Survivor", "Old", "Archive", "Humongous":
		c.expect(" regions: ")
		before := c.integer()
		c.expect("->")
		if now := c.integer(); c.ok && max(before, now) < 1<<20 {
			d := p.unified.about(id)
			if d.regions += before; string(word) == "Old" {
				d.oldGrowth, d.hasRegions = now-before, true
			} else if string(word) == "Eden" || string(word) == "Survivor" {
				d.youngRegions = Change{d.youngRegions.Before + Bytes(before), d.youngRegions.After + Bytes(now)}
			}
		}
	case "To":
		if c.accept("-space exhausted") {
			p.unified.about(id).trouble |= EvacuationFailed
		}
	case "Promotion":
		if c.accept(" failed") {
			p.unified.about(id).trouble |= PromotionFailed
		}
	case "Concurrent":
		if c.accept(" mode failure") {
			p.unified.about(id).trouble |= ConcurrentModeFailure
		}
	case "Capacity": // a row of ZGC's table
		c.expect(":")
		c.rest = bytes.TrimLeft(c.rest, " ")
		if size := c.size(); c.ok {
			p.unified.about(id).capacity = size
		}
	case "Metaspace":
		c.expect(": ")
		used, _ := c.occupancy()
		if c.accept("->") { // ZGC gives one size
			used = c.size()
		}
		if c.ok {
			p.unified.about(id).metaspace = used
		}
	default:
		if space, collector := spaceNamed(word); (space == youngSpace || space == oldSpace) && c.accept(": ") {
			p.noteCollector(collector)
			if change, _ := c.change(); c.ok && space == youngSpace {
				p.unified.about(id).young = change
			} else if c.ok {
				p.unified.about(id).old = change
			}
		}
	}
}

// unifiedPause reports whether message is the whole line of a pause.
func (p *Parser) unifiedPause(prefix []byte, id int64, message []byte) bool {
	title := at(message)
	title.expect("Pause ")
	r := p.newRecord()
	r.unified, r.ID, r.Kind = true, id, Other
	switch {
	case !title.ok:
		return false
	case title.accept("Young"):
		r.Kind = Young
	case title.accept("Mixed"):
		r.Kind = Mixed
	case title.accept("Full"):
		r.Kind = Full
	case title.accept("Initial Mark"):
		r.Kind = InitialMark
	case title.accept("Remark"):
		r.Kind = Remark
	case title.accept("Cleanup"):
		r.Kind = Cleanup
	}
	rest, ok := r.readFigures(title.rest)
	if !ok {
		return false
	}
	p.readLabels(&r, rest)
	if r.Kind == InitialMark && r.Cause != "" { // G1's, up to JDK 10
		r.Kind = Young
	}
	if r.Kind == InitialMark {
		p.noteCollector(CMS)
	}
	p.unified.addDetails(&r)
	if r.Kind == InitialMark || r.Kind == Remark && p.collector == CMS {
		r.Heap = noChange
	}
	r.stamp, r.concurrent = p.dated(decorators(prefix)), p.collector == Shenandoah
	p.unified.counting = p.unified.counting || r.collects()
	p.releaseLegacy()
	p.runs.add(r)
	return true
}

// readFigures reads the sizes and the length, and returns the text before them.
func (r *record) readFigures(text []byte) (labels []byte, ok bool) {
	for from := 0; ; {
		arrow := bytes.Index(text[from:], []byte("->"))
		if arrow < 0 {
			return nil, false
		}
		c := changeAround(text, from+arrow)
		labels, from = text[:len(text)-len(c.rest)], from+arrow+len("->")
		if r.Heap, r.Capacity = c.change(); c.ok {
			text = c.rest
			break
		}
	}
	// The JVM's own figure is the last one with three decimals.
	for end := len(text); ; {
		if end = bytes.LastIndex(text[:end], []byte("ms")); end < 0 {
			return nil, false
		}
		start := numberBefore(text, end)
		c := at(text[start:end])
		if r.Length = c.duration(time.Millisecond, maxPause); c.ok && end-start > 4 && isPoint(text[end-4]) {
			return labels, true
		}
	}
}

// readLabels reads the parentheses of a title: G1's phase, the cause, and a failure.
func (p *Parser) readLabels(r *record, text []byte) {
	for {
		open := bytes.IndexByte(text, '(')
		if open < 0 {
			return
		}
		label, rest, ok := parenthesized(text[open:])
		if text = rest; !ok {
			return
		}
		switch {
		case string(label) == "Mixed":
			r.Kind = Mixed
			fallthrough
		case string(label) == "Normal", string(label) == "Prepare Mixed", starts(label, "Concurrent Start"), string(label) == "Concurrent End":
			p.noteCollector(G1)
		case starts(label, "Evacuation Failure"):
			if string(label) != "Evacuation Failure: Pinned" { // which leaves a region in place on purpose
				r.Trouble |= EvacuationFailed
			}
		case r.Cause == "":
			r.Cause = p.cause(label)
		}
	}
}

func (u *unified) addDetails(r *record) {
	if u.details.id != r.ID {
		return
	}
	d := u.details
	u.details.id, r.Trouble = Unknown, r.Trouble|d.trouble
	promoted := Bytes(Unknown)
	r.Spaces.Metaspace = d.metaspace
	if d.young.Known() && d.old.Known() {
		// The pause's own line has whole megabytes only.
		r.Heap, r.Young = Change{d.young.Before + d.old.Before, d.young.After + d.old.After}, d.young
		r.Capacity = max(r.Capacity, r.Heap.After)
		promoted, r.Spaces.Young, r.Spaces.Old = d.old.After-d.old.Before, d.young, d.old.After
	} else if d.hasRegions && d.regions > 0 {
		size := u.regionSize
		if size == 0 { // the header is in an earlier file; regions are mostly full, and a power of two
			size = 1 << max(20, bits.Len64(uint64(max(int64(r.Heap.Before)/d.regions-1, 0))))
		}
		size = min(size, 1<<30)
		promoted = Bytes(d.oldGrowth) * size
		r.Spaces.Young = Change{min(d.youngRegions.Before, 1<<20) * size, min(d.youngRegions.After, 1<<20) * size}
		r.Spaces.Old = max(0, r.Heap.After-r.Spaces.Young.After)
	}
	r.promote(promoted)
}

func (r *record) promote(promoted Bytes) {
	if r.Kind == Young && r.Trouble == 0 && promoted >= 0 {
		r.Promoted = promoted
	}
}
