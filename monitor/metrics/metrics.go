// Package metrics exports a heap's statistics to Prometheus.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/monitor"
)

// NewCollector returns a collector that takes one [monitor.Snapshot] for each scrape,
// and costs nothing in between. Its metrics carry the given labels, which tell the
// heaps of one registry apart and may be nil.
func NewCollector(heap *tenure.Heap, labels prometheus.Labels) prometheus.Collector {
	return collector{heap, labels}
}

type collector struct {
	heap   *tenure.Heap
	labels prometheus.Labels
}

// Describe implements [prometheus.Collector]. Every scrape has the same metrics.
func (c collector) Describe(out chan<- *prometheus.Desc) { prometheus.DescribeByCollect(c, out) }

// Collect implements [prometheus.Collector].
func (c collector) Collect(out chan<- prometheus.Metric) {
	s, w := monitor.Read(c.heap), writer{out: out, labels: c.labels}
	w.heap(&s)
	for p := range s.Pools {
		w.with("pool", s.Pools[p].Name).pool(&s.Pools[p])
	}
	for _, gc := range s.Collectors {
		w.with("gc", gc.Name).tally("gc_collection_seconds", "Time in collections, by collector.", &gc.Tally)
	}
	w.tally("gc_cycle_seconds", "Wall time of the concurrent cycles that ran to their end.", &s.Cycles)
	w.pauses(&s.Pauses)
	w.counter("allocation_stall_seconds_total", "Time that mutators waited for memory outside pauses.", s.Stalls.Time.Seconds())
}

// A writer sends metrics, with at most one variable label.
type writer struct {
	out           chan<- prometheus.Metric
	labels        prometheus.Labels
	names, values []string
}

func (w writer) with(name, value string) writer {
	w.names, w.values = []string{name}, []string{value}
	return w
}

func (w writer) heap(s *monitor.Snapshot) {
	w.gauge("memory_used_bytes", "Bytes that hold objects, dead or alive.", float64(s.Heap.Used))
	w.gauge("memory_committed_bytes", "Bytes committed for objects.", float64(s.Heap.Committed))
	w.gauge("memory_max_bytes", "The most that can be committed for objects.", float64(s.Heap.Max))
	w.gauge("memory_external_bytes", "Bytes outside the heap that count against its limit.", float64(s.Usage.External))
	w.gauge("gc_tenuring_threshold", "The age at which survivors are promoted.", float64(s.Tenuring.Threshold))
	w.counter("memory_allocated_bytes_total", "Bytes allocated.", float64(s.Allocated))
	w.counter("gc_promoted_bytes_total", "Bytes that young collections promoted.", float64(s.Promoted))
	w.counter("out_of_memory_total", "Requests that failed for want of memory.", float64(s.Exhausted))
}

func (w writer) pool(p *monitor.Pool) {
	limit := float64(p.Usage.Max)
	if limit == 0 {
		limit = -1
	}
	w.gauge("memory_pool_used_bytes", "Bytes in use in a pool.", float64(p.Usage.Used))
	w.gauge("memory_pool_committed_bytes", "Bytes committed for a pool.", float64(p.Usage.Committed))
	w.gauge("memory_pool_max_bytes", "The limit of a pool, or -1 if it has none of its own.", limit)
	w.gauge("memory_pool_peak_used_bytes", "The most that has been in use in a pool.", float64(p.Peak.Used))
	w.gauge("memory_pool_collection_used_bytes", "Bytes that the last collection of a pool left in it.", float64(p.Collected.Used))
}

func (w writer) pauses(p *event.Pauses) {
	buckets := map[float64]uint64{}
	for i, count := range p.Within {
		buckets[event.PauseBound(i).Seconds()] = uint64(count)
	}
	w.send("pause_seconds", "Stops of the world.", func(d *prometheus.Desc) (prometheus.Metric, error) {
		return prometheus.NewConstHistogram(d, uint64(p.Count), p.Time.Seconds(), buckets)
	})
	w.counter("safepoint_wait_seconds_total", "The part of the pauses spent waiting for mutators to stop.", p.TimeToStop.Seconds())
	w.counter("safepoint_given_up_total", "Attempts at a brief pause that were given up.", float64(p.GivenUp))
}

func (w writer) tally(name, help string, t *event.Tally) {
	w.send(name, help, func(d *prometheus.Desc) (prometheus.Metric, error) {
		return prometheus.NewConstSummary(d, uint64(t.Count), t.Time.Seconds(), nil, w.values...)
	})
}

func (w writer) gauge(name, help string, v float64) { w.number(name, help, prometheus.GaugeValue, v) }
func (w writer) counter(name, help string, v float64) {
	w.number(name, help, prometheus.CounterValue, v)
}

func (w writer) number(name, help string, kind prometheus.ValueType, v float64) {
	w.send(name, help, func(d *prometheus.Desc) (prometheus.Metric, error) {
		return prometheus.NewConstMetric(d, kind, v, w.values...)
	})
}

// send leaves the reporting of a bad label to the registry, which refuses the collector.
func (w writer) send(name, help string, build func(*prometheus.Desc) (prometheus.Metric, error)) {
	desc := prometheus.NewDesc("tenure_"+name, help, w.names, w.labels)
	metric, err := build(desc)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	w.out <- metric
}
