package micro

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
)

// BenchmarkPause times young collections beside goroutines that keep the cores busy
// outside the heap. Go may then leave the collector's helpers waiting for a core.
func BenchmarkPause(b *testing.B) {
	for _, survivors := range []int{20_000, 1_000_000} {
		for _, busy := range []int{0, 2 * runtime.GOMAXPROCS(0)} {
			b.Run(fmt.Sprintf("survivors=%d/busy=%d", survivors, busy), func(b *testing.B) {
				defer keepBusy(busy)()
				timePauses(b, survivors)
			})
		}
	}
}

func keepBusy(goroutines int) (stop func()) {
	var done atomic.Bool
	var running sync.WaitGroup
	for range goroutines {
		running.Go(func() {
			for !done.Load() {
				continue
			}
		})
	}
	return func() {
		done.Store(true)
		running.Wait()
	}
}

func timePauses(b *testing.B, survivors int) {
	const size = 768 * config.MB
	heap, err := tenure.New(tenure.Config{
		Collector: config.ParNew, MaxHeap: size, InitialHeap: size, Memory: config.Memory{PreTouch: true},
	})
	must(b, err)
	var pauses []time.Duration
	err = heap.Do(func(m *tenure.Mutator) error {
		table := tenure.Keep(m, tenure.NewArray[tenure.Field[node]](m, survivors))
		for range b.N {
			for i := range survivors {
				n := tenure.NewObject[node](m)
				table.Get().At(i).Set(m, n)
			}
			start := time.Now()
			m.CollectYoung()
			pauses = append(pauses, time.Since(start))
		}
		return nil
	})
	must(b, err, heap.Close())
	slices.Sort(pauses)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(pauses[len(pauses)/2].Seconds()*1e3, "median-ms")
	b.ReportMetric(pauses[len(pauses)*99/100].Seconds()*1e3, "p99-ms")
}
