package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/process"
)

// Each cache runs in a process of its own, so that its memory and its cycles of Go's
// collector are its own. childVariable holds the job of such a process.
const childVariable = "TENURE_EMBED_JOB"

type cacheJob struct {
	Cache                    string
	Megabytes, Clients, Keys int
	Skew                     float64
}

type cacheResult struct {
	HitRate                  float64
	Mixed, Read, Write, P999 float64 // nanoseconds
	GoCycle                  time.Duration
	PeakRSS                  config.Bytes
}

func compareCaches(out io.Writer, s settings) error {
	names := strings.Split(s.caches, ",")
	results := make([][]cacheResult, len(names))
	for range s.rounds {
		for i, name := range names {
			if caches[name] == nil {
				return fmt.Errorf("no cache is named %q; there are tenure, freecache and otter", name)
			}
			r, err := cacheJob{name, s.megabytes, s.clients, s.entries / 2, s.skew}.inChild()
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			results[i] = append(results[i], r)
		}
	}
	fmt.Fprintf(out, "cache of %d MB, %d keys, %d clients\t%s\n", s.megabytes, s.entries/2, s.clients, strings.Join(names, "\t"))
	row := func(label string, figure func(r cacheResult) float64) {
		fmt.Fprint(out, label)
		for _, rounds := range results {
			slices.SortFunc(rounds, func(a, b cacheResult) int { return cmp.Compare(figure(a), figure(b)) })
			fmt.Fprintf(out, "\t%.1f", figure(rounds[len(rounds)/2]))
		}
		fmt.Fprintln(out)
	}
	row("hits, %", func(r cacheResult) float64 { return 100 * r.HitRate })
	row("get, and set on a miss, ns", func(r cacheResult) float64 { return r.Mixed })
	row("its p99.9, µs", func(r cacheResult) float64 { return r.P999 / 1000 })
	row("get, ns", func(r cacheResult) float64 { return r.Read })
	row("set, ns", func(r cacheResult) float64 { return r.Write })
	row("Go's collection cycle, ms", func(r cacheResult) float64 { return r.GoCycle.Seconds() * 1000 })
	row("peak RSS, MB", func(r cacheResult) float64 { return float64(r.PeakRSS) / float64(config.MB) })
	return nil
}

func (job cacheJob) inChild() (r cacheResult, err error) {
	self, err := os.Executable()
	encoded, encoding := json.Marshal(job)
	if err := cmp.Or(err, encoding); err != nil {
		return r, err
	}
	child := exec.Command(self)
	child.Env, child.Stderr = append(os.Environ(), childVariable+"="+string(encoded)), os.Stderr
	reply, err := child.Output()
	err = cmp.Or(err, json.Unmarshal(reply, &r))
	return r, err
}

func runChild(encoded string, out io.Writer) error {
	var job cacheJob
	if err := json.Unmarshal([]byte(encoded), &job); err != nil {
		return err
	}
	c, err := caches[job.Cache](job.Megabytes << 20)
	if err != nil {
		return err
	}
	var r cacheResult
	clients, records := make([]client, job.Clients), newRecords(1009)
	for i := range clients {
		clients[i] = client{cache: c, records: records, random: rand.New(rand.NewPCG(7, uint64(i)))}
	}
	job.drive(clients, job.Keys, (*client).readThrough) // fills the cache
	for i := range clients {
		clients[i].hits = 0
	}
	requests := job.Keys / 4
	r.Mixed = job.drive(clients, requests, (*client).readThrough)
	for i := range clients {
		r.HitRate += float64(clients[i].hits) / float64(requests)
	}
	r.Read = job.drive(clients, requests, func(cl *client, key uint64) { cl.get(key) })
	r.Write = job.drive(clients, requests, (*client).set)
	job.drive(clients, requests/4, func(cl *client, key uint64) { cl.waits.add(timed(func() { cl.readThrough(key) })) })
	var waits histogram
	for i := range clients {
		waits.merge(&clients[i].waits)
		err = cmp.Or(err, clients[i].err)
	}
	if err != nil {
		return err
	}
	r.P999 = float64(waits.quantile(0.999))
	runtime.GC() // finishes any cycle that is under way
	r.GoCycle = timed(runtime.GC)
	runtime.KeepAlive(c)
	if r.PeakRSS, err = process.PeakResident(); err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(r)
}

type client struct {
	cache   recordCache
	records []*record
	random  *rand.Rand
	keys    []uint64
	own     record
	hits    int
	err     error
	waits   histogram
}

func (cl *client) set(key uint64) {
	cl.own = *cl.records[key%uint64(len(cl.records))]
	cl.own.ID = key
	cl.err = cmp.Or(cl.err, cl.cache.Set(key, &cl.own))
}

func (cl *client) get(key uint64) bool {
	r, found := cl.cache.Get(key)
	if found {
		if cl.hits++; r.ID != key || len(r.Tags) != 3 || len(r.Attrs) != 2 {
			cl.err = fmt.Errorf("record %d came back as %v", key, r)
		}
	}
	return found
}

func (cl *client) readThrough(key uint64) {
	if !cl.get(key) {
		cl.set(key)
	}
}

// drive shares some requests among the clients, and returns the nanoseconds that pass for each.
// The keys follow Zipf's law, and are drawn a batch at a time while the clock stands still.
func (job cacheJob) drive(clients []client, requests int, request func(cl *client, key uint64)) float64 {
	const batch = 1 << 17
	top := math.Pow(float64(job.Keys), 1-job.Skew) - 1
	var elapsed time.Duration
	for left := requests; left > 0; left -= batch {
		for i := range clients {
			cl := &clients[i]
			cl.keys = cl.keys[:0]
			for range (min(left, batch) + i) / len(clients) {
				cl.keys = append(cl.keys, uint64(math.Pow(1+top*cl.random.Float64(), 1/(1-job.Skew))))
			}
		}
		elapsed += timed(func() {
			var running sync.WaitGroup
			for i := range clients {
				running.Go(func() {
					for _, key := range clients[i].keys {
						request(&clients[i], key)
					}
				})
			}
			running.Wait()
		})
	}
	return float64(elapsed) / float64(requests)
}
