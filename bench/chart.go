package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"slices"
)

// A bar is the wall time of one program on one job.
type bar struct {
	side
	seconds float64
}

// bars gives Tenure's time, and that of the fastest side of each other program.
func (r *report) bars(c contest) (bars []bar) {
	for _, t := range append([]trial{c.subject}, c.peers...) {
		b := bar{t.side, wall.over(r.samples[t])}
		switch i := slices.IndexFunc(bars, func(other bar) bool { return other.program == b.program }); {
		case math.IsNaN(b.seconds) || t.job != c.subject.job:
		case i < 0:
			bars = append(bars, b)
		case b.seconds < bars[i].seconds:
			bars[i] = b
		}
	}
	return bars
}

// chart draws the wall times of a table as SVG. It has no background, and its
// colours are middle tones, as an image cannot know the page that it is on.
func (r *report) chart(t table, contests []contest) []byte {
	const (
		width, left, longestBar = 720, 110, 420
		top, rowHeight, gap     = 52, 19, 14
		ink                     = "#737d8c"
	)
	colours := map[program]string{tenure: "#2f81f7", goHeap: "#8b95a3", newestJDK: "#d9822b", jdk8: "#d9822b"}
	longest := 0.0
	for _, c := range contests {
		for _, b := range r.bars(c) {
			longest = max(longest, b.seconds)
		}
	}

	var body bytes.Buffer
	y := top
	for _, c := range contests {
		fmt.Fprintf(&body, `<text x="%d" y="%d" text-anchor="end" font-weight="bold">%s</text>`+"\n", left-10, y+12, html.EscapeString(c.subject.workload))
		for _, b := range r.bars(c) {
			length := max(1, longestBar*b.seconds/longest)
			fmt.Fprintf(&body, `<rect x="%d" y="%d" width="%.1f" height="%d" rx="2" fill="%s"/>`, left, y, length, rowHeight-4, colours[b.program])
			fmt.Fprintf(&body, `<text x="%.1f" y="%d"><tspan font-weight="bold">%s s</tspan> %s</text>`+"\n",
				left+length+6, y+12, wall.format(b.seconds), html.EscapeString(r.name(b.side)))
			y += rowHeight
		}
		y += gap
	}
	title := html.EscapeString("Wall time: " + t.title)
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="Helvetica, Arial, sans-serif" font-size="13" fill="%s">
<title>%s</title>
<text y="16" font-size="15" font-weight="bold">%[4]s</text>
<text y="35">Shorter is better. Where a peer ran with several settings, its fastest is shown.</text>
%s</svg>
`, width, y-gap, ink, title, body.Bytes())
}
