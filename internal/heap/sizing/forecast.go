package sizing

import (
	"time"

	"github.com/tenure-gc/tenure/internal/heap/mem"
)

// A Forecast says how early a concurrent cycle must start to end before the old
// generation is full.
type Forecast struct {
	promoted, interval, cycle Average // bytes, seconds, seconds
}

// Promoted notes what old gained in the given time, up to the end of a young collection.
func (f *Forecast) Promoted(bytes mem.Bytes, interval time.Duration) {
	f.promoted.Add(float64(bytes), 0.3)
	f.interval.Add(interval.Seconds(), 0.3)
}

// Cycled notes how long a cycle took to free memory.
func (f *Forecast) Cycled(d time.Duration) { f.cycle.Add(d.Seconds(), 0.5) }

// IsReady reports whether there has been a cycle to learn from.
func (f *Forecast) IsReady() bool { return f.cycle.Samples() > 0 && f.promoted.Samples() > 0 }

// Cycles returns how many there have been to learn from.
func (f *Forecast) Cycles() int { return f.cycle.Samples() }

// Expected returns the bytes that old gains in a second, and the length of a cycle.
func (f *Forecast) Expected() (rate float64, cycle time.Duration) {
	return f.promoted.Padded(2) / max(f.interval.Mean, 1e-6), time.Duration(f.cycle.Padded(2) * float64(time.Second))
}

// Headroom returns the free memory at which a cycle has to start: what old gains
// during a slow cycle, in the collection that ends it, and before the next chance.
func (f *Forecast) Headroom() mem.Bytes {
	collections := 1.5*f.cycle.Padded(2)/max(f.interval.Mean, 1e-6) + 2
	return mem.Bytes(min(collections*f.promoted.Padded(2), 1<<62))
}
