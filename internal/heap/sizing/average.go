// Package sizing decides how large things should be: buffers, generations,
// survivor spaces and G1's eden. It touches no heap and reads no clock, so its
// decisions can be tested by simulation.
package sizing

import "math"

// An Average is a decaying mean, with the mean distance of samples from it.
type Average struct {
	Mean      float64
	deviation float64
	samples   int
}

// Add takes a sample that counts for weight, from 0 to 1. Early samples count
// for more, so that the mean does not start out near zero.
func (a *Average) Add(sample, weight float64) {
	a.samples++
	weight = max(weight, 1/float64(a.samples))
	a.Mean += weight * (sample - a.Mean)
	a.deviation += weight * (math.Abs(sample-a.Mean) - a.deviation)
}

// Padded returns the mean plus n deviations.
func (a *Average) Padded(n float64) float64 { return a.Mean + n*a.deviation }

// Samples returns how many there have been.
func (a *Average) Samples() int { return a.samples }
