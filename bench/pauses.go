package main

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	ranks "github.com/tenure-gc/tenure/internal/report"
	"github.com/tenure-gc/tenure/internal/report/parse"
)

// pauses is what a GC log says of the stops of the world.
type pauses struct {
	millis []float64
	stops  []ranks.Stop // where the log has times
	full   int          // how many collections were full ones
}

func (p pauses) total() (sum float64) {
	for _, ms := range p.millis {
		sum += ms
	}
	return sum
}

func (p pauses) percentile(percent int) float64 { return ranks.Percentile(p.millis, percent) }

const decimal = `(\d+(?:\.\d+)?)`

// number reads what decimal has matched.
func number(text string) float64 {
	n, _ := strconv.ParseFloat(text, 64)
	return n
}

// unifiedLog asks for the log that readGCLog needs.
const unifiedLog = "-Xlog:gc,safepoint:file=" + logFile + ":uptimenanos,tags:filecount=0"

// readGCLog reads the log of Tenure or of a JDK. Collections that share a safepoint,
// such as a young one that fails and the full one after it, are one pause to the
// program. JDK 8's log names no safepoints, but mostly has those in one record.
func readGCLog(log string) (p pauses, err error) {
	safepoints := -1
	parser := parse.New(func(pause parse.Pause) {
		if pause.ID == parse.Unknown || pause.Safepoints != safepoints {
			p.millis, safepoints = append(p.millis, 0), pause.Safepoints
		}
		p.millis[len(p.millis)-1] += pause.Length.Seconds() * 1000
		p.stops = append(p.stops, ranks.Stop{At: pause.At, Length: pause.Length})
		if pause.Kind == parse.Full {
			p.full++
		}
	})
	err = parser.Read(strings.NewReader(log))
	if facts := parser.Close(); err == nil && facts.Damaged > 0 {
		err = errors.New("the GC log is damaged")
	}
	return p, err
}

var goCycle = regexp.MustCompile(`(?m)^gc \d+ @.*?: ` + decimal + `\+[\d.]+\+` + decimal + ` ms clock`)

// readGoTrace reads GODEBUG=gctrace=1. Each cycle stops the world twice. The time
// that goroutines spend helping to mark shows in the wall time only.
func readGoTrace(log string) (p pauses, _ error) {
	for _, match := range goCycle.FindAllStringSubmatch(log, -1) {
		p.millis = append(p.millis, number(match[1]), number(match[2]))
	}
	return p, nil
}
