package gclog

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A record is what decorators can say about a line.
type record struct {
	at     time.Time
	uptime time.Duration
	level  level
	tags   tagSet
}

type decorator struct {
	name, short string
	text        func(record) string
}

const isoMillis = "2006-01-02T15:04:05.000-0700"

// allDecorators is in the order of the columns, which an option cannot change.
var allDecorators = []decorator{
	{"time", "t", func(r record) string { return r.at.Format(isoMillis) }},
	{"utctime", "utc", func(r record) string { return r.at.UTC().Format(isoMillis) }},
	{"uptime", "u", func(r record) string { return fmt.Sprintf("%.3fs", r.uptime.Seconds()) }},
	{"timemillis", "tm", func(r record) string { return fmt.Sprintf("%dms", r.at.UnixMilli()) }},
	{"uptimemillis", "um", func(r record) string { return fmt.Sprintf("%dms", r.uptime.Milliseconds()) }},
	{"timenanos", "tn", func(r record) string { return fmt.Sprintf("%dns", r.at.UnixNano()) }},
	{"uptimenanos", "un", func(r record) string { return fmt.Sprintf("%dns", r.uptime.Nanoseconds()) }},
	{"hostname", "hn", func(record) string { return hostname() }},
	{"pid", "p", func(record) string { return pid }},
	// Goroutines keep to no thread, so every line has the main thread's id.
	{"tid", "ti", func(record) string { return pid }},
	{"level", "l", func(r record) string { return levelNames[r.level] }},
	{"tags", "tg", func(r record) string { return tagSetNames[r.tags] }},
}

var pid = strconv.Itoa(os.Getpid())

var hostname = sync.OnceValue(func() string {
	name, err := os.Hostname()
	if err != nil {
		return "unknown"
	}
	return oneLine(name)
})

// decorators are the columns ahead of each line of one output.
type decorators []column

type column struct {
	decorator
	width int // of the widest value so far
}

func defaultDecorators() decorators { return columns([]string{"uptime", "level", "tags"}) }

func parseDecorators(list string) (decorators, error) {
	if list == "" {
		return defaultDecorators(), nil
	}
	if strings.EqualFold(list, "none") {
		return nil, nil
	}
	var names []string
	for name := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(allDecorators, func(d decorator) bool {
			return strings.EqualFold(name, d.name) || strings.EqualFold(name, d.short)
		})
		if i < 0 {
			return nil, refusal("Invalid decorator '%s'.", name)
		}
		names = append(names, allDecorators[i].name)
	}
	return columns(names), nil
}

func columns(names []string) decorators {
	var chosen decorators
	for _, d := range allDecorators {
		if slices.Contains(names, d.name) {
			chosen = append(chosen, column{decorator: d})
		}
	}
	return chosen
}

func (d decorators) print(s *sink, r record) {
	for i := range d {
		c := &d[i]
		text := c.text(r)
		c.width = max(c.width, len(text))
		s.printf("[%-*s]", c.width, text)
	}
	if len(d) > 0 {
		s.printf(" ")
	}
}
