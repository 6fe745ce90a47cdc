package page

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/tenure-gc/tenure/internal/report/parse"
)

// A column is what the page says of one log.
type column struct {
	Index                      int
	Letter                     string // empty if the log is alone
	Name, About, Period, Flags string
	Files                      []string
	Notes                      []string
	Figures                    []figure
	Findings                   []finding
	Rows                       []row
	Longest, Waits             []listing
	Phases                     [][]string
	Charts                     map[string]caption // by the chart's name
	Approximate                bool
}

// A caption says why a chart is missing, or what it lacks.
type caption struct{ missing, aside string }

const noPause = "The log has no pause."

// A row sums up the pauses of a kind, or of one cause within it.
type row struct {
	Class, Name string
	Kind        int // -1 for all
	Cells       []string
	Share       float64 // of all the time paused, in percent
}

// A listing is one pause, stop or stall.
type listing struct {
	Title, Length, When, Detail, Where string
}

func (l *Log) column() column {
	c := column{
		Name: Printable(l.Name), About: Printable(l.about()), Period: l.calendar.period(), Flags: Printable(l.Flags),
		Notes: l.notes(), Findings: l.findings(), Approximate: l.all.count > exactLimit,
	}
	if len(l.Files) > 1 {
		for _, name := range l.Files {
			c.Files = append(c.Files, Printable(name))
		}
	}
	c.Charts = l.captions()
	if !l.isEmpty() {
		c.Figures = l.figures()
	}
	if l.all.count > 0 {
		c.Rows = l.rows()
	}
	for _, p := range l.longest {
		item := l.listing(title(p.Kind, p.Cause), p.Length, p.Moment)
		if p.Heap.Known() {
			item.Detail = fmt.Sprintf("%s → %s", size(p.Heap.Before), size(p.Heap.After))
		}
		c.Longest = append(c.Longest, item)
	}
	for _, s := range l.spans.longest {
		item := l.listing(cmp.Or(s.Name, "Stop"), s.Length, s.Moment)
		if s.Reaching != parse.Unknown {
			item.Detail = millis(s.Reaching)
		}
		c.Waits = append(c.Waits, item)
	}
	for _, p := range l.spans.longestPhases(maxLanes) {
		c.Phases = append(c.Phases, []string{Printable(p.name), number(p.count), millis(p.total), millis(p.percentile(500)), millis(p.longest)})
	}
	return c
}

func (l *Log) captions() map[string]caption {
	var heap, pauses, spaces, metaspace, waits, phases, rates, share caption
	if l.peak == 0 && l.peakCapacity == 0 {
		heap.missing = "The log has no sizes."
	}
	if _, ok := l.flows.allocation.value(); !ok {
		rates.missing = "The log has too few collections."
	}
	if l.movesConcurrently() {
		rates.missing = "This collector frees memory while the program allocates, so its sizes give no rate."
	}
	if !l.hasSpaces {
		spaces.missing = "The log has no sizes of generations."
	}
	if l.peakMetaspace == 0 {
		metaspace.missing = "The log has no sizes of metaspace."
	}
	if _, ok := l.flows.paused.value(); !ok {
		share.missing = "The log has too few pauses."
	}
	if l.Untimed {
		const none = "The log has no time stamps."
		rates.missing, share.missing, waits.missing, phases.missing = none, none, none, none
	}
	if len(l.spans.waits.slices) == 0 {
		waits.missing = "For stopped time, log with " + l.byFormat("-Xlog:safepoint.", "-XX:+PrintGCApplicationStoppedTime.")
	}
	if len(l.spans.phases) == 0 {
		phases.missing = "The log has no concurrent phase."
	}
	if _, ok := l.flows.promotion.value(); !ok && l.kinds[parse.Young].count > 1 {
		rates.aside = "For promotion, log with " + l.byFormat("-Xlog:gc*.", "-XX:+PrintGCDetails.")
	}
	if line := l.timeline(); line.width > 0 {
		stretch := span(time.Duration(line.width))
		if l.Untimed {
			stretch = counted(int(line.width), "pause")
		}
		heap.aside = "Each point has the extremes of a stretch of " + stretch + "."
		pauses.aside = "Each point is the longest pause of its kind in a stretch of " + stretch + "."
	}
	if l.all.count == 0 {
		pauses.missing, share.missing = noPause, noPause
	}
	return map[string]caption{
		"heap": heap, "pauses": pauses, "spaces": spaces, "metaspace": metaspace, "waits": waits, "phases": phases, "rates": rates, "share": share,
	}
}

func (l *Log) rows() []row {
	newRow := func(class, name string, kind int, d *distribution) row {
		r := row{Class: class, Name: Printable(name), Kind: kind, Cells: []string{number(d.count), millis(d.total)}}
		for _, perMille := range []int{500, 900, 990, 999, 1000} {
			r.Cells = append(r.Cells, millis(d.percentile(perMille)))
		}
		if l.all.total > 0 {
			r.Share = 100 * d.total.Seconds() / l.all.total.Seconds()
		}
		return r
	}
	groups := slices.SortedFunc(maps.Keys(l.groups), func(a, b group) int {
		return cmp.Or(cmp.Compare(l.groups[b].total, l.groups[a].total), cmp.Compare(a.cause, b.cause))
	})
	rows := []row{newRow("all", "All pauses", -1, &l.all)}
	for kind := range parse.Kinds {
		causes := slices.DeleteFunc(slices.Clone(groups), func(g group) bool { return g.kind != kind })
		if len(causes) == 0 {
			continue
		}
		if len(causes) == 1 {
			rows = append(rows, newRow("kind", title(kind, causes[0].cause), int(kind), &l.kinds[kind]))
			continue
		}
		rows = append(rows, newRow("kind", kind.String(), int(kind), &l.kinds[kind]))
		for _, g := range causes {
			rows = append(rows, newRow("cause", cmp.Or(g.cause, "no cause named"), int(kind), l.groups[g]))
		}
	}
	return rows
}

func (l *Log) listing(title string, length time.Duration, m parse.Moment) listing {
	out := listing{Title: Printable(title), Length: millis(length), Where: number(m.Line)}
	if len(l.Files) > 1 {
		out.Where += " of " + Printable(filepath.Base(l.Files[m.Piece]))
	}
	switch {
	case !m.Date.IsZero():
		out.When = m.Date.Format("2006-01-02 15:04:05.000 -0700")
	case m.Uptime != parse.Unknown:
		out.When = grouped(m.Uptime.Seconds(), 3) + " s"
	}
	return out
}
