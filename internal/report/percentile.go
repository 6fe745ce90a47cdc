// Package report is "tenure report". Package parse reads GC logs, and package page sums them
// up and shows them. This one has the percentile that they share with "tenure run" and the
// benchmarks. It goes by the nearest rank, so p99 of under 100 values is the largest.
package report

import (
	"cmp"
	"slices"
)

// Rank returns the place, from 1, of a percentile among count sorted values.
func Rank(count, perMille int) int { return (count*perMille + 999) / 1000 }

// Percentile returns a percentile of values in any order, or zero if there are none.
func Percentile[T cmp.Ordered](values []T, percent int) (value T) {
	if len(values) == 0 {
		return value
	}
	return slices.Sorted(slices.Values(values))[Rank(len(values), 10*percent)-1]
}
