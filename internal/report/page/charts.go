package page

import (
	"math"
	"strconv"
	"time"

	"github.com/tenure-gc/tenure/internal/report/parse"
)

// A series is one column of a chart's data. NaN is a missing value.
type series []float64

func (s series) MarshalJSON() ([]byte, error) {
	out := []byte{'['}
	for i, v := range s {
		if i > 0 {
			out = append(out, ',')
		}
		if math.IsNaN(v) {
			out = append(out, "null"...)
		} else {
			out = strconv.AppendFloat(out, math.Round(v*1e6)/1e6, 'f', -1, 64)
		}
	}
	return append(out, ']'), nil
}

// chartData is what page.js draws for one log. Sizes are in megabytes and pauses in
// milliseconds. Places are in seconds, or are the pauses' numbers if there are no times.
type chartData struct {
	Timed    bool    `json:"timed"`
	Merged   bool    `json:"merged"`
	Span     float64 `json:"span"`
	Restarts series  `json:"restarts"`

	At         series            `json:"at"`
	Before     series            `json:"before"`
	LeastAfter series            `json:"leastAfter"`
	MostAfter  series            `json:"mostAfter"`
	AfterFull  series            `json:"afterFull"`
	Capacity   series            `json:"capacity"`
	Pauses     map[string]series `json:"pauses"`
	Young      series            `json:"young"`
	Survivors  series            `json:"survivors"`
	Old        series            `json:"old"`
	Metaspace  series            `json:"metaspace"`

	WaitsAt series   `json:"waitsAt"`
	Waits   []series `json:"waits"` // by parse.SpanKind, and then reachingSeries
	Lanes   []lane   `json:"lanes"`
	// Calendar has pairs of a place and its local time, in seconds since 1970.
	Calendar []series `json:"calendar"`

	// Each of these values holds from the previous window's end to its own.
	Windows    series `json:"windows"`
	Allocation series `json:"allocation"`
	Promotion  series `json:"promotion"`
	Paused     series `json:"paused"`
}

// A lane is a concurrent phase, with where each of its bars begins and ends.
type lane struct {
	Name string `json:"name"`
	Bars series `json:"bars"`
}

const megabyte = 1 << 20

func megabytes(b parse.Bytes) float64 {
	if b == parse.Unknown {
		return math.NaN()
	}
	return math.Round(float64(b)/megabyte*1000) / 1000
}

func (l *Log) timeline() *timeline {
	if l.Untimed {
		return &l.byNumber
	}
	return &l.byTime
}

func (l *Log) chartData() chartData {
	line := l.timeline()
	d := chartData{Timed: !l.Untimed, Merged: line.width > 0, Span: float64(l.records + 1), Pauses: map[string]series{}}
	place := func(at time.Duration, number int64) float64 {
		if d.Timed {
			return at.Seconds()
		}
		return float64(number)
	}
	for _, r := range l.restarts {
		d.Restarts = append(d.Restarts, place(r.at, int64(r.number)))
	}
	previous := -1.0
	for i := range line.slices {
		s := &line.slices[i]
		// Stamps have whole milliseconds, so pauses can share one; a chart needs them apart.
		previous = max(place(time.Duration(s.start), s.start), previous+2e-6)
		d.At = append(d.At, previous)
		d.Before, d.Capacity = append(d.Before, megabytes(s.before)), append(d.Capacity, megabytes(s.capacity))
		d.LeastAfter, d.MostAfter = append(d.LeastAfter, megabytes(s.leastAfter)), append(d.MostAfter, megabytes(s.mostAfter))
		d.AfterFull = append(d.AfterFull, megabytes(s.afterFull))
		d.Young, d.Survivors = append(d.Young, megabytes(s.young)), append(d.Survivors, megabytes(s.survivors))
		d.Old, d.Metaspace = append(d.Old, megabytes(s.old)), append(d.Metaspace, megabytes(s.metaspace))
	}
	for kind := range parse.Kinds {
		if l.kinds[kind].count > 0 {
			d.Pauses[kind.String()] = line.lengths(int(kind))
		}
	}
	if !l.hasSpaces {
		d.Young, d.Survivors, d.Old = nil, nil, nil
	}
	if l.peakMetaspace == 0 {
		d.Metaspace = nil
	}
	if d.Timed {
		d.Span = max(l.Elapsed.Seconds(), previous)
		d.addWindows(line.slices, l.Elapsed)
		d.addSpans(&l.spans)
		for _, m := range l.calendar.marks {
			_, zone := m.Date.Zone()
			d.Calendar = append(d.Calendar, series{m.At.Seconds(), float64(m.Date.UnixMilli())/1000 + float64(zone)})
		}
	}
	return d
}

// lengths returns one of the slices' longest, in milliseconds.
func (t *timeline) lengths(which int) series {
	lengths := make(series, len(t.slices))
	for i := range lengths {
		if lengths[i] = t.slices[i].longest[which].Seconds() * 1000; lengths[i] == 0 {
			lengths[i] = math.NaN()
		}
	}
	return lengths
}

func (d *chartData) addSpans(s *spans) {
	previous := -1.0
	for i := range s.waits.slices {
		previous = max(time.Duration(s.waits.slices[i].start).Seconds(), previous+2e-6)
		d.WaitsAt = append(d.WaitsAt, previous)
	}
	for which := range reachingSeries + 1 {
		d.Waits = append(d.Waits, s.waits.lengths(int(which)))
	}
	for _, p := range s.longestPhases(maxLanes) {
		l := lane{Name: Printable(p.name)}
		for _, b := range p.bars {
			l.Bars = append(l.Bars, b.from.Seconds(), b.to.Seconds())
		}
		d.Lanes, d.Span = append(d.Lanes, l), max(d.Span, l.Bars[len(l.Bars)-1])
	}
}

// addWindows averages the flows, which are too noisy to draw for each pause.
func (d *chartData) addWindows(slices []slice, elapsed time.Duration) {
	const windows = 80
	emit := func(end time.Duration, f flows) {
		d.Windows = append(d.Windows, end.Seconds())
		d.Allocation = d.extend(d.Allocation, f.allocation, megabyte)
		d.Promotion = d.extend(d.Promotion, f.promotion, megabyte)
		f.paused.amount = min(f.paused.amount, f.paused.over)
		d.Paused = d.extend(d.Paused, f.paused, 0.01)
	}
	var start time.Duration
	var sum flows
	width := max(elapsed/windows, 10*time.Millisecond) // stamps are too coarse for less
	for i := range slices {
		sum.add(slices[i].flows)
		// A last window that would be too short joins the one before it.
		end, left := slices[i].end, slices[len(slices)-1].end-slices[i].end
		if end-start >= width && left >= width/2 || i == len(slices)-1 {
			if len(d.Windows) == 0 {
				emit(0, sum)
			}
			emit(end, sum)
			start, sum = end, flows{}
		}
	}
}

// extend adds the last window's value to s. It also fills the windows before that
// r was measured over, which are empty if they ended in a pause without sizes.
func (d *chartData) extend(s series, r ratio, unit float64) series {
	v, ok := r.value()
	if !ok {
		return append(s, math.NaN())
	}
	from := d.Windows[len(s)] - r.over
	for i := len(s) - 1; i >= 0 && math.IsNaN(s[i]) && d.Windows[i] > from; i-- {
		s[i] = v / unit
	}
	return append(s, v/unit)
}
