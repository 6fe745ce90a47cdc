package page

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tenure-gc/tenure/internal/report/parse"
)

// spans sums up what a log tells of besides its pauses.
type spans struct {
	lengths  [parse.SpanKinds]distribution
	reaching distribution
	cleanups time.Duration // of the stalls
	longest  []parse.Span  // of the stops and stalls
	slowest  parse.Span    // the stop that took longest to reach
	busiest  parse.Span    // and the one that took longest from then on
	waits    timeline      // its slices' longest are by parse.SpanKind, and then reachingSeries
	phases   map[string]*phase
}

const reachingSeries = parse.SpanKinds

func (s *spans) add(span parse.Span) {
	s.lengths[span.Kind].add(span.Length)
	if span.Kind == parse.Phase {
		if s.phases[span.Name] == nil {
			s.phases[span.Name] = &phase{name: span.Name, order: len(s.phases)}
		}
		s.phases[span.Name].add(span)
		return
	}
	if span.Name == parse.CleanupStall {
		s.cleanups += span.Length
	}
	point := slice{start: int64(span.At + span.Length)}
	point.longest[span.Kind] = max(span.Length, time.Microsecond)
	if span.Reaching != parse.Unknown {
		point.longest[reachingSeries] = max(span.Reaching, time.Microsecond)
		if s.reaching.add(span.Reaching); span.Reaching > s.slowest.Reaching {
			s.slowest = span
		}
	}
	if span.Kind == parse.Stop && atSafepoint(span) > atSafepoint(s.busiest) {
		s.busiest = span
	}
	s.waits.add(&point)
	if span.Kind != parse.Pacing && (len(s.longest) < listedPauses || span.Length > s.longest[listedPauses-1].Length) {
		s.longest = keepLongest(s.longest, span, func(s *parse.Span) time.Duration { return s.Length })
	}
}

func atSafepoint(stop parse.Span) time.Duration { return stop.Length - max(stop.Reaching, 0) }

// keepLongest adds next to a list of the longest few.
func keepLongest[T any](list []T, next T, length func(*T) time.Duration) []T {
	list = append(list, next)
	for i := len(list) - 1; i > 0 && length(&list[i-1]) < length(&list[i]); i-- {
		list[i-1], list[i] = list[i], list[i-1]
	}
	return list[:min(len(list), listedPauses)]
}

// A phase is all the concurrent phases of one name.
type phase struct {
	name  string
	order int // of first appearance
	distribution
	bars []bar
	gap  time.Duration // bars that are closer than this are joined
}

type bar struct{ from, to time.Duration }

const (
	maxBars  = 500
	maxLanes = 8 // phases in the chart
)

func (p *phase) add(span parse.Span) {
	p.distribution.add(span.Length)
	p.put(bar{span.At, span.At + span.Length})
	for len(p.bars) > maxBars {
		old := p.bars
		p.bars, p.gap = old[:0], max(time.Millisecond, 2*p.gap)
		for _, b := range old {
			p.put(b)
		}
	}
}

func (p *phase) put(b bar) {
	if n := len(p.bars); n > 0 && b.from-p.bars[n-1].to < p.gap {
		p.bars[n-1].to = max(p.bars[n-1].to, b.to)
	} else {
		p.bars = append(p.bars, b)
	}
}

// longestPhases returns up to count phases that took the most time, in the log's order.
func (s *spans) longestPhases(count int) []*phase {
	phases := slices.SortedFunc(maps.Values(s.phases), func(a, b *phase) int { return cmp.Or(cmp.Compare(b.total, a.total), a.order-b.order) })
	phases = phases[:min(len(phases), count)]
	slices.SortFunc(phases, func(a, b *phase) int { return a.order - b.order })
	return phases
}

// A calendar turns places on the axis into dates. It has a mark wherever the two stop
// advancing together: at a new run, or when the clock is set.
type calendar struct {
	marks []parse.Moment
	last  time.Time
}

func (c *calendar) add(m *parse.Moment, length time.Duration) {
	const maxMarks = 500
	if m.Date.IsZero() {
		return
	}
	c.last = m.Date.Add(length)
	if n := len(c.marks); n > 0 {
		mark := &c.marks[n-1]
		_, zone := m.Date.Zone()
		_, markZone := mark.Date.Zone()
		if n == maxMarks || zone == markZone && (m.Date.Sub(mark.Date)-(m.At-mark.At)).Abs() < time.Second {
			return
		}
	}
	c.marks = append(c.marks, *m)
}

// period is empty for a log without dates.
func (c *calendar) period() string {
	if len(c.marks) == 0 {
		return ""
	}
	const layout = "2006-01-02 15:04:05 -0700"
	return c.marks[0].Date.Add(-c.marks[0].At).Format(layout) + " to " + c.last.Format(layout)
}
