package page

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/tenure-gc/tenure/internal/report/parse"
)

// A figure is one headline number.
type figure struct {
	Name, Value, Detail string
}

const notLogged = "not logged"

func rate(r ratio, timed bool) string {
	if v, ok := r.value(); ok && timed {
		return size(v) + "/s"
	}
	return notLogged
}

func (l *Log) figures() []figure {
	paused := figure{"Time paused", span(l.all.total), "in all"}
	if share, ok := l.pausedShare(); ok {
		paused.Detail = percent(share) + " of " + span(l.Elapsed)
	}
	allocation := figure{"Allocation", rate(l.flows.allocation, !l.Untimed), ""}
	if amount := l.flows.allocation.amount; l.Untimed && amount > 0 {
		allocation.Value, allocation.Detail = size(amount), "in all"
	}
	promotion := figure{"Promotion", rate(l.flows.promotion, !l.Untimed), ""}
	if share, ok := l.flows.survival.value(); ok {
		promotion.Detail = percent(min(share, 1)) + " of allocation"
		if l.Untimed {
			promotion.Value = size(l.flows.promotion.amount)
		}
	}
	heap := figure{"Peak heap", notLogged, ""}
	if l.peak > 0 || l.peakCapacity > 0 {
		heap.Value = size(l.peak)
	}
	if l.peakCapacity > 0 {
		heap.Detail = "of " + size(l.peakCapacity) + " committed"
	}
	figures := []figure{
		{"Pauses", number(l.all.count), number(l.kinds[parse.Full].count) + " full"},
		paused,
		{"Longest pause", span(l.all.longest), "median " + span(l.all.percentile(500)) + ", p99 " + span(l.all.percentile(990))},
	}
	if l.all.count == 0 {
		figures = []figure{{"Pauses", notLogged, ""}}
	}
	figures = append(figures, l.waitFigures()...)
	switch {
	case l.movesConcurrently():
		return append(figures, heap)
	case l.all.count == 0:
		return figures
	}
	return append(figures, heap, allocation, promotion)
}

// waitFigures are about the time that the program lost besides its pauses.
func (l *Log) waitFigures() (figures []figure) {
	if stops := &l.spans.lengths[parse.Stop]; stops.count > 0 {
		total, longest := figure{"Time stopped", span(stops.total), "in " + counted(stops.count, "stop")}, figure{"Longest stop", span(stops.longest), ""}
		if !l.Untimed && l.Elapsed > 0 {
			total.Detail = percent(min(1, stops.total.Seconds()/l.Elapsed.Seconds())) + ", " + total.Detail
		}
		if l.spans.reaching.count > 0 {
			longest.Detail = "up to " + span(l.spans.reaching.longest) + " to reach a safepoint"
		}
		figures = append(figures, total, longest)
	}
	stalls, pacing := &l.spans.lengths[parse.Stall], &l.spans.lengths[parse.Pacing]
	if stalls.count > 0 {
		figures = append(figures, figure{"Stalls", number(stalls.count), span(stalls.total) + " in all, longest " + span(stalls.longest)})
	} else if l.uses(parse.ZGC) {
		figures = append(figures, figure{"Stalls", "0", ""})
	}
	if l.uses(parse.Shenandoah) {
		figures = append(figures, figure{"Stalls", number(l.Refused), "failed allocations"})
	}
	if pacing.count > 0 {
		figures = append(figures, figure{"Pacing", span(pacing.total), "summed over threads"})
	}
	return figures
}

// about names the collector and the runtime, as far as the log does.
func (l *Log) about() string {
	parts := []string{cmp.Or(strings.Join(l.Collectors, " and "), "collector not named")}
	if l.Version != "" {
		parts = append(parts, l.Version)
	}
	if l.MaxHeap > 0 {
		parts = append(parts, "heap limit "+size(l.MaxHeap))
	}
	return strings.Join(parts, ", ")
}

// notes tells what a reader must know before trusting the figures.
func (l *Log) notes() (notes []string) {
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	note(l.isEmpty(), "The log names a collector, but has no pause.")
	note(l.all.count == 0 && l.cycles > 0 && l.uses(parse.ZGC), "ZGC logs its pauses only with -Xlog:gc*.")
	note(len(l.Files) > 1, fmt.Sprintf("The log was joined from %d rotated files.", len(l.Files)))
	note(l.Continues, "The log begins partway through a run.")
	note(l.Runs > 1, fmt.Sprintf("The log holds %s. They are laid end to end, and the figures cover them all.", counted(l.Runs, "run")))
	note(l.Missing > 0, fmt.Sprintf("The numbering skips %s, which the totals therefore lack.", counted(l.Missing, "collection")))
	note(l.Damaged > 0, fmt.Sprintf("%s could not be read, and the totals lack them.", counted(l.Damaged, "damaged record")))
	note(l.CutOff, "The log ends in the middle of a pause's record, which is left out.")
	note(l.Untimed, "Without time stamps there are no rates, and pauses are drawn by number. "+
		l.byFormat("Add the uptime decorator to -Xlog.", "Add -XX:+PrintGCTimeStamps."))
	return notes
}

func (l *Log) byFormat(unified, legacy string) string {
	if l.Unified {
		return unified
	}
	return legacy
}

func title(kind parse.Kind, cause string) string {
	if cause == "" {
		return kind.String()
	}
	return kind.String() + " (" + cause + ")"
}

// WriteSummary writes the figures, the findings and the notes for a terminal.
func (l *Log) WriteSummary(out io.Writer) error {
	var text strings.Builder
	line := func(name, value string) { fmt.Fprintf(&text, "  %-15s%s\n", name, Printable(value)) }
	fmt.Fprintln(&text, Printable(l.Name+": "+l.about()))
	if period := l.calendar.period(); period != "" {
		line("Period", period)
	}
	if !l.isEmpty() {
		for _, f := range l.figures() {
			if f.Detail != "" {
				f.Value += " (" + f.Detail + ")"
			}
			line(f.Name, f.Value)
		}
	}
	for _, f := range l.findings() {
		if f.Try != "" {
			f.Title += "; try " + f.Try
		}
		line("Finding", f.Title)
	}
	for _, note := range l.notes() {
		line("Note", note)
	}
	_, err := io.WriteString(out, text.String())
	return err
}

// Printable escapes the characters of text that a terminal would obey or hide.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
