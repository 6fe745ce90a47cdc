package main

import (
	"fmt"
	"io"
	"math"
	"strings"
)

// A verdict says how a target came out.
type verdict string

const (
	met         verdict = "yes"
	missed      verdict = "**no**"
	notMeasured verdict = "not measured"
)

// A report writes results as Markdown.
type report struct {
	results
	out   io.Writer
	name  func(side) string
	tally map[verdict]int
}

func (r *report) row(cells ...string) {
	for _, cell := range cells {
		fmt.Fprintf(r.out, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
	}
	fmt.Fprintln(r.out, "|")
}

func (r *report) header(cells ...string) {
	fmt.Fprintln(r.out)
	r.row(cells...)
	fmt.Fprintln(r.out, strings.Repeat("|---", len(cells))+"|")
}

func (r *report) table(t table, contests []contest) {
	if len(contests) == 0 {
		return
	}
	fmt.Fprintf(r.out, "\n## %s\n", t.title)
	titles := []string{"Workload (heap)", "On"}
	for _, m := range measures {
		titles = append(titles, m.name)
	}
	r.header(titles...)
	for _, c := range contests {
		r.figures(c.subject, c.subject)
		for _, peer := range c.peers {
			r.figures(peer, c.subject)
		}
	}
	r.header("Workload (heap)", "Measure", "Tenure", "Beside", "Ratio", "Target", "Met")
	for _, c := range contests {
		for _, goal := range t.targets {
			if goal.on.matches(c.subject.job) {
				r.target(goal, c)
			}
		}
	}
}

// figures writes the row of one trial. A peer's has the subject's ratios to it.
func (r *report) figures(t, subject trial) {
	cells := []string{"", r.name(t.side)}
	if t == subject || t.job != subject.job {
		cells[0] = t.job.String()
	}
	for _, m := range measures {
		value := m.over(r.samples[t])
		cell := m.format(value)
		if ratio := formatRatio(m.over(r.samples[subject]), value); ratio != "" && t != subject && m != fullCount {
			cell += " (" + ratio + ")"
		}
		cells = append(cells, cell)
	}
	if err := r.failures[t]; err != nil {
		cells[2] = "failed: " + err.Error()
	}
	r.row(cells...)
}

func (r *report) target(goal target, c contest) {
	m := goal.measure
	value, base := m.over(r.samples[c.subject]), math.NaN()
	var limit float64
	var beside, wanted string
	if goal.limit != nil {
		base = goal.limit(c.subject.job)
		limit, wanted = base, "≤ "+m.format(base)
	} else {
		for _, peer := range c.peers {
			if v := m.over(r.samples[peer]); peer.program == goal.of && !math.IsNaN(v) && (math.IsNaN(base) || v < base) {
				base, beside = v, r.name(peer.side)+": "+m.format(v)
			}
		}
		limit, wanted = goal.times*base, fmt.Sprintf("≤ %.3g×", goal.times)
	}
	outcome := notMeasured // NaN is neither above a limit nor within it
	switch {
	case value > limit || r.failures[c.subject] != nil:
		outcome = missed
	case value <= limit && (base > 0 || goal.limit != nil):
		outcome = met
	}
	r.tally[outcome]++
	r.row(c.subject.job.String(), m.name, m.format(value), beside, formatRatio(value, base), wanted, string(outcome))
}

func formatRatio(value, base float64) string {
	ratio := value / base
	if math.IsNaN(ratio) || math.IsInf(ratio, 0) {
		return ""
	}
	return fmt.Sprintf("%.2f×", ratio)
}
