// Package percentile is the one definition of a percentile that the summaries, reports
// and benchmarks share. It goes by the nearest rank, so p99 of under 100 values is the
// largest.
package percentile

import (
	"cmp"
	"slices"
)

// Rank returns the place, from 1, of a percentile among count sorted values.
func Rank(count, perMille int) int { return (count*perMille + 999) / 1000 }

// Of returns a percentile of values in any order, or zero if there are none.
func Of[T cmp.Ordered](values []T, percent int) (value T) {
	if len(values) == 0 {
		return value
	}
	return slices.Sorted(slices.Values(values))[Rank(len(values), 10*percent)-1]
}
