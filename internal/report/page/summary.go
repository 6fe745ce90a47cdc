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
	if l.peakCapacity > 0 {
		heap.Value, heap.Detail = size(l.peak), "of "+size(l.peakCapacity)+" committed"
	}
	return []figure{
		{"Pauses", number(l.all.count), number(l.kinds[parse.Full].count) + " full"},
		paused,
		{"Longest pause", span(l.all.longest), "median " + span(l.all.percentile(500)) + ", p99 " + span(l.all.percentile(990))},
		heap, allocation, promotion,
	}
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
	note(l.all.count == 0, "The log names a collector, but has no pause.")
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
	if l.all.count > 0 {
		for _, f := range l.figures() {
			if f.Detail != "" {
				f.Value += " (" + f.Detail + ")"
			}
			line(f.Name, f.Value)
		}
	}
	for _, f := range l.findings() {
		line("Finding", f.Title+"; try "+f.Try)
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
