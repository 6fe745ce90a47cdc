package parse

import (
	"bytes"
	"encoding/json"
	"time"
)

// docker is the state of reading Docker's json-file logs, where each line wraps a line
// of the program's, or a part of a long one.
type docker struct {
	start []byte    // of the program's line
	time  time.Time // when Docker got it
}

// readWrapped reports whether line is Docker's.
func (p *Parser) readWrapped(line []byte) bool {
	if !starts(line, "{") || !has(line, `"log":`) {
		return false
	}
	var entry struct{ Log, Time string }
	if json.Unmarshal(line, &entry) != nil {
		return false
	}
	d := &p.docker
	if d.time, _ = time.Parse(time.RFC3339Nano, entry.Time); !plausible(d.time) {
		d.time = time.Time{}
	}
	d.start = append(d.start, entry.Log...)
	end := bytes.LastIndexByte(d.start, '\n')
	if len(d.start) > bufferSize {
		end = max(end, len(d.start)-lineTail)
	}
	if end >= 0 {
		p.readUnwrapped(end + 1)
	}
	return true
}

// readUnwrapped reads so many of the bytes that have been unwrapped.
func (p *Parser) readUnwrapped(count int) {
	d := &p.docker
	for line := range bytes.FieldsFuncSeq(d.start[:count], func(r rune) bool { return r == '\n' || r == '\r' }) {
		p.readLine(line)
	}
	d.start = append(d.start[:0], d.start[count:]...)
}

// dated gives a stamp Docker's date, if it has none of its own.
func (p *Parser) dated(s stamp) stamp {
	if s.date.IsZero() && !p.docker.time.IsZero() {
		s.offerDate(p.docker.time)
	}
	return s
}
