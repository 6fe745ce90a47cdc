package main

import (
	"encoding/json"
	"log"
	"math"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenure-gc/tenure/internal/process"
)

var columns = [...]string{
	"Thousand a second", "p99, ms", "p99.9, ms", "Longest, ms", "Peak RSS, MB",
	"Pauses", "Their p99, ms", "Longest, ms", "Worst share of 10 ms", "Given up", "Stopped, ms", "By the clock, ms",
}

// A result has a figure for each column.
type result [len(columns)]float64

// A histogram has buckets 2% apart. A list of the latencies would be ballast in Go's heap.
type histogram [1200]atomic.Int64

const bucketRatio = 1.02

func (h *histogram) add(d time.Duration) {
	h[min(int(math.Log(max(1, float64(d)/1e3))/math.Log(bucketRatio)), len(h)-1)].Add(1)
}

func (h *histogram) millis(share float64) float64 {
	var count, seen int64
	for i := range h {
		count += h[i].Load()
	}
	for i := range h {
		if seen += h[i].Load(); count > 0 && float64(seen) >= share*float64(count) {
			return math.Pow(bucketRatio, float64(i+1)) / 1e3
		}
	}
	return 0
}

// serve handles one request: 65% are gets, 28% sets, 2% deletes and 5% scans.
func serve(s store) {
	key := rand.Uint64N(uint64(*records))
	get := func(key uint64) {
		r := s.get(key)
		if r != nil && !r.isFor(key) {
			log.Fatalf("key %d has the record %+v", key, r)
		}
		if *replies {
			_, err := json.Marshal(r)
			check(err)
		}
	}
	switch kind := rand.IntN(100); {
	case kind < 65:
		get(key)
	case kind < 93:
		s.set(key, newRecord(key))
	case kind < 95:
		s.remove(key)
	default:
		for _, key := range s.keysFrom(key) {
			get(key)
		}
	}
}

func measure(name string, isBusy bool) (r result) {
	s := openStore(name, int64(*records)*1678)
	for key := range uint64(*records) {
		s.set(key, newRecord(key))
	}
	perSecond := *rate
	if perSecond <= 1 {
		perSecond *= capacity(s)
	}
	offer(s, perSecond, *length/10, new(histogram))
	if isBusy {
		for range runtime.GOMAXPROCS(0) {
			go func() {
				for !neverSet.Load() {
					continue
				}
			}()
		}
	}
	stops, latencies := watchStops(s), new(histogram)
	offer(s, perSecond, *length, latencies)
	peak, _ := process.PeakResident() // zero where it is unknown
	r = result{perSecond / 1e3, latencies.millis(0.99), latencies.millis(0.999), latencies.millis(1), float64(peak >> 20)}
	copy(r[5:], stops())
	return r
}

var neverSet atomic.Bool

// capacity raises the rate until s falls behind, and returns the last that it kept up with.
func capacity(s store) (perSecond float64) {
	for next := 100_000.0; ; perSecond, next = next, next*1.1 {
		latencies := new(histogram)
		if offer(s, next, time.Second/2, latencies); latencies.millis(0.5) > 20 {
			return max(perSecond, next/1.1)
		}
	}
}

// offer sends requests at a steady rate.
func offer(s store, perSecond float64, length time.Duration, latencies *histogram) {
	var running sync.WaitGroup
	handle := func(due time.Time) {
		serve(s)
		latencies.add(time.Since(due))
	}
	send := func(due time.Time) { running.Go(func() { handle(due) }) }
	queue := make(chan time.Time, *workers)
	for range *workers {
		send = func(due time.Time) { queue <- due }
		running.Go(func() {
			for due := range queue {
				handle(due)
			}
		})
	}
	start := time.Now()
	for i := range int(perSecond * length.Seconds()) {
		due := start.Add(time.Duration(float64(i) / perSecond * 1e9))
		time.Sleep(time.Until(due))
		if send(due); i%1024 == 0 && time.Since(due) > 10*time.Second {
			log.Fatal("the process has fallen ten seconds behind")
		}
	}
	close(queue)
	running.Wait()
}
