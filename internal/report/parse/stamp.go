package parse

import (
	"bytes"
	"time"
)

// A clock is a source of time stamps. Later ones are preferred.
type clock uint8

const (
	noClock     clock = iota
	wallClock         // may step back
	steadyClock       // nanoseconds, from a start that the log does not name
	uptimeClock
)

// A stamp is the time ahead of a record.
type stamp struct {
	clock   clock
	reading time.Duration
	date    time.Time
	// doubtful says that other text runs up to the reading, so its leading digits
	// may be the last ones that the program printed.
	doubtful bool
}

func (s *stamp) offer(c clock, reading time.Duration) {
	if c > s.clock {
		s.clock, s.reading = c, reading
	}
}

func (s *stamp) offerDate(date time.Time) {
	s.date = date // the last offer is the first decorator: time, not utctime
	s.offer(wallClock, time.Duration(date.UnixNano()))
}

const dateLength = len("2006-01-02T15:04:05.000-0700")

func parseDate(text []byte) (time.Time, bool) {
	if len(text) != dateLength || text[10] != 'T' {
		return time.Time{}, false
	}
	date, err := time.Parse("2006-01-02T15:04:05.000-0700", string(text))
	return date, err == nil && plausible(date)
}

func plausible(date time.Time) bool { return date.Year() >= 1970 && date.Year() < 2100 }

// decorators reads the bracketed fields that end text, from the last to the first.
func decorators(text []byte) (s stamp) {
	text = text[:bytes.LastIndexByte(text, ']')+1]
	for ends(text, "]") {
		open := bytes.LastIndexByte(text, '[')
		if open < 0 {
			break
		}
		field := text[open+1 : len(text)-1]
		if text = text[:open]; len(field) > 0 && isDigit(field[0]) {
			s.decorator(bytes.TrimRight(field, " "))
		}
	}
	return s
}

func (s *stamp) decorator(field []byte) {
	c := at(field)
	switch {
	case ends(field, "ns"):
		if n := c.integer(); c.ok && len(c.rest) == len("ns") {
			s.offer(steadyClock, time.Duration(n))
		}
	case ends(field, "ms"):
		const year2100 = 4102444800000
		switch n := c.integer(); {
		case !c.ok || len(c.rest) != len("ms") || n >= year2100:
		case n <= maxUptime.Milliseconds():
			s.offer(uptimeClock, time.Duration(n)*time.Millisecond)
		default:
			s.offerDate(time.UnixMilli(n).UTC())
		}
	case ends(field, "s"):
		if uptime := c.duration(time.Second, maxUptime); c.ok && len(c.rest) == len("s") {
			s.offer(uptimeClock, uptime)
		}
	default:
		if date, ok := parseDate(field); ok {
			s.offerDate(date)
		}
	}
}

// legacyStamp reads "DATE: UPTIME: #ID: " from the end of text. Each part is optional.
func legacyStamp(text []byte) (s stamp) {
	field := func() (start, end int) {
		if !ends(text, ": ") {
			return 0, 0
		}
		return numberBefore(text, len(text)-2), len(text) - 2
	}
	if start, _ := field(); ends(text[:start], "#") {
		text = text[:start-1]
	}
	if start, end := field(); end-start >= len("0.000") && isPoint(text[end-len(".000")]) {
		const digits = len("31536000.000") // a year; more are likelier to be the program's
		if start > 0 && !ends(text[:start], ": ") {
			start = max(start, end-digits)
		}
		c := at(text[start:end])
		if uptime := c.duration(time.Second, maxUptime); c.ok {
			s.offer(uptimeClock, uptime)
		}
		text = text[:start]
		s.doubtful = start > 0
	}
	if _, end := field(); end >= dateLength {
		if date, ok := parseDate(text[end-dateLength : end]); ok {
			s.offerDate(date)
			s.doubtful = false
		}
	}
	return s
}

// trimmed drops leading digits from an uptime until it is at most limit.
func trimmed(uptime, limit time.Duration) time.Duration {
	for place := 1e8 * time.Second; uptime > limit && place > time.Second; place /= 10 {
		uptime %= place
	}
	return uptime
}
