package micro

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
)

type parcel struct {
	next tenure.Field[parcel]
	_    [1000]byte
}

// BenchmarkIdle reports how much memory an idle G1 heap keeps, after holding 1 GB of
// which a scattered hundredth stays alive.
func BenchmarkIdle(b *testing.B) {
	for range b.N {
		start := residentMB(b)
		heap, err := tenure.New(tenure.Config{Collector: config.G1, MaxHeap: 2 * config.GB})
		must(b, err)
		must(b, heap.Do(func(m *tenure.Mutator) error {
			stays, dies := tenure.Keep[parcel](m, nil), tenure.Keep[parcel](m, nil)
			for i := range 1 << 20 {
				list := dies
				if i%100 == 0 {
					list = stays
				}
				p := tenure.NewObject[parcel](m)
				p.next.Set(m, list.Get())
				list.Set(p)
			}
			tenure.NewGlobal(m, stays.Get())
			return nil
		}))
		b.ReportMetric(residentMB(b)-start, "full-MB")
		must(b, heap.Tune(func(cfg *tenure.Config) error { cfg.G1.PeriodicInterval = 100 * time.Millisecond; return nil }))
		time.Sleep(2 * time.Second)
		b.ReportMetric(residentMB(b)-start, "idle-MB")
		b.ReportMetric(0, "ns/op")
		must(b, heap.Close())
	}
}

func residentMB(b *testing.B) float64 {
	text, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		b.Skip("resident memory is read from /proc:", err)
	}
	var mapped, resident int
	_, err = fmt.Sscan(string(text), &mapped, &resident)
	must(b, err)
	return float64(resident*os.Getpagesize()) / (1 << 20)
}
