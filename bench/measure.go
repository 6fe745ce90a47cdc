package main

import (
	"math"
	"slices"
	"strconv"
	"time"

	ranks "github.com/tenure-gc/tenure/internal/report"
)

// A sample is what one process showed.
type sample struct {
	checksum  string
	wall      time.Duration
	pauses    pauses
	timedFull float64 // milliseconds; NaN for a workload that times none
	peakRSS   float64 // megabytes; NaN where the system does not say
}

// A measure is one figure of a sample. NaN stands for a missing figure throughout.
type measure struct {
	name     string
	decimals int
	// worst takes the highest round and not the median, as a hard limit must.
	worst bool
	of    func(sample) float64
}

var (
	wall         = &measure{name: "Wall s", decimals: 2, of: func(s sample) float64 { return s.wall.Seconds() }}
	totalPause   = &measure{name: "Total pause ms", decimals: 1, of: func(s sample) float64 { return s.pauses.total() }}
	p99Pause     = &measure{name: "p99 ms", decimals: 2, of: func(s sample) float64 { return s.pauses.percentile(99) }}
	longestPause = &measure{name: "Longest ms", decimals: 1, of: func(s sample) float64 { return s.pauses.percentile(100) }}
	worstShare   = &measure{name: "Worst share of 10 ms", decimals: 2, of: func(s sample) float64 { return ranks.WorstShare(s.pauses.stops, 10*time.Millisecond) }}
	timedFull    = &measure{name: "Timed full ms", of: func(s sample) float64 { return s.timedFull }}
	fullCount    = &measure{name: "Full GCs", worst: true, of: func(s sample) float64 { return float64(s.pauses.full) }}
	peakRSS      = &measure{name: "Peak RSS MB", worst: true, of: func(s sample) float64 { return s.peakRSS }}

	measures = []*measure{wall, totalPause, p99Pause, longestPause, worstShare, timedFull, fullCount, peakRSS}
)

// over sums up the rounds of a trial.
func (m *measure) over(samples []sample) float64 {
	if len(samples) == 0 {
		return math.NaN()
	}
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = m.of(s)
	}
	slices.Sort(values)
	if m.worst {
		return values[len(values)-1]
	}
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func (m *measure) format(value float64) string {
	if math.IsNaN(value) {
		return ""
	}
	return strconv.FormatFloat(value, 'f', m.decimals, 64)
}
