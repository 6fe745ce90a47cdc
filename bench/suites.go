package main

import (
	"slices"
	"strings"
)

// A program is one implementation of the workloads.
type program string

const (
	tenure    program = "tenure"
	goHeap    program = "go"
	newestJDK program = "jdk"
	jdk8      program = "jdk8"
)

// A side is a program with its settings.
type side struct {
	program program
	label   string
	flags   string // HotSpot's, separated by spaces
	growing bool   // has no -Xms; for Go, no GOMEMLIMIT
}

// A trial is what one process runs.
type trial struct {
	side
	job
}

// A table sets Tenure beside its peers on some of the jobs.
type table struct {
	suite, title string
	on           jobFilter
	vary         func(job) job // applied to the job of every side but baseline
	subject      side
	peers        []side
	// baseline, if set, gives another job on which the subject is its own peer.
	baseline func(job) job
	targets  []target
}

// A target bounds one of the subject's figures, either by a multiple of the best
// figure among the peers of one program, or by a limit of its own.
type target struct {
	on      jobFilter
	measure *measure
	times   float64
	of      program
	limit   func(job) float64
}

// A jobFilter lists workloads, each perhaps with its last argument, as in
// "graph tree". An empty one matches every job.
type jobFilter []string

func (f jobFilter) matches(j job) bool {
	last := j.args[strings.LastIndex(j.args, " ")+1:]
	return len(f) == 0 || slices.Contains(f, j.workload) || slices.Contains(f, j.workload+" "+last)
}

func collector(p program, label, flags string) side {
	return side{program: p, label: label, flags: flags}
}

func serial(p program) side   { return collector(p, "Serial", "-XX:+UseSerialGC") }
func parallel(p program) side { return collector(p, "Parallel", "-XX:+UseParallelGC") }
func cms(p program) side      { return collector(p, "CMS", "-XX:+UseConcMarkSweepGC") }
func g1(p program) side       { return collector(p, "G1", "-XX:+UseG1GC") }
func g1Brief(p program) side {
	return collector(p, "G1, 10 ms", "-XX:+UseG1GC -XX:MaxGCPauseMillis=10")
}

var (
	goDefault = side{program: goHeap, label: "default", growing: true}
	goLimited = side{program: goHeap, label: "GOMEMLIMIT"}

	g1Briefest = collector(tenure, "G1, 1 ms", "-XX:+UseG1GC -XX:MaxGCPauseMillis=1")
	zgc        = collector(newestJDK, "ZGC", "-XX:+UseZGC")

	copyingHeavy = jobFilter{"binarytrees", "cache", "window"}
	allButGraph  = jobFilter{"binarytrees", "cache", "treap", "window", "wordindex"}

	halfFullCollection = target{on: jobFilter{"graph"}, measure: timedFull, times: 0.5, of: newestJDK}
	withinMemory       = target{measure: peakRSS, limit: func(j job) float64 { return 1.08*float64(j.heapMB) + 12 }}
)

func quarterPauses(of program, more ...target) []target {
	return append([]target{
		{on: copyingHeavy, measure: totalPause, times: 0.25, of: of},
		{on: copyingHeavy, measure: wall, times: 1, of: of},
		withinMemory,
	}, more...)
}

func constant(limit float64) func(job) float64 { return func(job) float64 { return limit } }

var tables = []table{
	{
		suite: "serial", title: "Serial",
		subject: serial(tenure), peers: []side{serial(newestJDK), goDefault, goLimited},
		targets: quarterPauses(newestJDK, halfFullCollection),
	},
	{
		suite: "parallel", title: "Parallel",
		subject: parallel(tenure), peers: []side{parallel(newestJDK)},
		targets: quarterPauses(newestJDK, halfFullCollection),
	},
	{
		suite: "parallel", title: "Parallel: two threads against one",
		on: jobFilter{"binarytrees"}, vary: twoThreads,
		subject: parallel(tenure), baseline: func(j job) job { return j },
		targets: []target{{measure: wall, times: 1 / 1.6, of: tenure}},
	},
	{
		suite: "parallel", title: "Parallel: ten times the live data",
		on:      jobFilter{"graph tree"},
		subject: parallel(tenure), baseline: tenth,
		targets: []target{{measure: timedFull, times: 12, of: tenure}},
	},
	{
		suite: "cms", title: "CMS",
		on:      allButGraph,
		subject: cms(tenure), peers: []side{cms(jdk8)},
		targets: quarterPauses(jdk8),
	},
	{
		suite: "g1", title: "G1",
		subject: g1(tenure), peers: []side{g1(newestJDK)},
		targets: quarterPauses(newestJDK),
	},
	{
		suite: "g1", title: "G1 with a pause goal of 10 ms",
		on:      jobFilter{"cache", "window"},
		subject: g1Brief(tenure), peers: []side{g1Brief(newestJDK)},
		targets: []target{{measure: p99Pause, limit: constant(10)}, {measure: wall, times: 1, of: newestJDK}, withinMemory},
	},
	{
		suite: "g1", title: "G1 in a heap one third live",
		on: jobFilter{"cache"}, vary: oneThirdLive,
		subject: g1(tenure),
		targets: []target{{measure: fullCount, limit: constant(0)}, withinMemory},
	},
	{
		suite: "brief", title: "G1 with a pause goal of 1 ms",
		on:      jobFilter{"cache", "window", "treap", "wordindex"},
		subject: g1Briefest, peers: []side{zgc},
		targets: []target{
			{measure: p99Pause, limit: constant(1)},
			{on: jobFilter{"cache"}, measure: wall, times: 0.5, of: newestJDK},
			{on: jobFilter{"window", "treap", "wordindex"}, measure: wall, times: 1, of: newestJDK},
		},
	},
	{
		suite: "defaults", title: "Only -Xmx set",
		on:      allButGraph,
		subject: side{program: tenure, label: "default", growing: true},
		peers:   []side{goDefault, goLimited, serial(newestJDK), parallel(newestJDK), g1(newestJDK)},
		targets: []target{
			{on: jobFilter{"binarytrees"}, measure: wall, times: 1.0 / 4, of: goHeap},
			{on: jobFilter{"cache"}, measure: wall, times: 1.0 / 5, of: goHeap},
			{on: jobFilter{"treap", "window", "wordindex"}, measure: wall, times: 1 / 1.2, of: goHeap},
			{measure: wall, times: 1 / 1.2, of: newestJDK},
			withinMemory,
		},
	},
}

// A contest is one job of a table.
type contest struct {
	subject trial
	peers   []trial
}

// contests leaves out the peers whose program is not available.
func (t table) contests(jobs []job, available func(program) bool) (all []contest) {
	for _, j := range jobs {
		if !t.on.matches(j) {
			continue
		}
		c := contest{subject: trial{t.subject, j}}
		if t.vary != nil {
			c.subject.job = t.vary(j)
		}
		if t.baseline != nil {
			c.peers = append(c.peers, trial{t.subject, t.baseline(j)})
		}
		for _, peer := range t.peers {
			if available(peer.program) {
				c.peers = append(c.peers, trial{peer, c.subject.job})
			}
		}
		all = append(all, c)
	}
	return all
}
