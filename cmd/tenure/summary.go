package main

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/internal/process"
	"github.com/tenure-gc/tenure/internal/report"
)

// A summary adds up a heap's events.
type summary struct {
	mu         sync.Mutex // an interrupted run goes on sending events while it is summed up
	start, end time.Time
	pauses     []time.Duration
	full       int
	// allocated follows eden, which is where the default workload allocates.
	allocated, inEden      event.Bytes
	peakUsed, peakCapacity event.Bytes
}

func (s *summary) listen(e event.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch e := e.(type) {
	case event.Init:
		s.start = e.At
	case event.Pause:
		s.pauses = append(s.pauses, e.Duration)
		for _, step := range e.Steps {
			s.observe(step.Before)
			s.inEden = step.After.Eden.Used
			if step.Kind == event.Full {
				s.full++
			}
		}
	case event.Exit:
		s.end = e.At
		s.observe(e.Usage)
	}
}

func (s *summary) observe(u event.Usage) {
	s.allocated += u.Eden.Used - min(s.inEden, u.Eden.Used)
	s.peakUsed, s.peakCapacity = max(s.peakUsed, u.Used), max(s.peakCapacity, u.Capacity)
}

func (s *summary) write(out io.Writer, cfg config.Config) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var paused time.Duration
	for _, pause := range s.pauses {
		paused += pause
	}
	elapsed, pauses := s.end.Sub(s.start).Seconds(), "none"
	if n := len(s.pauses); n > 0 {
		millis := func(percent int) float64 { return report.Percentile(s.pauses, percent).Seconds() * 1000 }
		pauses = fmt.Sprintf("%d (%d full), %.0f ms in all; median %.2f ms, p99 %.2f ms, longest %.2f ms",
			n, s.full, paused.Seconds()*1000, millis(50), millis(99), millis(100))
	}
	resident := ""
	if peak, err := process.PeakResident(); err == nil {
		resident = fmt.Sprintf("; %.0f MB resident in the whole process", megabytes(peak))
	}
	_, err := fmt.Fprintf(out, `
Collector    %v, in a heap of at most %.0f MB
Throughput   %.0f MB/s allocated for %.1f s; %.1f%% of the time outside pauses
Pauses       %s
Peak memory  %.0f MB used of %.0f MB committed%s
`,
		cfg.Collector, megabytes(cfg.MaxHeap),
		megabytes(s.allocated)/elapsed, elapsed, 100*(1-paused.Seconds()/elapsed),
		pauses,
		megabytes(s.peakUsed), megabytes(s.peakCapacity), resident)
	return err
}

func megabytes(b event.Bytes) float64 { return float64(b) / float64(config.MB) }
