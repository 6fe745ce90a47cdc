package page

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

// stretched repeats the collections of a sample as one long run, of at least size bytes.
func stretched(log string, size int) []byte {
	// A sample lasts under a second, so its whole seconds can count the rounds.
	marks := regexp.MustCompile(`\b0(\.\d{3}(?:s\]|: ))|GC\((\d+)\)`)
	var body strings.Builder
	for line := range strings.Lines(log) {
		if strings.Contains(line, "GC") || !strings.HasPrefix(line, "[") {
			body.WriteString(line)
		}
	}
	text := body.String()
	matches := marks.FindAllStringSubmatchIndex(text, -1)
	ids := 0
	for _, m := range matches {
		if m[4] >= 0 {
			id, _ := strconv.Atoi(text[m[4]:m[5]])
			ids = max(ids, id+1)
		}
	}
	out := make([]byte, 0, size+2*len(text))
	for round := 0; len(out) < size; round++ {
		done := 0
		for _, m := range matches {
			if m[4] < 0 {
				out, done = strconv.AppendInt(append(out, text[done:m[0]]...), int64(round), 10), m[2]
			} else {
				id, _ := strconv.Atoi(text[m[4]:m[5]])
				out, done = strconv.AppendInt(append(out, text[done:m[4]]...), int64(round*ids+id), 10), m[5]
			}
		}
		out = append(out, text[done:]...)
	}
	return out
}

// BenchmarkReport turns 200 MB of log into a page. The target is 50 MB/s.
func BenchmarkReport(b *testing.B) {
	for _, c := range []struct{ name, sample string }{
		{"gc", "jdk17-g1-oom"}, {"gc-star", "jdk25-g1"}, {"jdk8-cms", "jdk8-parnew-cms-failures"}, {"jdk8-g1", "jdk8-g1-printgcdetails"},
	} {
		b.Run(c.name, func(b *testing.B) {
			log := stretched(sample(b, c.sample), 200e6)
			long := Source{Name: c.name, Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(log)), nil }}
			b.SetBytes(int64(len(log)))
			b.ReportAllocs()
			var page bytes.Buffer
			for b.Loop() {
				page.Reset()
				logs := read(b, long)
				if err := WritePage(&page, logs); err != nil || logs[0].Runs != 1 {
					b.Fatal(err, logs[0].Facts)
				}
			}
			b.ReportMetric(float64(page.Len())/1000, "KB/page")
		})
	}
}

func TestMemoryDoesNotGrowWithTheLog(t *testing.T) {
	allocated := func(pauses int) uint64 {
		log := source("gc.log", repeated(pauses, func(i int) string { return pause(i, fmt.Sprint("Young (cause ", i, ")"), 3, 1, 9, 1) }))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		read(t, log)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if short, long := allocated(20_000), allocated(120_000); long > short+100_000 {
		t.Errorf("reading allocated %d bytes, and %d for six times the log", short, long)
	}
}
