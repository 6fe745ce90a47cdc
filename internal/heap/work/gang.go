// Package work shares one job among goroutines without ever waiting for Go's
// scheduler to start one.
//
// The goroutine that runs a job is its first worker, and can finish it alone.
// It works without atomics until the job proves large, and only then asks for
// helpers. They join if Go schedules them in time, and only those that joined
// are waited for. On a busy process, a gang that waited for all its members
// would add a scheduling quantum to every pause.
package work

import (
	"sync"
	"sync/atomic"
	"time"
)

// A Gang runs one job at a time. It has no goroutine between jobs.
type Gang struct {
	// Size is the most workers that a job gets.
	Size int
	// Eager recruits at once for every job, so that tests of small heaps race.
	Eager bool

	job *job
}

// job is apart from Gang because a helper may start after its job has ended.
type job struct {
	run     func(worker int)
	effort  int          // only the first worker's, before it recruits
	shared  bool         // set before the helpers start
	busy    atomic.Int32 // workers that may yet make work for others
	waiting atomic.Int32 // workers in Idle
	parked  atomic.Int32 // those of them that need waking

	mu             sync.Mutex
	wake           sync.Cond
	closed         bool
	joined, active int
}

// soloEffort is about the number of objects that one worker handles in the time
// it takes to wake another.
const soloEffort = 8192

// spin is how long an idle worker polls before it sleeps. With few cores, more
// would starve the worker it is waiting for.
const spin = 30 * time.Microsecond

// Run calls run(0), and run(1) and so on for each helper that joins. It returns
// how many took part. No worker may return while it can see work left.
func (g *Gang) Run(run func(worker int)) (workers int) {
	j := &job{run: run}
	j.wake.L = &j.mu
	j.busy.Store(1)
	g.job = j
	if g.Eager {
		g.Spent(soloEffort)
	}
	defer func() { workers = g.finish(j) }() // even if run does not return
	j.work(0)
	return workers
}

// work is one worker's part. One that panics or exits counts as idle from then on,
// or the others would wait for it for ever.
func (j *job) work(worker int) {
	returned := false
	defer func() {
		if !returned {
			j.busy.Add(-1)
			j.mu.Lock()
			j.wake.Broadcast()
			j.mu.Unlock()
		}
	}()
	j.run(worker)
	returned = true
}

// finish waits for the helpers that joined, and returns how many took part.
func (g *Gang) finish(j *job) int {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.closed = true
	for j.active > 0 {
		j.wake.Wait()
	}
	g.job = nil
	return 1 + j.joined
}

// Spent notes that about n more objects' worth of work is done or certain, and
// reports whether other workers may be running from now on.
func (g *Gang) Spent(n int) (shared bool) {
	j := g.job
	if j == nil || g.Size <= 1 {
		return false
	}
	if j.shared {
		return true
	}
	if j.effort += n; j.effort < soloEffort {
		return false
	}
	j.shared = true
	for range g.Size - 1 {
		go j.help()
	}
	return true
}

func (j *job) help() {
	j.mu.Lock()
	if j.closed {
		j.mu.Unlock()
		return
	}
	j.joined++
	j.active++
	worker := j.joined
	j.busy.Add(1)
	j.mu.Unlock()

	defer func() {
		j.mu.Lock()
		j.active--
		j.wake.Broadcast()
		j.mu.Unlock()
	}()
	j.work(worker)
}

// Hungry reports whether some worker is waiting for work.
func (g *Gang) Hungry() bool { return g.job != nil && g.job.waiting.Load() > 0 }

// Wake tells idle workers that there is work, which must be visible first.
func (g *Gang) Wake() {
	// Pairs with Idle, which counts itself as parked before its last look: either
	// it sees the work, or this sees it.
	if j := g.job; j != nil && j.parked.Load() > 0 {
		j.mu.Lock()
		j.wake.Broadcast()
		j.mu.Unlock()
	}
}

// Idle waits until hasWork is true, and returns true, or until every worker is
// idle, and returns false. The caller must then return from its job.
func (g *Gang) Idle(hasWork func() bool) bool {
	j := g.job
	if j == nil {
		return hasWork()
	}
	if j.busy.Add(-1) == 0 {
		g.Wake()
	}
	j.waiting.Add(1)
	defer j.waiting.Add(-1)
	for start := time.Now(); ; {
		over := j.busy.Load() == 0 // read first: only a busy worker makes work
		if hasWork() {
			j.busy.Add(1)
			return true
		}
		if over {
			return false
		}
		if time.Since(start) > spin {
			j.mu.Lock()
			j.parked.Add(1)
			if j.busy.Load() > 0 && !hasWork() {
				j.wake.Wait()
			}
			j.parked.Add(-1)
			j.mu.Unlock()
			start = time.Now()
		}
	}
}
