// Package page sums up GC logs, and shows them as a page or as a few lines of
// text. What it keeps of a log does not grow with the log.
package page

import (
	"time"

	"github.com/tenure-gc/tenure/internal/report/parse"
)

// A Log is the sum of one GC log.
type Log struct {
	parse.Facts
	Name  string
	Files []string // in the order read

	all      distribution
	kinds    [parse.Kinds]distribution
	groups   map[group]*distribution
	longest  []parse.Pause
	troubles map[parse.Trouble]int
	cycles   int
	spans    spans
	calendar calendar

	meter              meter
	flows              flows
	byTime, byNumber   timeline
	restarts           []restart
	fromStart          bool
	records            int // pauses and cycles
	peak, peakCapacity parse.Bytes
	peakMetaspace      parse.Bytes
	hasSpaces          bool
	floor              floor
}

type group struct {
	kind  parse.Kind
	cause string
}

// A restart is where a later run begins.
type restart struct {
	at     time.Duration
	number int
}

const (
	listedPauses = 5
	maxRestarts  = 100
)

func newLog(name string) *Log {
	return &Log{Name: name, groups: map[group]*distribution{}, troubles: map[parse.Trouble]int{}, spans: spans{phases: map[string]*phase{}}}
}

func (l *Log) add(p parse.Pause) {
	if l.records++; l.records == 1 {
		l.fromStart = p.FromStart
	} else if p.First && len(l.restarts) < maxRestarts {
		l.restarts = append(l.restarts, restart{p.RunAt, l.records})
	}
	if p.Kind == parse.Cycle {
		l.cycles++
	} else {
		l.addPause(&p)
	}
	l.peak, l.peakCapacity = max(l.peak, p.Heap.Before, p.Heap.After), max(l.peakCapacity, p.Capacity)
	l.peakMetaspace, l.hasSpaces = max(l.peakMetaspace, p.Spaces.Metaspace), l.hasSpaces || p.Spaces.Young.Known()
	l.floor.add(&p)
	l.calendar.add(&p.Moment, p.Length)

	moved := l.meter.measure(&p)
	l.flows.add(moved)
	s := newSlice(&p, moved)
	l.byTime.add(&s)
	s.start = int64(l.records)
	l.byNumber.add(&s)
}

func (l *Log) addPause(p *parse.Pause) {
	l.all.add(p.Length)
	l.kinds[p.Kind].add(p.Length)
	g := l.groups[group{p.Kind, p.Cause}]
	if g == nil {
		g = new(distribution)
		l.groups[group{p.Kind, p.Cause}] = g
	}
	g.add(p.Length)
	if p.Trouble != 0 {
		l.troubles[p.Trouble]++
	}
	if len(l.longest) < listedPauses || p.Length > l.longest[listedPauses-1].Length {
		l.longest = keepLongest(l.longest, *p, func(p *parse.Pause) time.Duration { return p.Length })
	}
}

func (l *Log) addSpan(s parse.Span) {
	l.spans.add(s)
	l.calendar.add(&s.Moment, s.Length)
}

// isEmpty is true of a log without a pause, a cycle or a span.
func (l *Log) isEmpty() bool {
	return l.records == 0 && len(l.spans.waits.slices) == 0 && len(l.spans.phases) == 0
}

// count returns how many pauses had the given trouble.
func (l *Log) count(trouble parse.Trouble) (n int) {
	for set, count := range l.troubles {
		if set&trouble != 0 {
			n += count
		}
	}
	return n
}

// pausedShare is the part of the time that went on pauses, if the log can tell.
func (l *Log) pausedShare() (share float64, ok bool) {
	if l.Untimed || l.Elapsed == 0 || l.all.count < 2 && !l.fromStart {
		return 0, false
	}
	return min(1, l.all.total.Seconds()/l.Elapsed.Seconds()), true
}

// A floor follows what full collections leave, which is the program's live data.
type floor struct {
	highest     parse.Bytes
	crowded     int         // collections that left the heap nearly full
	mostCrowded parse.Bytes // the most that one of those left
	climb       climb       // the one that the log ends with
}

// A climb is full collections in a row that each left more than the one before.
type climb struct {
	steps    int
	from, to parse.Bytes
}

func (f *floor) add(p *parse.Pause) {
	if p.First {
		f.climb = climb{}
	}
	if p.Kind != parse.Full || !p.Heap.Known() {
		return
	}
	live := p.Heap.After
	f.highest = max(f.highest, live)
	if live*100 >= p.Capacity*85 {
		f.crowded++
		f.mostCrowded = max(f.mostCrowded, live)
	}
	switch {
	case f.climb.steps == 0 || live < f.climb.to:
		f.climb = climb{1, live, live}
	case live > f.climb.to:
		f.climb.steps, f.climb.to = f.climb.steps+1, live
	}
}
