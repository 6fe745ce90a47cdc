package page

import (
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/tenure-gc/tenure/internal/report"
)

// A distribution holds the lengths of some pauses. The count, the total and the
// longest are exact. So are percentiles, up to exactLimit pauses; then the lengths
// move into buckets, and a percentile is off by at most 1/256, or 0.4%.
type distribution struct {
	count          int
	total, longest time.Duration
	exact          []time.Duration
	buckets        []int
}

const (
	exactLimit = 10_000
	bucketBits = 7 // each doubling of length has 128 buckets
)

func (d *distribution) add(length time.Duration) {
	d.count++
	d.total = min(d.total+length, math.MaxInt64/2)
	d.longest = max(d.longest, length)
	if d.count <= exactLimit {
		d.exact = append(d.exact, length)
		return
	}
	for _, earlier := range d.exact {
		d.tally(earlier)
	}
	d.exact = nil
	d.tally(length)
}

func (d *distribution) tally(length time.Duration) {
	shift := max(0, bits.Len64(uint64(length))-bucketBits-1)
	i := shift<<bucketBits + int(length>>shift)
	if i >= len(d.buckets) {
		d.buckets = append(d.buckets, make([]int, i+1-len(d.buckets))...)
	}
	d.buckets[i]++
}

func (d *distribution) percentile(perMille int) time.Duration {
	rank := report.Rank(d.count, perMille)
	if rank == d.count {
		return d.longest
	}
	if d.exact != nil {
		slices.Sort(d.exact)
		return d.exact[rank-1]
	}
	i := 0
	for ; rank > d.buckets[i]; i++ {
		rank -= d.buckets[i]
	}
	shift := max(0, i>>bucketBits-1)
	middle := time.Duration(i-shift<<bucketBits)<<shift + 1<<shift/2
	return min(middle, d.longest)
}
