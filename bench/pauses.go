package main

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// pauses is what a GC log says of the stops of the world.
type pauses struct {
	millis []float64
	full   int // how many collections were full ones
}

func (p pauses) total() (sum float64) {
	for _, ms := range p.millis {
		sum += ms
	}
	return sum
}

// percentile goes by the nearest rank, so p99 of under 100 pauses is the longest.
func (p pauses) percentile(percent int) float64 {
	if len(p.millis) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(p.millis))[(len(p.millis)*percent+99)/100-1]
}

const decimal = `(\d+(?:\.\d+)?)`

// number reads what decimal has matched.
func number(text string) float64 {
	n, _ := strconv.ParseFloat(text, 64)
	return n
}

// unifiedLog asks for the log that readUnified reads.
const unifiedLog = "-Xlog:gc,safepoint:file=" + logFile + ":tags:filecount=0"

var unifiedPause = regexp.MustCompile(`GC\(\d+\) Pause (\w+).* ` + decimal + `ms`)

// readUnified reads an -Xlog file. Collections that share a safepoint, such as a
// young one that fails and the full one after it, are one pause to the program.
func readUnified(log string) (p pauses) {
	stopped := false
	for line := range strings.Lines(log) {
		if strings.HasPrefix(line, "[safepoint") {
			stopped = false
		}
		match := unifiedPause.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		if !stopped {
			p.millis, stopped = append(p.millis, 0), true
		}
		p.millis[len(p.millis)-1] += number(match[2])
		if match[1] == "Full" {
			p.full++
		}
	}
	return p
}

var (
	// CMS's own thread writes these at any moment, even in the middle of a pause's line.
	concurrentPhase = regexp.MustCompile(`(?:\d+\.\d{3}: )?\[CMS-concurrent-[^\]]*\](?: \[Times:[^\]]*\] )?\r?\n`)
	// Only the outermost duration of a pause has the CPU times after it.
	detailedPause = regexp.MustCompile(`(?s)(.*?), ` + decimal + ` secs\] \[Times:`)
)

// readDetailed reads JDK 8's -XX:+PrintGCDetails.
func readDetailed(log string) (p pauses) {
	for _, match := range detailedPause.FindAllStringSubmatch(concurrentPhase.ReplaceAllString(log, ""), -1) {
		p.millis = append(p.millis, 1000*number(match[2]))
		// A young pause that turns into a full one keeps its title. What tells is
		// that only full collections report on metaspace.
		if strings.Contains(match[1], "[Metaspace:") {
			p.full++
		}
	}
	return p
}

var goCycle = regexp.MustCompile(`(?m)^gc \d+ @.*?: ` + decimal + `\+[\d.]+\+` + decimal + ` ms clock`)

// readGoTrace reads GODEBUG=gctrace=1. Each cycle stops the world twice. The time
// that goroutines spend helping to mark shows in the wall time only.
func readGoTrace(log string) (p pauses) {
	for _, match := range goCycle.FindAllStringSubmatch(log, -1) {
		p.millis = append(p.millis, number(match[1]), number(match[2]))
	}
	return p
}
