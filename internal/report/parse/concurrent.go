package parse

import (
	"bytes"
	"time"
)

// ZGC and Shenandoah move objects while the program runs. Their pauses have no sizes,
// which come instead with the end of a cycle:
//
//	GC(2) Y: Pause Mark Start (Major) 0.005ms
//	GC(2) Major Collection (Warmup) 16M(50%)->20M(62%) 0.008s
//	GC(7) Concurrent cleanup 9M->4M(32M) 0.007ms

var concurrentPauses = [...]struct {
	title     string
	kind      Kind
	collector string
}{
	{"Mark Start", InitialMark, ZGC},
	{"Mark End", Remark, ZGC},
	{"Relocate Start", Relocation, ZGC},
	{"Init Mark", InitialMark, Shenandoah},
	{"Final Mark", Remark, Shenandoah},
	{"Init ", Relocation, Shenandoah},
	{"Final ", Relocation, Shenandoah},
	{"Degenerated GC", Degenerated, Shenandoah},
}

// cutGeneration takes off the letter with which ZGC says whose line this is.
func cutGeneration(message []byte) (generation string, rest []byte) {
	switch c := at(message); {
	case c.accept("Y: "), c.accept("y: "):
		return "young ", c.rest
	case c.accept("O: "):
		return "old ", c.rest
	}
	return "", message
}

// isConcurrentLine is a quick test for what concurrentLine reads.
func (p *Parser) isConcurrentLine(message []byte) bool {
	_, message = cutGeneration(message)
	switch c := at(message); {
	case c.accept("Pause "):
		for _, known := range concurrentPauses {
			if starts(c.rest, known.title) {
				return true
			}
		}
		return false
	case c.accept("Garbage"), c.accept("Major"), c.accept("Minor"):
		return c.accept(" Collection (")
	}
	return starts(message, "Concurrent ") && ends(message, "ms")
}

// concurrentLine reads a line of those two collectors, or a concurrent phase of any.
// Only Shenandoah's lines for JDK 8 lack an id.
func (p *Parser) concurrentLine(end stamp, id int64, message []byte) {
	r := p.newRecord()
	r.ID, r.stamp, r.unified, r.concurrent = id, end, id != Unknown, true
	generation, text := cutGeneration(message)
	if arrow := bytes.Index(text, []byte("%)->")); arrow >= 0 {
		p.zgcCycle(r, text, arrow)
		return
	}
	text, length, ok := cutMillis(text)
	if !ok {
		return
	}
	if arrow := bytes.Index(text, []byte("->")); arrow >= 0 {
		c := changeAround(text, arrow)
		text = bytes.TrimRight(text[:len(text)-len(c.rest)], " ")
		if heap, capacity := c.change(); c.ok {
			r.Heap, r.Capacity = heap, capacity
		}
	}
	if name, isPause := bytes.CutPrefix(text, []byte("Pause ")); isPause {
		p.concurrentPause(r, generation, name, length)
		return
	}
	name, _, _ := bytes.Cut(bytes.TrimPrefix(text, []byte("Concurrent ")), []byte(" ("))
	if p.isEcho(message) {
		return
	}
	p.runs.addSpan(p.newSpan(Phase, p.phaseName(append([]byte(generation), name...)), length), end, true)
	if string(name) == "cleanup" && r.Heap.Known() {
		p.noteCollector(Shenandoah)
		r.Kind, r.Spaces.Metaspace = Cycle, p.unified.metaspace
		p.runs.add(r)
	}
}

func (p *Parser) concurrentPause(r record, generation string, title []byte, length time.Duration) {
	r.Kind, r.Length = Other, length
	if starts(title, "Full") {
		r.Kind = Full
	}
	for _, known := range concurrentPauses {
		if starts(title, known.title) {
			r.Kind = known.kind
			p.noteCollector(known.collector)
			break
		}
	}
	name, detail, _ := bytes.Cut(title, []byte(" ("))
	switch r.Kind {
	case Full:
	case Degenerated:
		r.Cause = p.cause(bytes.TrimSuffix(detail, []byte(")")))
	default:
		r.Cause = p.cause(append([]byte(generation), name...))
	}
	p.runs.add(r)
}

// zgcCycle reads "Garbage Collection (Warmup) 28M(88%)->10M(31%)".
func (p *Parser) zgcCycle(r record, text []byte, percent int) {
	open := bytes.LastIndexByte(text[:percent], '(')
	c := changeAround(text, max(open, 0))
	r.Heap.Before = c.size()
	c.after("->")
	if r.Heap.After = c.size(); c.ok {
		r.Kind = Cycle
		p.noteCollector(ZGC)
		if d := p.unified.details; d.id == r.ID {
			r.Capacity, r.Spaces.Metaspace = d.capacity, d.metaspace
		}
		p.runs.add(r)
	}
}

// phaseName spells the phases of every JDK alike.
func (p *Parser) phaseName(name []byte) string { return p.phases.intern(bytes.ToLower(name)) }
