package parse

import (
	"bytes"
	"time"
)

func has(text []byte, part string) bool { return bytes.Contains(text, []byte(part)) }

func starts(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func ends(text []byte, suffix string) bool {
	return len(text) >= len(suffix) && string(text[len(text)-len(suffix):]) == suffix
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isPoint(c byte) bool { return c == '.' || c == ',' } // by the JVM's locale

// digitsBefore returns where the digits that end at text[end] begin.
func digitsBefore(text []byte, end int) int {
	for end > 0 && isDigit(text[end-1]) {
		end--
	}
	return end
}

// numberBefore is like digitsBefore, but allows a fraction.
func numberBefore(text []byte, end int) int {
	start := digitsBefore(text, end)
	if start < end && start > 1 && isPoint(text[start-1]) && isDigit(text[start-2]) {
		return digitsBefore(text, start-1)
	}
	return start
}

// A cursor reads fields in turn. After one fails, ok stays false and the values
// mean nothing.
type cursor struct {
	rest []byte
	ok   bool
}

func at(text []byte) cursor { return cursor{text, true} }

func (c *cursor) accept(word string) bool {
	if !starts(c.rest, word) {
		return false
	}
	c.rest = c.rest[len(word):]
	return true
}

func (c *cursor) expect(word string) { c.ok = c.ok && c.accept(word) }

func (c *cursor) integer() (n int64) {
	const limit = 1 << 62 // leaves room for nanoseconds since 1970
	i := 0
	for ; i < len(c.rest) && isDigit(c.rest[i]); i++ {
		c.ok = c.ok && n < limit/10
		n = n*10 + int64(c.rest[i]-'0')
	}
	c.rest, c.ok = c.rest[i:], c.ok && i > 0
	return n
}

// decimal returns a number as whole + fraction/scale.
func (c *cursor) decimal() (whole, fraction, scale int64) {
	whole, scale = c.integer(), 1
	if len(c.rest) > 1 && isPoint(c.rest[0]) && isDigit(c.rest[1]) {
		for c.rest = c.rest[1:]; len(c.rest) > 0 && isDigit(c.rest[0]); c.rest = c.rest[1:] {
			if scale < 1e9 {
				fraction, scale = fraction*10+int64(c.rest[0]-'0'), scale*10
			}
		}
	}
	return whole, fraction, scale
}

// Values beyond these are damage. Refusing them keeps sums from overflowing.
const (
	maxUptime = 20 * 365 * 24 * time.Hour
	maxPause  = 7 * 24 * time.Hour
	maxSize   = 1 << 50
)

func (c *cursor) duration(unit, limit time.Duration) time.Duration {
	whole, fraction, scale := c.decimal()
	c.ok = c.ok && whole <= int64(limit/unit)
	return time.Duration(whole)*unit + time.Duration(fraction*int64(unit)/scale)
}

// size reads such as "512K" or "2532.5M".
func (c *cursor) size() Bytes {
	whole, fraction, scale := c.decimal()
	for power, letter := range [...]string{"B", "K", "M", "G"} {
		if unit := int64(1) << (10 * power); c.accept(letter) {
			c.ok = c.ok && whole <= maxSize/unit
			return Bytes(whole*unit + fraction*unit/scale)
		}
	}
	c.ok = false
	return 0
}

// occupancy reads a size, with the capacity that may follow it: "7M(32M)".
func (c *cursor) occupancy() (used, capacity Bytes) {
	used, capacity = c.size(), Unknown
	if c.accept("(") {
		capacity = c.size()
		c.expect(")")
	}
	return used, capacity
}

// change reads "7M->2M(32M)". Either side may have a capacity or not.
func (c *cursor) change() (change Change, capacity Bytes) {
	change.Before, _ = c.occupancy()
	c.expect("->")
	change.After, capacity = c.occupancy()
	return change, capacity
}

// changeAround returns a cursor at the start of the change whose arrow is at text[arrow].
func changeAround(text []byte, arrow int) cursor {
	return at(text[numberBefore(text, max(arrow-1, 0)):])
}

// parenthesized returns the text within the parentheses that open text, which may
// hold others, as "(System.gc())" does.
func parenthesized(text []byte) (inside, rest []byte, ok bool) {
	if !starts(text, "(") {
		return nil, text, false
	}
	depth := 0
	for i, c := range text[:min(len(text), 4*maxNameLength)] {
		switch c {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return text[1:i], text[i+1:], true
			}
		}
	}
	return nil, text, false
}
