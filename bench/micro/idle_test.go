package micro

import (
	"testing"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/internal/process"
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
	size, err := process.Resident()
	if err != nil {
		b.Skip(err)
	}
	return float64(size) / float64(config.MB)
}
