package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/examples/lru/cache"
	"github.com/tenure-gc/tenure/internal/process"
)

// Each cache runs in a process of its own, so that its memory and its cycles of Go's
// collector are its own. childVariable holds the job of such a process.
const childVariable = "TENURE_EMBED_JOB"

type cacheJob struct {
	Cache                      string
	Entries, Clients, Spinners int
	Duration                   time.Duration
}

type cacheResult struct {
	Load, GoCycle time.Duration
	Alone, Beside traffic
	PeakRSS       config.Bytes
}

// traffic is the outcome of one timed run.
type traffic struct {
	PerSecond, HitRate float64
	P999, Longest      time.Duration
}

func compareCaches(out io.Writer, s settings) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	names := strings.Split(s.caches, ",")
	results := make([]cacheResult, len(names))
	for i, name := range names {
		if caches[name] == nil {
			return fmt.Errorf("no cache is named %q; there are go, bigcache, g1 and parallel", name)
		}
		job, err := json.Marshal(cacheJob{name, s.entries, s.clients, s.spinners, s.duration})
		if err != nil {
			return err
		}
		child := exec.Command(self)
		child.Env, child.Stderr = append(os.Environ(), childVariable+"="+string(job)), os.Stderr
		reply, err := child.Output()
		if err := cmp.Or(err, json.Unmarshal(reply, &results[i])); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	fmt.Fprintf(out, "cache of %d, %d clients (ratio to %s)\t%s\n", s.entries, s.clients, names[0], strings.Join(names, "\t"))
	row := func(label, format string, figure func(r cacheResult) float64) {
		fmt.Fprint(out, label)
		for _, r := range results {
			fmt.Fprintf(out, "\t"+format+" (%.3g)", figure(r), figure(r)/figure(results[0]))
		}
		fmt.Fprintln(out)
	}
	millis := func(d time.Duration) float64 { return d.Seconds() * 1000 }
	row("load, s", "%.2f", func(r cacheResult) float64 { return r.Load.Seconds() })
	row("Go's collection cycle, ms", "%.2f", func(r cacheResult) float64 { return millis(r.GoCycle) })
	row("peak RSS, MB", "%.0f", func(r cacheResult) float64 { return float64(r.PeakRSS) / float64(config.MB) })
	row("hits, %", "%.1f", func(r cacheResult) float64 { return 100 * r.Alone.HitRate })
	rows := func(label string, t func(cacheResult) traffic) {
		row(label+": operations/s", "%.0f", func(r cacheResult) float64 { return t(r).PerSecond })
		row(label+": p99.9, ms", "%.3f", func(r cacheResult) float64 { return millis(t(r).P999) })
		row(label+": longest, ms", "%.1f", func(r cacheResult) float64 { return millis(t(r).Longest) })
	}
	rows("alone", func(r cacheResult) traffic { return r.Alone })
	rows(fmt.Sprintf("beside %d busy", s.spinners), func(r cacheResult) traffic { return r.Beside })
	return nil
}

func runChild(encoded string, out io.Writer) error {
	var job cacheJob
	if err := json.Unmarshal([]byte(encoded), &job); err != nil {
		return err
	}
	c, err := caches[job.Cache](job.Entries)
	if err != nil {
		return err
	}
	var r cacheResult
	var loader client
	r.Load = timed(func() {
		for id := 0; id < job.Entries && err == nil; id++ {
			err = loader.put(c, id)
		}
	})
	if err != nil {
		return err
	}
	if r.Alone, err = job.drive(c, 0); err != nil {
		return err
	}
	if r.Beside, err = job.drive(c, job.Spinners); err != nil {
		return err
	}
	runtime.GC() // finishes any cycle that is under way
	r.GoCycle = timed(runtime.GC)
	runtime.KeepAlive(c)
	if r.PeakRSS, err = process.PeakResident(); err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(r)
}

type client struct {
	order      cache.Order
	gets, hits int
	waits      histogram
	err        error
}

func keyOf(id int) string { return "order:" + strconv.Itoa(id) }

func (cl *client) put(c orderCache, id int) error {
	cl.order.Customer = "customer " + strconv.Itoa(id)
	cl.order.Items = append(cl.order.Items[:0], cache.Item{Product: int32(id), Quantity: 1, Cents: 250}, cache.Item{Product: 7, Quantity: 2, Cents: 99})
	return c.Put(keyOf(id), &cl.order)
}

func (cl *client) get(c orderCache, id int) error {
	cl.gets++
	found, err := c.Get(keyOf(id), &cl.order)
	if !found {
		return err
	}
	if cl.hits++; len(cl.order.Items) != 2 || cl.order.Items[0].Product != int32(id) {
		return fmt.Errorf("order %d came back as %v", id, cl.order)
	}
	return nil
}

// serve is a handler's worth of operations: nine reads to a write, on keys that are
// spread evenly over a tenth more than the cache holds.
func (cl *client) serve(c orderCache, entries int) {
	start := time.Now()
	for i, last := 0, time.Duration(0); i < 100 && cl.err == nil; i++ {
		if id := rand.IntN(entries + entries/10); i%10 == 0 {
			cl.err = cl.put(c, id)
		} else {
			cl.err = cl.get(c, id)
		}
		now := time.Since(start)
		cl.waits.add(now - last)
		last = now
	}
}

// drive runs the clients flat out. They yield between requests, as handlers do:
// otherwise the longest wait would only measure the queue for a processor.
func (job cacheJob) drive(c orderCache, spinners int) (traffic, error) {
	var running sync.WaitGroup
	var over atomic.Bool
	clients, start := make([]client, job.Clients), time.Now()
	for range spinners {
		running.Go(func() {
			for !over.Load() {
				continue
			}
		})
	}
	for i := range clients {
		running.Go(func() {
			for more := true; more; more = time.Since(start) < job.Duration && clients[i].err == nil {
				clients[i].serve(c, job.Entries)
				runtime.Gosched()
			}
			over.Store(true)
		})
	}
	running.Wait()
	elapsed := time.Since(start)
	var all client
	for i := range clients {
		cl := &clients[i]
		all.gets, all.hits, all.err = all.gets+cl.gets, all.hits+cl.hits, cmp.Or(all.err, cl.err)
		all.waits.merge(&cl.waits)
	}
	return traffic{float64(all.waits.count) / elapsed.Seconds(), float64(all.hits) / float64(all.gets), all.waits.quantile(0.999), all.waits.longest}, all.err
}
