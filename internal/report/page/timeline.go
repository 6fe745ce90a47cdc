package page

import (
	"time"

	"github.com/tenure-gc/tenure/internal/report/parse"
)

// maxSlices is about twice the pixels across a wide chart.
const maxSlices = 4000

// A slice stands for one or more neighbouring pauses, and keeps their extremes.
type slice struct {
	start int64 // of the first: its time in nanoseconds, or its number
	end   time.Duration

	before, capacity                 parse.Bytes // the highest
	leastAfter, mostAfter            parse.Bytes
	afterFull                        parse.Bytes // the highest
	young, survivors, old, metaspace parse.Bytes // the highest
	longest                          [parse.Kinds]time.Duration
	flows
}

func newSlice(p *parse.Pause, f flows) slice {
	s := slice{
		start: int64(p.At), end: p.At + p.Length, flows: f,
		before: p.Heap.Before, capacity: parse.Unknown,
		leastAfter: p.Heap.After, mostAfter: p.Heap.After, afterFull: parse.Unknown,
		young: p.Spaces.Young.Before, survivors: p.Spaces.Young.After, old: p.Spaces.Old, metaspace: p.Spaces.Metaspace,
	}
	if p.Heap.Known() {
		s.capacity = p.Capacity
	}
	if p.Kind == parse.Full {
		s.afterFull = p.Heap.After
	}
	if p.Kind != parse.Cycle {
		s.longest[p.Kind] = max(p.Length, time.Microsecond) // zero is no pause, and the chart's scale is logarithmic
	}
	return s
}

func (s *slice) absorb(next *slice) {
	s.end = max(s.end, next.end)
	s.before, s.capacity = max(s.before, next.before), max(s.capacity, next.capacity)
	s.mostAfter, s.afterFull = max(s.mostAfter, next.mostAfter), max(s.afterFull, next.afterFull)
	s.young, s.survivors = max(s.young, next.young), max(s.survivors, next.survivors)
	s.old, s.metaspace = max(s.old, next.old), max(s.metaspace, next.metaspace)
	if s.leastAfter == parse.Unknown || next.leastAfter != parse.Unknown && next.leastAfter < s.leastAfter {
		s.leastAfter = next.leastAfter
	}
	for kind, length := range next.longest {
		s.longest[kind] = max(s.longest[kind], length)
	}
	s.add(next.flows)
}

// A timeline has a slice for each pause, until there are too many. Then it has one
// for each stretch of its axis that has a pause, and the stretches double as needed.
type timeline struct {
	slices []slice
	width  int64 // of a stretch, a power of two; 0 while every pause has its slice
}

func (t *timeline) add(s *slice) {
	t.put(s)
	for len(t.slices) > maxSlices {
		old := t.slices
		t.slices, t.width = old[:0], max(1, 2*t.width)
		for i := range old {
			t.put(&old[i])
		}
	}
}

func (t *timeline) put(s *slice) {
	if n := len(t.slices); n > 0 && t.width > 0 && t.slices[n-1].start^s.start < t.width {
		t.slices[n-1].absorb(s)
	} else {
		t.slices = append(t.slices, *s)
	}
}
