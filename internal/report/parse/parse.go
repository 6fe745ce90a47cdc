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
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An UnsupportedError is the name of a collector whose log would mislead if it
// were read as a list of pauses.
type UnsupportedError string

func (e UnsupportedError) Error() string {
	return fmt.Sprintf("this is a log of %s; only those of Serial, Parallel, CMS and G1 can be read", string(e))
}

// A Parser reads one log, which may come in several pieces.
type Parser struct {
	facts   Facts
	err     error
	runs    sequence
	unified unified
	legacy  legacy

	piece, line int
	safepoints  int
	collector   string // the latest
	rotating    bool   // the next header is that of a new file, not of a new process
	causes      map[string]string
}

// New returns a parser that calls visit for each pause, in order.
func New(visit func(Pause)) *Parser {
	p := &Parser{facts: Facts{MaxHeap: Unknown}, piece: -1, causes: map[string]string{}}
	p.runs = sequence{facts: &p.facts, visit: visit}
	p.unified.reset()
	return p
}

// A line that outgrows the buffer is read in parts. The last part has at least
// lineTail bytes, so a record that ends the line is whole in it.
const (
	bufferSize = 256 << 10
	lineTail   = 32 << 10
)

// Read reads the next piece of the log. Its error is r's, or an [UnsupportedError].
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
			p.readLine(line)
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
	p.facts.CutOff = p.legacy.open || p.unified.broken
	p.releaseLegacy()
	p.runs.flush()
	return p.facts
}

func (p *Parser) readLine(line []byte) {
	if p.readUnified(line) {
		return
	}
	wasOpen, records := p.legacy.open, p.legacy.records
	p.readLegacy(line)
	p.readRemark(line)
	if !wasOpen && p.legacy.records == records && endsAPause(line) { // whose start is lost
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
	if p.legacy.open || p.unified.broken {
		p.facts.Damaged++
		p.runs.lose()
	}
	p.legacy.open, p.unified.broken = false, false
}

func (p *Parser) newRecord() record {
	return record{Pause: Pause{
		ID: Unknown, Heap: noChange, Young: noChange, Capacity: Unknown, Promoted: Unknown,
		Safepoints: p.safepoints, Piece: p.piece, Line: p.line,
	}}
}

// HotSpot has some thirty causes, so these limits bind only on a garbled log.
const (
	maxCauses      = 64
	maxCauseLength = 80
)

func (p *Parser) cause(text []byte) string {
	text = text[:min(len(text), maxCauseLength)]
	cause, ok := p.causes[string(text)]
	if ok {
		return cause
	}
	if len(p.causes) == maxCauses {
		return "other causes"
	}
	cause = string(bytes.ToValidUTF8(text, []byte("\ufffd")))
	p.causes[string(text)] = cause
	return cause
}
