package hotspot_test

import (
	"io"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/tenure-gc/tenure/hotspot"
	"github.com/tenure-gc/tenure/internal/workload"
)

// BenchmarkPublishing runs binarytrees with and without being published, by turns, and
// reports the median of what publishing adds. The target for wall time is 1%.
func BenchmarkPublishing(b *testing.B) {
	trees, err := workload.Find("binarytrees")
	must(b, err)
	for _, collector := range []string{"Serial", "G1"} {
		b.Run(collector, func(b *testing.B) {
			vm, err := hotspot.Start([]string{"-Xms512m", "-Xmx512m", "-XX:+Use" + collector + "GC"}, options(io.Discard, io.Discard))
			must(b, err)
			defer func() { must(b, vm.Close()) }()
			vm.Program.EndsInOrder = true
			units := [...]string{"%wall", "%cpu", "%pause"}
			clocks := func() [len(units)]time.Duration {
				var used syscall.Rusage
				must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &used))
				return [...]time.Duration{time.Since(vm.Placement().At), time.Duration(used.Utime.Nano() + used.Stime.Nano()), vm.Totals().Pauses.Time}
			}
			run := func(published bool) (took [len(units)]float64) {
				if published {
					must(b, vm.Publish())
					defer vm.Withdraw()
				}
				before := clocks()
				must(b, trees.Run(vm.Heap, []string{"18"}, io.Discard))
				for i, now := range clocks() {
					took[i] = (now - before[i]).Seconds()
				}
				return took
			}
			run(false) // touches the pages
			var added [len(units)][]float64
			for first := false; b.Loop(); first = !first {
				took := map[bool][len(units)]float64{}
				took[first] = run(first)
				took[!first] = run(!first)
				for i := range added {
					added[i] = append(added[i], 100*(took[true][i]/took[false][i]-1))
				}
			}
			for i, percents := range added {
				slices.Sort(percents)
				b.ReportMetric(percents[len(percents)/2], units[i])
			}
		})
	}
}
