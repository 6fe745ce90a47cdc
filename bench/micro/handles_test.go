package micro

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenure-gc/tenure"
	"github.com/tenure-gc/tenure/config"
	"github.com/tenure-gc/tenure/event"
)

type entry struct {
	weak tenure.Field[tenure.Reference[entry]]
	_    [200]byte
}

// BenchmarkPausesWithHandles replaces the entries of a cache at random under a goal of 1 ms. Each of
// the million has a handle or a reference. The figures are the 99th percentile of each kind of pause.
func BenchmarkPausesWithHandles(b *testing.B) {
	const entries = 1_000_000
	strong, weak := make([]tenure.Global[entry], entries), make([]tenure.WeakGlobal[entry], entries)
	for _, holder := range []struct {
		name string
		hold func(m *tenure.Mutator, i int, e tenure.Handle[entry])
	}{
		{"nothing", func(*tenure.Mutator, int, tenure.Handle[entry]) {}},
		{"Global", func(m *tenure.Mutator, i int, e tenure.Handle[entry]) {
			strong[i].Release()
			strong[i] = tenure.NewGlobal(m, e.Get())
		}},
		{"WeakGlobal", func(m *tenure.Mutator, i int, e tenure.Handle[entry]) {
			weak[i].Release()
			weak[i] = tenure.NewWeakGlobal(m, e.Get())
		}},
		{"Reference", func(m *tenure.Mutator, _ int, e tenure.Handle[entry]) {
			r := tenure.NewReference(m, tenure.Weak, e.Get(), nil)
			e.Get().weak.Set(m, r)
		}},
	} {
		b.Run(holder.name, func(b *testing.B) {
			const size = 768 * config.MB
			heap, err := tenure.New(tenure.Config{Collector: config.G1, MaxHeap: size, InitialHeap: size, Sizing: config.Sizing{PauseGoal: time.Millisecond}})
			must(b, err)
			pauses := map[event.Kind][]time.Duration{}
			heap.Subscribe(func(e event.Event) {
				if p, ok := e.(event.Pause); ok {
					pauses[p.Steps[len(p.Steps)-1].Kind] = append(pauses[p.Steps[len(p.Steps)-1].Kind], p.Duration)
				}
			})
			err = heap.Do(func(m *tenure.Mutator) error {
				table := tenure.Keep(m, tenure.NewArray[tenure.Field[entry]](m, entries))
				for n := range 10 * entries * b.N {
					m.Scope(func() {
						tenure.NewArray[byte](m, 1024) // the garbage of a request
						i, e := n, tenure.Keep(m, tenure.NewObject[entry](m))
						if n >= entries {
							i = rand.IntN(entries)
						}
						holder.hold(m, i, e)
						table.Get().At(i).Set(m, e.Get())
					})
				}
				return nil
			})
			must(b, err, heap.Close())
			for kind, lengths := range pauses {
				slices.Sort(lengths)
				b.ReportMetric(lengths[len(lengths)*99/100].Seconds()*1e3, strings.ReplaceAll(kind.String(), " ", "")+"-ms")
				b.Logf("%v: %d pauses, median %v", kind, len(lengths), lengths[len(lengths)/2])
			}
		})
	}
}
