package metrics_test

import (
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/prometheus/common/expfmt"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/test/heaptest"
	"github.com/tenure-gc/tenure/monitor"
	"github.com/tenure-gc/tenure/monitor/metrics"
)

func ExampleNewCollector() {
	heap, err := tenure.New(tenure.Config{Collector: config.G1, MaxHeap: 64 << 20})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = heap.Close() }()

	registry := prometheus.NewRegistry() // serve it with promhttp.HandlerFor
	registry.MustRegister(metrics.NewCollector(heap, prometheus.Labels{"heap": "cache"}))

	families, err := registry.Gather()
	for _, family := range families {
		if family.GetName() == "tenure_memory_max_bytes" {
			fmt.Println(int(family.GetMetric()[0].GetGauge().GetValue())>>20, err)
		}
	}
	// Output: 64 <nil>
}

func TestTwoHeapsInOneRegistry(t *testing.T) {
	registry := prometheus.NewPedanticRegistry()
	serial := heaptest.Open(t, tenure.Config{Collector: config.Serial})
	g1 := heaptest.Open(t, tenure.Config{Collector: config.G1})
	serial.Run(func(m *tenure.Mutator) { m.CollectYoung() }) // before anything is registered
	registry.MustRegister(
		metrics.NewCollector(serial.Heap, prometheus.Labels{"heap": "a"}),
		metrics.NewCollector(g1.Heap, prometheus.Labels{"heap": `b "2"`}))
	g1.Run(func(m *tenure.Mutator) { tenure.NewArray[byte](m, 1<<20-16) })

	want := fmt.Sprintf(`
# HELP tenure_gc_collection_seconds Time in collections, by collector.
# TYPE tenure_gc_collection_seconds summary
tenure_gc_collection_seconds_sum{gc="Copy",heap="a"} %v
tenure_gc_collection_seconds_count{gc="Copy",heap="a"} 1
tenure_gc_collection_seconds_sum{gc="G1 Old Generation",heap="b \"2\""} 0
tenure_gc_collection_seconds_count{gc="G1 Old Generation",heap="b \"2\""} 0
tenure_gc_collection_seconds_sum{gc="G1 Young Generation",heap="b \"2\""} 0
tenure_gc_collection_seconds_count{gc="G1 Young Generation",heap="b \"2\""} 0
tenure_gc_collection_seconds_sum{gc="MarkSweepCompact",heap="a"} 0
tenure_gc_collection_seconds_count{gc="MarkSweepCompact",heap="a"} 0
# HELP tenure_memory_allocated_bytes_total Bytes allocated.
# TYPE tenure_memory_allocated_bytes_total counter
tenure_memory_allocated_bytes_total{heap="a"} 0
tenure_memory_allocated_bytes_total{heap="b \"2\""} 1.048576e+06
`, monitor.Read(serial.Heap).Young.Time.Seconds())
	check := func() {
		t.Helper()
		families, err := registry.Gather()
		var got strings.Builder
		for _, family := range families {
			if name := family.GetName(); err == nil && (name == "tenure_gc_collection_seconds" || name == "tenure_memory_allocated_bytes_total") {
				_, err = expfmt.MetricFamilyToText(&got, family)
			}
		}
		if err != nil || "\n"+got.String() != want {
			t.Errorf("%v; got\n%s\nwant%s", err, &got, want)
		}
		if problems, err := promlint.NewWithMetricFamilies(families).Lint(); err != nil || len(problems) > 0 {
			t.Errorf("lint: %v %v", problems, err)
		}
	}
	check()
	if err := g1.Close(); err != nil {
		t.Fatal(err)
	}
	check()
}

func TestBadLabelIsRefusedAtRegistration(t *testing.T) {
	h := heaptest.Open(t, tenure.Config{})
	err := prometheus.NewRegistry().Register(metrics.NewCollector(h.Heap, prometheus.Labels{"pool": "mine"}))
	if err == nil || !strings.Contains(err.Error(), "duplicate label") {
		t.Errorf("Register: %v", err)
	}
}
