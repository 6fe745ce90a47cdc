package main

import (
	"math"
	"time"
)

// A histogram counts durations to within an eighth. A bucket is the exponent and the
// first three bits of the mantissa of a float, from 1 ns up.
type histogram struct {
	buckets [64 * 8]uint32
	count   int
	longest time.Duration
}

const (
	bucketShift = 52 - 3
	firstBucket = 1023 << 3
)

func (h *histogram) add(d time.Duration) {
	h.buckets[math.Float64bits(float64(max(d, 1)))>>bucketShift-firstBucket]++
	h.count, h.longest = h.count+1, max(h.longest, d)
}

func (h *histogram) merge(other *histogram) {
	for i, n := range &other.buckets {
		h.buckets[i] += n
	}
	h.count, h.longest = h.count+other.count, max(h.longest, other.longest)
}

// quantile rounds up.
func (h *histogram) quantile(q float64) time.Duration {
	left := int(math.Ceil(q * float64(h.count)))
	for i, n := range &h.buckets {
		if left -= int(n); left <= 0 {
			return min(h.longest, time.Duration(math.Float64frombits(uint64(i+1+firstBucket)<<bucketShift)))
		}
	}
	return h.longest
}
