package gclog

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tenure-gc/tenure/internal/process"
)

// A sink gathers the text of one event for one destination.
type sink struct {
	outlet
	pending []byte
}

func newSink(name string, to io.Writer) *sink {
	s := &sink{outlet: outlet{name: name, to: process.SurvivePipe(to), mayBlock: true}}
	if f, ok := to.(*os.File); ok {
		s.mayBlock = !isRegular(f.Stat())
	}
	return s
}

func newFileSink(name string, f logFile) *sink {
	return &sink{outlet: outlet{name: name, to: f, file: f, mayBlock: !isRegular(f.stat())}}
}

func isRegular(info fs.FileInfo, err error) bool { return err == nil && info.Mode().IsRegular() }

// A logFile is a destination that can fill up.
type logFile interface {
	io.WriteCloser
	rotateIfFull(now time.Time) error
	stat() (fs.FileInfo, error)
}

func (s *sink) printf(format string, args ...any) {
	s.pending = fmt.Appendf(s.pending, format, args...)
}

func (s *sink) flush(now time.Time) {
	if len(s.pending) > 0 {
		s.post(s.pending, now)
		s.pending = s.pending[:0]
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
