package gclog

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// A sink gathers the text of one event for one destination.
type sink struct {
	name       string
	to         io.Writer
	file       logFile // to, if the log opened it
	complaints io.Writer
	pending    []byte
	complained bool
	midLine    bool // a failed write stopped inside a line
}

// A logFile is a destination that can fill up.
type logFile interface {
	io.WriteCloser
	rotateIfFull(now time.Time) error
}

func (s *sink) printf(format string, args ...any) {
	s.pending = fmt.Appendf(s.pending, format, args...)
}

func (s *sink) flush(now time.Time) {
	if len(s.pending) == 0 {
		return
	}
	if s.midLine {
		s.pending = slices.Insert(s.pending, 0, '\n')
	}
	n, err := s.to.Write(s.pending)
	if n > 0 {
		s.midLine = s.pending[n-1] != '\n'
	}
	s.pending = s.pending[:0]
	if err == nil && s.file != nil {
		err = s.file.rotateIfFull(now)
	}
	if err != nil && !s.complained {
		s.complained = true
		// If stderr fails too, there is nobody left to tell.
		_, _ = fmt.Fprintf(s.complaints, "Could not write log: %s (%s)\n", oneLine(s.name), oneLine(err.Error()))
	}
}

// oneLine escapes whatever in s could end a line or steer a terminal. Names of
// layouts, root providers and files all come from users.
func oneLine(s string) string {
	unsafe := func(r rune) bool { return r != '\t' && !unicode.IsPrint(r) || r == unicode.ReplacementChar }
	if !strings.ContainsFunc(s, unsafe) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if unsafe(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
