package report

import "time"

// A Stop is a time for which a program stood still.
type Stop struct{ At, Length time.Duration }

// WorstShare returns the greatest part of any window of time that the stops take. They must be
// in order.
func WorstShare(stops []Stop, window time.Duration) float64 {
	var worst, within time.Duration
	first := 0
	for _, s := range stops { // the worst window ends where a stop does
		start := s.At + s.Length - window
		for within += s.Length; stops[first].At+stops[first].Length <= start; first++ {
			within -= stops[first].Length
		}
		worst = max(worst, within-max(0, start-stops[first].At))
	}
	return min(1, worst.Seconds()/window.Seconds())
}
