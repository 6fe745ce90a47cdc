package main

import (
	"fmt"
	"strconv"
	"strings"
)

// A job is a workload with its arguments and its heap.
type job struct {
	workload string
	args     string // separated by spaces; $GOROOT stands for Go's folder
	heapMB   int
}

func (j job) String() string { return fmt.Sprintf("`%s %s` (%dm)", j.workload, j.args, j.heapMB) }

var sizeSets = map[string][]job{
	"standard": {
		{"binarytrees", "20", 256},
		{"cache", "4000000 100000000", 1536},
		{"treap", "400000 4000000", 64},
		{"window", "500000 10000000", 1024},
		{"wordindex", "$GOROOT/src", 512},
		{"graph", "10000000 tree", 1536},
		{"graph", "10000000 random", 1536},
	},
	// The comments give the heap over the most that is live in the Java version.
	"other": {
		{"binarytrees", "18", 48},             // 2
		{"binarytrees", "19", 72},             // 1.5
		{"binarytrees", "21", 768},            // 4
		{"cache", "250000 30000000", 60},      // 2
		{"cache", "1000000 20000000", 180},    // 1.5
		{"cache", "2000000 50000000", 944},    // 4
		{"treap", "100000 4000000", 16},       // 4
		{"treap", "2000000 3000000", 120},     // 1.6
		{"window", "100000 5000000", 140},     // 2
		{"window", "250000 6000000", 660},     // 4
		{"window", "600000 4000000", 600},     // 1.5
		{"wordindex", "$GOROOT/src/cmd", 192}, // 3
		{"wordindex", "$GOROOT/src", 288},     // 1.5
		{"graph", "3000000 tree", 320},        // 2
		{"graph", "3000000 random", 320},      // 2
	},
	// These check the runner, and are too short to measure anything.
	"quick": {
		{"binarytrees", "12", 16},
		{"cache", "50000 300000", 24},
		{"treap", "5000 50000", 16},
		{"window", "2000 40000", 32},
		{"wordindex", "$GOROOT/src/sort", 16},
		{"graph", "100000 tree", 40},
		{"graph", "100000 random", 40},
	},
}

// knownChecksums come from the Java versions. The other jobs are checked by the
// agreement of all their runs.
var knownChecksums = map[string]string{
	"binarytrees 20":          "172945134",
	"binarytrees 20 2":        "172945134",
	"cache 4000000 100000000": "5398826674983356",
	"treap 400000 4000000":    "214823960448806",
	"window 500000 10000000":  "7475301488",
	"graph 10000000 tree":     "67108857",
	"graph 10000000 random":   "200045994259230",
}

// size returns a job's first argument, and the rest.
func (j job) size() (size int, rest string) {
	first, rest, _ := strings.Cut(j.args, " ")
	size, err := strconv.Atoi(first)
	if err != nil {
		panic(fmt.Sprintf("%v has no size", j))
	}
	return size, rest
}

func twoThreads(j job) job {
	j.args += " 2"
	return j
}

// tenth shrinks the data and the heap alike.
func tenth(j job) job {
	size, rest := j.size()
	return job{j.workload, fmt.Sprintf("%d %s", size/10, rest), j.heapMB / 10}
}

// oneThirdLive sizes the heap of a cache job.
func oneThirdLive(j job) job {
	const bytesPerEntry = 3*32 + 24 + 4 // three items, the entry and its slot
	entries, _ := j.size()
	j.heapMB = 3 * entries * bytesPerEntry >> 20
	return j
}
