package parse

import (
	"bytes"
	"time"
)

// A SpanKind says what went on in a [Span].
type SpanKind uint8

const (
	Stop   SpanKind = iota // every thread stood still, for a pause or for any other operation
	Stall                  // one thread waited for ZGC, or for Tenure
	Pacing                 // Shenandoah held threads back, for this long in all during one cycle
	Phase                  // the collector worked beside the program
	SpanKinds
)

// CleanupStall is the name of a [Stall] in which Tenure waited for the program's cleanups.
const CleanupStall = "Allocation Stall (Cleanups)"

// A Span is a stretch of time that the log tells of and that is not a [Pause].
type Span struct {
	Kind     SpanKind
	Name     string // of the operation, the stall or the phase; may be empty
	Length   time.Duration
	Reaching time.Duration // the part of a Stop that went on reaching the safepoint, or Unknown
	Moment
}

func (p *Parser) newSpan(kind SpanKind, name string, length time.Duration) Span {
	return Span{Kind: kind, Name: name, Length: length, Reaching: Unknown, Moment: Moment{Piece: p.piece, Line: p.line}}
}

// isEcho reports whether message is the same as that of the last span, with nothing
// between them, as when two logs of one process go to one place.
func (p *Parser) isEcho(message []byte) bool {
	echo := bytes.Equal(message, p.lastMessage)
	p.lastMessage = append(p.lastMessage[:0], message[:min(len(message), 512)]...)
	return echo
}

// readSpan reads the lines about spans that have no collection's number.
func (p *Parser) readSpan(line []byte) (found bool) {
	switch {
	case ends(line, "ms"):
		return p.readStall(line)
	case ends(line, "): <total>"):
		return p.readPacing(line)
	}
	return p.readSafepoint(line) || p.readGivenUp(line) || p.readStoppedTime(line)
}

// after moves c past the next occurrence of word.
func (c *cursor) after(word string) {
	i := bytes.Index(c.rest, []byte(word))
	if c.ok = c.ok && i >= 0; c.ok {
		c.rest = c.rest[i+len(word):]
	}
}

// readSafepoint reads the line of -Xlog:safepoint since JDK 13.
func (p *Parser) readSafepoint(line []byte) bool {
	prefix, message, found := bytes.Cut(line, []byte(`Safepoint "`))
	if !found {
		return false
	}
	name, _, _ := bytes.Cut(message, []byte(`"`))
	c := at(message)
	c.after("Reaching safepoint: ")
	reaching := c.duration(time.Nanosecond, maxPause)
	c.after("Total: ")
	total := c.duration(time.Nanosecond, maxPause)
	if c.expect(" ns"); c.ok && !p.isEcho(message) {
		p.safepoints++
		s := p.newSpan(Stop, p.operations.intern(name), total)
		s.Reaching = min(reaching, total)
		p.addStop(s, decorators(prefix), true)
	}
	return c.ok
}

// readGivenUp reads Tenure's line for a stop that not every thread came to in time.
func (p *Parser) readGivenUp(line []byte) bool {
	prefix, message, found := bytes.Cut(line, []byte("Attempt to stop the world given up after "))
	if !found {
		return false
	}
	c := at(message)
	s := p.newSpan(Stop, "Attempt given up", c.duration(time.Nanosecond, maxPause))
	if c.expect(" ns"); c.ok && !p.isEcho(message) {
		s.Reaching = s.Length
		p.releaseLegacy()
		p.runs.addSpan(s, p.dated(decorators(prefix)), true)
	}
	return c.ok
}

// readStoppedTime reads the line of -XX:+PrintGCApplicationStoppedTime, which was also
// that of -Xlog:safepoint up to JDK 12.
func (p *Parser) readStoppedTime(line []byte) bool {
	prefix, message, found := bytes.Cut(line, []byte("Total time for which application threads were stopped: "))
	c := at(message)
	s := p.newSpan(Stop, "", c.duration(time.Second, maxPause))
	if c.expect(" seconds"); !found || !c.ok {
		return false
	}
	if c.accept(", Stopping threads took: ") {
		if reaching := c.duration(time.Second, maxPause); c.ok {
			s.Reaching = min(reaching, s.Length)
		}
	}
	end := legacyStamp(prefix)
	if ends(prefix, "] ") {
		end = decorators(prefix)
	}
	p.addStop(s, end, false)
	return true
}

// addStop keeps to the form of a run's first stop, in case each is logged in both.
func (p *Parser) addStop(s Span, end stamp, named bool) {
	if !p.stopped {
		p.stopped, p.stopsNamed = true, named
	}
	if named == p.stopsNamed {
		p.releaseLegacy()
		p.runs.addSpan(s, p.dated(end), true)
	}
}

// readStall reads ZGC's "Allocation Stall (main) 16.584ms", and Tenure's
// "Allocation Stall (Cleanups, mutator 3) 1.200ms".
func (p *Parser) readStall(line []byte) bool {
	for _, name := range [...]string{"Allocation Stall", "Relocation Stall"} {
		if i := bytes.Index(line, []byte(name+" (")); i >= 0 {
			_, length, ok := cutMillis(line)
			if ok && !p.isEcho(line[i:]) {
				if starts(line[i+len(name):], " (Cleanups, mutator ") {
					name = CleanupStall
				} else if p.collector == "" && !has(line[i:], ", mutator ") {
					p.noteCollector(ZGC)
				}
				p.runs.addSpan(p.newSpan(Stall, name, length), p.dated(decorators(line[:i])), true)
			}
			return ok
		}
	}
	return false
}

// readPacing reads Shenandoah's "101 of   154 ms ( 65.9%): <total>".
func (p *Parser) readPacing(line []byte) bool {
	end := bytes.LastIndex(line, []byte(" of "))
	if end < 0 || p.collector != Shenandoah {
		return false
	}
	start := digitsBefore(line, end)
	c := at(line[start:end])
	if length := c.duration(time.Millisecond, maxPause); c.ok && length > 0 {
		p.runs.addSpan(p.newSpan(Pacing, "Pacing", length), p.dated(decorators(line[:start])), true)
	}
	return c.ok
}

// cutMillis takes the " 16.584ms" from the end of text.
func cutMillis(text []byte) (before []byte, length time.Duration, ok bool) {
	if !ends(text, "ms") {
		return nil, 0, false
	}
	end := len(text) - len("ms")
	start := numberBefore(text, end)
	c := at(text[start:end])
	length = c.duration(time.Millisecond, maxPause)
	return bytes.TrimRight(text[:start], " "), length, c.ok && end-start > len(".000") && isPoint(text[end-len(".000")])
}
