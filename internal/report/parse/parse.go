// Package parse reads the pauses out of a GC log, HotSpot's or Tenure's, in one
// pass and in constant memory.
//
// A log is often a program's whole output, so nothing depends on where a line
// begins. Each format has a mark that can stand anywhere, "GC(7) " in the unified
// log and "[GC" in JDK 8's, and the time is read backwards from that mark.
package parse

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrEpsilon is the error for the log of the one collector that has nothing to report.
var ErrEpsilon = errors.New("this is a log of Epsilon, which never collects")

// A Parser reads one log, which may come in several pieces.
type Parser struct {
	facts   Facts
	err     error
	runs    sequence
	unified unified
	legacy  legacy
	docker  docker

	piece, line int
	safepoints  int
	collector   string // the latest
	suspected   string // the one that a space's name suggests, until the space's sizes bear it out
	rotating    bool   // the next header is that of a new file, not of a new process
	lastMessage []byte // see isEcho

	stopped, stopsNamed bool // the run has had a stop, and its line named the operation

	causes, operations, phases names
}

// New returns a parser that calls visit for each pause, in order.
func New(visit func(Pause)) *Parser {
	p := &Parser{facts: Facts{MaxHeap: Unknown}, piece: -1, causes: names{}, operations: names{}, phases: names{}}
	p.runs = sequence{facts: &p.facts, visit: visit, visitSpan: func(Span) {}}
	p.unified.reset()
	return p
}

// OnSpan has visit called for each span, in the order of their ends.
func (p *Parser) OnSpan(visit func(Span)) { p.runs.visitSpan = visit }

// A line that outgrows the buffer is read in parts. The last part has at least
// lineTail bytes, so a record that ends the line is whole in it.
const (
	bufferSize = 256 << 10
	lineTail   = 32 << 10
)

// Read reads the next piece of the log. Its error is r's, or [ErrEpsilon].
func (p *Parser) Read(r io.Reader) error {
	p.piece, p.line = p.piece+1, 1
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, bufferSize), bufferSize)
	ended := 0
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		n, line, err := bufio.ScanLines(data, atEOF)
		if ended = 1; n == 0 && len(data) == bufferSize {
			n = max(bufferSize-lineTail, bytes.LastIndexByte(data[:bufferSize-1], '\r')+1)
			ended, line = 0, data[:n]
		}
		return n, line, err
	})
	for p.err == nil && lines.Scan() {
		for line := range bytes.SplitSeq(lines.Bytes(), []byte("\r")) { // a progress bar's, or an old Mac's
			if !p.readWrapped(line) {
				p.readLine(line)
			}
		}
		p.line += ended
	}
	if p.err != nil {
		return p.err
	}
	return lines.Err()
}

// Close delivers the pauses that were held back, and ends the log.
func (p *Parser) Close() Facts {
	p.readUnwrapped(len(p.docker.start))
	p.facts.CutOff = p.legacy.cutShort() || p.unified.broken
	p.releaseLegacy()
	p.runs.flush()
	return p.facts
}

func (p *Parser) readLine(line []byte) {
	if has(line, "\u00a0") { // as a log has that was pasted from a page or a mail
		line = bytes.ReplaceAll(line, []byte("\u00a0"), []byte(" "))
	}
	line = bytes.TrimRight(line, " \t")
	if len(line) == 0 || p.readUnified(line) {
		return
	}
	understood := p.readLegacy(line)
	if !p.readSpan(line) {
		p.readRemark(line)
	}
	if !understood && endsAPause(line) { // whose start is lost
		p.facts.Damaged++
		p.runs.lose()
	}
}

// endsAPause reports whether line has a pause's sizes and length, in either format.
func endsAPause(line []byte) bool {
	return has(line, "->") && (has(line, "K), ") && has(line, " secs]") || has(line, "Pause") && has(line, "M->") && ends(line, "ms"))
}

// abandonRecords gives up on the records that are still open, as another begins.
func (p *Parser) abandonRecords() {
	if p.legacy.cutShort() || p.unified.broken {
		p.facts.Damaged++
		p.runs.lose()
	}
	p.legacy.open, p.unified.broken = false, false
}

func (p *Parser) newRecord() record {
	return record{Pause: Pause{
		ID: Unknown, Heap: noChange, Young: noChange, Capacity: Unknown, Promoted: Unknown,
		Spaces: Spaces{noChange, Unknown, Unknown}, Safepoints: p.safepoints, Moment: Moment{Piece: p.piece, Line: p.line},
	}}
}

// HotSpot has some thirty causes, and a run shows no more operations or phases, so these
// limits bind only on a garbled log.
const (
	maxNames      = 64
	maxNameLength = 80
)

// names holds one string for each text.
type names map[string]string

func (n names) intern(text []byte) string {
	text = text[:min(len(text), maxNameLength)]
	name, ok := n[string(text)]
	if ok {
		return name
	}
	if len(n) == maxNames {
		return "others"
	}
	name = string(bytes.ToValidUTF8(text, []byte("\ufffd")))
	n[string(text)] = name
	return name
}

func (p *Parser) cause(text []byte) string { return p.causes.intern(text) }
