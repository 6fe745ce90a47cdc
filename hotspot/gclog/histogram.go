package gclog

import (
	"strings"
	"sync"
	"time"

	"github.com/tenure-gc/tenure/event"
)

// histograms holds the tables that were made inside a pause, until that pause is logged.
type histograms struct {
	mu      sync.Mutex // not the Log's, which is held while a pipe blocks
	waiting []histogram
}

type histogram struct {
	at         time.Time
	when, text string
}

// WantsHistograms reports whether the log has a use for [Log.AddHistogram].
func (l *Log) WantsHistograms() bool { return l.unified.enabled(trace, gcClassHisto) }

// AddHistogram takes a table of the objects "before" or "after" a full collection. It is
// called inside the pause, and never waits.
func (l *Log) AddHistogram(when, text string) {
	const mostWaiting = 16
	h := &l.unified.histograms
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.waiting) < mostWaiting {
		h.waiting = append(h.waiting, histogram{time.Now(), when, text})
	}
}

func (u *unified) histogramsOf(s event.Step) {
	h := &u.histograms
	h.mu.Lock()
	defer h.mu.Unlock()
	for ; len(h.waiting) > 0 && !h.waiting[0].at.After(s.End()); h.waiting = h.waiting[1:] {
		title := "Class Histogram (" + h.waiting[0].when + " full gc)"
		u.lines(trace, gcClassHisto, strings.Split(strings.TrimSuffix(h.waiting[0].text, "\n"), "\n")...)
		u.printf(trace, gcClassHisto, "%s %.3fms", title, millis(s.Duration))
	}
}
