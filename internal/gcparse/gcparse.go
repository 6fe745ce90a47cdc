// Package gcparse reads the pauses out of a GC log, HotSpot's or Tenure's, in one
// pass and in constant memory.
//
// A log is often a program's whole output, so nothing depends on where a line
// begins. Each format has a mark that can stand anywhere, "GC(7) " in the unified
// log and "[GC" in JDK 8's, and the time is read backwards from that mark.
package gcparse

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Unknown stands for a size or a time that the log does not give.
const Unknown = -1

// Bytes is a size, or Unknown.
type Bytes int64

// A Kind says what a pause did.
type Kind uint8

const (
	Young Kind = iota
	Mixed
	Full
	InitialMark // CMS's. G1 begins to mark in a Young pause.
	Remark
	Cleanup
	Other
	Kinds // how many there are
)

func (k Kind) String() string {
	return [Kinds]string{"Young", "Mixed", "Full", "Initial mark", "Remark", "Cleanup", "Other"}[k]
}

// Trouble is a set of things that went wrong in a pause.
type Trouble uint8

const (
	PromotionFailed Trouble = 1 << iota
	ConcurrentModeFailure
	EvacuationFailed
)

// A Change is how much of a space was in use on either side of a pause.
type Change struct{ Before, After Bytes }

var noChange = Change{Unknown, Unknown}

func (c Change) Known() bool { return c.Before != Unknown }

// A Pause is one collection, or one other step that stops the world.
type Pause struct {
	ID      int64 // its number in a unified log, or Unknown
	Kind    Kind
	Trouble Trouble
	Cause   string // empty if the log names none
	Length  time.Duration

	// At is when the pause began, counted from the start of the log with its runs
	// laid end to end. It never decreases, and means nothing if [Facts.Untimed].
	At     time.Duration
	RunAt  time.Duration // where its run begins, on the same axis
	Uptime time.Duration // of the start, or Unknown
	Date   time.Time     // of the start, or zero

	Heap     Change // unknown for the pauses of CMS's cycle, which free nothing
	Young    Change // unknown under G1
	Capacity Bytes
	Promoted Bytes // known only for a Young pause that succeeded

	// First marks the first pause of a run in the log, and FromStart one that is
	// also the first of its process. AfterGap marks one with others lost before it.
	First, FromStart, AfterGap bool

	// Safepoints counts the lines of -Xlog:safepoint so far. In a log that has
	// them, pauses with equal counts were one stop to the program.
	Safepoints int

	Piece, Line int // which call of [Parser.Read], from 0, and where in it, from 1
}

// Facts is what a log says besides its pauses.
type Facts struct {
	Collectors []string // as named, or as the pauses betray
	Version    string
	Flags      string // the command line, which only JDK 8's header has
	MaxHeap    Bytes
	Unified    bool // some pauses are in -Xlog's format
	Legacy     bool // some are in JDK 8's

	Runs    int // that have a pause
	Elapsed time.Duration
	Untimed bool // some run has no time stamps

	Continues   bool // the log begins after a rotation, or lacks its first collections
	CutOff      bool // it ends within a pause's record
	Damaged     int  // records elsewhere that could not be read
	Missing     int  // collections that the numbering skips
	OutOfMemory int  // lines that report an OutOfMemoryError for the heap
}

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
