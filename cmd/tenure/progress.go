package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/tenure-gc/tenure/internal/report/page"
)

// A progress bar shows how much of some files has been written to it.
type progress struct {
	terminal    io.Writer // nil if there is none
	done, total int64     // total is 0 if a file is a stream
	drawn       time.Time
	width       int // of what was drawn last
}

func newProgress(out *os.File, sources []page.Source) *progress {
	p := &progress{drawn: time.Now()}
	if info, err := out.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
		p.terminal = out
	}
	for _, s := range sources {
		if s.Once && s.Size == 0 {
			p.total = 0
			break
		}
		p.total += s.Size
	}
	return p
}

func (p *progress) Write(read []byte) (int, error) {
	p.done += int64(len(read))
	if p.terminal != nil && time.Since(p.drawn) > 100*time.Millisecond {
		p.draw(p.String())
	}
	return len(read), nil
}

func (p *progress) String() string {
	const cells = 20 // fits the narrowest terminals
	if p.total == 0 {
		return fmt.Sprintf("%d MB read", p.done>>20)
	}
	filled := int(min(p.done, p.total) * cells / p.total) // a log may still be growing
	return fmt.Sprintf("[%-*s] %d of %d MB", cells, strings.Repeat("=", filled), p.done>>20, p.total>>20)
}

func (p *progress) draw(line string) {
	_, _ = fmt.Fprintf(p.terminal, "\r%-*s\r", p.width, line) // the report is good without its bar
	p.drawn, p.width = time.Now(), len(line)
}

func (p *progress) erase() {
	if p.width > 0 {
		p.draw("")
	}
}
