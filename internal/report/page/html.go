package page

import (
	"bytes"
	_ "embed" // for the page's parts
	"encoding/json"
	"fmt"
	"html"
	"io"
	"slices"
	"strings"
)

var (
	//go:embed assets/page.css
	pageCSS markup
	//go:embed assets/page.js
	pageJS markup

	// These are unchanged files of the npm package uplot 1.6.32.

	//go:embed uplot/uPlot.iife.min.js
	uplotJS markup
	//go:embed uplot/uPlot.min.css
	uplotCSS markup
	//go:embed uplot/LICENSE
	uplotLicence string
)

// markup is the project's own HTML, CSS or JavaScript. A string from a log cannot
// pass for it without a conversion.
type markup string

// A document is a page being written. Package html/template is not used because it
// would add megabytes to the memory of every command.
type document struct {
	bytes.Buffer
	logs []column
}

// add writes a line, with each %s of layout replaced by a text that stays text, both
// in an element and in a quoted attribute.
func (d *document) add(layout markup, texts ...string) {
	for _, text := range texts {
		before, after, _ := strings.Cut(string(layout), "%s")
		d.WriteString(before + html.EscapeString(text))
		layout = markup(after)
	}
	d.WriteString(string(layout) + "\n")
}

// addIf is add for a line that is left out when its text is empty.
func (d *document) addIf(layout markup, text string) {
	if text != "" {
		d.add(layout, text)
	}
}

// WritePage writes a page that shows the logs side by side and needs no other file.
func WritePage(out io.Writer, logs []*Log) error {
	var d document
	var names []string
	var charts []chartData
	for i, l := range logs {
		c := l.column()
		if c.Index = i; len(logs) > 1 {
			c.Letter = string(rune('A' + i))
		}
		d.logs, charts, names = append(d.logs, c), append(charts, l.chartData()), append(names, c.Name)
	}
	data, err := json.Marshal(charts) // which escapes what could end a script
	if err != nil {
		return err
	}
	d.add(`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>GC report: %s</title>
<link rel="icon" href="data:,">`, strings.Join(names, ", "))
	d.add("<style>" + uplotCSS + "</style>\n<style>" + pageCSS + "</style>\n</head>")
	width := "one"
	if len(logs) > 1 {
		width = "many"
	}
	d.add(`<body class="%s"><main><header><h1>GC report</h1></header>`, width)
	d.body()
	d.add(`<footer><details><summary>Made by <code>tenure report</code>. The charts are drawn by uPlot, under the MIT licence.</summary><pre>%s</pre></details></footer></main>`, uplotLicence)
	d.add(`<script id="data" type="application/json">` + markup(data) + "</script>")
	d.add("<script>" + uplotJS + "</script>\n<script>" + pageJS + "</script>\n</body>\n</html>")
	_, err = d.WriteTo(out)
	return err
}

func (d *document) body() {
	d.add(`<section id="overview" class="columns">`)
	for i := range d.logs {
		d.overview(&d.logs[i])
	}
	d.add(`</section>`)
	d.section("findings", `<h2>Findings</h2>`, d.findings)

	var shared markup
	if len(d.logs) > 1 {
		shared = `<label><input id="shared" type="checkbox" checked autocomplete="off"> Same axes for every log</label>`
	}
	d.charts("heap", `<div class="heading"><h2>Heap before and after each collection</h2>
<p class="controls"><span class="aside">Drag across a chart to zoom.</span><button id="reset" type="button" disabled>Reset zoom</button>`+shared+`</p></div>
<noscript><p class="note">The charts need JavaScript.</p></noscript>`)
	d.charts("pauses", `<h2>Length of each pause</h2>`)
	d.section("kinds", `<h2>Pauses by kind and cause <span class="aside">in milliseconds</span></h2>`, d.kinds)
	if d.any(func(c column) bool { return len(c.Waits) > 0 || c.Charts["waits"].missing == "" }) {
		d.section("waits", `<h2>Stops and stalls <span class="aside">with the time to reach a safepoint, which a JDK's pauses leave out</span></h2>`, d.waits)
	}
	if d.any(func(c column) bool { return len(c.Phases) > 0 }) {
		d.section("phases", `<h2>Concurrent phases <span class="aside">those that took the most time</span></h2>`, d.phases)
	}
	for _, optional := range []struct {
		name    string
		heading markup
	}{{"spaces", "Young and old"}, {"metaspace", "Metaspace"}, {"rates", "Allocation and promotion"}, {"share", "Share of the time spent in pauses"}} {
		if d.any(func(c column) bool { return c.Charts[optional.name].missing == "" }) {
			d.charts(optional.name, "<h2>"+optional.heading+"</h2>")
		}
	}
	d.section("longest", `<h2>The longest pauses</h2>`, func(c *column) { d.listings(c.Longest, "Pause", "Heap") })
}

func (d *document) any(is func(column) bool) bool { return slices.ContainsFunc(d.logs, is) }

// section writes a card for each log.
func (d *document) section(id string, heading markup, card func(*column)) {
	d.add(`<section id="%s">`+heading+`<div class="columns">`, id)
	for i := range d.logs {
		c := &d.logs[i]
		d.add(`<article class="card">`)
		if c.Letter != "" {
			d.add(`<h3 class="label"><span class="letter">%s</span><bdi>%s</bdi></h3>`, c.Letter, c.Name)
		}
		card(c)
		d.add(`</article>`)
	}
	d.add(`</div></section>`)
}

func (d *document) charts(name string, heading markup) {
	d.section(name, heading, func(c *column) { d.chart(c, name) })
}

func (d *document) chart(c *column, name string) {
	chart := c.Charts[name]
	if chart.missing != "" {
		d.add(`<p class="empty">%s</p>`, chart.missing)
		return
	}
	d.add(`<div class="chart" data-chart="%s" data-log="%s"></div>`, name, fmt.Sprint(c.Index))
	d.addIf(`<p class="aside">%s</p>`, chart.aside)
}

func (d *document) overview(c *column) {
	d.add(`<article class="card"><h2 class="name">`)
	d.addIf(`<span class="letter">%s</span>`, c.Letter)
	d.add(`<bdi>%s</bdi></h2><p class="about">%s</p>`, c.Name, c.About)
	d.addIf(`<p class="about">%s</p>`, c.Period)
	d.add(`<dl class="figures">`)
	for _, f := range c.Figures {
		class := "value"
		if f.Value == notLogged {
			class = "absent"
		}
		d.add(`<div><dt>%s</dt><dd class="%s">%s</dd><dd class="aside">%s</dd></div>`, f.Name, class, f.Value, f.Detail)
	}
	d.add(`</dl>`)
	for _, note := range c.Notes {
		d.add(`<p class="note">%s</p>`, note)
	}
	if len(c.Files) > 0 {
		d.add(`<details><summary>Files, in order</summary><ol>`)
		for _, name := range c.Files {
			d.add(`<li><code>%s</code></li>`, name)
		}
		d.add(`</ol></details>`)
	}
	d.addIf(`<details><summary>Command line</summary><code>%s</code></details>`, c.Flags)
	d.add(`</article>`)
}

func (d *document) findings(c *column) {
	if len(c.Findings) == 0 {
		d.add(`<p class="fine">The log shows none of the usual troubles.</p>`)
	}
	for _, f := range c.Findings {
		d.add(`<div class="finding"><h4>%s</h4><p>%s</p>`, f.Title, f.Detail)
		if f.Try != "" {
			d.add(`<p>Try`)
			for word := range strings.FieldsSeq(f.Try) {
				if strings.HasPrefix(word, "-") {
					d.add(`<code>%s</code>`, word)
				} else {
					d.add(`%s`, word)
				}
			}
			d.add(`</p>`)
		}
		d.add(`</div>`)
	}
}

// table calls row for each of count rows.
func (d *document) table(count int, row func(i int), heads ...string) {
	if count == 0 {
		d.add(`<p class="empty">%s</p>`, noPause)
		return
	}
	d.add(`<div class="scroll" tabindex="0"><table><thead><tr>`+repeat(`<th scope="col">%s</th>`, len(heads))+`</tr></thead><tbody>`, heads...)
	for i := range count {
		row(i)
	}
	d.add(`</tbody></table></div>`)
}

func repeat(m markup, count int) markup { return markup(strings.Repeat(string(m), count)) }

func (d *document) kinds(c *column) {
	d.table(len(c.Rows), func(i int) {
		r := c.Rows[i]
		layout, texts := markup(`<tr class="%s"><th scope="row">%s`), []string{r.Class, r.Name}
		if r.Kind >= 0 {
			share := fmt.Sprintf("%.1f%%", r.Share)
			layout += `<span class="bar kind%s" style="width: %s" title="%s of the time paused"></span>`
			texts = append(texts, fmt.Sprint(r.Kind), share, share)
		}
		d.add(layout+`</th>`+repeat(`<td>%s</td>`, len(r.Cells))+`</tr>`, append(texts, r.Cells...)...)
	}, "Kind and cause", "Count", "Total", "Median", "p90", "p99", "p99.9", "Longest")
	if c.Approximate {
		d.add(`<p class="aside">In rows of over 10,000 pauses, percentiles are within 0.4%. The other figures are exact.</p>`)
	}
}

func (d *document) row(cells ...string) {
	d.add(`<tr><th scope="row">%s</th>`+repeat(`<td>%s</td>`, len(cells)-1)+`</tr>`, cells...)
}

func (d *document) listings(list []listing, what, detail string) {
	d.table(len(list), func(i int) {
		d.row(list[i].Title, list[i].Length, list[i].When, list[i].Detail, list[i].Where)
	}, what, "ms", "Began", detail, "Line")
}

func (d *document) waits(c *column) {
	d.chart(c, "waits")
	if len(c.Waits) > 0 {
		d.listings(c.Waits, "Longest", "To reach, ms")
	}
}

func (d *document) phases(c *column) {
	d.chart(c, "phases")
	if len(c.Phases) > 0 {
		d.table(len(c.Phases), func(i int) { d.row(c.Phases[i]...) }, "Phase", "Count", "Total, ms", "Median", "Longest")
	}
}
