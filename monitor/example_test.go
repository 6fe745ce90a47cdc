package monitor_test

import (
	"fmt"
	"log"
	"log/slog"
	"os"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
	"github.com/tenure-gc/tenure/monitor"
)

func newHeap() *tenure.Heap {
	heap, err := tenure.New(tenure.Config{Collector: config.G1, MaxHeap: 64 << 20})
	if err != nil {
		log.Fatal(err)
	}
	return heap
}

// hold keeps a 40 MB array for good, and collects.
func hold(heap *tenure.Heap) {
	if err := heap.Do(func(m *tenure.Mutator) error {
		tenure.NewGlobal(m, tenure.NewArray[byte](m, 40<<20))
		m.Collect()
		return nil
	}); err != nil {
		log.Fatal(err)
	}
}

func ExampleRead() {
	heap := newHeap()
	defer func() { _ = heap.Close() }()
	hold(heap)

	s := monitor.Read(heap)
	old, collector := s.Pools[event.OldPool], s.Collectors[1]
	fmt.Printf("%s: %d of %d MB\n", old.Name, old.Usage.Used>>20, old.Usage.Max>>20)
	fmt.Printf("%s: %d, for %s\n", collector.Name, collector.Count, collector.Last.Cause)
	// Output:
	// G1 Old Gen: 40 of 64 MB
	// G1 Old Generation: 1, for System.gc()
}

func ExampleOnLowMemory() {
	heap := newHeap()
	defer func() { _ = heap.Close() }()

	shed := make(chan tenure.Bytes, 2)
	threshold, err := monitor.OnLowMemory(heap, 0.6, func(a monitor.Alarm) {
		if a.Raised && a.Collected {
			shed <- a.Usage.Used // or evict from a cache, inside heap.Do
		}
	})
	if err != nil {
		panic(err)
	}
	defer threshold.Stop()

	hold(heap)
	fmt.Println("40 MB or more is taken:", <-shed >= 40<<20)
	// Output: 40 MB or more is taken: true
}

func ExampleLogger() {
	heap := newHeap()
	defer func() { _ = heap.Close() }()

	steady := func(_ []string, a slog.Attr) slog.Attr { // leaves out what varies
		if a.Key != "level" && a.Key != "msg" && a.Key != "kind" && a.Key != "cause" {
			return slog.Attr{}
		}
		return a
	}
	heap.Subscribe(monitor.Logger(slog.New(slog.NewTextHandler(os.Stdout, &slog.HandlerOptions{ReplaceAttr: steady}))))
	_ = heap.Do(func(m *tenure.Mutator) error { m.Collect(); return nil })
	// Output: level=INFO msg="gc pause" kind=Full cause=System.gc()
}
